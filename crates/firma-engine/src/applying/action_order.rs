//! Places the invocations of a plan among its changes. Those that go with a deletion have no step:
//! they are a part of that deletion.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_syntax::Diagnostic;
use rustc_hash::FxHashMap;

use super::{Applier, Operation};
use crate::objects::actions;
use crate::plan::{Change, Plan};
use crate::schedule::{Schedule, StepId, Strength};
use crate::walk::{Task, Walk, expansion_changed};

/// Adds a step for each invocation. Those of one change run one after another, before or after the
/// step that `write` gives for it.
pub(super) fn schedule(
    walk: &Walk<'_, Applier<'_>>,
    plan: &Plan,
    write: impl Fn(&ResourceInstance) -> Option<StepId>,
) -> Result<(), Diagnostic> {
    let (graph, mut schedule) = (walk.pass.graph, walk.schedule());
    let place = |address: &ResourceInstance| {
        let frame = walk.pass.eval.frame(&address.module);
        let found = frame.zip(graph.resource_at(&address.config()));
        found.ok_or_else(|| expansion_changed(address))
    };
    let mut latest = FxHashMap::default();
    // By the end of a resource and by a write of it, the last invocation that follows that write.
    let mut closing = BTreeMap::<StepId, BTreeMap<StepId, StepId>>::new();
    for (index, invocation) in plan.invocations.iter().enumerate() {
        if invocation.of_deletion().is_some() {
            continue;
        }
        let step = schedule.add(Task::Work(Operation::Invoke(index)));
        let (frame, action) = place(&invocation.address)?;
        schedule.order(frame.step(graph, action.start), step, Strength::Required);
        let Some(trigger) = &invocation.trigger else {
            continue;
        };
        let (frame, resource) = place(&trigger.resource)?;
        let change =
            write(&trigger.resource).ok_or_else(|| expansion_changed(&trigger.resource))?;
        if let Some(earlier) = latest.insert(change, step) {
            schedule.order(earlier, step, Strength::Required);
        }
        if trigger.event.is_before() {
            schedule.order(frame.step(graph, resource.start), step, Strength::Required);
            schedule.order(step, change, Strength::Required);
            continue;
        }
        schedule.order(change, step, Strength::Required);
        let end = frame.step(graph, resource.end);
        closing.entry(end).or_default().insert(change, step);
        let condition = actions::block_of(trigger, graph).and_then(|it| it.condition.as_ref());
        if let Some(condition) = condition.filter(|_| trigger.is_undecided) {
            for node in graph.named_by(frame.module, condition) {
                schedule.order(frame.step(graph, node), step, Strength::Required);
            }
        }
    }
    if closing.is_empty() {
        return Ok(());
    }
    for (end, writes) in closing {
        let all = schedule.add(Task::Join);
        for (write, last) in writes {
            schedule.order(last, all, Strength::Required);
            wait_too(&mut schedule, write, last, end);
        }
        wait_too(&mut schedule, end, all, end);
    }
    schedule.break_cycles().map_err(|_| {
        let detail = "An action comes before a change that it needs, by way of other actions.";
        Diagnostic::error("The actions have no possible order", detail)
            .hint("Make the changes in two applies, the first with -target.")
    })
}

/// Has a deletion with actions come before the deletions of what those refer to. That order gives
/// way where an action refers to something that itself rests on the object.
pub(super) fn keep_what_they_need(
    walk: &Walk<'_, Applier<'_>>,
    plan: &Plan,
    deletion: impl Fn(usize) -> Option<StepId>,
) {
    let mut schedule = walk.schedule();
    // By a block, the instance of its module and an action, the join that follows its deletions.
    let mut joins = BTreeMap::new();
    for invocation in &plan.invocations {
        if let Some(trigger) = invocation.of_deletion()
            && let Some(delete) = plan.cause_of(trigger).and_then(&deletion)
        {
            let caller = &trigger.resource;
            let key = (caller.config(), &caller.module, invocation.address.config());
            let join = joins.entry(key).or_insert_with(|| schedule.add(Task::Join));
            schedule.order(delete, *join, Strength::Required);
        }
    }
    if joins.is_empty() {
        return;
    }
    let mut deletions = FxHashMap::<_, Vec<_>>::default();
    for (index, Change { address, .. }) in plan.changes.iter().enumerate() {
        let step = deletion(index).map(|it| (&address.module, it));
        deletions.entry(address.config()).or_default().extend(step);
    }
    for ((caller, module, action), join) in joins {
        let action = walk.pass.graph.resource_at(&action);
        let needed = action.iter().flat_map(|it| it.dependencies.iter());
        for block in needed.filter(|it| **it != caller) {
            for (home, delete) in deletions.get(block).into_iter().flatten() {
                // Within one module, only the same instance of that module is meant.
                if block.module != caller.module || *home == module {
                    schedule.order(join, *delete, Strength::AfterAction);
                }
            }
        }
    }
}

/// Has what waits for `first` wait for `then` too, but for other actions and the resource's `end`.
fn wait_too(schedule: &mut Schedule<Task<Operation>>, first: StepId, then: StepId, end: StepId) {
    let is_action = |it: &StepId| matches!(schedule.task(*it), Task::Work(Operation::Invoke(_)));
    let waiting = Vec::from_iter(
        schedule
            .dependents(first)
            .filter(|it| *it != end && !is_action(it)),
    );
    for step in waiting {
        schedule.order(then, step, Strength::AfterAction);
    }
}
