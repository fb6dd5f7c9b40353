//! Places the invocations of a plan among its changes. Those that go with a deletion have no step:
//! they are a part of that deletion.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_syntax::Diagnostic;
use rustc_hash::FxHashMap;

use super::{Applier, Operation};
use crate::objects::actions;
use crate::plan::Plan;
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
