//! Chooses a provider's package among all the places that it may come from.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;

use crate::cli_config::{Installation, Kind, Method};
use crate::mirror::{self, Offer};
use crate::requirements::twin;
use crate::{Locations, errors, files};

/// The places that one `init` installs from.
pub(crate) struct Sources<'a> {
    locations: &'a Locations,
    methods: Vec<Method>,
    /// The `-plugin-dir` of an earlier `init`, tried when `methods` have nothing that fits.
    remembered: Vec<Method>,
}

/// What a search that found nothing came across.
#[derive(Debug, Default)]
pub(crate) struct Searched {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) versions: BTreeSet<Version>,
    /// A method that needs the network, and that may have the provider.
    pub(crate) remote: Option<String>,
}

impl<'a> Sources<'a> {
    /// `plugin_dirs` replace all other places, and are remembered. An empty one forgets them.
    pub(crate) fn new(
        locations: &'a Locations,
        installation: Option<Installation>,
        plugin_dirs: &[PathBuf],
    ) -> Result<Self, Diagnostic> {
        let remembered = folders(remember(locations, plugin_dirs)?);
        let (methods, remembered) = match installation {
            _ if !plugin_dirs.is_empty() && !remembered.is_empty() => (remembered, Vec::new()),
            Some(installation) => (installation.methods, remembered),
            None => {
                let mut mirrors = locations.implied_mirrors();
                mirrors.retain(|mirror| locations.working_dir.join(mirror).is_dir());
                let mut methods = folders(mirrors);
                methods.push(Method::unfiltered(Kind::Remote("direct".into())));
                (methods, remembered)
            }
        };
        Ok(Self {
            locations,
            methods,
            remembered,
        })
    }

    /// The newest package that `fits`, from the first place that has it. One under the provider's
    /// name in the other registry is taken only if there is none under its own.
    pub(crate) fn choose(
        &self,
        source: &ProviderSource,
        fits: impl Fn(&Version) -> bool,
    ) -> Result<Result<Offer, Searched>, Diagnostic> {
        let mut searched = Searched::default();
        let names = [Some(source.clone()), twin(source)];
        for methods in [&self.methods, &self.remembered] {
            for name in names.iter().flatten() {
                let mut offers = Vec::new();
                for method in methods {
                    if method.serves(name) && !method.excludes(source) {
                        offers.extend(self.search(method, name, &mut searched)?);
                    }
                }
                let fitting = offers.into_iter().filter(|offer| fits(&offer.version));
                // Of equal elements, `max_by` takes the last.
                if let Some(offer) = fitting.rev().max_by(|a, b| a.version.cmp(&b.version)) {
                    return Ok(Ok(offer));
                }
            }
        }
        Ok(Err(searched))
    }

    fn search(
        &self,
        method: &Method,
        source: &ProviderSource,
        searched: &mut Searched,
    ) -> Result<Vec<Offer>, Diagnostic> {
        let folder = match &method.kind {
            Kind::Folder(folder) => folder,
            Kind::Remote(name) => {
                searched.remote.get_or_insert_with(|| name.clone());
                return Ok(Vec::new());
            }
        };
        let path = self.locations.working_dir.join(folder);
        let offers = mirror::offers(&path, source, &self.locations.platform)
            .map_err(|error| errors::cannot("search", folder, &error))?;
        if !searched.folders.contains(folder) {
            searched.folders.push(folder.clone());
        }
        let versions = offers.iter().map(|offer| offer.version.clone());
        searched.versions.extend(versions);
        Ok(offers)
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
            errors::cannot("read", &file, &error).hint("Delete the file, or give -plugin-dir.")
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
    write().map_err(|error| errors::cannot("write", &file, &error))?;
    Ok(kept)
}
