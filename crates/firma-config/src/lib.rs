//! Reads a configuration: its modules, their blocks, the addresses and references in them, and
//! the values given for its variables. Never calls a provider, and evaluates only what
//! decides which modules are loaded.

mod actions;
pub mod address;
mod adoption;
mod checks;
mod config;
mod decode;
pub mod encryption;
mod files;
mod given;
pub mod inputs;
mod load;
mod module;
mod package;
mod provisioner;
mod query;
mod reference;
pub mod testing;
mod unsupported;
mod version;

pub use actions::{ActionEvent, ActionReference, ActionTrigger, OnFailure};
pub use adoption::{Import, ImportSource, ImportTarget, Removed, RemovedTarget, TargetKey};
pub use checks::Check;
pub use config::{Config, PlacedResource, Selector};
pub use files::{Disk, Files, Snapshot};
pub use given::Given;
pub use load::{
    Early, Entry, LoadOptions, Loaded, MAX_MODULE_CALLS, MAX_MODULE_DEPTH, load, load_alone,
    load_encryption, load_settings, may_have_encryption,
};
pub use module::{
    Backend, Condition, Deprecation, Endpoints, IgnoreChanges, Lifecycle, LocalProvider, Module,
    ModuleCall, ModuleSource, Moved, Output, PassedProvider, ProviderBlock, ProviderMeta,
    ProviderReference, Repetition, RequiredProvider, ResourceBlock, Trigger, TriggerStep, Variable,
};
pub use package::{Package, PackageSource, Packages};
pub use provisioner::{Moment, Provisioner, ProvisionerKind, Provisioning};
pub use query::{ListOptions, has_query_files, is_query_file};
pub use reference::{Reference, Subject};
pub use version::{Constraints, Version, VersionError};
