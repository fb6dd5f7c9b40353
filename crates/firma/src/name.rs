//! The name that firma was started under. Linked as `terraform` or `tofu`, it serves tools that run
//! only that.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

use firma_config::Version;

/// The command that the user types.
pub(crate) fn program() -> &'static str {
    let path = PathBuf::from(env::args_os().next().unwrap_or_default());
    let is_used = |name: &&str| path.file_name() == Some(OsStr::new(name));
    ["terraform", "tofu"]
        .into_iter()
        .find(is_used)
        .unwrap_or("firma")
}

/// The name in the lines that wrappers parse.
pub(crate) fn product() -> &'static str {
    match program() {
        "firma" => "firma",
        _ => peer().0,
    }
}

/// The product and the release that a wrapper is to take firma for.
pub(crate) fn peer() -> (&'static str, Version) {
    match program() {
        "tofu" => ("OpenTofu", Version::OPENTOFU),
        _ => ("Terraform", Version::LANGUAGE),
    }
}
