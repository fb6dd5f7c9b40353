//! What a run did and when. The live view, the report and traces are all drawn from this.
//!
//! It keeps addresses and times, and no attribute of any object: not even an id, since providers
//! build ids from arguments that may be sensitive.

mod operation;
mod order;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant, SystemTime};

use firma_config::address::{Mode, ResourceInstance};
use firma_engine::{Action, AgendaStep, Event, EventKind, Observer, Plan, StepNews, Tally};
use firma_syntax::Diagnostic;
use firma_value::schema::Block;
use firma_value::{Marks, Secrets, Value};

pub(crate) use self::operation::{Episode, Happening, Kind, Operation, Outcome};
pub(crate) use self::order::{Order, State};

/// A part of a run. Between two of them the user may be asked something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Reading the objects, and working out the changes.
    Plan,
    /// Making the changes.
    Apply,
    /// Planning again what was written.
    Verify,
}

impl Stage {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Verify => "verify",
        }
    }
}

/// Follows a run, as its observer.
pub struct Timeline {
    /// All other times count from this one.
    pub(crate) started_at: SystemTime,
    clock: Box<dyn Fn() -> Duration>,
    pub(crate) record: RefCell<Record>,
}

pub(crate) struct Period {
    pub(crate) stage: Stage,
    pub(crate) start: Duration,
    pub(crate) end: Option<Duration>,
    /// The index of its first operation.
    pub(crate) first: usize,
    pub(crate) has_failed: bool,
}

/// What is kept of the plan.
#[derive(Default)]
pub(crate) struct Planned {
    pub(crate) tally: Tally,
    pub(crate) overlaps: Vec<Diagnostic>,
    /// The sleeps that it leaves alone.
    pub(crate) idle_sleeps: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) periods: Vec<Period>,
    /// In the order of their starts.
    pub(crate) operations: Vec<Operation>,
    pub(crate) running: BTreeSet<usize>,
    by_address: HashMap<ResourceInstance, Vec<usize>>,
    pub(crate) order: Order,
    pub(crate) planned: Option<Planned>,
    /// There are some exactly when a report is wanted.
    pub(crate) secrets: Option<Secrets>,
    /// The resource types that only wait.
    pub(crate) sleep_types: Vec<String>,
    /// The operations that have ended since spans were last taken, and the periods taken so far.
    pub(crate) untraced: Vec<usize>,
    pub(crate) traced_periods: usize,
}

impl Timeline {
    /// A timeline that starts now.
    pub fn start() -> Self {
        let origin = Instant::now();
        Self::on_clock(SystemTime::now(), Box::new(move || origin.elapsed()))
    }

    /// A timeline whose `clock` tells the time since `started_at`.
    pub fn on_clock(started_at: SystemTime, clock: Box<dyn Fn() -> Duration>) -> Self {
        Self {
            started_at,
            clock,
            record: RefCell::default(),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        (self.clock)()
    }

    /// From now on, gathers what [`Self::report`] needs. The `sleep_types` only wait.
    pub fn prepare_report(&self, sleep_types: Vec<String>) {
        let mut record = self.record.borrow_mut();
        record.secrets.get_or_insert_default();
        record.sleep_types = sleep_types;
    }

    /// Hears of the plan that is to be applied, in each round.
    pub fn planned(&self, plan: &Plan) {
        let record = &mut *self.record.borrow_mut();
        let Some(secrets) = &record.secrets else {
            return;
        };
        for change in &plan.changes {
            note_marked(secrets, &change.before);
            note_marked(secrets, &change.after);
        }
        let changes = plan.changes.iter();
        let idle = changes.filter(|it| it.action == Action::NoOp && record.is_sleep(&it.address));
        let idle_sleeps = idle.map(|it| it.address.to_string()).collect();
        let mut tally = plan.tally();
        tally += record.planned.take().unwrap_or_default().tally;
        record.planned = Some(Planned {
            tally,
            overlaps: plan.overlaps(),
            idle_sleeps,
        });
    }

    /// Starts a stage. Nothing is recorded outside of one.
    pub fn enter(&self, stage: Stage) {
        let record = &mut *self.record.borrow_mut();
        record.periods.push(Period {
            stage,
            start: self.now(),
            end: None,
            first: record.operations.len(),
            has_failed: false,
        });
    }

    /// Ends the stage. What is still running has been abandoned.
    pub fn leave(&self) {
        let (record, now) = (&mut *self.record.borrow_mut(), self.now());
        while let Some(&index) = record.running.first() {
            if let Some(step) = record.operations[index].step {
                record.order.hear(step, StepNews::Failed, now);
            }
            record.close(index, Outcome::Abandoned, now);
        }
        if let Some(period) = record.periods.last_mut() {
            period.end.get_or_insert(now);
        }
    }
}

impl Record {
    pub(crate) fn is_sleep(&self, ResourceInstance { resource, .. }: &ResourceInstance) -> bool {
        resource.mode == Mode::Managed
            && self
                .sleep_types
                .iter()
                .any(|it| **it == *resource.type_name)
    }

