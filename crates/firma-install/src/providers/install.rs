//! What `init` does for providers.

use std::path::PathBuf;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_provider::running_providers;
use firma_syntax::{Diagnostic, Diagnostics};

use super::cache::Slot;
use super::fetch::{Fetched, Fetcher};
use super::lock_file::{Lock, LockFile};
use super::offer::{Offer, Origin};
use super::package::Staged;
use super::pins::{Checksums, Pins};
use super::requirements::{Requirement, twin};
use super::sources::{Sources, Wanted};
use super::{Requirements, errors, override_warning};
use crate::event::{Event, Tell};
use crate::remote::Remote;
use crate::{Locations, parallel};

/// The flags of `init` that bear on providers.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-upgrade`: choose the newest versions that fit, whatever is locked.
    pub upgrade: bool,
    /// Each `-plugin-dir`. An empty one forgets those of an earlier `init`.
    pub plugin_dirs: Vec<PathBuf>,
    /// `-lockfile=readonly`: fail rather than change which providers or versions are locked.
    pub lock_file_readonly: bool,
    /// Nobody has asked for `init`, so a lock file that exists may gain checksums and nothing else.
    pub unasked: bool,
    /// What was [locked](super::pins_as_text) when the plan was saved that is to be applied.
    pub planned: Option<String>,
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
    Remote::with(locations, diagnostics, |remote| {
        if let Some(warning) = override_warning(locations) {
            remote.warn(warning);
        }
        let mut pins = Pins::read(&locations.working_dir)?;
        if let Some(planned) = &options.planned {
            pins.add_planned(planned)?;
        }
        Installer::new(remote, &pins, options)?.run(requirements, observer)
    });
}

/// An entry for the lock file.
type Entry = (ProviderSource, Lock);

/// Why a provider is not installed.
#[derive(derive_more::From)]
enum Stop {
    Failed(Diagnostic),
    /// Only another registry's build is locked, and no entry may be added. It has the name of the
    /// provider and the place of the build that was found.
    #[from(skip)]
    OtherBuild(String),
}

struct Installer<'a> {
    remote: &'a Remote<'a>,
    locations: &'a Locations,
    options: &'a Options,
    sources: Sources<'a>,
    fetcher: Fetcher<'a>,
    pins: &'a Pins,
    before: &'a LockFile,
}

impl<'a> Installer<'a> {
    fn new(
        remote: &'a Remote<'a>,
        pins: &'a Pins,
        options: &'a Options,
    ) -> Result<Self, Diagnostics> {
        if options.upgrade && options.lock_file_readonly {
            return Err(errors::upgrade_while_readonly().into());
        }
        let (locations, before) = (remote.locations, &pins.all);
        Ok(Self {
            pins,
            before,
            sources: Sources::new(remote, before, &options.plugin_dirs)?,
            fetcher: Fetcher::new(remote, &locations.data_dir, true),
            remote,
            locations,
            options,
        })
    }

    fn run(
        &self,
        requirements: &Requirements,
        observer: &mut dyn FnMut(Event),
    ) -> Result<(), Diagnostics> {
        let installation = self.remote.config.installation.as_ref();
        let running = running_providers(&self.locations.environment)?;
        let is_overridden = |it: &&Requirement| {
            let name = it.source.canonical();
            running.contains_key(&name)
                || installation.is_some_and(|block| block.overrides.contains_key(&name))
        };
        let needed: Vec<_> = (requirements.iter().filter(|it| !is_overridden(it))).collect();
        let (mut after, mut failures) = (self.before.clone(), Diagnostics::new());
        let mut other_builds = Vec::new();
        for outcome in parallel::map(&needed, observer, |it, tell| self.provide(it, tell)) {
            match outcome {
                Ok(entries) => (entries.into_iter()).for_each(|(name, it)| after.record(&name, it)),
                Err(Stop::Failed(error)) => failures.push(error),
                Err(Stop::OtherBuild(build)) => other_builds.push(build),
            }
        }
        failures.extend(errors::other_builds(
            &other_builds,
            self.options.lock_file_readonly,
        ));
        failures.into_result(())?;
        (after.locks).retain(|name, _| self.options.unasked || requirements.contains(name));
        if self.options.lock_file_readonly {
            return Ok(self.check_unchanged(&after, requirements)?);
        }
        let changes = self
            .pins
            .write(&after, Checksums::Apart, &self.locations.working_dir)?;
        changes.into_iter().for_each(observer);
        Ok(())
    }

