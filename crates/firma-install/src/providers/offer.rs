//! A version of a provider that some place has.

use std::path::PathBuf;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_http::{Url, redact};

use crate::event::Trust;

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    /// The name whose entry in the lock file speaks for this build.
    pub(crate) source: ProviderSource,
    pub(crate) version: Version,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub(crate) enum Origin {
    /// A folder, or a zip file.
    #[display("{}", _0.display())]
    Local(PathBuf),
    /// The registry at this host.
    Registry(String),
    #[display("{}", redact(_0))]
    NetworkMirror(Url),
}

/// What a server says of the package for one platform.
pub(crate) struct Release {
    pub(crate) url: Url,
    /// The package must have one of these checksums, if there are any.
    pub(crate) expected: Vec<String>,
    /// The checksums for all platforms, from the same list as the package's own.
    pub(crate) siblings: Vec<String>,
    pub(crate) trust: Trust,
}
