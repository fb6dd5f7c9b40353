//! The half of `init` that installs modules and providers, and `firma get`.

use std::path::PathBuf;

use clap::Args;
use firma_config::address::ProviderSource;
use firma_config::{Config, Entry, Loaded, Packages};
use firma_install::{Options, Requirements};
use firma_syntax::Diagnostics;

use super::{Execute, Outcome, TestFolder};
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
    #[command(flatten)]
    tests: TestFolder,
}

impl Installing {
    /// Whether the lock file has the providers of `config`, or may gain them.
    pub(super) fn may_install(&self, context: &Context, config: &Config) -> bool {
        let locked = firma_install::locked_providers(&context.folder.locations).unwrap_or_default();
        let mut needed = config.provider_requirements().into_keys();
        self.lockfile.is_none() || needed.all(|it| locked.keys().any(|name| name.canonical() == it))
    }

    /// Installs the modules, and gives the configuration and the modules of its tests.
    pub(super) fn modules(
        &self,
        context: &Context,
        variables: &Variables,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Config, Vec<Config>)> {
        let terminal = &context.terminal;
        if let Some(source) = self.from_module.as_ref().filter(|it| !it.is_empty()) {
            let shown = firma_install::redact_source(source);
            let text = terminal.bold(&format!("Copying configuration from {shown:?}..."));
            terminal.announce("copying_configuration_message", &text);
            let mut downloads = Downloads::new(terminal);
            let observer = &mut |event| downloads.tell(event);
            diagnostics.take(firma_install::copy_module(
                &context.folder.locations,
                source,
                observer,
            ))?;
        }
        if !self.get {
            let config = context
                .folder
                .load(Entry::Module, &variables.0, diagnostics)?
                .config;
            return Some((config, self.tests.modules(context, variables, diagnostics)?));
        }
        let (code, text) = match self.upgrade {
            true => ("upgrading_modules_message", "Upgrading modules..."),
            false => ("initializing_modules_message", "Initializing modules..."),
        };
        // Only loading shows whether there are any modules to speak of.
        let mut heading = Some(terminal.bold(text));
        let mut begin = || drop(heading.take().inspect(|text| terminal.announce(code, text)));
        let mut install = |entry: Entry<'_>, diagnostics: &mut Diagnostics| {
            get(
                context,
                entry,
                variables,
                self.upgrade,
                &mut begin,
                diagnostics,
            )
            .map(|loaded| loaded.config)
        };
        let config = install(Entry::Module, diagnostics)?;
        let tests = self.tests.modules_by(context, diagnostics, install)?;
        if !config.children.is_empty() {
            begin();
        }
        Some((config, tests))
    }

    /// Installs the providers that `configs` and the `stored` objects need.
    pub(super) fn providers<'a>(
        &self,
        context: &Context,
        configs: impl Iterator<Item = &'a Config>,
        stored: Vec<ProviderSource>,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let terminal = &context.terminal;
        let heading = terminal.bold("Initializing provider plugins...");
        terminal.announce("initializing_provider_plugin_from_config_message", &heading);
        let requirements =
            Requirements::new(configs.flat_map(Config::provider_requirements), stored);
        let options = Options {
            upgrade: self.upgrade,
            plugin_dirs: self.plugin_dir.iter().map(PathBuf::from).collect(),
            lock_file_readonly: self.lockfile.is_some(),
            ..Options::default()
        };
        let mut downloads = Downloads::new(terminal);
        let observer = &mut |event| downloads.tell(event);
        let locations = &context.folder.locations;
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
    #[command(flatten)]
    tests: TestFolder,
    /// Print one JSON event on each line
    #[arg(long)]
    json: bool,
}

impl Execute for Get {
    fn streams_events(&self) -> bool {
        self.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let install = |entry: Entry<'_>, diagnostics: &mut Diagnostics| {
            get(
                context,
                entry,
                &self.variables,
                self.update,
                &mut || (),
                diagnostics,
            )
            .map(|loaded| loaded.config)
        };
        install(Entry::Module, diagnostics)?;
        self.tests.modules_by(context, diagnostics, install)?;
        Some(Outcome::Done)
    }
}

/// `begin` is called before each thing that is told.
pub(super) fn get(
    context: &Context,
    entry: Entry<'_>,
    variables: &Variables,
    upgrade: bool,
    begin: &mut dyn FnMut(),
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let load = &|packages: &dyn Packages, diagnostics: &mut Diagnostics| {
        let folder = &context.folder;
        folder.load_from(&folder.files, entry, packages, &variables.0, diagnostics)
    };
    let mut downloads = Downloads::new(&context.terminal);
    let observer = &mut |event| {
        begin();
        downloads.tell(event);
    };
    let locations = &context.folder.locations;
    firma_install::install_modules(locations, load, entry.key(), upgrade, observer, diagnostics)
}
