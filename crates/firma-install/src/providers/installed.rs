//! What commands after `init` need: each provider's program, checked against the lock file.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_provider::running_providers;
use firma_syntax::{Diagnostic, Diagnostics};

use super::digests::Checksums;
use super::lock_file::{Lock, LockFile};
use super::pins::Pins;
use super::requirements::{Requirement, twin};
use super::{Requirements, errors, package};
use crate::{Locations, cli_config};

/// A provider that is ready to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// The absolute path of its program.
    pub executable: PathBuf,
    /// The version in the lock file, or 0.0.0 for one in `dev_overrides`.
    pub version: Version,
    /// The `h1:` checksum that its files were found to have, unless it is in `dev_overrides`.
    pub checksum: Option<String>,
}

/// Every required provider but the built-in one and those that run already, by its
/// [canonical](ProviderSource::canonical) name. It may have been installed by firma, Terraform or OpenTofu.
pub fn installed_providers(
    locations: &Locations,
    requirements: &Requirements,
) -> Result<BTreeMap<ProviderSource, Installed>, Diagnostics> {
    // Warnings about the CLI configuration are for `init` to give.
    let config = cli_config::load(locations, &mut Diagnostics::new())?;
    let overrides = config.installation.unwrap_or_default().overrides;
    let lock_file = Pins::read(&locations.working_dir)?.all;
    let running = running_providers(&locations.environment)?;
    let mut diagnostics = Diagnostics::new();
    let mut providers = BTreeMap::new();
    for requirement in requirements.iter() {
        if requirement.source.is_builtin() {
            diagnostics.take(errors::check_builtin(requirement));
            continue;
        }
        let source = requirement.source.canonical();
        let found = match overrides.get(&source) {
            _ if running.contains_key(&source) => continue,
            Some(folder) => overridden(&locations.working_dir.join(folder), &source),
            None => find(locations, &lock_file, requirement),
        };
        providers.extend(diagnostics.take(found).map(|found| (source, found)));
    }
    diagnostics.into_result(providers)
}

/// The version of each provider in the lock file, under the name that it has there.
pub fn locked_providers(
    locations: &Locations,
) -> Result<BTreeMap<ProviderSource, Version>, Diagnostics> {
    let locks = Pins::read(&locations.working_dir)?.all.locks.into_iter();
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
    let names = [Some(source.clone()), twin(source)].into_iter().flatten();
    let mut reason = "it is not installed".to_owned();
    for name in names {
        let folder = locations.package_dir(&name, version);
        let Some(lock) = lock_file
            .lock_at(&name, version)
            .filter(|_| folder.is_dir())
        else {
            continue;
        };
        match verified(locations, &folder, source, lock) {
            Ok(installed) => return Ok(installed),
            Err(error) => reason = error.to_string(),
        }
    }
    Err(errors::not_installed(source, version, &reason))
}

fn verified(
    locations: &Locations,
    folder: &Path,
    source: &ProviderSource,
    lock: &Lock,
) -> io::Result<Installed> {
    let checksum = Checksums::new(locations.cache_dir.as_deref()).of_folder(folder)?;
    if !lock.accepts(&checksum) {
        let reason = "its files match none of the checksums in the lock file";
        return Err(io::Error::other(reason));
    }
    Ok(Installed {
        executable: package::executable(folder, source)?,
        version: lock.version.clone(),
        checksum: Some(checksum),
    })
}

fn overridden(folder: &Path, source: &ProviderSource) -> Result<Installed, Diagnostic> {
    let executable = package::executable(folder, source);
    let executable = executable.map_err(|error| {
        let (name, folder) = (source.short(), folder.display());
        let detail = format!("dev_overrides takes {name} from {folder}, but {error}.");
        Diagnostic::error("Invalid provider development override", detail)
    })?;
    Ok(Installed {
        executable,
        version: Version::default(),
        checksum: None,
    })
}

/// Reminds the user of the providers in `dev_overrides`, if there are any.
pub fn override_warning(locations: &Locations) -> Option<Diagnostic> {
    let config = cli_config::load(locations, &mut Diagnostics::new()).ok()?;
    let overrides = config.installation?.overrides;
    let line = |(source, folder): (&ProviderSource, &PathBuf)| {
        format!("\n - {} in {}", source.short(), folder.display())
    };
    let detail = format!(
        "These builds run in place of any release, and are not checked against the lock file:{}",
        overrides.iter().map(line).collect::<String>()
    );
    let summary = "Provider development overrides are in effect";
    (!overrides.is_empty()).then(|| Diagnostic::warning(summary, detail))
}
