//! Providers: choosing versions, fetching and checking packages, and the lock file.

mod builds;
mod cache;
mod checksum;
mod digests;
mod errors;
mod fetch;
mod install;
mod installed;
mod lock_file;
mod locking;
mod mirror;
mod mirroring;
mod network_mirror;
mod offer;
mod package;
mod pins;
mod platform;
mod registry;
mod requirements;
mod signature;
mod sources;
mod survey;

pub use builds::unlocked_builds;
pub use errors::OTHER_BUILD_REMEDIES;
pub use install::{Options, install_providers};
pub use installed::{Installed, installed_providers, locked_providers, override_warning};
pub use lock_file::OWN_LOCK_FILE;
pub use locking::{LockOptions, lock_providers};
pub use mirroring::{MirrorOptions, mirror_providers};
pub use pins::pins_as_text;
pub use platform::Platform;
pub use requirements::Requirements;
