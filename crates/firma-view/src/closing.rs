//! The lines that close an apply or a refresh.

use firma_engine::{Applied, Plan, PlanMode, Tally};
use firma_state::State;

use crate::text::listed;
use crate::{Paint, Style, actions, waiting};

/// The end of an apply that succeeded: its counts, the `converged` line, and the outputs.
pub fn completion(
    mode: PlanMode,
    tally: Tally,
    state: &State,
    converged: &str,
    style: Style,
) -> String {
    let counts = format!("\n{}", counts(mode, tally));
    let outputs = closing_outputs(state, style);
    format!("{}\n{converged}{outputs}", heading(&counts, style))
}

/// The end of a round that has left work: its counts, and what is left.
pub fn round_completion(plan: &Plan, applied: &Applied, style: Style) -> String {
    let counts = style.strong(Paint::Yellow, &round_counts(applied.tally));
    let left = what_is_left(plan, applied).map(|it| style.wrap(&it) + "\n");
    format!("{}\n{counts}\n\n{}", style.reset(), String::from_iter(left))
}

/// It must not start as the line of a finished apply does.
pub(crate) fn round_counts(tally: Tally) -> String {
    format!("Round complete, with work left. {}", resources(tally))
}

/// A sentence for each thing that the round of `plan` has left.
pub(crate) fn what_is_left(plan: &Plan, applied: &Applied) -> impl Iterator<Item = String> {
    let undone = listed(applied.undone.iter().map(ToString::to_string), "and");
    let undone = (!undone.is_empty()).then(|| format!("Still to restore: {undone}."));
    (plan.waiting.groups.iter().map(waiting::left_over)).chain(undone)
}

/// The outputs with which an apply or a refresh ends, or nothing if there are none.
pub fn closing_outputs(state: &State, style: Style) -> String {
    match state.outputs.is_empty() {
        true => String::new(),
        false => heading("\nOutputs:\n\n", style) + &crate::outputs(state, style),
    }
}

fn heading(text: &str, style: Style) -> String {
    [style.reset(), &style.strong(Paint::Green, text)].concat()
}

/// The line that tells of the success of an apply.
pub(crate) fn counts(mode: PlanMode, tally: Tally) -> String {
    match mode {
        PlanMode::Normal | PlanMode::RefreshOnly => format!("Apply complete! {}", resources(tally)),
        PlanMode::Destroy => format!("Destroy complete! Resources: {} destroyed.", tally.destroy),
    }
}

fn resources(tally: Tally) -> String {
    let imports = match tally.import {
        0 => String::new(),
        count => format!("{count} imported, "),
    };
    format!(
        "Resources: {imports}{} added, {} changed, {} destroyed.{}",
        tally.add,
        tally.change,
        tally.destroy,
        actions::counted(tally.invoke, "invoked")
    )
}
