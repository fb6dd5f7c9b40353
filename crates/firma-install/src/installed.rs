//! What commands after `init` need: each provider's program, checked against the lock file.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::checksum::Checksums;
use crate::lock_file::LockFile;
use crate::requirements::{Requirement, twin};
use crate::{Locations, Requirements, cli_config, errors, package};

/// A provider that is ready to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// The absolute path of its program.
    pub executable: PathBuf,
    /// The version in the lock file.
    pub version: Version,
    /// The `h1:` checksum of its files, which may hold `/`.
    pub checksum: String,
}

/// Every required provider but the built-in one, by its [canonical](ProviderSource::canonical)
/// name. It may have been installed by firma, Terraform or OpenTofu.
pub fn installed_providers(
    locations: &Locations,
    requirements: &Requirements,
) -> Result<BTreeMap<ProviderSource, Installed>, Diagnostics> {
    // Warnings about the CLI configuration are for `init` to give.
    let installation = cli_config::load(locations, &mut Diagnostics::new())?;
    errors::refuse_overrides(installation.as_ref(), requirements)?;
    let lock_file = LockFile::read(&locations.working_dir)?;
    let mut diagnostics = Diagnostics::new();
    let mut providers = BTreeMap::new();
    for requirement in requirements.iter() {
        if requirement.source.is_builtin() {
            diagnostics.take(errors::check_builtin(requirement));
        } else if let Some(found) = diagnostics.take(find(locations, &lock_file, requirement)) {
            providers.insert(requirement.source.canonical(), found);
        }
    }
    diagnostics.into_result(providers)
}

/// The version of each provider in the lock file, under the name that it has there.
pub fn locked_providers(
    locations: &Locations,
) -> Result<BTreeMap<ProviderSource, Version>, Diagnostics> {
    let locks = LockFile::read(&locations.working_dir)?.locks.into_iter();
    Ok(locks.map(|(source, lock)| (source, lock.version)).collect())
}

fn find(
    locations: &Locations,
    lock_file: &LockFile,
    requirement: &Requirement,
) -> Result<Installed, Diagnostic> {
    let source = &requirement.source;
    let version = lock_file.version_of(source);
    let version = version.ok_or_else(|| errors::not_locked(source))?;
    if !requirement.keeps(version) {
        return Err(errors::locked_outside(requirement, version));
    }
    let unusable = |reason: String| errors::not_installed(source, version, &reason);
    let mut names = [Some(source.clone()), twin(source)].into_iter().flatten();
    let present = names.find_map(|name| {
        let lock = lock_file.lock_at(&name, version)?;
        let folder = locations.package_dir(&name, version);
        folder.is_dir().then_some((lock, folder))
    });
    let (lock, folder) = present.ok_or_else(|| unusable("it is not installed".into()))?;
    let checksum = Checksums::new(locations.cache_dir.as_deref()).of_folder(&folder);
    let checksum = checksum.map_err(|error| unusable(error.to_string()))?;
    if !lock.accepts(&checksum) {
        let reason = "its files match none of the checksums in the lock file";
        return Err(unusable(reason.into()));
    }
    let executable = package::executable(&folder, source).and_then(path::absolute);
    Ok(Installed {
        executable: executable.map_err(|error| unusable(error.to_string()))?,
        version: version.clone(),
        checksum,
    })
}
