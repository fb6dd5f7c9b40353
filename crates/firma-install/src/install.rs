//! What `init` does for providers.

use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::checksum::Checksums;
use crate::lock_file::{Lock, LockFile};
use crate::mirror::Offer;
use crate::package::Staged;
use crate::requirements::{Requirement, twin};
use crate::sources::Sources;
use crate::{Locations, Requirements, cli_config, errors};

/// The flags of `init` that bear on providers.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-upgrade`: choose the newest versions that fit, whatever is locked.
    pub upgrade: bool,
    /// Each `-plugin-dir`. An empty one forgets those of an earlier `init`.
    pub plugin_dirs: Vec<PathBuf>,
    /// `-lockfile=readonly`: fail rather than change which providers or versions are locked.
    pub lock_file_readonly: bool,
}

/// A step of [`install_providers`].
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
    /// It is in place. A mirror's packages are not signed.
    Installed(ProviderSource, Version),
    /// The lock file was written for the first time.
    LockFileCreated,
    /// The lock file was changed.
    LockFileUpdated,
}

/// Installs every required provider, and records it in the lock file.
///
/// A provider that fails does not stop the others, but the lock file is then left as it was.
pub fn install_providers(
    locations: &Locations,
    requirements: &Requirements,
    options: &Options,
    observer: &mut dyn FnMut(Event),
    diagnostics: &mut Diagnostics,
) {
    let prepared = Installer::new(locations, requirements, options, observer, diagnostics);
    let Some(mut installer) = diagnostics.take(prepared) else {
        return;
    };
    let mut failures = Diagnostics::new();
    for requirement in requirements.iter() {
        failures.take(installer.provide(requirement));
    }
    if failures.is_empty() {
        failures.take(installer.write_lock_file(requirements));
    }
    diagnostics.extend(failures);
}

struct Installer<'a> {
    locations: &'a Locations,
    options: &'a Options,
    observer: &'a mut dyn FnMut(Event),
    sources: Sources<'a>,
    checksums: Checksums,
    before: LockFile,
    after: LockFile,
}

impl<'a> Installer<'a> {
    fn new(
        locations: &'a Locations,
        requirements: &Requirements,
        options: &'a Options,
        observer: &'a mut dyn FnMut(Event),
        warnings: &mut Diagnostics,
    ) -> Result<Self, Diagnostics> {
        if options.upgrade && options.lock_file_readonly {
            return Err(errors::upgrade_while_readonly().into());
        }
        let installation = cli_config::load(locations, warnings)?;
        errors::refuse_overrides(installation.as_ref(), requirements)?;
        let before = LockFile::read(&locations.working_dir)?;
        Ok(Self {
            locations,
            options,
            observer,
            sources: Sources::new(locations, installation, &options.plugin_dirs)?,
            checksums: Checksums::new(locations.cache_dir.as_deref()),
            after: before.clone(),
            before,
        })
    }

    fn provide(&mut self, requirement: &Requirement) -> Result<(), Diagnostic> {
        let source = &requirement.source;
        if source.is_builtin() {
            errors::check_builtin(requirement)?;
            (self.observer)(Event::BuiltIn(source.clone()));
            return Ok(());
        }
        let constraints = &requirement.constraints;
        let locked = self.before.version_of(source).cloned();
        let version = match locked.filter(|_| !self.options.upgrade) {
            Some(version) if requirement.keeps(&version) => {
                (self.observer)(Event::Reusing(source.clone()));
                self.install(source, constraints, Some(&version))?
            }
            Some(version) => return Err(errors::locked_outside(requirement, &version)),
            None => {
                (self.observer)(Event::Finding(source.clone(), constraints.clone()));
                self.install(source, constraints, None)?
            }
        };
        // To Terraform the other name is another provider, which it needs to find installed.
        if let Some(also) = &requirement.also {
            self.install(also, constraints, Some(&version))?;
        }
        Ok(())
    }

