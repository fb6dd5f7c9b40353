//! Describes the steps of an apply to its observer.

use firma_config::address::Mode;

use super::{Applier, Operation};
use crate::events::{Activity, AgendaStep, Work};
use crate::graph::Kind;
use crate::plan::{Action, Plan};
use crate::walk::{Task, Walk};

pub(super) fn draw_up(walk: &Walk<'_, Applier<'_>>, plan: &Plan) -> Vec<AgendaStep> {
    let schedule = walk.schedule();
    let steps = schedule.steps().map(|(task, dependents)| AgendaStep {
        work: match task {
            Task::Work(operation) => work(*operation, plan),
            Task::Node(_, node) => match &walk.pass.graph.node(*node).kind {
                Kind::Provider(server, _) => Some(Work::Configure(server.address.clone())),
                _ => None,
            },
            Task::Join | Task::Open(..) => None,
        },
        dependents,
    });
    steps.collect()
}

fn work(operation: Operation, plan: &Plan) -> Option<Work> {
    let (change, activity) = match operation {
        Operation::Invoke(index) => {
            let invocation = &plan.invocations[index];
            let trigger = invocation.trigger.as_ref().map(|it| it.resource.clone());
            return Some(Work::Invoke(invocation.address.clone(), trigger));
        }
        Operation::Reconsider(_) | Operation::Reread(_) => return None,
        Operation::Delete(index) => {
            let change = &plan.changes[index];
            let is_managed = change.address.resource.mode == Mode::Managed;
            (change, is_managed.then_some(Activity::Delete)?)
        }
        Operation::Write(index) => {
            let change = &plan.changes[index];
            let activity = match change.action {
                Action::NoOp => return None,
                Action::Read => Activity::Read,
                Action::Update => Activity::Update,
                _ => Activity::Create,
            };
            (change, activity)
        }
    };
    let (address, deposed) = (change.address.clone(), change.deposed.clone());
    Some(Work::Change(activity, address, deposed))
}
