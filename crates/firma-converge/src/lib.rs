//! Settles doubtful results, by wrapping the [`Provider`](firma_provider::Provider) trait.
//!
//! A provider's answer to a write is a report, and can be wrong. The wrapper stores each write's
//! intent first and, when the answer is doubtful, finds out what happened. `docs/convergence.md`
//! states the invariants. This crate never names a resource type: such knowledge is in
//! [`recipe`] files.

mod answer;
mod call;
mod complaints;
mod data_source;
pub mod final_plan;
mod intended;
pub mod ownership;
pub mod recipe;
mod recovery;
mod refresh;
mod search;
pub mod unkept;
mod values;
mod wrapper;
mod write;

pub use call::shared::{Settings, recently_written};
pub use complaints::ways_out;
pub use values::likeness::is_zero;
pub use wrapper::Convergence;
