//! `providers mirror`: fills a folder that serves as a filesystem mirror or a network mirror.

use std::path::{Path, PathBuf};
use std::{fs, io};

use firma_syntax::Diagnostics;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fetch::Fetcher;
use super::lock_file::LockFile;
use super::network_mirror::{Archive, Archives, Index};
use super::pins::Pins;
use super::sources::Sources;
use super::survey::{Survey, selected};
use super::{Platform, Requirements, errors};
use crate::cli_config::Kind;
use crate::errors::cannot;
use crate::event::Event;
use crate::remote::Remote;
use crate::{Locations, files};

/// The arguments of `providers mirror`.
#[derive(Clone, Debug)]
pub struct MirrorOptions {
    /// The mirror.
    pub folder: PathBuf,
    /// The platforms to mirror, or none for this machine's.
    pub platforms: Vec<Platform>,
    /// Whether to take the locked versions, and not the newest that fit.
    pub follows_lock_file: bool,
}

/// Downloads each provider from its registry into the mirror, and adds it to the indexes there.
pub fn mirror_providers(
    locations: &Locations,
    requirements: &Requirements,
    options: &MirrorOptions,
    observer: &mut dyn FnMut(Event),
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    Remote::with(locations, diagnostics, |remote| {
        let working_dir = &locations.working_dir;
        let lock_file = match options.follows_lock_file {
            true => Pins::read(working_dir)?.all,
            false => LockFile::default(),
        };
        let chosen = selected(requirements, &[])?;
        let mut sources = chosen.iter().map(|requirement| &requirement.source);
        if !lock_file.locks.is_empty()
            && let Some(source) = sources.find(|source| lock_file.version_of(source).is_none())
        {
            return Err(errors::not_locked(source).into());
        }
        let root = working_dir.join(&options.folder);
        let survey = Survey {
            sources: Sources::only(remote, &lock_file, Kind::Direct),
            fetcher: Fetcher::new(remote, &root, false),
            platforms: &options.platforms,
        };
        let packages = survey.run(&chosen, observer, |wanted, offer, fetched| {
            let (version, platform) = (offer.version.to_string(), wanted.platform.to_owned());
            let url = format!(
                "terraform-provider-{}_{version}_{platform}.zip",
                offer.source.name
            );
            let folder = root.join(offer.source.to_string());
            let keep = || {
                fs::create_dir_all(&folder)?;
                fs::rename(
                    fetched.archive().ok_or(io::ErrorKind::NotFound)?,
                    folder.join(&url),
                )
            };
            keep().map_err(|error| cannot("write", &folder, &error))?;
            let hashes = Some(vec![fetched.staged.checksum]);
            Ok((folder, version, platform, Archive { hashes, url }))
        })?;
        for (folder, version, platform, archive) in packages {
            amend(
                &folder.join(format!("{version}.json")),
                |it: &mut Archives| {
                    it.archives.insert(platform, archive);
                },
            )?;
            amend(&folder.join("index.json"), |it: &mut Index| {
                it.versions.entry(version).or_default();
            })?;
        }
        Ok(())
    })
}

fn amend<T: Default + DeserializeOwned + Serialize>(
    path: &Path,
    change: impl FnOnce(&mut T),
) -> Result<(), Diagnostics> {
    let rewrite = || {
        let mut document = match files::if_present(fs::read(path))? {
            Some(bytes) => serde_json::from_slice(&bytes)?,
            None => T::default(),
        };
        change(&mut document);
        files::replace(path, &serde_json::to_string_pretty(&document)?)
    };
    rewrite().map_err(|error| cannot("update", path, &error).into())
}
