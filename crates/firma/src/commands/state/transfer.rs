//! `firma state pull` and `firma state push`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use firma_journal::Part;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::arguments::unused;
use crate::commands::{Execute, Outcome, Reach};
use crate::context::Context;
use crate::state_file::{self, LockOptions, unloadable, unsaved};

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
    _remote_version: unused::RemoteVersion,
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
        let mut state = read_state_file(&self.file)?;
        let place = context.state_path(None)?;
        let held = state_file::hold(context, &place, self.lock.locking("state-push")).await?;
        let stored = held.store.read().await.map_err(unloadable)?;
        let stored = stored.unwrap_or_default();
        if !self.force {
            check_succession(&state, &state_file::look(context, &place).await?.state())?;
        }
        if state.lineage.is_empty() || state.lineage == stored.lineage {
            held.store.write(&state).await.map_err(unsaved)?;
            return Ok(());
        }
        let has_journal = held.storage.read(Part::Log).await.map(|log| log.is_some());
        if !stored.lineage.is_empty() && !has_journal.is_ok_and(|has| !has) {
            let detail = format!(
                "{} belongs to the stored state, and may hold objects that no state has.",
                held.journal_location
            );
            let hint = "Finish that run with \"firma apply\", or remove the journal.";
            let error = Diagnostic::error("The state has an unfinished run", detail);
            return Err(error.hint(hint).into());
        }
        state.serial = state.serial.saturating_add(1);
        Ok(held.store.overwrite(&state).await.map_err(unsaved)?)
    }
}

/// A state that the user has named.
pub(crate) fn read_state_file(path: &Path) -> Result<State, Diagnostic> {
    let unusable = |reason: &dyn std::fmt::Display| {
        let detail = format!("Cannot use {}: {reason}.", path.display());
        Diagnostic::error("Failed to read the state file", detail)
    };
    let bytes = match path == Path::new("-") {
        true => io::read_to_string(io::stdin()).map(String::into_bytes),
        false => fs::read(path),
    };
    let state = State::parse(&bytes.map_err(|error| unusable(&error))?);
    (state.map_err(|error| unusable(&error))?).ok_or_else(|| unusable(&"it is empty"))
}

/// Checks that putting `new` in the place of `old` loses nothing that was written since.
fn check_succession(new: &State, old: &State) -> Result<(), Diagnostic> {
    let lineages = [&new.lineage, &old.lineage];
    let is_foreign = lineages[0] != lineages[1] && lineages.iter().all(|it| !it.is_empty());
    let detail = if old.is_empty() && (is_foreign || old.lineage.is_empty()) {
        return Ok(());
    } else if is_foreign {
        format!(
            "The file has lineage {:?}, and is unrelated to the stored state, which has {:?}.",
            new.lineage, old.lineage
        )
    } else if new.serial < old.serial {
        format!(
            "The file has serial {}, and the stored state is newer, with serial {}.",
            new.serial, old.serial
        )
    } else if new.serial == old.serial && !new.same_content(old) {
        format!(
            "The file differs from the stored state, but has the same serial, {}.",
            new.serial
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Failed to write state", detail)
        .hint("Start from \"firma state pull\" and raise the serial, or pass -force."))
}
