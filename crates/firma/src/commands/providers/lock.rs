//! `firma providers lock`.

use std::path::PathBuf;

use clap::Args;
use firma_config::address::ProviderSource;
use firma_install::{LockOptions, Platform};
use firma_syntax::Diagnostics;
use firma_view::Paint;

use crate::arguments::values::Variables;
use crate::commands::{Execute, Outcome};
use crate::context::Context;
use crate::downloads::Downloads;

#[derive(Debug, Args)]
pub(crate) struct Lock {
    /// Lock only these providers
    #[arg(value_name = "PROVIDER")]
    providers: Vec<ProviderSource>,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    tests: crate::commands::TestFolder,
    /// Lock this platform instead of this machine's; may be repeated
    #[arg(long = "platform", value_name = "OS_ARCH")]
    platforms: Vec<Platform>,
    /// Take the packages from this folder instead of their registries
    #[arg(long, value_name = "DIR", conflicts_with = "net_mirror")]
    fs_mirror: Option<PathBuf>,
    /// Take the packages from this network mirror instead of their registries
    #[arg(long, value_name = "URL")]
    net_mirror: Option<String>,
    /// Download no package that the shared cache has
    #[arg(long)]
    enable_plugin_cache: bool,
}

impl Execute for Lock {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (terminal, locations) = (&context.terminal, &context.folder.locations);
        let requirements = self
            .tests
            .requirements(context, &self.variables, diagnostics)?;
        let options = LockOptions {
            providers: self.providers,
            platforms: self.platforms,
            folder: self.fs_mirror,
            network_mirror: self.net_mirror,
            uses_cache: self.enable_plugin_cache,
        };
        let mut downloads = Downloads::new(terminal);
        let observer = &mut |event| downloads.tell(event);
        let has_changed = firma_install::lock_providers(
            locations,
            &requirements,
            &options,
            observer,
            diagnostics,
        )?;
        terminal.report(diagnostics);
        let result = match has_changed {
            true => "firma has updated the lock file. Review it, and commit it.",
            false => "The lock file needs no change.",
        };
        let success = terminal.style.paint(Paint::Green, "Success!");
        terminal.print(&format!("\n{success} {result}\n"));
        Some(Outcome::Done)
    }
}
