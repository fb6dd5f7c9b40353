//! `firma state rm`.

use firma_config::address::Target;
use firma_syntax::{Diagnostic, Diagnostics};

use super::editing::Editing;
use super::selecting;
use crate::arguments::values::target;
use crate::commands::misspelling;
use crate::commands::{Execute, Outcome};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Remove {
    /// Instances, resources and modules
    #[arg(value_name = "ADDRESS", value_parser = target, required = true)]
    addresses: Vec<Target>,
    /// Only say what would be forgotten
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    editing: Editing,
}

impl Execute for Remove {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.run(context).await)?;
        Some(Outcome::Done)
    }
}

impl Remove {
    async fn run(&self, context: &Context) -> Result<(), Diagnostics> {
        let edited = self.editing.open(context, "state-rm").await?;
        let mut state = selecting::existing(&edited.open)?;
        edited.check_doubts(|it| self.addresses.iter().any(|target| target.contains(it)))?;
        let mut removed = Vec::new();
        for target in &self.addresses {
            for address in selecting::matching(&state, target) {
                state.remove_instance(&address);
                edited.open.journal().set_written(&address, None);
                removed.push(address);
            }
        }
        let (verb, ending) = match (self.dry_run, removed.len()) {
            (true, 0) => ("", "Would have removed nothing.\n".to_owned()),
            (true, _) => ("Would remove", String::new()),
            (false, 0) => {
                let error =
                    Diagnostic::error("Invalid target address", "No matching objects found.");
                return Err(error
                    .hint(misspelling::hint(&self.addresses[0], &state))
                    .into());
            }
            (false, count) => {
                edited.save(&state).await?;
                (
                    "Removed",
                    format!("Successfully removed {count} resource instance(s).\n"),
                )
            }
        };
        for address in removed {
            context.terminal.print(&format!("{verb} {address}\n"));
        }
        context.terminal.print(&ending);
        Ok(())
    }
}
