//! Follows a run for the live view, the report and the trace. Where none is wanted, it does nothing.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use firma_engine::{AgendaStep, Event, Observer, Plan, StepNews};
use firma_environment::Environment;
use firma_syntax::Diagnostic;
use firma_trace::Tracer;
use firma_value::Value;
use firma_value::schema::Block;
use firma_view::{Stage, Timeline};

use crate::signals::Stops;
use crate::terminal::Terminal;

pub(crate) struct Watch {
    terminal: Rc<Terminal>,
    stops: Stops,
    environment: Environment,
    timeline: OnceCell<Rc<Timeline>>,
    /// With the name of the command.
    tracer: RefCell<Option<(Tracer, &'static str)>>,
}

/// A stage, which lasts until this is dropped.
#[must_use]
pub(crate) struct InStage<'a>(&'a Watch);

impl Watch {
    pub(crate) fn new(terminal: Rc<Terminal>, stops: Stops, environment: Environment) -> Self {
        Self {
            terminal,
            stops,
            environment,
            timeline: OnceCell::new(),
            tracer: RefCell::default(),
        }
    }

    /// Starts to follow `command`, if there is a screen or the environment asks for a trace.
    pub(crate) fn begin(&self, command: &'static str) {
        let (tracer, warnings) = Tracer::from_environment(&self.environment);
        if !warnings.is_empty() {
            let warning = Diagnostic::warning("Unusable settings for traces", warnings.join("\n"));
            self.terminal.notify(warning);
        }
        if tracer.is_some() || self.terminal.has_screen() {
            self.timeline();
        }
        self.tracer.replace(tracer.map(|it| (it, command)));
    }

    /// The timeline, which is kept from the first call on.
    pub(crate) fn timeline(&self) -> &Timeline {
        self.timeline.get_or_init(|| Rc::new(Timeline::start()))
    }

    /// An observer that tells `reporter` too.
    pub(crate) fn beside(&self, reporter: Rc<dyn Observer>) -> Rc<dyn Observer> {
        match self.timeline.get() {
            Some(timeline) => Rc::new(Both(reporter, timeline.clone())),
            None => reporter,
        }
    }

    pub(crate) fn enter(&self, stage: Stage) -> InStage<'_> {
        self.timeline.get().inspect(|it| it.enter(stage));
        InStage(self)
    }

    pub(crate) fn planned(&self, plan: &Plan) {
        self.timeline.get().inspect(|it| it.planned(plan));
    }

    /// Writes the output so far, draws the live view, and hands over the spans that have ended.
    pub(crate) fn refresh(&self) {
        let Some(timeline) = self.timeline.get() else {
            return self.terminal.flush();
        };
        let is_stopping = self.stops.graceful.is_raised();
        (self.terminal).flush_above(|viewport| timeline.frame(viewport, is_stopping));
        if let Some((tracer, _)) = &*self.tracer.borrow() {
            tracer.send(timeline.take_spans());
        }
    }

    /// Ends the trace of a run that is about to exit with `code`.
    pub(crate) fn end(&self, code: u8) {
        let Some((tracer, command)) = self.tracer.take() else {
            return;
        };
        let failure = match code {
            1 if self.stops.graceful.is_raised() => Some("interrupted"),
            1 => Some("failed"),
            _ => None,
        };
        let timeline = self.timeline();
        tracer.send(timeline.take_spans());
        tracer.send([timeline.root_span(command, code, failure)]);
        if let Err(detail) = tracer.close() {
            (self.terminal).notify(Diagnostic::warning("The trace is incomplete", detail));
            self.terminal.flush();
        }
    }
}

impl Drop for InStage<'_> {
    fn drop(&mut self) {
        if let Some(timeline) = self.0.timeline.get() {
            timeline.leave();
            self.0.terminal.flush();
        }
    }
}

/// Tells both of events, and the second of the rest, for which only a timeline has a use.
pub(crate) struct Both(pub(crate) Rc<dyn Observer>, pub(crate) Rc<dyn Observer>);

impl Observer for Both {
    fn observe(&self, event: Event<'_>) {
        self.0.observe(event);
        self.1.observe(event);
    }

    fn agenda(&self, draw_up: &dyn Fn() -> Vec<AgendaStep>) {
        self.1.agenda(draw_up);
    }

    fn step(&self, position: usize, news: StepNews) {
        self.1.step(position, news);
    }

    fn confide(&self, value: &Value, schema: Option<&Block>) {
        self.1.confide(value, schema);
    }
}
