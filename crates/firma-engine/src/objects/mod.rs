//! The calls to providers, each about one [`Instance`] or one provider configuration.
//!
//! An instance only knows what it is and how to speak of it. Each kind of call has a module.

pub(crate) mod actions;
mod call;
mod configuration;
mod configuring;
mod declared;
mod diff;
pub(crate) mod ephemeral;
pub(crate) mod importing;
mod instance;
pub(crate) mod listing;
pub(crate) mod proposal;
pub(crate) mod provisioners;
pub(crate) mod reading;
pub(crate) mod storage;
pub(crate) mod unkept;
pub(crate) mod violations;
pub(crate) mod writing;

pub(crate) use call::Call;
pub(crate) use configuration::Configuration;
pub(crate) use configuring::{DeclaredProvider, Setup};
pub(crate) use declared::Declared;
pub(crate) use instance::{Instance, Known};
pub(crate) use proposal::Proposal;
pub(crate) use storage::RegistryNames;
pub(crate) use violations::Violation;
