//! Tells of a plan and its apply, to people, as the events of `-json`, or both.

use std::rc::Rc;

use firma_engine::{Applied, Observer, Plan, PlanMode, Schemas};
use firma_state::State;
use firma_view::json::{self, Hooks};
use firma_view::{Progress, Style};

use crate::terminal::Terminal;
use crate::watch::Both;

pub(crate) struct Reporter {
    terminal: Rc<Terminal>,
    progress: Rc<Progress>,
    hooks: Rc<Hooks>,
}

impl Reporter {
    pub(crate) fn new(terminal: Rc<Terminal>) -> Self {
        let (for_text, for_events) = (terminal.clone(), terminal.clone());
        let print = Box::new(move |lines: &str| {
            if !for_text.is_concise() {
                for_text.write(lines);
            }
        });
        Self {
            progress: Rc::new(Progress::new(terminal.style, print)),
            hooks: Rc::new(Hooks::new(Box::new(move |lines: &str| {
                for_events.emit(lines)
            }))),
            terminal,
        }
    }

    pub(crate) fn observer(&self) -> Rc<dyn Observer> {
        if self.terminal.streams_events() {
            self.hooks.clone()
        } else if self.terminal.takes_events() {
            Rc::new(Both(self.hooks.clone(), self.progress.clone()))
        } else {
            self.progress.clone()
        }
    }

    /// Tells of the calls that take long, unless the live view does. Call it once a second.
    pub(crate) fn tick(&self) {
        self.hooks.tick();
        if !self.terminal.is_live() {
            self.progress.tick();
        }
    }

    /// Shows a plan that was just made.
    pub(crate) fn planned(&self, plan: &Plan, schemas: &Schemas) {
        let terminal = &self.terminal;
        let print = || match terminal.is_reserved() {
            true => terminal.write_document(&firma_view::markdown(plan, schemas)),
            false => terminal.write(&firma_view::plan(plan, schemas, terminal.style)),
        };
        terminal.tell(print, || json::planned(plan));
    }

    /// Ends a round that has left work.
    pub(crate) fn round_completed(&self, plan: &Plan, applied: &Applied) {
        self.tell(
            |style| firma_view::round_completion(plan, applied, style),
            || json::round_completion(plan, applied),
        );
    }

    /// Ends an apply that has not finished the change.
    pub(crate) fn unfinished(&self) {
        self.tell(|_| self.progress.converged(), || self.hooks.converged());
    }

    /// Ends an apply that succeeded.
    pub(crate) fn completed(&self, mode: PlanMode, Applied { tally, state, .. }: &Applied) {
        self.tell(
            |style| firma_view::completion(mode, *tally, state, &self.progress.converged(), style),
            || json::completion(mode, *tally, state, &self.hooks.converged()),
        );
    }

    /// Ends a refresh.
    pub(crate) fn refreshed(&self, state: &State) {
        self.tell(
            |style| firma_view::closing_outputs(state, style),
            || json::closing_outputs(state),
        );
    }

    fn tell(&self, text: impl FnOnce(Style) -> String, events: impl FnOnce() -> String) {
        let terminal = &self.terminal;
        terminal.tell(|| terminal.write(&text(terminal.style)), events);
    }
}
