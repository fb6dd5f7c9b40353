//! `firma state mv`.

use std::path::{Path, PathBuf};

use firma_config::address::Target;
use firma_run::Edited;
use firma_state::{Relocation, RelocationError, State};
use firma_syntax::{Diagnostic, Diagnostics};

use super::editing::Editing;
use super::selecting;
use crate::arguments::values::target;
use crate::commands::misspelling;
use crate::commands::{Execute, Outcome};
use crate::context::Context;

const OPERATION: &str = "state-mv";

#[derive(Debug, clap::Args)]
pub(crate) struct Move {
    /// An instance, a resource or a module instance
    #[arg(value_name = "SOURCE", value_parser = target)]
    from: Target,
    /// Its new address
    #[arg(value_name = "DESTINATION", value_parser = target)]
    to: Target,
    /// Only say what would move
    #[arg(long)]
    dry_run: bool,
    /// Move the objects into this state file, which need not exist
    #[arg(long, value_name = "FILE")]
    state_out: Option<PathBuf>,
    /// Where to keep that file as it was
    #[arg(long, value_name = "FILE")]
    backup_out: Option<PathBuf>,
    #[command(flatten)]
    editing: Editing,
}

impl Execute for Move {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.run(context).await)?;
        Some(Outcome::Done)
    }
}

impl Move {
    async fn run(&self, context: &Context) -> Result<(), Diagnostics> {
        let source = self.editing.open(context, OPERATION).await?;
        let mut old = selecting::existing(&source.open)?;
        let other = self.other_state(context, &source).await?;
        let destination = other.as_ref().unwrap_or(&source);
        source.check_doubts(|it| self.from.contains(it))?;
        destination.check_doubts(|it| self.to.contains(it))?;
        let mut new = destination.open.state();
        new.prune();
        let relocation = Relocation::new((&old, &self.from), (&new, &self.to));
        let relocation = relocation.map_err(|error| self.explain(&error, &old))?;

        let verb = if self.dry_run { "Would move" } else { "Move" };
        for (from, to) in &relocation.units {
            context
                .terminal
                .print(&format!("{verb} {from:?} to {to:?}\n"));
        }
        if self.dry_run {
            return Ok(());
        }
        for (from, to) in &relocation.instances {
            let written = source.open.journal().written(from);
            source.open.journal().set_written(from, None);
            destination.open.journal().set_written(to, written);
        }
        if let Some(other) = &other {
            // In this order, a failure leaves the objects in both states rather than in none.
            relocation.copy(&old, &mut new);
            other.save(&new).await?;
            relocation.remove_from(&mut old);
        } else {
            relocation.apply(&mut old);
        }
        source.save(&old).await?;
        let count = relocation.units.len();
        context
            .terminal
            .print(&format!("Successfully moved {count} object(s).\n"));
        Ok(())
    }

    /// The state of `-state-out`, unless that is the source.
    async fn other_state(
        &self,
        context: &Context,
        source: &Edited,
    ) -> Result<Option<Edited>, Diagnostics> {
        let real = |path: &Path| path.canonicalize().ok();
        let own = source.file.as_deref().and_then(real);
        let path = self.state_out.as_deref();
        let Some(path) = path.filter(|path| own.is_none() || real(path) != own) else {
            return Ok(None);
        };
        let backup = self.backup_out.as_deref();
        let opened = self.editing.open_at(context, OPERATION, Some(path), backup);
        opened.await.map(Some)
    }

    fn explain(&self, error: &RelocationError, state: &State) -> Diagnostic {
        let detail = format!("Cannot move {} to {}: {error}.", self.from, self.to);
        match error {
            RelocationError::Missing => Diagnostic::error("Invalid source address", detail)
                .hint(misspelling::hint(&self.from, state)),
            RelocationError::Type => Diagnostic::error("Invalid state move request", detail),
            RelocationError::Kind(_) | RelocationError::Taken(_) => {
                Diagnostic::error("Invalid target address", detail)
            }
        }
    }
}
