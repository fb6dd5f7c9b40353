//! What installing tells its caller as it goes.

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};

/// A step of installing. Steps come in the same order on every run, but for [`Event::Transfer`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The provider is part of firma.
    BuiltIn(ProviderSource),
    /// The newest version that meets the constraints, which may be none, is looked for.
    Finding(ProviderSource, Constraints),
    /// The version in the lock file is kept.
    Reusing(ProviderSource),
    /// An earlier `init` installed the locked version, and it is intact.
    AlreadyInstalled(ProviderSource, Version),
    /// A package was found, and is being checked and put in place.
    Installing(ProviderSource, Version),
    /// It is in place.
    Installed(ProviderSource, Version, Trust),
    /// It is in place, and came from the shared cache.
    Cached(ProviderSource, Version),
    /// The package for a platform is being fetched, to be locked or mirrored.
    Fetching(ProviderSource, Version, String),
    /// It was fetched and checked.
    Fetched(ProviderSource, Version, String, Trust),
    /// The lock file was written for the first time.
    LockFileCreated,
    /// The lock file was changed.
    LockFileUpdated,
    /// firma's own lock file was written or removed.
    OwnLockFileChanged,
    /// A module's package is being downloaded.
    Downloading {
        /// The names of the calls that lead to the module, joined by dots.
        key: String,
        /// The package's address, with no secret in it.
        package: String,
        /// The version chosen from a registry.
        version: Option<Version>,
    },
    /// A module is new in its folder.
    Module {
        /// The names of the calls that lead to it, joined by dots.
        key: String,
        /// Its folder.
        dir: String,
    },
    /// How far the download with this name has come.
    Transfer(String, Transfer),
}

/// The state of a download.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// The bytes so far, and in all if the server says.
    At(u64, Option<u64>),
    /// It is over, for better or worse.
    Ended,
}

/// What speaks for a provider's package, apart from the lock file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Nothing.
    Unauthenticated,
    /// A checksum from the server.
    Checksum,
    /// A checksum signed by the key with this id, which the registry names as the publisher's.
    Signed(String),
}

/// Takes the events of one piece of work.
pub(crate) type Tell<'a> = &'a dyn Fn(Event);
