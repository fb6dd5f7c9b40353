//! Options that scripts pass to Terraform's commands, and that have nothing to decide here.

use std::path::PathBuf;

use clap::Args;

#[derive(Debug, Args)]
pub(crate) struct RemoteVersion {
    /// Accepted for scripts: no backend checks a version
    #[arg(long)]
    ignore_remote_version: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Variables {
    /// Accepted for scripts: no variable is needed
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Accepted for scripts: no variable is needed
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}
