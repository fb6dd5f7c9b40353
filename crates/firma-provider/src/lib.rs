//! The [`Provider`] trait and what implements it: plugin processes that speak protocol 5 or 6,
//! and the built-in provider.
//!
//! This crate passes on what a provider says. It never sends a write twice, never repairs an
//! answer, and passes on a provider's log only without the secrets that it knows.

mod builtin;
mod complaint;
pub mod contract;
mod debug;
mod deferral;
mod ephemeral;
mod factory;
mod lacking;
mod log;
mod names;
mod notice;
mod operation;
mod pace;
mod plugin;
mod provider;
mod reply;
mod request;
mod running;
mod schema;

pub use builtin::{Builtin, StateReader};
pub use complaint::{Complaint, Complaints};
pub use debug::{DebugLog, LOG_TARGET, log_level};
pub use deferral::Deferral;
pub use ephemeral::{Lease, Opened};
pub use factory::{PluginFactory, PluginSettings};
pub use firma_lang::provided::Refusal;
pub use lacking::Lacking;
pub use log::{Log, LogTap, LogWatch};
pub use notice::{Cause, IdSource, Notice, Repair, Revision};
pub use operation::Operation;
pub use pace::Pace;
pub use provider::{Factory, Provider};
pub use reply::{Applied, Imported, Listed, Listing, Object, Planned, Recovered, Reply, Verdict};
pub use request::{
    ApplyRequest, BlockRequest, ImportKey, ImportRequest, ListRequest, MoveRequest, PlanRequest,
    RawAttributes, RawIdentity, ReadDataRequest, ReadRequest, UpgradeRequest, ValidateRequest,
};
pub use running::{Running, running_providers};
pub use schema::{IdentitySchema, ProviderSchema, SchemaError};
