//! What gives way when a deletion is refused as in use, or fails.

use std::cell::RefCell;
use std::collections::BTreeMap;

use firma_provider::{Notice, Revision};
use firma_syntax::Diagnostics;
use rustc_hash::FxHashSet;

use super::mentions::strings;
use super::naming::{Naming, has_word};
use super::{Applier, Operation};
use crate::events::EventKind;
use crate::objects::Instance;
use crate::plan::Action;
use crate::schedule::{StepId, Strength};
use crate::walk::Task;

/// The replacements that were to delete first, and create first after all. Each has its refusal
/// until its old object is attended to again.
#[derive(Default)]
pub(super) struct Reversals(RefCell<BTreeMap<usize, Diagnostics>>);

impl Reversals {
    pub(super) fn has(&self, index: usize) -> bool {
        self.0.borrow().contains_key(&index)
    }

    /// Forgets the refusal of the change at `index`.
    pub(super) fn excuse(&self, index: usize) {
        (self.0.borrow_mut().entry(index)).and_modify(|it| *it = Diagnostics::new());
    }

    /// The refusals that nothing has got past.
    pub(super) fn refusals(&self) -> Diagnostics {
        self.0.take().into_values().flatten().collect()
    }
}

/// When the old object of a reversed replacement is deleted.
pub(super) enum Release {
    /// After these updates.
    After(Vec<StepId>),
    /// In a later round, since an object that waits for one rests on it.
    Later,
}

impl Applier<'_> {
    /// Starts the changes that usually follow the deletion at `index`, as they may be the very ones
    /// that free its object. If those wait for its successor, the deletion must give way.
    pub(super) fn unblock(&self, instance: &Instance<'_>, index: usize) -> Option<Release> {
        let (walk, change) = (self.walk, &self.plan.changes[index]);
        let joins = self.operations.deletion_order.after_deletion(change);
        joins.for_each(|it| walk.loosen(it, Strength::UnlessBlocked));
        if !walk.pass.settings.finishes || self.reversals.has(index) {
            return None;
        }
        let habits = walk.pass.settings.habits(&change.provider.source);
        let naming = Naming::of(instance.layout(), &habits, &change.before);
        let references = naming.references(&habits, &change.before);
        for join in self.operations.twins.joins_after(index) {
            if !self.updates_behind(join, &references).is_empty() {
                walk.loosen(join, Strength::Optional);
            }
        }

        let keeps_its_name =
            naming.is_firm && naming.names_in(&change.after) == naming.names_in(&change.before);
        if change.action != Action::DeleteThenCreate || keeps_its_name {
            return None;
        }
        let (delete, write) = self.steps_of(index)?;
        let held = walk.schedule().behind(delete, Some(write));
        let updates = self.updates_behind(write, &references);
        if held.contains(&write) || updates.iter().any(|it| held.contains(it)) {
            None
        } else if self.is_under_a_waiting_object(index) {
            self.are_only_deletions(&held).then_some(Release::Later)
        } else {
            (!updates.is_empty()).then_some(Release::After(updates))
        }
    }

    /// Has the replacement at `index` create first. The step of the refused deletion stays
    /// unfinished until a second one has deleted the deposed object.
    pub(super) fn create_first(
        &self,
        instance: &Instance<'_>,
        index: usize,
        (release, refusal): (Release, Diagnostics),
    ) -> Option<()> {
        let (delete, write) = self.steps_of(index)?;
        instance.emit(EventKind::Notice(&Notice::Revised(Revision::CreatesFirst)));
        self.reversals.0.borrow_mut().insert(index, refusal);
        let mut schedule = self.walk.schedule();
        match release {
            Release::Later => self.reversals.excuse(index),
            Release::After(updates) => {
                let second = schedule.add(Task::Work(Operation::Delete(index)));
                for first in updates.into_iter().chain([write]) {
                    schedule.order(first, second, Strength::Required);
                }
            }
        }
        schedule.unlink(delete, write);
        Some(())
    }

    /// Makes the writes that wait for a failed deletion only by custom. Call it when all else has
    /// ended, since they wait for its siblings too.
    pub(super) async fn go_past_failures(&self) {
        while !self.failed_deletions.borrow().is_empty() {
            for index in self.failed_deletions.take() {
                let change = &self.plan.changes[index];
                let joins = self.operations.deletion_order.after_deletion(change);
                for join in joins.chain(self.operations.twins.joins_to_open(index)) {
                    self.walk.loosen(join, Strength::Customary);
                }
            }
            self.walk.run(self).await;
        }
    }

    fn steps_of(&self, index: usize) -> Option<(StepId, StepId)> {
        let write = self.operations.write_of(&self.plan.changes[index].address);
        self.operations.deletion_of(index).zip(write)
    }

    /// The updates that wait for `step`, and whose objects hold one of the `references`.
    fn updates_behind(&self, step: StepId, references: &[String]) -> Vec<StepId> {
        let schedule = self.walk.schedule();
        let frees = |step: &StepId| {
            let Task::Work(Operation::Write(index)) = schedule.task(*step) else {
                return false;
            };
            let change = &self.plan.changes[*index];
            let holds = |text: &str| references.iter().any(|it| has_word(text, it));
            change.action == Action::Update
                && (strings(&change.before).iter()).any(|it| it.as_str().is_some_and(holds))
        };
        let mut updates = Vec::from_iter(schedule.behind(step, None).into_iter().filter(frees));
        updates.sort_unstable();
        updates
    }

    fn is_under_a_waiting_object(&self, index: usize) -> bool {
        let block = self.plan.changes[index].address.config();
        self.plan
            .prior_state
            .instances()
            .any(|(address, _, objects)| {
                self.waiting.contains(&address)
                    && objects
                        .objects()
                        .any(|(_, it)| it.dependencies.contains(&block))
            })
    }

    /// Whether the next round plans again all that these steps would do.
    fn are_only_deletions(&self, steps: &FxHashSet<StepId>) -> bool {
        let schedule = self.walk.schedule();
        let mut tasks = steps.iter().map(|it| schedule.task(*it));
        tasks.all(|it| matches!(it, Task::Join | Task::Work(Operation::Delete(_))))
    }
}
