//! The options of the commands that lock or write a state.

use std::path::PathBuf;
use std::time::Duration;

use firma_backend::{Place, Purpose};
use firma_run::{Locking, Redirection};
use firma_syntax::Diagnostic;

use super::values::duration;

/// The options of a command that locks a state.
#[derive(Debug, clap::Args)]
pub(crate) struct LockOptions {
    /// With false, do not lock the state
    #[arg(long, default_value = "true")]
    lock: bool,
    /// How long to wait for the lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    lock_timeout: Duration,
}

impl LockOptions {
    /// How long to wait for the lock, if one is taken.
    pub(crate) fn patience(&self) -> Option<Duration> {
        self.lock.then_some(self.lock_timeout)
    }

    pub(crate) fn locking(&self, operation: &'static str) -> Option<Locking> {
        self.patience().map(|patience| Locking {
            operation,
            patience,
        })
    }
}

impl Default for LockOptions {
    fn default() -> Self {
        Self {
            lock: true,
            lock_timeout: Duration::ZERO,
        }
    }
}

/// The options of a command that writes a local state.
#[derive(Debug, clap::Args)]
pub(crate) struct OutputOptions {
    /// Write the new state to this file, and leave the old one as it is
    #[arg(long, value_name = "FILE")]
    state_out: Option<PathBuf>,
    /// Where to copy a state file before it is overwritten; "-" for nowhere
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
}

impl OutputOptions {
    pub(crate) fn redirection(&self) -> Redirection {
        Redirection {
            state_out: self.state_out.clone(),
            backup: self.backup.clone(),
        }
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct RemoteVersion {
    /// Write the state even if its workspace in HCP Terraform runs another version
    #[arg(long)]
    ignore_remote_version: bool,
}

impl RemoteVersion {
    pub(crate) async fn check(&self, place: &Place) -> Result<(), Diagnostic> {
        match self.ignore_remote_version {
            true => Ok(()),
            false => place.admit(Purpose::Edit).await,
        }
    }
}
