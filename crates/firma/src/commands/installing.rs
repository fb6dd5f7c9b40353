//! The half of `init` that installs modules and providers, and `firma get`.

use std::path::PathBuf;

use clap::Args;
use firma_config::address::ProviderSource;
use firma_config::{Config, Packages};
use firma_install::{Options, Requirements};
use firma_syntax::Diagnostics;

use super::{Execute, Outcome};
use crate::arguments::values::Variables;
use crate::context::Context;
use crate::downloads::Downloads;

#[derive(Debug, Args)]
pub(crate) struct Installing {
    /// First copy this module into the working directory, which must be empty
    #[arg(long, value_name = "SOURCE")]
    from_module: Option<String>,
    /// With false, use only the modules that are already installed
    #[arg(long, default_value = "true")]
    get: bool,
    /// Look for providers only in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<String>,
    /// Choose the newest modules and providers that fit, whatever is installed or locked
    #[arg(long)]
    upgrade: bool,
    /// With "readonly", fail rather than change the lock file
    #[arg(long, value_name = "MODE", value_parser = ["readonly"])]
    lockfile: Option<String>,
}

impl Installing {
    /// Installs the modules, and gives the configuration.
    pub(super) fn modules(
        &self,
        context: &Context,
        variables: &Variables,
        diagnostics: &mut Diagnostics,
    ) -> Option<Config> {
        let terminal = &context.terminal;
        if let Some(source) = self.from_module.as_ref().filter(|it| !it.is_empty()) {
            let shown = firma_install::redact_source(source);
            let text = terminal.bold(&format!("Copying configuration from {shown:?}..."));
            terminal.announce("copying_configuration_message", &text);
            let mut downloads = Downloads::new(terminal);
            let observer = &mut |event| downloads.tell(event);
            diagnostics.take(firma_install::copy_module(
                &context.locations,
                source,
                observer,
            ))?;
        }
        if !self.get {
            return Some(context.load(variables, diagnostics)?.config);
        }
        let (code, text) = match self.upgrade {
            true => ("upgrading_modules_message", "Upgrading modules..."),
            false => ("initializing_modules_message", "Initializing modules..."),
        };
        // Only loading shows whether there are any modules to speak of.
        let mut heading = Some(terminal.bold(text));
        let mut begin = || drop(heading.take().inspect(|text| terminal.announce(code, text)));
        let config = get(context, variables, self.upgrade, &mut begin, diagnostics)?;
        if !config.children.is_empty() {
            begin();
        }
        Some(config)
    }

    /// Installs the providers that the configuration and the `stored` objects need.
    pub(super) fn providers(
        &self,
        context: &Context,
        config: &Config,
        stored: Vec<ProviderSource>,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let terminal = &context.terminal;
        let heading = terminal.bold("Initializing provider plugins...");
        terminal.announce("initializing_provider_plugin_from_config_message", &heading);
        let requirements = Requirements::new(config.provider_requirements(), stored);
        let options = Options {
            upgrade: self.upgrade,
            plugin_dirs: self.plugin_dir.iter().map(PathBuf::from).collect(),
            lock_file_readonly: self.lockfile.is_some(),
        };
        let mut downloads = Downloads::new(terminal);
        let observer = &mut |event| downloads.tell(event);
        let locations = &context.locations;
        firma_install::install_providers(locations, &requirements, &options, observer, diagnostics);
        (!diagnostics.has_errors()).then_some(())
    }
}

#[derive(Debug, Args)]
pub(crate) struct Get {
    #[command(flatten)]
    variables: Variables,
    /// Download installed modules again, in the newest versions that fit
    #[arg(long)]
    update: bool,
}

impl Execute for Get {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        get(
            context,
            &self.variables,
            self.update,
            &mut || (),
            diagnostics,
        )?;
        Some(Outcome::Done)
    }
}

/// `begin` is called before each thing that is told.
fn get(
    context: &Context,
    variables: &Variables,
    upgrade: bool,
    begin: &mut dyn FnMut(),
    diagnostics: &mut Diagnostics,
) -> Option<Config> {
    let load = &|packages: &dyn Packages, diagnostics: &mut Diagnostics| {
        context.load_from(packages, variables, diagnostics)
    };
    let mut downloads = Downloads::new(&context.terminal);
    let observer = &mut |event| {
        begin();
        downloads.tell(event);
    };
    let locations = &context.locations;
    let loaded =
        firma_install::install_modules(locations, load, "", upgrade, observer, diagnostics);
    Some(loaded?.config)
}
