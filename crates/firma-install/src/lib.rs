//! Finds providers, installs them in a working directory, and keeps its dependency lock file.
//! Never runs what it fetched, and never prints.
//!
//! The layout on disk is Terraform's, so either tool runs after the other's `init`.
//! `registry.terraform.io` and `registry.opentofu.org` name the same providers.

mod checksum;
mod cli_config;
mod errors;
mod files;
mod install;
mod installed;
mod locations;
mod lock_file;
mod mirror;
mod modules;
mod package;
mod requirements;
mod sources;

pub use install::{Event, Options, install_providers};
pub use installed::{Installed, installed_providers, locked_providers};
pub use locations::Locations;
pub use modules::{LocalModule, record_modules};
pub use requirements::Requirements;
