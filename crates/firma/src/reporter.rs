//! Tells of a plan and its apply, to people or as the events of `-json`.

use std::rc::Rc;

use firma_engine::{Applied, Observer, Plan, PlanMode, Schemas};
use firma_state::State;
use firma_view::Progress;
use firma_view::json::{self, Hooks};

use crate::terminal::Terminal;

pub(crate) struct Reporter {
    terminal: Rc<Terminal>,
    form: Form,
}

enum Form {
    Text(Rc<Progress>),
    Events(Rc<Hooks>),
}

impl Reporter {
    pub(crate) fn new(terminal: Rc<Terminal>) -> Self {
        let out = terminal.clone();
        let sink = Box::new(move |lines: &str| {
            if !out.is_concise() {
                out.write(lines);
            }
        });
        let form = match terminal.streams_events() {
            true => Form::Events(Rc::new(Hooks::new(sink))),
            false => Form::Text(Rc::new(Progress::new(terminal.style, sink))),
        };
        Self { terminal, form }
    }

    pub(crate) fn observer(&self) -> Rc<dyn Observer> {
        match &self.form {
            Form::Text(progress) => progress.clone(),
            Form::Events(hooks) => hooks.clone(),
        }
    }

    /// Tells of the calls that take long, unless the live view does. Call it once a second.
    pub(crate) fn tick(&self) {
        match &self.form {
            Form::Text(_) if self.terminal.is_live() => {}
            Form::Text(progress) => progress.tick(),
            Form::Events(hooks) => hooks.tick(),
        }
    }

    /// Shows a plan that was just made.
    pub(crate) fn planned(&self, plan: &Plan, schemas: &Schemas) {
        if self.terminal.is_reserved() {
            return (self.terminal).write_document(&firma_view::markdown(plan, schemas));
        }
        self.terminal.write(&match self.form {
            Form::Text(_) => firma_view::plan(plan, schemas, self.terminal.style),
            Form::Events(_) => json::planned(plan),
        });
    }

    /// Ends a round that has left work.
    pub(crate) fn round_completed(&self, plan: &Plan, applied: &Applied) {
        self.terminal.write(&match self.form {
            Form::Text(_) => firma_view::round_completion(plan, applied, self.terminal.style),
            Form::Events(_) => json::round_completion(plan, applied),
        });
    }

    /// Ends an apply that has not finished the change.
    pub(crate) fn unfinished(&self) {
        self.terminal.write(&self.converged());
    }

    /// Ends an apply that succeeded.
    pub(crate) fn completed(&self, mode: PlanMode, Applied { tally, state, .. }: &Applied) {
        let (converged, style) = (self.converged(), self.terminal.style);
        self.terminal.write(&match self.form {
            Form::Text(_) => firma_view::completion(mode, *tally, state, &converged, style),
            Form::Events(_) => json::completion(mode, *tally, state, &converged),
        });
    }

    /// Ends a refresh.
    pub(crate) fn refreshed(&self, state: &State) {
        self.terminal.write(&match self.form {
            Form::Text(_) => firma_view::closing_outputs(state, self.terminal.style),
            Form::Events(_) => json::closing_outputs(state),
        });
    }

    fn converged(&self) -> String {
        match &self.form {
            Form::Text(progress) => progress.converged(),
            Form::Events(hooks) => hooks.converged(),
        }
    }
}