    /// Installs the `pinned` version, or else the newest that meets `constraints`.
    fn install(
        &mut self,
        source: &ProviderSource,
        constraints: &Constraints,
        pinned: Option<&Version>,
    ) -> Result<Version, Diagnostic> {
        let (version, checksum) = match pinned.and_then(|v| self.reuse(source, v)) {
            Some(reused) => reused,
            None => {
                let offer = self.find(source, constraints, pinned)?;
                match self.reuse(source, &offer.version) {
                    Some(reused) => reused,
                    None => (offer.version.clone(), self.place(source, &offer)?),
                }
            }
        };
        let earlier = self.before.lock_at(source, &version);
        let mut hashes = earlier.map(|lock| lock.hashes.clone()).unwrap_or_default();
        hashes.insert(checksum);
        let lock = Lock {
            version: version.clone(),
            constraints: constraints.clone(),
            hashes,
        };
        self.after.locks.insert(source.clone(), lock);
        Ok(version)
    }

    /// `version` and its checksum, if it is installed and the lock file vouches for it.
    fn reuse(&mut self, source: &ProviderSource, version: &Version) -> Option<(Version, String)> {
        let checksum = self.intact(source, version)?;
        (self.observer)(Event::AlreadyInstalled(source.clone(), version.clone()));
        Some((version.clone(), checksum))
    }

    fn intact(&self, source: &ProviderSource, version: &Version) -> Option<String> {
        let lock = self.before.lock_at(source, version)?;
        let folder = self.locations.package_dir(source, version);
        let checksum = self.checksums.of_folder(&folder).ok()?;
        lock.hashes.contains(&checksum).then_some(checksum)
    }

    fn find(
        &self,
        source: &ProviderSource,
        constraints: &Constraints,
        pinned: Option<&Version>,
    ) -> Result<Offer, Diagnostic> {
        let fits = |version: &Version| match pinned {
            Some(pinned) => version == pinned,
            None => constraints.allows(version),
        };
        let found = self.sources.choose(source, fits)?;
        found.or_else(|searched| {
            let platform = &self.locations.platform;
            pinned
                .and_then(|version| self.installed_twin(source, version))
                .ok_or_else(|| errors::not_found(source, constraints, pinned, platform, &searched))
        })
    }

    /// The package that the other tool installed, under the name in its own registry.
    fn installed_twin(&self, source: &ProviderSource, version: &Version) -> Option<Offer> {
        let source = twin(source)?;
        self.intact(&source, version)?;
        Some(Offer {
            path: self.locations.package_dir(&source, version),
            version: version.clone(),
            source,
        })
    }

    /// Puts `offer` in place as `source` if the lock file allows it, and gives its checksum.
    fn place(&mut self, source: &ProviderSource, offer: &Offer) -> Result<String, Diagnostic> {
        let version = &offer.version;
        (self.observer)(Event::Installing(source.clone(), version.clone()));
        let failed = |error| errors::not_installable(source, offer, &error);
        let data_dir = &self.locations.data_dir;
        let staged = Staged::new(&offer.path, source, data_dir, &self.checksums).map_err(failed)?;
        // The registries build their own packages, so an entry speaks only for those of its name.
        let own = self.before.lock_at(source, version);
        if let Some(lock) = own.or_else(|| self.before.lock_at(&offer.source, version)) {
            let mut checksums = [&staged.checksum]
                .into_iter()
                .chain(&staged.archive_checksum);
            if !checksums.any(|checksum| lock.accepts(checksum)) {
                return Err(errors::wrong_checksum(source, offer, &staged.checksum));
            }
        }
        let checksum = staged.checksum.clone();
        let target = self.locations.package_dir(source, version);
        staged.commit(&target).map_err(failed)?;
        (self.observer)(Event::Installed(source.clone(), version.clone()));
        Ok(checksum)
    }

    fn write_lock_file(mut self, requirements: &Requirements) -> Result<(), Diagnostic> {
        let locks = &mut self.after.locks;
        locks.retain(|source, _| requirements.contains(source));
        if self.after == self.before {
            return Ok(());
        }
        if self.options.lock_file_readonly {
            let before = self.before.locks.keys();
            let dropped = before.filter(|source| !requirements.contains(source));
            let after = self.after.locks.keys();
            let added = after.filter(|source| self.before.version_of(source).is_none());
            return errors::check_unchanged(dropped.chain(added).collect());
        }
        self.after.write(&self.locations.working_dir)?;
        (self.observer)(if self.before.exists() {
            Event::LockFileUpdated
        } else {
            Event::LockFileCreated
        });
        Ok(())
    }
}
