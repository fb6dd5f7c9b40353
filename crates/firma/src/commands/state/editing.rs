//! The options that the commands share which edit a state.

use std::path::{Path, PathBuf};

use firma_run::Edited;
use firma_syntax::Diagnostics;

use crate::arguments::{LockOptions, RemoteVersion, unused};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(super) struct Editing {
    #[command(flatten)]
    lock: LockOptions,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(super) state: Option<PathBuf>,
    /// Where to keep the state as it was (default: beside a local state, with the time in its name)
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
    #[command(flatten)]
    remote_version: RemoteVersion,
    #[command(flatten)]
    _variables: unused::Variables,
}

impl Editing {
    pub(super) async fn open(
        &self,
        context: &Context,
        operation: &'static str,
    ) -> Result<Edited, Diagnostics> {
        let (state, backup) = (self.state.as_deref(), self.backup.as_deref());
        self.open_at(context, operation, state, backup).await
    }

    pub(super) async fn open_at(
        &self,
        context: &Context,
        operation: &'static str,
        state: Option<&Path>,
        backup: Option<&Path>,
    ) -> Result<Edited, Diagnostics> {
        let (mut writer, place) = (context.writer()?, context.folder.place(state)?);
        self.remote_version.check(&place).await?;
        if let Some(file) = state {
            writer = writer.for_named_file(file);
        }
        // Terraform reads "-" as the default here: these commands always leave a backup.
        let backup = backup.filter(|it| *it != Path::new("-"));
        Ok((writer.edit(&place, self.lock.locking(operation), backup)).await?)
    }
}
