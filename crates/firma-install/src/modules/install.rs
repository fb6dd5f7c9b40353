//! What `init` and `get` do for modules.
//!
//! Only a module's files say what it calls. So the configuration is loaded, all that it lacks is
//! downloaded at once, and this repeats until it lacks nothing.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use firma_config::address::ModulePath;
use firma_config::{Config, Loaded, ModuleSource, Package, PackageSource, Packages, Version};
use firma_syntax::{Diagnostic, Diagnostics};

use super::fetch::{self, Download};
use super::manifest::{Manifest, Record, clean, key};
use super::{installed, redact_source, registry};
use crate::event::{Event, Tell};
use crate::files::{self, Copying};
use crate::remote::Remote;
use crate::{Locations, parallel};

/// Terraform keeps the modules of tests under this key.
const TESTS: &str = "test.";

/// Loads a configuration, whose packages are where it is told.
pub type Load<'a> = &'a dyn Fn(&dyn Packages, &mut Diagnostics) -> Option<Loaded>;

/// Installs every module that the configuration calls, and gives the configuration.
///
/// `prefix` is the key of its root, which is empty but for the module of a test's run. With
/// `upgrade`, what is already installed is downloaded again, in the newest version that fits.
pub fn install_modules(
    locations: &Locations,
    load: Load<'_>,
    prefix: &str,
    upgrade: bool,
    observer: &mut dyn FnMut(Event),
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let remote = diagnostics.take(Remote::new(locations))?;
    let mut installer = Installer {
        remote: &remote,
        prefix,
        upgrade,
        manifest: Manifest::read(locations),
        fresh: BTreeSet::new(),
        downloads: BTreeMap::new(),
        failed: BTreeMap::new(),
        lacking: RefCell::default(),
    };
    loop {
        let mut found = Diagnostics::new();
        let loaded = load(&installer, &mut found);
        let lacking = installer.lacking.take();
        if lacking.is_empty() {
            diagnostics.extend(found);
            let loaded = loaded?;
            diagnostics.take(installer.finish(&loaded.config, observer))?;
            return Some(loaded);
        }
        diagnostics.take(installer.install(&lacking, observer))?;
    }
}

/// A call whose module is to be installed.
struct Call {
    key: String,
    source: PackageSource,
}

/// A package, in a version if it is a registry's.
type Release = (Package, Option<Version>);

struct Installer<'a> {
    remote: &'a Remote<'a>,
    prefix: &'a str,
    upgrade: bool,
    manifest: Manifest,
    /// The keys that this run has installed.
    fresh: BTreeSet<String>,
    /// Each package is downloaded once, however many calls it has.
    downloads: BTreeMap<Release, Result<Download, Diagnostic>>,
    /// By key. The loader reports these, at the call.
    failed: BTreeMap<String, Diagnostic>,
    lacking: RefCell<Vec<Call>>,
}

impl Packages for Installer<'_> {
    fn folder(&self, path: &ModulePath, source: &PackageSource) -> Result<String, Diagnostic> {
        let key = key(self.prefix, path);
        if let Some(error) = self.failed.get(&key) {
            return Err(error.clone());
        }
        let is_fresh = self.fresh.contains(&key);
        match self.manifest.find(self.remote.locations, &key, source) {
            Ok(record) if is_fresh || !self.upgrade => return Ok(record.dir.clone()),
            Err(unfit) if is_fresh => return Err(installed::refusal(path, unfit)),
            _ => {}
        }
        let source = source.clone();
        self.lacking.borrow_mut().push(Call { key, source });
        Err(Diagnostic::error("Module not installed", ""))
    }
}

