//! `providers lock`: records checksums for any platforms, and installs nothing.

use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics};

use super::fetch::{Fetched, Fetcher};
use super::lock_file::{Lock, LockFile};
use super::offer::Offer;
use super::requirements::Requirement;
use super::sources::{Sources, Wanted};
use super::{Platform, Requirements, errors, platform};
use crate::cli_config::{Kind, mirror_url};
use crate::event::{Event, Tell};
use crate::remote::Remote;
use crate::{Locations, parallel};

/// The flags of `providers lock`.
#[derive(Clone, Debug, Default)]
pub struct LockOptions {
    /// The providers to lock, or none for all.
    pub providers: Vec<ProviderSource>,
    /// The platforms to lock, or none for this machine's.
    pub platforms: Vec<Platform>,
    /// A folder to ask in place of the registries.
    pub folder: Option<PathBuf>,
    /// The URL of a network mirror to ask in place of the registries.
    pub network_mirror: Option<String>,
    /// Whether a package in the shared cache saves a download.
    pub uses_cache: bool,
}

/// Adds the checksums of each provider's packages to the lock file. The CLI configuration's
/// installation methods play no part. The result is whether the file changed.
pub fn lock_providers(
    locations: &Locations,
    requirements: &Requirements,
    options: &LockOptions,
    observer: &mut dyn FnMut(Event),
    diagnostics: &mut Diagnostics,
) -> Option<bool> {
    let remote = diagnostics.take(Remote::new(locations))?;
    let outcome = lock(&remote, requirements, options, observer);
    diagnostics.extend(remote.into_warnings());
    diagnostics.take(outcome)
}

fn lock(
    remote: &Remote<'_>,
    requirements: &Requirements,
    options: &LockOptions,
    observer: &mut dyn FnMut(Event),
) -> Result<bool, Diagnostics> {
    let locations = remote.locations;
    let kind = match (&options.folder, &options.network_mirror) {
        (Some(folder), _) => Kind::Folder(folder.clone()),
        (None, Some(url)) => Kind::NetworkMirror(mirror_url(url).map_err(|reason| {
            Diagnostic::error(
                "Invalid network mirror URL",
                format!("-net-mirror: {reason}."),
            )
        })?),
        (None, None) => Kind::Direct,
    };
    let before = LockFile::read(&locations.working_dir)?;
    let survey = Survey {
        sources: Sources::only(remote, &before, kind),
        fetcher: Fetcher::new(remote, &locations.data_dir, options.uses_cache),
        platforms: &options.platforms,
    };
    let chosen = selected(requirements, &options.providers)?;
    let entries = survey.run(&chosen, observer, |wanted, offer, fetched| {
        let lock = Lock::new(wanted, &offer.version, fetched.hashes());
        Ok((offer.source.clone(), lock))
    })?;
    let mut after = before.clone();
    for (source, lock) in entries {
        after.record(&source, lock);
    }
    if after != before {
        after.write(&locations.working_dir)?;
    }
    Ok(after != before)
}

pub(super) fn selected<'a>(
    requirements: &'a Requirements,
    named: &[ProviderSource],
) -> Result<Vec<&'a Requirement>, Diagnostic> {
    if let Some(stray) = named.iter().find(|source| !requirements.contains(source)) {
        let detail = format!("The configuration does not require {}.", stray.short());
        return Err(Diagnostic::error("Invalid provider argument", detail));
    }
    let is_chosen = |it: &&Requirement| {
        let is_it = |name: &ProviderSource| name.canonical() == it.source.canonical();
        !it.source.is_builtin() && (named.is_empty() || named.iter().any(is_it))
    };
    Ok(requirements.iter().filter(is_chosen).collect())
}

/// Fetches one version of each provider for several platforms: the locked one, if any.
pub(super) struct Survey<'a> {
    pub(super) sources: Sources<'a>,
    pub(super) fetcher: Fetcher<'a>,
    pub(super) platforms: &'a [Platform],
}

impl Survey<'_> {
    /// What `take` makes of each package.
    pub(super) fn run<R: Send>(
        &self,
        requirements: &[&Requirement],
        observer: &mut dyn FnMut(Event),
        take: impl Fn(Wanted<'_>, &Offer, Fetched) -> Result<R, Diagnostic> + Sync,
    ) -> Result<Vec<R>, Diagnostics> {
        let platforms = platform::or_own(self.platforms, self.fetcher.remote.locations);
        let mut failures = Diagnostics::new();
        let chosen = parallel::map(requirements, observer, |requirement, _| {
            self.choose(requirement, platforms.iter().copied())
        });
        let chosen = chosen.into_iter().filter_map(|it| failures.take(it));
        let jobs: Vec<_> = chosen.flatten().collect();
        let fetch = |(wanted, offers): &(Wanted<'_>, Vec<Offer>), tell: Tell<'_>| {
            let (version, platform) = (&offers[0].version, wanted.platform);
            tell(Event::Fetching(
                wanted.source.clone(),
                version.clone(),
                platform.into(),
            ));
            let (offer, fetched) = self.fetcher.first(offers, platform, tell)?;
            let trust = fetched.trust.clone();
            tell(Event::Fetched(
                offer.source.clone(),
                version.clone(),
                platform.into(),
                trust,
            ));
            take(*wanted, offer, fetched)
        };
        let taken = parallel::map(&jobs, observer, fetch).into_iter();
        let taken = taken.filter_map(|it| failures.take(it)).collect();
        failures.into_result(taken)
    }

    /// The offers for each platform, all of one version.
    fn choose<'w>(
        &self,
        requirement: &'w Requirement,
        platforms: impl Iterator<Item = &'w str>,
    ) -> Result<Vec<(Wanted<'w>, Vec<Offer>)>, Diagnostic> {
        let mut version = self
            .sources
            .lock_file
            .version_of(&requirement.source)
            .cloned();
        if let Some(locked) = version.as_ref().filter(|it| !requirement.keeps(it)) {
            return Err(errors::locked_outside(requirement, locked));
        }
        let mut chosen = Vec::new();
        for platform in platforms {
            let wanted = Wanted {
                source: &requirement.source,
                constraints: &requirement.constraints,
                pinned: None,
                platform,
            };
            let pinned = version.as_ref();
            let offers = self.sources.choose(Wanted { pinned, ..wanted })?;
            version = Some(offers[0].version.clone());
            chosen.push((wanted, offers));
        }
        Ok(chosen)
    }
}
