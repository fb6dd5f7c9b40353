//! Validates, plans and applies a configuration, and tells what it does as events.
//!
//! It never prints or opens a socket: providers, the place where results are recorded and
//! the observer are given to it. All three phases walk one graph and share its evaluation; they
//! differ only in what they do for a resource instance.
//!
//! Each folder is a layer, and imports only from those below it. `tests/it/layers.rs` has their
//! order, and holds the sources to it.
#![allow(rustdoc::private_intra_doc_links)]

mod applying;
mod engine;
mod eval;
mod events;
mod graph;
mod moves;
mod objects;
mod pass;
mod plan;
mod planning;
mod providers;
mod schedule;
mod sharing;
mod walk;

pub use applying::{Applied, Recorder};
pub use engine::{Engine, Leftover};
pub use eval::{Inspection, Names};
pub use events::{
    ActionNews, Activity, AgendaStep, Blocks, Event, EventKind, ImportStep, ListNews, ListResult,
    Observer, ProvisionerNews, StepNews, Work,
};
pub use firma_provider::Deferral;
pub use graph::{Outline, OutlineNode, is_deprecation, is_deprecation_in_package};
pub use pass::Settings;
pub use plan::{
    Action, Change, Deferred, Earlier, EphemeralInputs, Exposure, Goal, Identities, Importing,
    Insight, Invocation, Obstacle, ObstacleKind, Origin, OutputChange, Owed, Plan, PlanMode,
    PlanOptions, Postponed, Query, Reason, Refresh, Relevant, RootCause, Tally, Trigger, Waiting,
};
pub use planning::{Found, Planned};
pub use providers::{Schemas, TestHooks};
pub use schedule::Interrupt;
pub use sharing::Review;
