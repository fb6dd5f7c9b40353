//! Steps, what each waits for, and which are ready; the slots that they run in; and the signal
//! that stops them.

mod governor;
mod interrupt;
mod lane;
mod slot;
mod sort;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

pub use interrupt::Interrupt;
pub(crate) use lane::Route;
pub(crate) use slot::{AnySlot, NoSlot, Slot, Slots, cancelled};
pub(crate) use sort::sort;

/// A step of a [`Schedule`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StepId(u32);

impl StepId {
    /// The step that was added `offset` steps after this one.
    pub(crate) fn plus(self, offset: usize) -> Self {
        Self::at(self.index() + offset)
    }

    fn at(index: usize) -> Self {
        Self(u32::try_from(index).expect("the limit on instances keeps steps far below 2^32"))
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How much an order between two steps matters, when orders contradict each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// It follows an action, which may itself need what it would hold back.
    AfterAction,
    /// It rests on a guess.
    Guessed,
    /// The better of two orders that both end well.
    Optional,
    /// Usual, but no object is left pointing at a deleted one without it.
    Customary,
    /// Wanted, but not at the price of a deletion that stays blocked.
    UnlessBlocked,
    /// Wanted, and given up only when no order at all would remain.
    Preferred,
    /// Shown by the objects themselves, where the other orders are guesses.
    ShownByIds,
    /// Never given up.
    Required,
}

struct Step<T> {
    task: T,
    waits_for: u32,
    dependents: Vec<(StepId, Strength)>,
    finished: bool,
    /// The cost of the dearest path from it to the end, once that has been asked for.
    remaining: Option<u32>,
}

/// A graph of steps that may grow while it runs.
///
/// A step that fails is simply never finished, so all that waits for it never becomes ready.
pub(crate) struct Schedule<T> {
    steps: Vec<Step<T>>,
    ready: VecDeque<StepId>,
    /// Steps from here on are still being linked, and so cannot be ready yet.
    released: usize,
}

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self {
            steps: Vec::new(),
            ready: VecDeque::new(),
            released: 0,
        }
    }
}

impl<T> Schedule<T> {
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// The id that the next step will get.
    pub(crate) fn next_id(&self) -> StepId {
        StepId::at(self.steps.len())
    }

    /// Adds a step. Say what it waits for before the next call of [`Self::take_ready`].
    pub(crate) fn add(&mut self, task: T) -> StepId {
        let id = self.next_id();
        self.steps.push(Step {
            task,
            waits_for: 0,
            dependents: Vec::new(),
            finished: false,
            remaining: None,
        });
        id
    }

    /// Adds a step that never becomes ready, and so holds back others until it is finished.
    pub(crate) fn add_gate(&mut self, task: T) -> StepId {
        let id = self.add(task);
        self.bar(id);
        id
    }

    /// Keeps a step that has not been taken from ever becoming ready.
    pub(crate) fn bar(&mut self, step: StepId) {
        self.steps[step.index()].waits_for += 1;
    }

    /// Undoes one call of [`Self::bar`].
    pub(crate) fn lift_bar(&mut self, step: StepId) {
        let waits_for = &mut self.steps[step.index()].waits_for;
        *waits_for -= 1;
        if *waits_for == 0 && step.index() < self.released {
            self.ready.push_back(step);
        }
    }

