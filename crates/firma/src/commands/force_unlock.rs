//! `firma force-unlock`.

use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use super::{Execute, Outcome};
use crate::arguments::unused;
use crate::context::Context;
use crate::prompt;

#[derive(Debug, clap::Args)]
pub(crate) struct ForceUnlock {
    /// The ID that the error about the lock shows
    #[arg(value_name = "LOCK_ID")]
    id: String,
    /// Do not ask
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    unused: unused::Variables,
}

impl Execute for ForceUnlock {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let place = diagnostics.take(context.folder.place(None))?;
        if !self.force && place.file().is_none() {
            let explanation = format!(
                "This removes the lock on {place}. If its holder is alive,\n\
                 another run may then change the same objects at the same time.\n\
                 Only 'yes' will be accepted to confirm."
            );
            let answer = prompt::ask(context, "Do you really want to force-unlock?", &explanation);
            if diagnostics.take(answer.await)?.as_deref() != Some("yes") {
                diagnostics.push(Diagnostic::error("Cancelled", "The lock stays."));
                return None;
            }
        }
        diagnostics.take(place.force_unlock(&self.id).await)?;
        let terminal = &context.terminal;
        let done = "The state has been successfully unlocked!";
        terminal.print(&(terminal.style.paint(Paint::Green, done) + "\n"));
        Some(Outcome::Done)
    }
}
