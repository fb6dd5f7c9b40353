//! Puts a provider's files in the working directory.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use firma_config::address::ProviderSource;
use tempfile::TempDir;

use super::checksum::Checksums;
use crate::archive::{self, Format, Links};
use crate::files::{self, Copying};

const FILES: &str = "new";

/// A package that is ready to move into place, once its checksums are found to be right.
pub(crate) struct Staged {
    scratch: TempDir,
    /// The `h1:` checksum of its files.
    pub(crate) checksum: String,
    /// The `zh:` checksum of the archive that it came from.
    pub(crate) archive_checksum: Option<String>,
}

impl Staged {
    /// Links to a folder, or unpacks a zip file, within `dir`.
    pub(crate) fn new(
        package: &Path,
        source: &ProviderSource,
        dir: &Path,
        checksums: &Checksums,
    ) -> io::Result<Self> {
        if !package.is_dir() {
            let checksum = checksums.of_archive(package)?;
            return Self::unpack(package, checksum, source, dir, checksums);
        }
        Self::make(source, dir, None, |files| {
            symlink(package.canonicalize()?, files)?;
            checksums.of_folder(files)
        })
    }

    /// Unpacks a zip file, whose `checksum` has been computed, within `dir`.
    pub(crate) fn unpack(
        archive: &Path,
        checksum: String,
        source: &ProviderSource,
        dir: &Path,
        checksums: &Checksums,
    ) -> io::Result<Self> {
        Self::make(source, dir, Some(checksum), |files| {
            archive::unpack(archive, Format::Zip, files, Links::Refused)?;
            checksums.of_new_folder(files)
        })
    }

    /// Copies a folder to within `dir`.
    pub(crate) fn copy(
        folder: &Path,
        source: &ProviderSource,
        dir: &Path,
        checksums: &Checksums,
    ) -> io::Result<Self> {
        Self::make(source, dir, None, |files| {
            checksums.learn(folder)?;
            let copy = || files::copy_tree(folder, files, Copying::Shared);
            checksums.carry(folder, files, copy)?;
            checksums.of_folder(files)
        })
    }

    /// `fill` makes the folder of files, and gives their checksum.
    fn make(
        source: &ProviderSource,
        dir: &Path,
        archive_checksum: Option<String>,
        fill: impl FnOnce(&Path) -> io::Result<String>,
    ) -> io::Result<Self> {
        let scratch = files::scratch_in(dir)?;
        let files = scratch.path().join(FILES);
        let checksum = fill(&files)?;
        executable(&files, source)?;
        Ok(Self {
            scratch,
            checksum,
            archive_checksum,
        })
    }

    pub(crate) fn files(&self) -> PathBuf {
        self.scratch.path().join(FILES)
    }

    pub(crate) fn checksums(&self) -> impl Iterator<Item = &String> {
        [&self.checksum].into_iter().chain(&self.archive_checksum)
    }

    /// Replaces whatever is at `target`.
    pub(crate) fn commit(&self, target: &Path, checksums: &Checksums) -> io::Result<()> {
        // The mirror may be the working directory's own folder of providers.
        if target.canonicalize().ok() == Some(self.files().canonicalize()?) {
            return Ok(());
        }
        // What is replaced may be a link to the same files.
        let swap = || files::swap_in(&self.files(), target, self.scratch.path());
        checksums.carry(&self.files(), target, swap)
    }
}

/// The provider's program among the files of its package.
pub(crate) fn executable(package: &Path, source: &ProviderSource) -> io::Result<PathBuf> {
    let stem = format!("terraform-provider-{}", source.name);
    let is_program = |name: &String| {
        let rest = name.strip_prefix(&stem);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    };
    let names = files::names_in(package)?.into_iter().filter(is_program);
    names
        .map(|name| package.join(name))
        .find(|path| path.is_file())
        .ok_or_else(|| io::Error::other(format!("it has no program named {stem}")))
}
