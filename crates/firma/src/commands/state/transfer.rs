//! `firma state pull` and `firma state push`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::arguments::{LockOptions, RemoteVersion, unused};
use crate::commands::{Execute, Outcome, Reach};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Pull {
    #[command(flatten)]
    _variables: unused::Variables,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Push {
    /// The state file, or - for the standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Replace even a newer state, or one of another lineage
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lock: LockOptions,
    #[command(flatten)]
    remote_version: RemoteVersion,
    #[command(flatten)]
    _variables: unused::Variables,
}

impl Execute for Pull {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let state = diagnostics.take(context.read_state(None).await)?;
        if state != State::default() {
            context.terminal.print(&state.to_text());
        }
        Some(Outcome::Done)
    }
}

impl Execute for Push {
    fn reach(&self) -> Reach {
        // A read of the standard input would not heed a signal.
        match self.file == Path::new("-") {
            true => Reach::Files,
            false => Reach::Providers,
        }
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.push(context).await)?;
        Some(Outcome::Done)
    }
}

impl Push {
    async fn push(&self, context: &Context) -> Result<(), Diagnostics> {
        let state = read_state_file(context, &self.file).await?;
        let place = context.folder.place(None)?;
        self.remote_version.check(&place).await?;
        let (opener, locking) = (context.writer()?, self.lock.locking("state-push"));
        Ok(opener.push(&place, locking, state, self.force).await?)
    }
}

/// A state that the user has named.
pub(crate) async fn read_state_file(context: &Context, path: &Path) -> Result<State, Diagnostic> {
    let unusable = |reason: &dyn std::fmt::Display| {
        let detail = format!("Cannot use {}: {reason}.", path.display());
        Diagnostic::error("Failed to read the state file", detail)
    };
    let bytes = match path == Path::new("-") {
        true => io::read_to_string(io::stdin()).map(String::into_bytes),
        false => fs::read(path),
    };
    let bytes = bytes.map_err(|error| unusable(&error))?;
    let state = context.reader().decode(&bytes).await;
    (state.map_err(|error| unusable(&error))?).ok_or_else(|| unusable(&"it is empty"))
}
