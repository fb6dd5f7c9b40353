//! Chooses a provider's version among all the places that it may come from.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};
use firma_syntax::Diagnostic;

use super::lock_file::LockFile;
use super::offer::{Offer, Origin};
use super::requirements::twin;
use super::{errors, mirror, network_mirror, registry};
use crate::cli_config::{Kind, Method};
use crate::errors::cannot;
use crate::remote::Remote;
use crate::{Locations, files};

/// OpenTofu's registry builds these providers itself. For all others, both public registries
/// point to the publisher's files.
const REBUILT_NAMESPACE: &str = "hashicorp";

/// The places that one command takes providers from.
pub(super) struct Sources<'a> {
    remote: &'a Remote<'a>,
    pub(super) lock_file: &'a LockFile,
    methods: Vec<Method>,
    /// Whether no method was configured. A provider in a local mirror is then never downloaded.
    are_implied: bool,
    /// The `-plugin-dir` of an earlier `init`, which is a last resort, or saves a download.
    remembered: Vec<Method>,
}

/// What is looked for.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) source: &'a ProviderSource,
    pub(super) constraints: &'a Constraints,
    /// The only version that will do. Without one, the newest that meets the constraints is taken.
    pub(super) pinned: Option<&'a Version>,
    pub(super) platform: &'a str,
}

/// What a search came across.
#[derive(Debug, Default)]
pub(super) struct Searched {
    pub(super) origins: Vec<Origin>,
    pub(super) versions: BTreeSet<Version>,
}

impl<'a> Sources<'a> {
    /// The places of `init`. `plugin_dirs` replace all others, and are remembered. An empty one
    /// forgets them.
    pub(super) fn new(
        remote: &'a Remote<'a>,
        lock_file: &'a LockFile,
        plugin_dirs: &[PathBuf],
    ) -> Result<Self, Diagnostic> {
        let locations = remote.locations;
        let remembered = folders(remember(locations, plugin_dirs)?);
        let mut sources = Self::only(remote, lock_file, Kind::Direct);
        match &remote.config.installation {
            _ if !plugin_dirs.is_empty() && !remembered.is_empty() => sources.methods.clear(),
            Some(installation) => sources.methods = installation.methods.clone(),
            None => {
                let mut mirrors = locations.implied_mirrors();
                mirrors.retain(|mirror| locations.working_dir.join(mirror).is_dir());
                sources.methods.splice(..0, folders(mirrors));
                sources.are_implied = true;
            }
        }
        sources.remembered = remembered;
        Ok(sources)
    }

    pub(super) fn only(remote: &'a Remote<'a>, lock_file: &'a LockFile, kind: Kind) -> Self {
        Self {
            remote,
            lock_file,
            methods: vec![Method::unfiltered(kind)],
            are_implied: false,
            remembered: Vec::new(),
        }
    }

    /// The names under which the network would give `source`, its own first. There are none if
    /// only folders serve it.
    pub(super) fn remote_names(&self, source: &ProviderSource) -> Vec<ProviderSource> {
        let mut names = Vec::new();
        for method in self.methods.iter().filter(|method| method.serves(source)) {
            match method.kind {
                Kind::Direct => names.extend([source.clone(), self.built_as(source)]),
                Kind::NetworkMirror(_) => names.push(source.clone()),
                Kind::Folder(_) | Kind::OciMirror => {}
            }
        }
        names.dedup();
        names
    }

    /// The name whose entry in the lock file speaks for the build that a registry has of `source`.
    fn built_as(&self, source: &ProviderSource) -> ProviderSource {
        let there = ProviderSource {
            host: self.remote.registry_for(&source.host).into(),
            ..source.clone()
        };
        let is_locked = |name| self.lock_file.locks.contains_key(name);
        match &*source.namespace == REBUILT_NAMESPACE || is_locked(&there) && !is_locked(source) {
            true => there,
            false => source.clone(),
        }
    }

    /// The name of the build that would be downloaded, if it is one that a registry makes itself.
    pub(super) fn registrys_own_build(
        &self,
        wanted: Wanted<'_>,
    ) -> Result<Option<ProviderSource>, Diagnostic> {
        let methods = self.methods.iter().chain(&self.remembered);
        let (folders, rest): (Vec<_>, Vec<_>) =
            methods.partition(|method| matches!(method.kind, Kind::Folder(_)));
        let first = rest.iter().find(|method| method.serves(wanted.source));
        let is_downloaded = &*wanted.source.namespace == REBUILT_NAMESPACE
            && first.is_some_and(|method| matches!(method.kind, Kind::Direct))
            && (self.among(&folders, wanted, &mut Searched::default())?).is_none();
        Ok(is_downloaded.then(|| self.built_as(wanted.source)))
    }