    fn check_unchanged(&self, after: &LockFile, needed: &Requirements) -> Result<(), Diagnostic> {
        let before = self.before;
        let dropped = before.locks.keys().filter(|name| !needed.contains(name));
        let added = (after.locks.keys()).filter(|name| before.version_of(name).is_none());
        errors::check_unchanged(dropped.chain(added).collect())
    }

    fn provide(&self, requirement: &Requirement, tell: Tell<'_>) -> Result<Vec<Entry>, Stop> {
        let source = &requirement.source;
        if source.is_builtin() {
            errors::check_builtin(requirement)?;
            tell(Event::BuiltIn(source.clone()));
            return Ok(Vec::new());
        }
        let constraints = &requirement.constraints;
        let pinned = (self.before.version_of(source)).filter(|_| !self.options.upgrade);
        tell(match pinned {
            Some(version) if requirement.keeps(version) => Event::Reusing(source.clone()),
            Some(version) => return Err(errors::locked_outside(requirement, version).into()),
            None if self.options.unasked && self.before.exists() => {
                return Err(errors::not_locked(source).into());
            }
            None => Event::Finding(source.clone(), constraints.clone()),
        });
        let wanted = Wanted {
            source,
            constraints,
            pinned,
            platform: &self.locations.platform,
        };
        let (name, lock) = self.install(wanted, tell)?;
        // To Terraform the other name is another provider, which it needs to find installed.
        let also = (requirement.also.iter()).filter(|also| **also != name);
        let also = also.map(|source| {
            let pinned = Some(&lock.version);
            let wanted = Wanted {
                source,
                pinned,
                ..wanted
            };
            self.install(wanted, tell)
        });
        let mut entries = also.collect::<Result<Vec<_>, _>>()?;
        entries.push((name, lock));
        Ok(entries)
    }

    fn install(&self, wanted: Wanted<'_>, tell: Tell<'_>) -> Result<Entry, Stop> {
        if let Some(version) = wanted.pinned
            && let Some(entry) = self.without_network(wanted, version, tell)
        {
            return Ok(entry?);
        }
        let offers = self.sources.choose(wanted).or_else(|error| {
            let offer = (wanted.pinned).and_then(|it| self.installed_twin(wanted.source, it));
            offer.map(|offer| vec![offer]).ok_or(error)
        })?;
        let Offer {
            source, version, ..
        } = &offers[0];
        let is_downloaded = matches!(offers[0].origin, Origin::Registry(_));
        let mut names = [Some(wanted.source), is_downloaded.then_some(source)].into_iter();
        if let Some(entry) = names.find_map(|name| self.reuse(wanted, name?, version, tell)) {
            return Ok(entry);
        }
        if self.remote.config.trusts_cache
            && self.before.version_of(wanted.source) != Some(version)
            && let Some(entry) = self.cached(wanted, version, |_, _| true, tell)
        {
            return Ok(entry?);
        }
        tell(Event::Installing(wanted.source.clone(), version.clone()));
        let (offer, fetched) = self.fetcher.first(&offers, wanted.platform, tell)?;
        let name = self.name_for(wanted.source, offer, &fetched.staged)?;
        Ok(self.place(wanted, &name, version, &fetched, tell)?)
    }

    /// The locked `version`, if it is installed or cached, and the lock file vouches for it.
    fn without_network(
        &self,
        wanted: Wanted<'_>,
        version: &Version,
        tell: Tell<'_>,
    ) -> Option<Result<Entry, Diagnostic>> {
        let names = self.sources.remote_names(wanted.source);
        let mut installed = [wanted.source].into_iter().chain(&names);
        if let Some(entry) = installed.find_map(|name| self.reuse(wanted, name, version, tell)) {
            return Some(Ok(entry));
        }
        let is_locked = |name: &ProviderSource, staged: &Staged| {
            (self.before.lock_at(name, version)).is_some_and(|it| it.vouches_for(staged))
        };
        self.cached(wanted, version, is_locked, tell)
    }

