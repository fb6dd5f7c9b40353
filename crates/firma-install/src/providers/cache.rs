//! The downloaded packages that all projects share, laid out as Terraform's plugin cache.
//!
//! A project gets files of its own, by hard link where it can, and checks those. So nothing in
//! the cache is trusted, and deleting it breaks no project.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;

use super::digests::Checksums;
use super::package::{Staged, Staging};
use crate::files::{self, Copying};
use crate::remote::Remote;

/// The place for one package. No other firma uses it for as long as this exists.
pub(super) struct Slot {
    folder: PathBuf,
    _lock: File,
}

impl Slot {
    /// Waits for its turn. `None` if there is no cache that can be written.
    pub(super) fn claim(
        remote: &Remote<'_>,
        source: &ProviderSource,
        version: &Version,
        platform: &str,
    ) -> Option<Self> {
        let (locations, chosen) = (remote.locations, &remote.config.plugin_cache_dir);
        let root = match chosen {
            Some(dir) => locations.working_dir.join(dir),
            None => locations.cache_dir.as_ref()?.join("providers-v1"),
        };
        let claimed = Self::lock(root.join(format!("{source}/{version}/{platform}")));
        if let (Err(error), Some(dir)) = (&claimed, chosen) {
            let detail = format!("{}: {error}. It is passed over.", dir.display());
            remote.warn(Diagnostic::warning(
                "The plugin cache cannot be used",
                detail,
            ));
        }
        claimed.ok()
    }

    fn lock(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(folder.parent().unwrap_or(&folder))?;
        let lock = File::create(folder.with_extension("firma-lock"))?;
        lock.lock()?;
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    /// The file that says which archive the folder was unpacked from: `h1:... zh:...`.
    fn receipt(&self) -> PathBuf {
        self.folder.with_extension("firma-v1")
    }

    /// A copy of the package, if there is one here. It remains to be checked.
    pub(super) fn take(&self, staging: Staging<'_>) -> Option<Staged> {
        let mut staged = staging.copy(&self.folder).ok()?;
        let receipt = fs::read_to_string(self.receipt()).unwrap_or_default();
        let archive = receipt.strip_prefix(&format!("{} ", staged.checksum));
        staged.archive_checksum = archive.map(str::to_owned);
        Some(staged)
    }

    /// Keeps a package that was downloaded and checked.
    pub(super) fn keep(&self, staged: &Staged, checksums: &Checksums) -> io::Result<()> {
        // Terraform's projects may link to the folder, so one that is right stays as it is.
        if checksums.of_folder(&self.folder).ok().as_ref() != Some(&staged.checksum) {
            let scratch = self.folder.with_extension("firma-scratch");
            files::if_present(fs::remove_dir_all(&scratch))?;
            let (files, new) = (staged.files(), scratch.join("new"));
            let copy = || files::copy_tree(&files, &new, Copying::Shared);
            checksums.carry(&files, &new, copy)?;
            files::swap_in(&new, &self.folder, &scratch)?;
            fs::remove_dir_all(scratch)?;
        }
        let receipt: Vec<&str> = staged.checksums().map(String::as_str).collect();
        files::replace(&self.receipt(), &receipt.join(" "))
    }
}
