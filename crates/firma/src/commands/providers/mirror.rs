//! `firma providers mirror`.

use std::path::PathBuf;

use clap::Args;
use firma_install::{MirrorOptions, Platform};
use firma_syntax::Diagnostics;

use crate::arguments::values::Variables;
use crate::commands::{Execute, Outcome};
use crate::context::Context;
use crate::downloads::Downloads;

#[derive(Debug, Args)]
pub(crate) struct Mirror {
    /// The folder to fill; what it already has is kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    tests: crate::commands::TestFolder,
    /// Mirror this platform instead of this machine's; may be repeated
    #[arg(long = "platform", value_name = "OS_ARCH")]
    platforms: Vec<Platform>,
    /// With false, take the newest versions that fit, whatever is locked
    #[arg(long, default_value = "true")]
    lock_file: bool,
}

impl Execute for Mirror {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let requirements = self
            .tests
            .requirements(context, &self.variables, diagnostics)?;
        let options = MirrorOptions {
            folder: self.folder,
            platforms: self.platforms,
            follows_lock_file: self.lock_file,
        };
        let mut downloads = Downloads::new(&context.terminal);
        let observer = &mut |event| downloads.tell(event);
        let locations = &context.folder.locations;
        firma_install::mirror_providers(locations, &requirements, &options, observer, diagnostics)?;
        Some(Outcome::Done)
    }
}