    pub(crate) fn current(&self) -> Option<&Period> {
        self.periods.last().filter(|it| it.end.is_none())
    }

    fn open(&mut self, mut operation: Operation) -> usize {
        let index = self.operations.len();
        if let Some(address) = &operation.address {
            let open = self.by_address.entry(address.clone()).or_default();
            open.push(index);
        }
        operation.period = self.periods.len().saturating_sub(1);
        self.operations.push(operation);
        self.running.insert(index);
        index
    }

    fn close(&mut self, index: usize, outcome: Outcome, now: Duration) {
        let operation = &mut self.operations[index];
        operation.close(outcome, now);
        if let Some(period) = self.periods.get_mut(operation.period) {
            period.has_failed |= outcome != Outcome::Done;
        }
        if let Some(address) = &operation.address
            && let Some(open) = self.by_address.get_mut(address)
        {
            open.retain(|it| *it != index);
            if open.is_empty() {
                self.by_address.remove(address);
            }
        }
        self.running.remove(&index);
        self.untraced.push(index);
    }

    /// The running operation that `event` is about.
    fn find(&mut self, event: &Event<'_>) -> Option<usize> {
        let open = self.by_address.get(event.address)?.iter().rev().copied();
        let mut same = open.clone();
        (same.find(|it| self.operations[*it].deposed.as_ref() == event.deposed)).or_else(|| {
            let key = event.deposed?;
            open.into_iter().find(|it| self.operations[*it].learn(key))
        })
    }

    fn hear(&mut self, event: Event<'_>, now: Duration) {
        let found = self.find(&event);
        // An operation of the agenda starts and ends with its step, which spans more than the call.
        let is_step = found.is_some_and(|it| self.operations[it].step.is_some());
        let about = |kind| Operation::about(kind, event.address, event.deposed, now);
        match (event.kind, found) {
            (EventKind::Started(activity, _), _) if !is_step => {
                self.open(about(Kind::Call(activity)));
            }
            (EventKind::Finished(..), Some(index)) if !is_step => {
                self.close(index, Outcome::Done, now);
            }
            (EventKind::Failed(_), Some(index)) if !is_step => {
                self.close(index, Outcome::Failed, now);
            }
            (EventKind::Notice(notice), _) => {
                let index = found.unwrap_or_else(|| self.open(about(Kind::Recover)));
                let operation = &mut self.operations[index];
                operation.notice(notice, now);
                if operation.kind == Kind::Recover && operation.episode().is_none() {
                    self.close(index, Outcome::Done, now);
                }
            }
            (EventKind::Provisioner(kind, news), Some(index)) => {
                self.operations[index].provision(kind, news, now);
            }
            _ => {}
        }
    }
}

impl Observer for Timeline {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::Started(_, value)
        | EventKind::Finished(_, value)
        | EventKind::Import(_, value) = event.kind
        {
            self.confide(value, None);
        }
        let record = &mut *self.record.borrow_mut();
        if record.current().is_some() {
            record.hear(event, self.now());
        }
    }

    fn agenda(&self, draw_up: &dyn Fn() -> Vec<AgendaStep>) {
        self.record.borrow_mut().order = Order::new(draw_up(), self.now());
    }

    fn step(&self, position: usize, news: StepNews) {
        let (record, now) = (&mut *self.record.borrow_mut(), self.now());
        record.order.hear(position, news, now);
        let Some(step) = record.order.steps.get(position) else {
            return;
        };
        match (news, &step.work, step.operation) {
            (StepNews::Begun, Some(work), _) => {
                let operation = Operation::of_step(position, work, step.queued, now);
                record.order.steps[position].operation = Some(record.open(operation));
            }
            (StepNews::Done, _, Some(index)) => record.close(index, Outcome::Done, now),
            (StepNews::Failed, _, Some(index)) => record.close(index, Outcome::Failed, now),
            _ => {}
        }
    }

    fn confide(&self, value: &Value, schema: Option<&Block>) {
        match (&self.record.borrow().secrets, schema) {
            (Some(secrets), Some(schema)) => note_marked(secrets, &schema.mark_sensitive(value)),
            (Some(secrets), None) => note_marked(secrets, value),
            (None, _) => {}
        }
    }
}

fn note_marked(secrets: &Secrets, value: &Value) {
    secrets.note(value, Marks::SENSITIVE);
    secrets.note(value, Marks::EPHEMERAL);
}
