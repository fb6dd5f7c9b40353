//! Backends: their settings, their workspaces, and the stores and journals that they hold.
//!
//! It never asks the user and never prints, and it never breaks a lock whose holder may be alive.

mod arguments;
mod azurerm;
mod backend;
mod consul;
mod digest;
mod gcs;
mod gzip;
mod hcp;
mod http;
mod kind;
mod kubernetes;
mod local;
mod outputs;
mod pg;
mod place;
mod purpose;
mod record;
mod remote;
mod s3;
mod settings;

pub use backend::{Backend, DEFAULT_WORKSPACE, check_workspace_name};
pub use kind::check_type;
pub use outputs::RemoteOutputs;
pub use place::{Opened, Place, Tell};
pub use purpose::Purpose;
pub use record::Record;
pub use settings::{Computed, Settings};