    /// All that still waits for `step`, directly or not, if `except` did not do so directly.
    pub(crate) fn behind(&self, step: StepId, except: Option<StepId>) -> FxHashSet<StepId> {
        let mut pending = Vec::from_iter(self.dependents(step).filter(|it| Some(*it) != except));
        let mut found = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                pending.extend(self.dependents(next));
            }
        }
        found
    }

    /// The steps that still wait for `step`.
    pub(crate) fn dependents(&self, step: StepId) -> impl Iterator<Item = StepId> {
        (self.steps[step.index()].dependents.iter()).map(|(then, _)| *then)
    }

    pub(crate) fn task(&self, step: StepId) -> &T {
        &self.steps[step.index()].task
    }

    /// Each step's task, with the positions of the steps that wait for it.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&T, Vec<usize>)> {
        self.steps.iter().map(|step| {
            let dependents = step.dependents.iter().map(|(then, _)| then.index());
            (&step.task, dependents.collect())
        })
    }

    /// Makes `then`, which is not ready yet, wait for `first`.
    pub(crate) fn order(&mut self, first: StepId, then: StepId, strength: Strength) {
        if !self.steps[first.index()].finished {
            self.steps[first.index()].dependents.push((then, strength));
            self.steps[then.index()].waits_for += 1;
        }
    }

    /// A step that waits for nothing, and has not been handed out before.
    pub(crate) fn take_ready(&mut self) -> Option<StepId> {
        let fresh = self.released..self.steps.len();
        let free = fresh.filter(|index| self.steps[*index].waits_for == 0);
        self.ready.extend(free.map(StepId::at));
        self.released = self.steps.len();
        self.ready.pop_front()
    }

    /// The cost of the dearest path that starts at `step`.
    ///
    /// Each step is costed once, so steps that are added later may be missing from the sum.
    pub(crate) fn remaining(&mut self, step: StepId, cost: impl Fn(&T) -> u32) -> u32 {
        // Chains can be as long as the schedule, so the search keeps its own stack.
        let mut pending = vec![(step, false)];
        while let Some((next, is_explored)) = pending.pop() {
            let it = &self.steps[next.index()];
            let dependents = it.dependents.iter().map(|(then, _)| *then);
            let remaining = if is_explored {
                let costs = dependents.filter_map(|then| self.steps[then.index()].remaining);
                cost(&it.task) + costs.max().unwrap_or(0)
            } else if it.remaining.is_none() {
                pending.push((next, true));
                pending.extend(dependents.map(|then| (then, false)));
                0
            } else {
                continue;
            };
            self.steps[next.index()].remaining = Some(remaining);
        }
        self.steps[step.index()].remaining.unwrap_or(0)
    }

    /// Lets go of all that waits for `step`.
    pub(crate) fn finish(&mut self, step: StepId) {
        self.steps[step.index()].finished = true;
        self.let_go(step, Strength::Required);
    }

    /// Lets go of what waits for `step` by no more than `strength`.
    pub(crate) fn let_go(&mut self, step: StepId, strength: Strength) {
        let mut dependents = std::mem::take(&mut self.steps[step.index()].dependents);
        for (dependent, _) in dependents.extract_if(.., |(_, held)| *held <= strength) {
            self.lift_bar(dependent);
        }
        if !dependents.is_empty() {
            self.steps[step.index()].dependents = dependents;
        }
    }

    /// Gives up the weakest order in each cycle, before any step has been taken.
    ///
    /// The error is a cycle of required orders, each step before the next.
    pub(crate) fn break_cycles(&mut self) -> Result<(), Vec<StepId>> {
        loop {
            let dependents = |index: usize| self.steps[index].dependents.iter();
            let leads_to = |index| dependents(index).map(|(then, _)| then.index());
            let Err(cycle) = sort(self.steps.len(), leads_to) else {
                return Ok(());
            };
            let links = cycle.iter().zip(cycle.iter().cycle().skip(1));
            let strengths = links.filter_map(|(&first, &then)| {
                let parallel = dependents(first).filter(|(step, _)| step.index() == then);
                Some((parallel.map(|(_, strength)| *strength).max()?, first, then))
            });
            match strengths.min() {
                Some((strength, first, then)) if strength != Strength::Required => {
                    self.unlink(StepId::at(first), StepId::at(then))
                }
                _ => return Err(cycle.into_iter().map(StepId::at).collect()),
            }
        }
    }

    /// Lets `then` go without `first`.
    pub(crate) fn unlink(&mut self, first: StepId, then: StepId) {
        let dependents = &mut self.steps[first.index()].dependents;
        let removed = dependents.extract_if(.., |(step, _)| *step == then).count();
        (0..removed).for_each(|_| self.lift_bar(then));
    }
}

#[cfg(test)]
mod tests {
    use super::{Schedule, Strength};

    fn ring(strengths: [Strength; 3]) -> Schedule<char> {
        let mut schedule = Schedule::default();
        let steps = ['a', 'b', 'c'].map(|task| schedule.add(task));
        for (index, strength) in strengths.into_iter().enumerate() {
            schedule.order(steps[index], steps[(index + 1) % 3], strength);
        }
        schedule
    }

    #[test]
    fn a_cycle_gives_way_at_its_weakest_order() {
        let mut schedule = ring([Strength::Preferred, Strength::Customary, Strength::Required]);
        schedule.break_cycles().unwrap();
        let mut ran = String::new();
        while let Some(step) = schedule.take_ready() {
            ran.push(*schedule.task(step));
            schedule.finish(step);
        }
        assert_eq!(ran, "cab");
    }

    #[test]
    fn each_step_is_costed_once_however_many_paths_lead_through_it() {
        let mut schedule = Schedule::default();
        let levels: Vec<_> = (0..50_000)
            .map(|_| [1, 2].map(|cost| schedule.add(cost)))
            .collect();
        for pair in levels.windows(2) {
            for (first, then) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                schedule.order(pair[0][first], pair[1][then], Strength::Required);
            }
        }
        let costed = std::cell::Cell::new(0);
        let cost = |cost: &u32| {
            costed.set(costed.get() + 1);
            *cost
        };
        let remaining = levels[0].map(|step| schedule.remaining(step, cost));
        assert_eq!((remaining, costed.get()), ([99_999, 100_000], 100_000));
    }

    #[test]
    fn a_cycle_of_required_orders_is_refused() {
        let cycle = ring([Strength::Required; 3]).break_cycles().unwrap_err();
        assert_eq!(cycle.len(), 3);
    }
}
