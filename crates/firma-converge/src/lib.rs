//! Settles doubtful results, by wrapping the [`Provider`](firma_provider::Provider) trait.
//!
//! A provider's answer to a write is a report, and can be wrong. The wrapper stores each write's
//! intent first and, when the answer is doubtful, finds out what happened. `docs/convergence.md`
//! states the invariants. This crate never names a resource type: such knowledge is in
//! [`recipe`] files.

mod activity;
mod call;
mod doubt;
pub mod final_plan;
mod id;
mod likeness;
pub mod ownership;
mod presumed;
pub mod recipe;
mod record;
mod recover;
mod refresh;
mod run;
mod search;
mod secrets;
mod spare;
mod target;
mod wait;
mod wording;
mod wrapper;
mod write;
mod write_only;

pub use doubt::ways_out;
pub use run::{Convergence, Settings};
