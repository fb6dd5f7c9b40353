//! The lines that close an apply or a refresh.

use firma_engine::{PlanMode, Tally};
use firma_state::State;

use crate::{Paint, Style, actions};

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

/// The outputs with which an apply or a refresh ends, or nothing if there are none.
pub fn closing_outputs(state: &State, style: Style) -> String {
    match state.outputs.is_empty() {
        true => String::new(),
        false => heading("\nOutputs:\n\n", style) + &crate::outputs(state),
    }
}

fn heading(text: &str, style: Style) -> String {
    [style.reset(), &style.strong(Paint::Green, text)].concat()
}

/// The line that tells of the success of an apply.
pub(crate) fn counts(mode: PlanMode, tally: Tally) -> String {
    let imports = match tally.import {
        0 => String::new(),
        count => format!("{count} imported, "),
    };
    match mode {
        PlanMode::Normal | PlanMode::RefreshOnly => format!(
            "Apply complete! Resources: {imports}{} added, {} changed, {} destroyed.{}",
            tally.add,
            tally.change,
            tally.destroy,
            actions::counted(tally.invoke, "invoked")
        ),
        PlanMode::Destroy => format!("Destroy complete! Resources: {} destroyed.", tally.destroy),
    }
}
