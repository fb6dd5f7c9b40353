//! The steps of an apply and their order, for an observer that follows them.

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_state::DeposedKey;

use super::{Applier, Operation};
use crate::graph::Kind;
use crate::walk::{Task, Walk};
use crate::{Action, Activity, Plan};

/// One step of an apply. Steps are known by their position in the agenda.
#[derive(Clone, Debug)]
pub struct AgendaStep {
    /// What it asks of a provider. Most steps only evaluate, or join others.
    pub work: Option<Work>,
    /// The steps that wait for it. One may start sooner, to free an object that is in use.
    pub dependents: Vec<usize>,
}

/// What a step asks of a provider.
#[derive(Clone, Debug)]
pub enum Work {
    /// To change or read an object. A replacement learns its deposed key only on the way.
    Change(Activity, ResourceInstance, Option<DeposedKey>),
    /// To run an action, for the change of an instance if there is one.
    Invoke(ResourceInstance, Option<ResourceInstance>),
    /// To take its configuration, unless it has it already.
    Configure(ProviderConfig),
}

/// How far a step has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepNews {
    /// It waits only for a `-parallelism` slot.
    Queued,
    /// Its work starts.
    Begun,
    /// It has succeeded.
    Done,
    /// It has failed, and holds back what waits for it.
    Failed,
    /// It was waiting for all else that can run, and is done now.
    Released,
}

pub(super) fn draw_up(walk: &Walk<'_, Applier<'_>>, plan: &Plan) -> Vec<AgendaStep> {
    let schedule = walk.schedule();
    let steps = schedule.steps().map(|(task, dependents)| AgendaStep {
        work: match task {
            Task::Work(operation) => work(*operation, plan),
            Task::Node(_, node) => match &walk.run.graph.node(*node).kind {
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
