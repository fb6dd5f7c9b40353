//! What waited for what in an apply, and what follows from that.

use std::collections::HashSet;
use std::iter::successors;
use std::time::Duration;

use firma_engine::{AgendaStep, StepNews, Work};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// It waits for other steps.
    Blocked,
    /// It waits for a step that has failed.
    Held,
    Queued,
    Running,
    Done,
    Failed,
}

pub(crate) struct Step {
    pub(crate) work: Option<Work>,
    dependents: Vec<usize>,
    pub(crate) state: State,
    /// Its index among the operations, once its work has begun.
    pub(crate) operation: Option<usize>,
    pub(super) queued: Option<Duration>,
    /// The last of the steps that it waited for.
    freed_by: Option<usize>,
    /// The failed step that it waits for.
    pub(crate) held_by: Option<usize>,
    /// Whether it waited for all that came before.
    is_barrier: bool,
    end: Duration,
}

impl Step {
    /// Whether it is a part of the plan.
    pub(crate) fn counts(&self) -> bool {
        matches!(self.work, Some(Work::Change(..) | Work::Invoke(..)))
    }
}

#[derive(Default)]
pub(crate) struct Order {
    pub(crate) steps: Vec<Step>,
    start: Duration,
    /// The steps that have ended, each after all that it waited for.
    ended: Vec<usize>,
    /// How many of the steps that count are in each state.
    counts: [usize; State::Failed as usize + 1],
}

impl Order {
    pub(super) fn new(agenda: Vec<AgendaStep>, now: Duration) -> Self {
        let step = |AgendaStep { work, dependents }| Step {
            work,
            dependents,
            state: State::Blocked,
            operation: None,
            queued: None,
            freed_by: None,
            held_by: None,
            is_barrier: false,
            end: now,
        };
        let mut order = Self {
            steps: agenda.into_iter().map(step).collect(),
            start: now,
            ..Self::default()
        };
        order.counts[State::Blocked as usize] = order.steps.iter().filter(|it| it.counts()).count();
        order
    }

    pub(crate) fn count(&self, state: State) -> usize {
        self.counts[state as usize]
    }

    pub(crate) fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    pub(super) fn hear(&mut self, position: usize, news: StepNews, now: Duration) {
        let Some(step) = self.steps.get_mut(position) else {
            return;
        };
        match news {
            StepNews::Queued => {
                step.queued = Some(now);
                return self.set(position, State::Queued);
            }
            StepNews::Begun => return self.set(position, State::Running),
            StepNews::Released => {
                (step.is_barrier, step.freed_by) = (true, self.ended.last().copied());
                self.free(position);
            }
            StepNews::Done => self.free(position),
            StepNews::Failed => self.hold(position),
        }
        self.steps[position].end = now;
        self.ended.push(position);
    }

    fn set(&mut self, position: usize, state: State) {
        let step = &mut self.steps[position];
        if step.counts() {
            self.counts[step.state as usize] -= 1;
            self.counts[state as usize] += 1;
        }
        step.state = state;
    }

    fn free(&mut self, done: usize) {
        self.set(done, State::Done);
        for index in 0..self.steps[done].dependents.len() {
            let position = self.steps[done].dependents[index];
            let dependent = &mut self.steps[position];
            if matches!(dependent.state, State::Blocked | State::Held) {
                dependent.freed_by = Some(done);
            }
        }
    }

    fn hold(&mut self, failed: usize) {
        self.set(failed, State::Failed);
        let mut pending = self.steps[failed].dependents.clone();
        while let Some(position) = pending.pop() {
            if self.steps[position].state == State::Blocked {
                self.set(position, State::Held);
                self.steps[position].held_by = Some(failed);
                pending.extend(&self.steps[position].dependents);
            }
        }
    }

    /// The work that is next in line behind the `running` steps, each with the first of them that
    /// it waits for.
    pub(crate) fn next_in_line(&self, running: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        for source in running {
            let mut pending = vec![source];
            while let Some(position) = pending.pop() {
                for &next in &self.steps[position].dependents {
                    let step = &self.steps[next];
                    if step.state != State::Blocked || !seen.insert(next) {
                        continue;
                    }
                    match step.counts() {
                        true => found.push((next, source)),
                        false => pending.push(next),
                    }
                }
            }
        }
        found
    }

    /// The operations of the chain that ended last, in which each was the last that the next one
    /// waited for.
    pub(crate) fn critical_path(&self) -> Vec<usize> {
        let last = self.ended.iter().rfind(|it| self.steps[**it].counts());
        let chain = successors(last.copied(), |it| self.steps[*it].freed_by);
        let mut path: Vec<_> = chain.filter_map(|it| self.steps[it].operation).collect();
        path.reverse();
        path
    }

    /// How much sooner the apply would have ended if the operations that `is_left_out` names had
    /// taken no time, and all others as long as they did.
    pub(crate) fn saving(&self, is_left_out: impl Fn(usize) -> bool) -> Duration {
        let freed = |step: &Step| step.freed_by.map_or(self.start, |it| self.steps[it].end);
        let mut ready = vec![self.start; self.steps.len()];
        let (mut actual, mut imagined) = (self.start, self.start);
        for &position in &self.ended {
            let step = &self.steps[position];
            let end = if step.is_barrier {
                imagined + step.end.saturating_sub(freed(step))
            } else if step.operation.is_some_and(&is_left_out) {
                ready[position]
            } else {
                ready[position] + step.end.saturating_sub(freed(step))
            };
            for &next in &step.dependents {
                // One that was let go early did not wait for this step after all.
                if step.end <= freed(&self.steps[next]) {
                    ready[next] = ready[next].max(end);
                }
            }
            (actual, imagined) = (actual.max(step.end), imagined.max(end));
        }
        actual.saturating_sub(imagined)
    }
}
