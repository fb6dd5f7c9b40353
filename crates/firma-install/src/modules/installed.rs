//! What commands after `init` need: the folder of each module that is not local.

use firma_config::address::ModulePath;
use firma_config::{PackageSource, Packages};
use firma_syntax::Diagnostic;

use super::manifest::{Manifest, Unfit, key};
use crate::Locations;

/// The modules that firma, Terraform or OpenTofu installed in a working directory.
pub struct InstalledModules<'a> {
    locations: &'a Locations,
    manifest: Manifest,
    prefix: &'a str,
}

impl<'a> InstalledModules<'a> {
    /// Reads the manifest.
    pub fn read(locations: &'a Locations) -> Self {
        Self::below(locations, "")
    }

    /// Reads it for a tree whose root has the key `prefix`, as the module of a test's run has.
    pub fn below(locations: &'a Locations, prefix: &'a str) -> Self {
        Self {
            locations,
            manifest: Manifest::read(locations),
            prefix,
        }
    }

    /// The version that a registry's module is installed at.
    pub fn version(&self, path: &ModulePath) -> Option<&str> {
        let record = self.manifest.0.get(&key(self.prefix, path))?;
        record.version.as_deref()
    }
}

impl Packages for InstalledModules<'_> {
    fn folder(&self, path: &ModulePath, source: &PackageSource) -> Result<String, Diagnostic> {
        let found = (self.manifest).find(self.locations, &key(self.prefix, path), source);
        found
            .map(|it| it.dir.clone())
            .map_err(|unfit| refusal(path, unfit))
    }
}

pub(super) fn refusal(path: &ModulePath, unfit: Unfit) -> Diagnostic {
    let (summary, detail) = match unfit {
        Unfit::Missing => (
            "Module not installed",
            format!("{path} has not been downloaded."),
        ),
        Unfit::Source => (
            "Module source has changed",
            format!("{path} was installed from another source."),
        ),
        Unfit::Version(version) => (
            "Module version requirements have changed",
            format!("{path} is installed at {version}, which its version does not allow."),
        ),
    };
    Diagnostic::error(summary, detail).hint("Run \"firma init\".")
}
