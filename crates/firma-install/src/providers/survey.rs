//! Fetching packages for any platforms, which `providers lock` and `providers mirror` share.

use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics};

use super::fetch::{Fetched, Fetcher};
use super::offer::Offer;
use super::requirements::Requirement;
use super::sources::{Sources, Wanted};
use super::{Platform, Requirements, errors, platform};
use crate::event::{Event, Tell};
use crate::parallel;

/// The requirements that are `named`, or with no name all but the built-in provider.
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
