//! Validates, plans and applies a configuration, and tells what it does as events.
//!
//! It never prints, sleeps or opens a socket: providers, the place where results are recorded and
//! the observer are given to it. All three stages walk one graph ([`graph`], [`walk`]) and share
//! its evaluation ([`eval`]); they differ only in what they do for a resource instance.
#![allow(rustdoc::private_intra_doc_links)]

mod actions;
mod applying;
mod checks;
mod engine;
mod ephemeral;
mod eval;
mod event;
mod exclusions;
mod generation;
mod graph;
mod harness;
mod imports;
mod inspection;
mod instance;
mod interrupt;
mod moves;
mod order;
mod parties;
mod plan;
mod planning;
mod proposal;
mod provider_instances;
mod providers;
mod provisioning;
mod reading;
mod review;
mod schedule;
mod secrets;
mod slot;
mod stored;
mod targets;
mod validation;
mod verification;
mod violations;
mod walk;

pub use actions::{ActionNews, Invocation, Trigger};
pub use applying::agenda::{AgendaStep, StepNews, Work};
pub use applying::{Applied, Recorder};
pub use engine::Planned;
pub use ephemeral::EphemeralInputs;
pub use event::{Activity, Event, EventKind, ImportStep, Observer};
pub use graph::{Outline, Station};
pub use harness::TestHooks;
pub use inspection::Names;
pub use interrupt::Interrupt;
pub use plan::{
    Action, Change, Identities, Importing, OutputChange, Plan, PlanMode, Reason, Tally,
};
pub use planning::recovery::{Doubts, Found};
pub use planning::{Goal, Relevant};
pub use providers::Schemas;
pub use provisioning::ProvisionerNews;
pub use review::Review;
pub use verification::Leftover;

// BRIDGE: the contents of `next` replace those of `bridge` here.
mod bridge;
pub use TestHooks as Harness;
pub use bridge::{Engine, Inspection, PlanOptions, Settings};

/// The types whose names the bridge still holds.
pub mod next {
    pub use crate::engine::{Engine, Settings};
    pub use crate::inspection::Inspection;
    pub use crate::planning::PlanOptions;
}
