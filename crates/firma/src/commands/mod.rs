//! The commands, one to a file.

mod apply;
mod init;
mod journal;
mod operation;
mod output;
mod plan;
mod show;
mod state;
mod taint;
mod validate;
mod verify;
mod version;

use firma_syntax::Diagnostics;

use crate::arguments::{Apply, Command, Destroy, State};
use crate::context::Context;

/// How a command that did not fail ended.
pub(crate) enum Outcome {
    Done,
    /// Only for `plan -detailed-exitcode`.
    HasChanges,
}

pub(crate) async fn run(
    command: Command,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<Outcome> {
    match command {
        Command::Plan(arguments) => return plan::run(&arguments, context, diagnostics).await,
        Command::Init(arguments) => init::run(&arguments, context, diagnostics).await,
        Command::Validate(arguments) => validate::run(&arguments, context, diagnostics).await,
        Command::Apply(arguments) => apply::run(&arguments, context, diagnostics).await,
        Command::Destroy(Destroy {
            auto_approve,
            operation,
        }) => {
            let arguments = Apply {
                saved_plan: None,
                destroy: true,
                verify: false,
                auto_approve,
                operation,
            };
            apply::run(&arguments, context, diagnostics).await
        }
        Command::Journal(arguments) => journal::run(&arguments, context, diagnostics).await,
        Command::Output(arguments) => diagnostics.take(output::run(&arguments, context).await),
        Command::Show(arguments) => show::run(&arguments, context, diagnostics).await,
        Command::State(State::List(arguments)) => {
            diagnostics.take(state::list(&arguments, context).await)
        }
        Command::Taint(arguments) => taint::run(&arguments, true, context, diagnostics).await,
        Command::Untaint(arguments) => taint::run(&arguments, false, context, diagnostics).await,
        Command::Version(arguments) => {
            version::run(&arguments, context);
            Some(())
        }
    }
    .map(|()| Outcome::Done)
}