impl Installer<'_> {
    fn install(
        &mut self,
        calls: &[Call],
        observer: &mut dyn FnMut(Event),
    ) -> Result<(), Diagnostic> {
        let remote = self.remote;
        let versions = parallel::map(calls, observer, |call, _| {
            registry::choose(remote, &call.source)
        });
        let mut chosen = Vec::new();
        for (call, version) in calls.iter().zip(versions) {
            match version.and_then(|version| self.check_ancestors(call, version)) {
                Ok(version) => chosen.push((call, (call.source.package.clone(), version))),
                Err(error) => drop(self.failed.insert(call.key.clone(), error)),
            }
        }
        let mut seen = BTreeSet::new();
        let mut new: Vec<_> = chosen.iter().collect();
        new.retain(|(_, release)| !self.downloads.contains_key(release) && seen.insert(release));
        let fetched = parallel::map(&new, observer, |(call, (package, version)), tell| {
            download(remote, &call.key, package, version.as_ref(), tell)
        });
        let releases = new.iter().map(|(_, release)| release.clone());
        self.downloads.extend(releases.zip(fetched));

        // A record must not outlive its files, even if this run is killed.
        chosen.iter().for_each(|(call, release)| {
            if self.downloads[release].is_ok() {
                self.manifest.forget(&call.key);
            }
        });
        self.manifest.write(remote.locations)?;
        for (Call { key, source }, release) in chosen {
            match self.place(key, source, &release) {
                Ok(record) => {
                    let (key, dir) = (key.clone(), record.dir.clone());
                    self.manifest.0.insert(key.clone(), record);
                    self.fresh.insert(key.clone());
                    observer(Event::Module { key, dir });
                }
                Err(error) => drop(self.failed.insert(key.clone(), error)),
            }
        }
        self.manifest.write(remote.locations)
    }

    /// Gives `version` back, unless the same module is among those that lead to the call.
    fn check_ancestors(
        &self,
        call: &Call,
        version: Option<Version>,
    ) -> Result<Option<Version>, Diagnostic> {
        let text = version.as_ref().map(Version::to_string);
        let keys = call.key.match_indices('.').map(|(at, _)| &call.key[..at]);
        let mut ancestors = keys.filter_map(|key| self.manifest.0.get(key));
        match ancestors.find(|it| it.has_source(&call.source) && it.version == text) {
            None => Ok(version),
            Some(Record { key, .. }) => {
                let detail = format!("{} has the same source as {key}, which calls it.", call.key);
                Err(Diagnostic::error("Module calls itself", detail))
            }
        }
    }

    fn place(
        &self,
        key: &str,
        source: &PackageSource,
        release: &Release,
    ) -> Result<Record, Diagnostic> {
        let download = self.downloads[release].as_ref().map_err(Clone::clone)?;
        let failed = |reason: &dyn std::fmt::Display| fetch::failure(&source.package, reason);
        let subdir = download
            .module_folder(&source.subdir)
            .map_err(|why| failed(&why))?;
        let locations = self.remote.locations;
        let folder = modules_dir(locations);
        let put = || {
            let scratch = files::scratch_in(&folder)?;
            let new = scratch.path().join("new");
            match fs::read_link(download.files()) {
                Ok(original) => symlink(original, &new)?,
                Err(_) => files::copy_tree(&download.files(), &new, Copying::Sources)?,
            }
            files::swap_in(&new, &folder.join(key), scratch.path())
        };
        put().map_err(|error| failed(&error))?;
        let folder = folder
            .strip_prefix(&locations.working_dir)
            .unwrap_or(&folder);
        Ok(Record {
            key: key.to_owned(),
            source: source.normal_form(),
            version: release.1.as_ref().map(Version::to_string),
            dir: clean(&format!("{}/{key}/{subdir}", folder.display())),
        })
    }

    /// Records the local calls, and forgets those that the configuration no longer makes.
    fn finish(&self, root: &Config, observer: &mut dyn FnMut(Event)) -> Result<(), Diagnostic> {
        let mut after = self.manifest.clone();
        match self.prefix {
            "" => after.0.retain(|key, _| key.starts_with(TESTS)),
            prefix => after.forget(prefix),
        }
        for config in root.modules() {
            let key = key(self.prefix, &config.path);
            let earlier = self.manifest.0.get(&key);
            let record = match &config.source {
                Some(source @ ModuleSource::Local(_)) => Some(Record::local(
                    key.clone(),
                    source.normal_form(),
                    &config.module.dir,
                )),
                _ => earlier.cloned(),
            };
            let Some(record) = record else { continue };
            if earlier != Some(&record) || (self.upgrade && !self.fresh.contains(&key)) {
                let (key, dir) = (key.clone(), record.dir.clone());
                observer(Event::Module { key, dir });
            }
            after.0.insert(key, record);
        }
        match after == self.manifest {
            true => Ok(()),
            false => after.write(self.remote.locations),
        }
    }
}

fn modules_dir(locations: &Locations) -> PathBuf {
    locations.data_dir.join("modules")
}

pub(super) fn download(
    remote: &Remote<'_>,
    key: &str,
    package: &Package,
    version: Option<&Version>,
    tell: Tell<'_>,
) -> Result<Download, Diagnostic> {
    tell(Event::Downloading {
        key: key.to_owned(),
        package: redact_source(&package.address()),
        version: version.cloned(),
    });
    let fetcher = fetch::Fetcher {
        remote,
        name: key,
        tell,
    };
    let fetched = fetcher.fetch(package, version, &modules_dir(remote.locations));
    fetched.map_err(|reason| fetch::failure(package, &reason))
}
