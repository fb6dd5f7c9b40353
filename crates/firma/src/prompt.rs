//! Asking the user.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use firma_config::Module;
use firma_config::inputs::{self, Input, Origin};
use firma_engine::{Plan, PlanMode};
use firma_syntax::{Diagnostic, Diagnostics};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

use crate::context::Context;

/// Asks for each required variable that has no value. At the end of the input it stops, and leaves
/// the engine to say what is missing.
pub(crate) async fn missing_variables(
    context: &Context,
    root: &Module,
    values: &mut BTreeMap<Arc<str>, Input>,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    for (name, variable) in &root.variables {
        if variable.default.is_some() || values.contains_key(name) {
            continue;
        }
        let _quiet = variable.is_secret().then(Silence::begin);
        let description = variable.description.as_deref().unwrap_or_default();
        let answer = ask(context, &format!("var.{name}"), description).await;
        let Some(text) = diagnostics.take(answer)? else {
            break;
        };
        values.insert(
            name.clone(),
            diagnostics.take(inputs::parse(variable, &text, Origin::Prompt))?,
        );
    }
    Some(())
}

/// Whether the user approves of the plan that was just shown.
pub(crate) async fn approval(context: &Context, plan: &Plan) -> Result<bool, Diagnostic> {
    let (question, explanation) = match plan.mode {
        PlanMode::RefreshOnly if !plan.invocations.is_empty() => (
            "Would you like to invoke the specified actions?",
            "firma will invoke the actions described above, and store what it has read.\n\
             Only 'yes' will be accepted to confirm.",
        ),
        PlanMode::Normal => (
            "Do you want to perform these actions?",
            "firma will perform the actions described above.\n\
             Only 'yes' will be accepted to approve.",
        ),
        PlanMode::RefreshOnly => (
            "Would you like to update the Terraform state to reflect these detected changes?",
            "firma will write them to the state, and change no object.\n\
             Only 'yes' will be accepted to confirm.",
        ),
        PlanMode::Destroy => (
            "Do you really want to destroy all resources?",
            "firma will destroy the objects shown above, for good.\n\
             Only 'yes' will be accepted to confirm.",
        ),
    };
    context.terminal.print("\n");
    let answer = ask(context, question, explanation).await?.ok_or_else(|| {
        Diagnostic::error(
            "Plan not approved",
            "The input ended before there was an answer.",
        )
        .hint("Where nobody can answer, pass -auto-approve, or apply a saved plan.")
    })?;
    Ok(answer == "yes")
}

/// The line that answers `question`, or `None` at the end of the input.
pub(crate) async fn ask(
    context: &Context,
    question: &str,
    explanation: &str,
) -> Result<Option<String>, Diagnostic> {
    let terminal = &context.terminal;
    let mut text = terminal.bold(question) + "\n";
    text.extend(explanation.lines().map(|line| format!("  {line}\n")));
    let gap = if explanation.is_empty() { "" } else { "\n" };
    terminal.print(&format!(
        "{text}{gap}  {} ",
        terminal.bold("Enter a value:")
    ));
    terminal.flush();
    // A read cannot be cancelled, so it gets a thread that nothing waits for.
    let (sender, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| sender.send(io::stdin().lines().next().transpose()));
    let line = context.unless_interrupted(line).await?;
    terminal.print("\n");
    let line = line.unwrap_or(Ok(None)).map_err(|error| {
        Diagnostic::error(
            "Failed to read the answer",
            format!("Cannot read the input: {error}."),
        )
    })?;
    Ok(line.map(|line| line.trim_end().to_owned()))
}

/// Like [`ask`], but a terminal does not show the answer.
pub(crate) async fn ask_secret(
    context: &Context,
    question: &str,
    explanation: &str,
) -> Result<Option<String>, Diagnostic> {
    let _quiet = Silence::begin();
    ask(context, question, explanation).await
}

/// While one exists, a terminal does not show what is typed.
struct Silence(Option<Termios>);

impl Silence {
    fn begin() -> Self {
        let before = tcgetattr(io::stdin()).ok();
        if let Some(mut quiet) = before.clone() {
            quiet.local_modes.remove(LocalModes::ECHO);
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &quiet);
        }
        Self(before)
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        if let Some(before) = &self.0 {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, before);
        }
    }
}
