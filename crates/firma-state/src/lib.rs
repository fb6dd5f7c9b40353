//! The state: what it holds, its file format (version 4), and where it is stored.
//!
//! This crate never evaluates anything, and never interprets an object's attributes: only their
//! provider can.

mod checks;
mod codec;
mod format;
mod json_text;
mod local;
mod lock_info;
mod object;
mod output;
mod pinned;
mod relocation;
mod state;
mod store;

pub use checks::{CheckResult, CheckStatus, CheckedKind, CheckedObject};
pub use codec::{Clear, Codec, Decoded};
pub use format::{FormatError, TERRAFORM_VERSION};
pub use json_text::JsonText;
pub use local::{LocalStore, replace as file};
pub use lock_info::LockInfo;
pub use object::{Attributes, DeposedKey, StoredObject};
pub use output::Output;
pub use pinned::PinnedStore;
pub use relocation::{Relocation, RelocationError};
pub use state::{InstanceState, ResourceState, State};
pub use store::{Overwrite, Revision, Store, StoreError};
