//! Runs the invocations of a plan, each at its place among the changes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use firma_config::address::ResourceInstance;
use firma_syntax::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

use super::{Applier, Operation};
use crate::eval::BlockInstance;
use crate::objects::{Declared, actions};
use crate::pass::Pass;
use crate::plan::Invocation;
use crate::schedule::{Slot, StepId, Strength};
use crate::walk::{Task, Walk, expansion_changed};

pub(crate) struct Invoker<'a> {
    planned: &'a [Invocation],
    /// The indexes of those that have not been sent.
    unsent: RefCell<BTreeSet<usize>>,
    succeeded: Cell<usize>,
}

impl<'a> Invoker<'a> {
    pub(crate) fn new(planned: &'a [Invocation]) -> Self {
        Self {
            planned,
            unsent: RefCell::new((0..planned.len()).collect()),
            succeeded: Cell::new(0),
        }
    }

    /// Adds a step for each invocation. Those of one change run one after another, before or
    /// after the step that `write` gives for it. Nothing waits for those that come after.
    pub(super) fn schedule(
        &self,
        walk: &Walk<'_, Applier<'_>>,
        write: impl Fn(&ResourceInstance) -> Option<StepId>,
    ) -> Result<(), Diagnostic> {
        let (graph, mut schedule) = (walk.pass.graph, walk.schedule());
        let start = |address: &ResourceInstance| {
            let frame = walk.pass.eval.frame(&address.module);
            let found = frame.zip(graph.resource_at(&address.config()));
            let (frame, resource) = found.ok_or_else(|| expansion_changed(address))?;
            Ok::<_, Diagnostic>(frame.step(graph, resource.start))
        };
        let mut latest = FxHashMap::default();
        for (index, invocation) in self.planned.iter().enumerate() {
            let step = schedule.add(Task::Work(Operation::Invoke(index)));
            schedule.order(start(&invocation.address)?, step, Strength::Required);
            let Some(trigger) = &invocation.trigger else {
                continue;
            };
            let change =
                write(&trigger.resource).ok_or_else(|| expansion_changed(&trigger.resource))?;
            if let Some(earlier) = latest.insert(change, step) {
                schedule.order(earlier, step, Strength::Required);
            }
            if trigger.event.is_before() {
                schedule.order(start(&trigger.resource)?, step, Strength::Required);
                schedule.order(step, change, Strength::Required);
            } else {
                schedule.order(change, step, Strength::Required);
            }
        }
        Ok(())
    }

    pub(crate) async fn invoke(
        &self,
        pass: &Pass<'_>,
        index: usize,
        slot: &Slot<'_>,
    ) -> Result<(), Diagnostics> {
        let planned = &self.planned[index];
        let found = BlockInstance::of(&pass.eval, &planned.address);
        let (block, position) = found.ok_or_else(|| expansion_changed(&planned.address))?;
        let declared = Declared::at(pass, &block, position, slot);
        let (instance, config) = (&declared.instance, declared.configuration()?);
        actions::hold_to(instance, &planned.config, &config)?;
        config.validate(instance).await?;

        self.unsent.borrow_mut().remove(&index);
        actions::invoke(instance, planned, &config).await?;
        self.succeeded.set(self.succeeded.get() + 1);
        Ok(())
    }

    pub(crate) fn succeeded(&self) -> usize {
        self.succeeded.get()
    }

    /// Warns of the invocations that should have followed a change which `was_made`. No later plan
    /// has that change, and so none has them.
    pub(crate) fn left_out(
        &self,
        was_made: impl Fn(&ResourceInstance) -> bool,
    ) -> Option<Diagnostic> {
        let unsent = self.unsent.borrow();
        let lines = unsent.iter().filter_map(|index| {
            let Invocation {
                address, trigger, ..
            } = &self.planned[*index];
            let resource = &trigger.as_ref()?.resource;
            was_made(resource).then(|| format!("\n  {address}, after {resource}"))
        });
        actions::not_invoked(lines.collect())
    }
}
