//! `providers lock`: records checksums for any platforms, and installs nothing.

use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics};

use super::fetch::Fetcher;
use super::lock_file::Lock;
use super::pins::{Checksums, Pins};
use super::sources::Sources;
use super::survey::{Survey, selected};
use super::{Platform, Requirements};
use crate::Locations;
use crate::cli_config::{Kind, mirror_url};
use crate::event::Event;
use crate::remote::Remote;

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
    Remote::with(locations, diagnostics, |remote| {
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
        let pins = Pins::read(&locations.working_dir)?;
        let survey = Survey {
            sources: Sources::only(remote, &pins.all, kind),
            fetcher: Fetcher::new(remote, &locations.data_dir, options.uses_cache),
            platforms: &options.platforms,
        };
        let chosen = selected(requirements, &options.providers)?;
        let entries = survey.run(&chosen, observer, |wanted, offer, fetched| {
            let lock = Lock::new(wanted, &offer.version, fetched.hashes());
            Ok((offer.source.clone(), lock))
        })?;
        let mut after = pins.all.clone();
        for (source, lock) in entries {
            after.record(&source, lock);
        }
        let changed = pins.write(&after, Checksums::Shared, &locations.working_dir)?;
        Ok(!changed.is_empty())
    })
}
