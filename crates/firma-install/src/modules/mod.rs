//! Modules: choosing versions, downloading packages, and the manifest of what is installed.

mod address;
mod buckets;
mod copying;
mod fetch;
mod git;
mod install;
mod installed;
mod manifest;
mod registry;
mod s3_site;
mod web;

pub use address::redact_source;
pub use copying::copy_module;
pub use install::{Load, install_modules};
pub use installed::InstalledModules;
