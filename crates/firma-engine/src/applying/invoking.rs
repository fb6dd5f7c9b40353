//! Runs the invocations of a plan, and decides what follows when one fails.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use firma_config::{ActionEvent, OnFailure};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::Applier;
use crate::eval::BlockInstance;
use crate::objects::{Configuration, Declared, Instance, actions, proposal};
use crate::plan::{Invocation, Plan, PlanMode, Trigger};
use crate::schedule::{NoSlot, Slot};
use crate::walk::expansion_changed;

/// Invocations and changes are known by their indexes.
pub(super) struct Invoker {
    /// Those that have not been sent, and that are still wanted.
    unsent: RefCell<BTreeSet<usize>>,
    succeeded: Cell<usize>,
    /// Those that go with the deletion of each change.
    of_deletions: FxHashMap<usize, Vec<usize>>,
}

impl Invoker {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut of_deletions = FxHashMap::<_, Vec<_>>::default();
        for (index, invocation) in plan.invocations.iter().enumerate() {
            if let Some(change) = invocation.of_deletion().and_then(|it| plan.cause_of(it)) {
                of_deletions.entry(change).or_default().push(index);
            }
        }
        Self {
            unsent: RefCell::new((0..plan.invocations.len()).collect()),
            succeeded: Cell::new(0),
            of_deletions,
        }
    }

    pub(super) fn succeeded(&self) -> usize {
        self.succeeded.get()
    }
}

impl Applier<'_> {
    /// The step of the invocation at `index`.
    pub(super) async fn invoke(&self, index: usize, slot: &Slot<'_>) -> Result<(), Diagnostics> {
        let (pass, planned) = (self.walk.pass, &self.plan.invocations[index]);
        let found = BlockInstance::of(&pass.eval, &planned.address);
        let (block, position) = found.ok_or_else(|| expansion_changed(&planned.address))?;
        let mut declared = Declared::at(pass, &block, position, slot);
        let has_caller = actions::has_caller(declared.resource);
        if let Some(trigger) = (planned.trigger.as_ref()).filter(|it| has_caller || it.is_undecided)
        {
            let Some(object) = self.caller_now(trigger, slot).await? else {
                self.invoker.unsent.borrow_mut().remove(&index);
                return Ok(());
            };
            declared.call_from(&object);
        } else if let Some(caller) = &planned.caller {
            declared.call_from(&actions::stored_caller(
                pass.graph,
                &self.plan.prior_state,
                caller,
            )?);
        }
        let (instance, config) = (&declared.instance, declared.configuration()?);
        actions::hold_to(instance, &planned.config, &config)?;
        config.validate(instance).await?;
        self.send(instance, index, &config).await
    }

    /// Runs what the deletion of the change at `index` sets off at `event`, unless that has been.
    pub(super) async fn invoke_for_deletion(
        &self,
        deleted: &Instance<'_>,
        index: usize,
        event: ActionEvent,
    ) -> Result<(), Diagnostics> {
        for &at in self.invoker.of_deletions.get(&index).into_iter().flatten() {
            let planned = &self.plan.invocations[at];
            let is_due = planned.of_deletion().is_some_and(|it| it.event == event);
            if is_due && self.invoker.unsent.borrow().contains(&at) {
                deleted.slot.leave_lane().await;
                self.recorder.check().inspect_err(|_| self.walk.halt())?;
                let address = planned.address.clone();
                let action =
                    Instance::stored(deleted.pass, address, &planned.provider, deleted.slot)?;
                self.send(&action, at, &actions::recall(&action, planned))
                    .await?;
            }
        }
        Ok(())
    }

    /// Warns of the invocations that should have followed a change which was made. No later plan
    /// has that change, and so none has them.
    pub(super) fn actions_left_out(&self) -> Option<Diagnostic> {
        let was_made = |it: &&Trigger| match it.event {
            ActionEvent::BeforeDestroy => false,
            ActionEvent::AfterDestroy => {
                (self.plan.cause_of(it)).is_some_and(|it| self.rereading.has_deleted(it))
            }
            _ => self.has_written(&it.resource),
        };
        let unsent = self.invoker.unsent.borrow();
        let lines = unsent.iter().filter_map(|index| {
            let Invocation {
                address, trigger, ..
            } = &self.plan.invocations[*index];
            let resource = &trigger.as_ref().filter(was_made)?.resource;
            Some(format!("\n  {address}, after {resource}"))
        });
        actions::not_invoked(lines.collect())
    }

    /// The object behind `trigger`, as far as it is known by now. `None` if a condition that the
    /// plan did not know has come out false.
    async fn caller_now(
        &self,
        trigger: &Trigger,
        slot: &Slot<'_>,
    ) -> Result<Option<Value>, Diagnostics> {
        let pass = self.walk.pass;
        let found =
            BlockInstance::of(&pass.eval, &trigger.resource).zip(self.plan.cause_of(trigger));
        let ((block, position), index) =
            found.ok_or_else(|| expansion_changed(&trigger.resource))?;
        let (mut declared, change) = (
            Declared::at(pass, &block, position, slot),
            &self.plan.changes[index],
        );
        declared.instance.planned_private = &change.private;
        let (instance, scope) = (&declared.instance, &declared.scope);
        let object = match block.group.member(position) {
            Some(written) => written,
            None if change.after.is_wholly_known() => change.after.clone(),
            None => {
                let (prior, config) = (
                    self.starting_point(instance, change)?,
                    declared.configuration()?,
                );
                proposal::propose(instance, &prior, &config, false)
                    .await?
                    .planned
                    .value
            }
        };
        let condition = actions::block_of(trigger, pass.graph).and_then(|it| it.condition.as_ref());
        let Some(condition) = condition.filter(|_| trigger.is_undecided) else {
            return Ok(Some(object));
        };
        let holds = actions::holds(scope, condition, &object)?.ok_or_else(|| {
            let detail = "It rests on a value that only the change itself will give.";
            scope.refusal(
                condition,
                "Unknown condition when invoking action before apply",
                detail,
            )
        })?;
        Ok(holds.then_some(object))
    }

    async fn send(
        &self,
        action: &Instance<'_>,
        index: usize,
        config: &Configuration,
    ) -> Result<(), Diagnostics> {
        let (pass, planned) = (self.walk.pass, &self.plan.invocations[index]);
        self.invoker.unsent.borrow_mut().remove(&index);
        let Err(mut errors) = actions::invoke(action, planned, config).await else {
            self.invoker.succeeded.set(self.invoker.succeeded.get() + 1);
            return Ok(());
        };
        let Some(trigger) = &planned.trigger else {
            return Err(errors);
        };
        // Terraform lets no action hold up a destroy. But one that was to come before a deletion
        // may be the backup, so only the clean-up of a test goes past that.
        let is_past_saving =
            trigger.event == ActionEvent::AfterDestroy || pass.settings.test.is_some();
        let goes_on = trigger.on_failure == OnFailure::Continue
            || (self.plan.mode == PlanMode::Destroy && is_past_saving);
        if goes_on && !self.walk.is_stopped() {
            actions::excuse(pass, errors);
            return Ok(());
        }
        if (trigger.on_failure, trigger.event) == (OnFailure::Taint, ActionEvent::AfterCreate)
            && let Some(change) = self.plan.cause_of(trigger).map(|it| &self.plan.changes[it])
        {
            let created =
                Instance::stored(pass, change.address.clone(), &change.provider, &NoSlot)?;
            errors.take(self.set_taint(&created, true).await);
        }
        Err(errors)
    }
}
