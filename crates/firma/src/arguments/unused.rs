//! Options that scripts pass to Terraform's commands, and that have nothing to decide here.

use clap::Args;

#[derive(Debug, Args)]
pub(crate) struct RemoteVersion {
    /// Accepted for scripts: a workspace that allows this run has no version to check
    #[arg(long)]
    ignore_remote_version: bool,
}

/// The command leaves these to the folder, whose `encryption` block may need them.
#[derive(Debug, Args)]
pub(crate) struct Variables {
    #[command(flatten)]
    _given: super::values::Variables,
}