    /// Installs `version` from the cache, if that has a package which `is_trusted` under its name.
    fn cached(
        &self,
        wanted: Wanted<'_>,
        version: &Version,
        is_trusted: impl Fn(&ProviderSource, &Staged) -> bool,
        tell: Tell<'_>,
    ) -> Option<Result<Entry, Diagnostic>> {
        let names = self.sources.remote_names(wanted.source);
        names.iter().find_map(|name| {
            let slot = Slot::claim(self.remote, name, version, wanted.platform)?;
            let staged = slot.take(self.fetcher.staging(name));
            let fetched = Fetched::unvouched(staged.filter(|it| is_trusted(name, it))?, true);
            Some(self.place(wanted, name, version, &fetched, tell))
        })
    }

    /// The entry for `version`, if it is installed as `name` and the lock file vouches for it.
    fn reuse(
        &self,
        wanted: Wanted<'_>,
        name: &ProviderSource,
        version: &Version,
        tell: Tell<'_>,
    ) -> Option<Entry> {
        let checksum = self.intact(name, version)?;
        let source = wanted.source.clone();
        tell(Event::AlreadyInstalled(source, version.clone()));
        Some((name.clone(), Lock::new(wanted, version, [checksum])))
    }

    fn intact(&self, source: &ProviderSource, version: &Version) -> Option<String> {
        let lock = self.before.lock_at(source, version)?;
        let folder = self.locations.package_dir(source, version);
        let checksum = self.fetcher.checksums.of_folder(&folder).ok()?;
        lock.hashes.contains(&checksum).then_some(checksum)
    }

    /// The package that the other tool installed, under the name in its own registry.
    fn installed_twin(&self, source: &ProviderSource, version: &Version) -> Option<Offer> {
        let source = twin(source)?;
        self.intact(&source, version)?;
        Some(Offer {
            origin: Origin::Local(self.locations.package_dir(&source, version)),
            version: version.clone(),
            source,
        })
    }

    /// The name under which the lock file lets the package be installed for `source`.
    ///
    /// The registries build their own packages, so an entry speaks only for those of its name.
    fn name_for(
        &self,
        source: &ProviderSource,
        offer: &Offer,
        staged: &Staged,
    ) -> Result<ProviderSource, Stop> {
        let lock_of = |name: &ProviderSource| self.before.lock_at(name, &offer.version);
        let vouches =
            |name: &ProviderSource| lock_of(name).is_some_and(|it| it.vouches_for(staged));
        let is_downloaded = matches!(offer.origin, Origin::Registry(_));
        let is_frozen = self.options.lock_file_readonly || self.options.unasked;
        let other = twin(source).filter(|it| is_frozen && vouches(it));
        let name = match (lock_of(source), lock_of(&offer.source), &other) {
            _ if vouches(source) => source,
            (None, _, Some(other)) => other,
            _ if is_downloaded => &offer.source,
            (Some(_), Some(_), _) => &offer.source,
            (None, Some(_), _) if is_frozen => &offer.source,
            _ => source,
        };
        match lock_of(name).or(lock_of(&offer.source)) {
            Some(lock) if !lock.hashes.is_empty() && !lock.vouches_for(staged) => {
                Err(errors::wrong_checksum(offer, &staged.checksum, self.pins.file_of(name)).into())
            }
            None if is_frozen && self.before.version_of(source).is_some() => {
                let name = offer.source.canonical().short();
                Err(Stop::OtherBuild(format!("{name} from {}", offer.origin)))
            }
            _ => Ok(name.clone()),
        }
    }

    fn place(
        &self,
        wanted: Wanted<'_>,
        name: &ProviderSource,
        version: &Version,
        fetched: &Fetched,
        tell: Tell<'_>,
    ) -> Result<Entry, Diagnostic> {
        let target = self.locations.package_dir(name, version);
        let committed = fetched.staged.commit(&target, &self.fetcher.checksums);
        committed.map_err(|error| crate::errors::cannot("write", &target, &error))?;
        let lock = self.before.lock_at(name, version);
        if self.options.lock_file_readonly
            && lock.is_some_and(|lock| !lock.accepts(&fetched.staged.checksum))
        {
            let file = self.pins.file_of(name);
            (self.remote).warn(errors::checksum_not_recorded(name, wanted.platform, file));
        }
        tell(match fetched.is_from_cache {
            true => Event::Cached(name.clone(), version.clone()),
            false => Event::Installed(name.clone(), version.clone(), fetched.trust.clone()),
        });
        Ok((name.clone(), Lock::new(wanted, version, fetched.hashes())))
    }
}