    /// Every offer of the version that is wanted, in the order of the methods.
    pub(super) fn choose(&self, wanted: Wanted<'_>) -> Result<Vec<Offer>, Diagnostic> {
        let mut searched = Searched::default();
        // The network is left alone if it could only give the same version again.
        let prefers_folders = self.are_implied || wanted.pinned.is_some();
        let (first, mut rest): (Vec<_>, Vec<_>) = (self.methods.iter())
            .partition(|method| prefers_folders && matches!(method.kind, Kind::Folder(_)));
        if let Some(offers) = self.among(&first, wanted, &mut searched)? {
            return Ok(offers);
        }
        if self.are_implied && !searched.versions.is_empty() {
            rest.clear();
        }
        let remembered: Vec<_> = self.remembered.iter().collect();
        let last_resort = self.among(&remembered, wanted, &mut searched)?;
        if let (Some(offers), Some(_)) = (&last_resort, wanted.pinned) {
            return Ok(offers.clone());
        }
        match (self.among(&rest, wanted, &mut searched), last_resort) {
            (Ok(Some(offers)), _) | (_, Some(offers)) => Ok(offers),
            (Ok(None), None) => Err(errors::not_found(wanted, &searched)),
            (Err(error), None) => Err(error),
        }
    }

    /// A provider's name in the other registry is tried only if its own has nothing that fits.
    fn among(
        &self,
        methods: &[&Method],
        wanted: Wanted<'_>,
        searched: &mut Searched,
    ) -> Result<Option<Vec<Offer>>, Diagnostic> {
        for name in [wanted.source.clone()]
            .into_iter()
            .chain(twin(wanted.source))
        {
            let offers = self.best(methods, &name, wanted, searched)?;
            if !offers.is_empty() {
                return Ok(Some(offers));
            }
        }
        Ok(None)
    }

    fn best(
        &self,
        methods: &[&Method],
        name: &ProviderSource,
        wanted: Wanted<'_>,
        searched: &mut Searched,
    ) -> Result<Vec<Offer>, Diagnostic> {
        let mut offers = Vec::new();
        for method in methods {
            if method.serves(name) && !method.excludes(wanted.source) {
                offers.extend(self.search(&method.kind, name, wanted.platform, searched)?);
            }
        }
        let versions = offers.iter().map(|offer| offer.version.clone());
        searched.versions.extend(versions.clone());
        let fits = |version: &Version| match wanted.pinned {
            Some(pinned) => version == pinned,
            None => wanted.constraints.allows(version),
        };
        let newest = versions.filter(fits).max();
        offers.retain(|offer| Some(&offer.version) == newest.as_ref());
        Ok(offers)
    }

    fn search(
        &self,
        kind: &Kind,
        source: &ProviderSource,
        platform: &str,
        searched: &mut Searched,
    ) -> Result<Vec<Offer>, Diagnostic> {
        let host = self.remote.registry_for(&source.host);
        let origin = match kind {
            Kind::Folder(folder) => Origin::Local(folder.clone()),
            Kind::Direct => Origin::Registry(host.to_owned()),
            Kind::NetworkMirror(url) => Origin::NetworkMirror(url.clone()),
            Kind::OciMirror => return Err(errors::oci_mirror(source)),
        };
        let has_asked_a_registry = |origin: &Origin| matches!(origin, Origin::Registry(_));
        if matches!(kind, Kind::Direct) && searched.origins.iter().any(has_asked_a_registry) {
            return Ok(Vec::new());
        }
        if !searched.origins.contains(&origin) {
            searched.origins.push(origin.clone());
        }
        let (name, versions) = match &origin {
            Origin::Local(folder) => {
                let path = self.remote.locations.working_dir.join(folder);
                let offers = mirror::offers(&path, source, platform);
                return offers.map_err(|error| cannot("search", folder, &error));
            }
            Origin::Registry(host) => (
                self.built_as(source),
                registry::versions(self.remote, host, source),
            ),
            Origin::NetworkMirror(url) => (
                source.clone(),
                network_mirror::versions(self.remote, url, source),
            ),
        };
        let versions = versions.map_err(|reason| errors::not_listed(source, &origin, &reason))?;
        let offer = |version| Offer {
            source: name.clone(),
            version,
            origin: origin.clone(),
        };
        Ok(versions.into_iter().map(offer).collect())
    }
}

fn folders(paths: Vec<PathBuf>) -> Vec<Method> {
    let kinds = paths.into_iter().map(Kind::Folder);
    kinds.map(Method::unfiltered).collect()
}

/// Stores `given` where Terraform does, or if none is given, reads those stored before.
fn remember(locations: &Locations, given: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let file = locations.data_dir.join("plugin_path");
    if given.is_empty() {
        let read = || match files::if_present(fs::read(&file))? {
            Some(bytes) => Ok(serde_json::from_slice(&bytes)?),
            None => Ok(Vec::new()),
        };
        return read().map_err(|error| {
            cannot("read", &file, &error).hint("Delete the file, or give -plugin-dir.")
        });
    }
    let mut kept = given.to_vec();
    kept.retain(|path| !path.as_os_str().is_empty());
    let write = || {
        if kept.is_empty() {
            files::if_present(fs::remove_file(&file)).map(drop)
        } else {
            files::replace(&file, &serde_json::to_string_pretty(&kept)?)
        }
    };
    write().map_err(|error| cannot("write", &file, &error))?;
    Ok(kept)
}
