//! Evaluation: module instances, what their names stand for, and their values.
//!
//! It knows neither plan nor phase. Whoever drives it sets its [`Terms`], and gives each resource
//! instance its value.

mod block;
mod check_results;
mod conditions;
mod evaluation;
mod expansion;
mod flaw;
mod frame;
mod functions;
pub(crate) mod imports;
mod inspection;
mod provider_keys;
mod scope;
mod terms;
mod values;

pub(crate) use block::BlockInstance;
pub(crate) use conditions::Guarded;
pub(crate) use evaluation::Evaluation;
pub(crate) use expansion::{Expansion, Iteration, instance_key};
pub(crate) use flaw::Flaw;
pub(crate) use frame::{Frame, Group};
pub(crate) use imports::{WantedImport, WantedImports};
pub use inspection::{Inspection, Names};
pub(crate) use provider_keys::server_of;
pub(crate) use scope::Scope;
pub(crate) use terms::{Surroundings, Terms};
