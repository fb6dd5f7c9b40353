//! Finds providers and modules, installs them in a working directory, and keeps its dependency
//! lock file. Never runs what it fetched, and never prints.
//!
//! The layout on disk is Terraform's, so either tool runs after the other's `init`.
//! `registry.terraform.io` and `registry.opentofu.org` name the same providers and modules.

mod archive;
mod cli_config;
mod errors;
mod event;
mod files;
mod locations;
mod login;
mod modules;
mod parallel;
mod providers;
mod remote;

pub use event::{Event, Transfer, Trust};
pub use locations::Locations;
pub use login::{Account, Authorization, Login, TokenPage};
pub use modules::{InstalledModules, Load, copy_module, install_modules, redact_source};
pub use providers::{
    Installed, LockOptions, MirrorOptions, OTHER_BUILD_REMEDIES, OWN_LOCK_FILE, Options, Platform,
    Requirements, install_providers, installed_providers, lock_providers, locked_providers,
    mirror_providers, override_warning, pins_as_text, unlocked_builds,
};
pub use remote::find_service;
