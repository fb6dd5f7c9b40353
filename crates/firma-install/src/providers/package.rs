//! Puts a provider's files in the working directory.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use firma_config::address::ProviderSource;
use tempfile::TempDir;

use super::digests::Checksums;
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

/// Where one provider's packages are staged.
#[derive(Clone, Copy)]
pub(crate) struct Staging<'a> {
    pub(crate) source: &'a ProviderSource,
    pub(crate) dir: &'a Path,
    pub(crate) checksums: &'a Checksums,
}

impl Staging<'_> {
    /// Links to a folder, or unpacks a zip file.
    pub(crate) fn local(self, package: &Path) -> io::Result<Staged> {
        if !package.is_dir() {
            return self.unpack(package, self.checksums.of_archive(package)?);
        }
        self.make(None, |files| {
            symlink(package.canonicalize()?, files)?;
            self.checksums.of_folder(files)
        })
    }

    /// Unpacks a zip file, whose `checksum` has been computed.
    pub(crate) fn unpack(self, archive: &Path, checksum: String) -> io::Result<Staged> {
        self.make(Some(checksum), |files| {
            archive::unpack(archive, Format::Zip, files, Links::Refused)?;
            self.checksums.of_new_folder(files)
        })
    }

    /// Copies a folder.
    pub(crate) fn copy(self, folder: &Path) -> io::Result<Staged> {
        self.make(None, |files| {
            self.checksums.learn(folder)?;
            let copy = || files::copy_tree(folder, files, Copying::Shared);
            self.checksums.carry(folder, files, copy)?;
            self.checksums.of_folder(files)
        })
    }

    /// `fill` makes the folder of files, and gives their checksum.
    fn make(
        self,
        archive_checksum: Option<String>,
        fill: impl FnOnce(&Path) -> io::Result<String>,
    ) -> io::Result<Staged> {
        let scratch = files::scratch_in(self.dir)?;
        let files = scratch.path().join(FILES);
        let checksum = fill(&files)?;
        executable(&files, self.source)?;
        Ok(Staged {
            scratch,
            checksum,
            archive_checksum,
        })
    }
}

impl Staged {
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
