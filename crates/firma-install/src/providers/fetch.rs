//! Gets the package of an offer, and checks it against what its server says.

use std::path::{Path, PathBuf};

use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;
use tempfile::TempDir;

use super::cache::Slot;
use super::digests::Checksums;
use super::offer::{Offer, Origin, Release};
use super::package::{Staged, Staging};
use super::{errors, network_mirror, registry};
use crate::cli_config::{Kind, Method};
use crate::event::{Tell, Trust};
use crate::files;
use crate::remote::Remote;

const ARCHIVE: &str = "package.zip";

pub(super) struct Fetcher<'a> {
    pub(super) remote: &'a Remote<'a>,
    pub(super) checksums: Checksums,
    /// Where packages are staged.
    dir: &'a Path,
    uses_cache: bool,
}

/// A package that the lock file has yet to be asked about.
pub(super) struct Fetched {
    pub(super) staged: Staged,
    pub(super) trust: Trust,
    /// The checksums of the same release for all platforms.
    pub(super) siblings: Vec<String>,
    pub(super) is_from_cache: bool,
    download: Option<TempDir>,
}

impl Fetched {
    pub(super) fn unvouched(staged: Staged, is_from_cache: bool) -> Self {
        Self {
            staged,
            trust: Trust::Unauthenticated,
            siblings: Vec::new(),
            is_from_cache,
            download: None,
        }
    }

    /// What the lock file is to hold for it.
    pub(super) fn hashes(&self) -> impl Iterator<Item = String> {
        let own = [self.staged.checksum.clone()].into_iter();
        own.chain(self.siblings.iter().cloned())
    }

    /// The zip file, if one was downloaded.
    pub(super) fn archive(&self) -> Option<PathBuf> {
        Some(self.download.as_ref()?.path().join(ARCHIVE))
    }
}

impl<'a> Fetcher<'a> {
    pub(super) fn new(remote: &'a Remote<'a>, dir: &'a Path, uses_cache: bool) -> Self {
        Self {
            checksums: Checksums::new(remote.locations.cache_dir.as_deref()),
            remote,
            dir,
            uses_cache,
        }
    }

    pub(super) fn staging<'s>(&'s self, source: &'s ProviderSource) -> Staging<'s> {
        Staging {
            source,
            dir: self.dir,
            checksums: &self.checksums,
        }
    }

    /// Fetches from the first of `offers` that has a package for `platform`.
    pub(super) fn first<'o>(
        &self,
        offers: &'o [Offer],
        platform: &str,
        tell: Tell<'_>,
    ) -> Result<(&'o Offer, Fetched), Diagnostic> {
        for offer in offers {
            let fetched = self.fetch(offer, platform, tell);
            if let Some(fetched) = fetched.map_err(|why| errors::not_installable(offer, &why))? {
                return Ok((offer, fetched));
            }
        }
        Err(errors::no_build(offers, platform))
    }

    fn fetch(
        &self,
        offer: &Offer,
        platform: &str,
        tell: Tell<'_>,
    ) -> Result<Option<Fetched>, String> {
        let Offer {
            source,
            version,
            origin,
        } = offer;
        let release = match origin {
            Origin::Local(path) => {
                let staged = self.staging(source).local(path);
                let staged = staged.map_err(|error| error.to_string())?;
                return Ok(Some(Fetched::unvouched(staged, false)));
            }
            Origin::Registry(host) => {
                registry::release(self.remote, host, source, version, platform)
            }
            Origin::NetworkMirror(url) => {
                let trusts_all = self.method_of(offer).is_some_and(|it| it.trusts_all_hashes);
                network_mirror::release(self.remote, url, source, version, platform, trusts_all)
            }
        };
        let Some(release) = release? else {
            return Ok(None);
        };
        // The slot is held during the download, so that runs side by side make only one.
        let claim = || Slot::claim(self.remote, source, version, platform);
        let slot = self.uses_cache.then(claim).flatten();
        let cached = (slot.as_ref()).and_then(|slot| slot.take(self.staging(source)));
        let (staged, download) = match cached.filter(|staged| is_expected(staged, &release)) {
            Some(staged) => (staged, None),
            None => {
                let name = format!("{} v{version} {platform}", source.short());
                let (staged, download) = self.download(offer, &release, &name, tell)?;
                // A cache that cannot be filled only costs time.
                let _ = slot.map(|slot| slot.keep(&staged, &self.checksums));
                (staged, Some(download))
            }
        };
        Ok(Some(Fetched {
            staged,
            trust: release.trust,
            siblings: release.siblings,
            is_from_cache: download.is_none(),
            download,
        }))
    }

    /// The block in the CLI configuration that `offer` comes of.
    fn method_of(&self, offer: &Offer) -> Option<&Method> {
        let methods = &self.remote.config.installation.as_ref()?.methods;
        let mut serving = methods.iter().filter(|it| it.serves(&offer.source));
        serving.find(|method| match (&method.kind, &offer.origin) {
            (Kind::NetworkMirror(configured), Origin::NetworkMirror(url)) => configured == url,
            (kind, origin) => matches!((kind, origin), (Kind::Direct, Origin::Registry(_))),
        })
    }

    fn download(
        &self,
        offer: &Offer,
        release: &Release,
        name: &str,
        tell: Tell<'_>,
    ) -> Result<(Staged, TempDir), String> {
        let scratch = files::scratch_in(self.dir);
        let scratch = scratch.map_err(|error| format!("{}: {error}", self.dir.display()))?;
        let archive = scratch.path().join(ARCHIVE);
        let configured = self.method_of(offer).and_then(|it| it.retries);
        let retries = configured.or(self.remote.number("TF_PROVIDER_DOWNLOAD_RETRY")?);
        (self.remote).download(release.url.clone(), retries, &archive, name, tell)?;
        let checksum = self.checksums.of_archive(&archive);
        let checksum = checksum.map_err(|error| error.to_string())?;
        let mismatch = || {
            let expected = release.expected.join(" or ");
            let expected = crate::remote::printable(&expected);
            format!("the download, {checksum}, does not have the checksum {expected}")
        };
        // An archive is not even opened unless it may be the right one.
        let may_match = |expected: &String| *expected == checksum || expected.starts_with("h1:");
        if !(release.expected.is_empty() || release.expected.iter().any(may_match)) {
            return Err(mismatch());
        }
        let staged = self
            .staging(&offer.source)
            .unpack(&archive, checksum.clone());
        let staged = staged.map_err(|error| error.to_string())?;
        if !(release.expected.is_empty() || is_expected(&staged, release)) {
            return Err(mismatch());
        }
        Ok((staged, scratch))
    }
}

fn is_expected(staged: &Staged, release: &Release) -> bool {
    (staged.checksums()).any(|checksum| release.expected.contains(checksum))
}
