//! The steps of an apply and their order, for an observer that follows them.

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_state::DeposedKey;

use super::Activity;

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
