//! Modules, blocks, addresses and static references. Never calls a provider.

pub mod address;
mod version;

pub use version::{Constraints, Version, VersionError};
