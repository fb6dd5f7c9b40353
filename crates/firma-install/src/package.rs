//! Puts a provider's files in the working directory.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use firma_config::address::ProviderSource;
use tempfile::TempDir;
use zip::ZipArchive;

use crate::checksum::Checksums;
use crate::files;

/// The most that one archive may hold.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_ENTRIES: usize = 10_000;

/// A package that is ready to move into place, once its checksums are found to be right.
pub(crate) struct Staged {
    scratch: TempDir,
    /// The `h1:` checksum of its files.
    pub(crate) checksum: String,
    /// The `zh:` checksum of the archive that it came from.
    pub(crate) archive_checksum: Option<String>,
}

impl Staged {
    /// Links to a folder, or unpacks a zip file, within `data_dir`.
    pub(crate) fn new(
        package: &Path,
        source: &ProviderSource,
        data_dir: &Path,
        checksums: &Checksums,
    ) -> io::Result<Self> {
        fs::create_dir_all(data_dir)?;
        let scratch = tempfile::tempdir_in(data_dir)?;
        let files = scratch.path().join("new");
        let archive_checksum = if package.is_dir() {
            symlink(package.canonicalize()?, &files)?;
            None
        } else {
            let checksum = checksums.of_archive(package)?;
            unpack(package, &files)?;
            Some(checksum)
        };
        executable(&files, source)?;
        Ok(Self {
            checksum: checksums.of_folder(&files)?,
            archive_checksum,
            scratch,
        })
    }

    /// Replaces whatever is at `target`.
    pub(crate) fn commit(self, target: &Path) -> io::Result<()> {
        let files = self.scratch.path().join("new");
        // The mirror may be the working directory's own folder of providers.
        if target.canonicalize().ok() == Some(files.canonicalize()?) {
            return Ok(());
        }
        fs::create_dir_all(target.parent().unwrap_or(target))?;
        files::if_present(fs::rename(target, self.scratch.path().join("old")))?;
        fs::rename(files, target)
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

/// Makes only plain files and folders, and only below `folder`.
fn unpack(archive: &Path, folder: &Path) -> io::Result<()> {
    let mut archive = ZipArchive::new(io::BufReader::new(File::open(archive)?))?;
    let refuse = |reason: String| Err(io::Error::other(reason));
    if archive.len() > MAX_ENTRIES {
        return refuse(format!("it has more than {MAX_ENTRIES} entries"));
    }
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let (name, size) = (entry.name(), entry.size());
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if entry.is_symlink() || !Path::new(name).components().all(is_plain) {
            return refuse(format!("its entry {name:?} could lead outside the package"));
        }
        let Some(left) = room.checked_sub(size) else {
            let limit = MAX_UNPACKED_BYTES >> 30;
            return refuse(format!("it holds more than {limit} GiB"));
        };
        room = left;
        let path = folder.join(name);
        if entry.is_dir() {
            fs::create_dir_all(path)?;
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mode = entry.unix_mode().unwrap_or(0o755) & 0o777 | 0o600;
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(path)?;
        // Reading past the stated size reaches the end, where the reader checks the entry's CRC.
        if io::copy(&mut entry.take(size + 1), &mut file)? != size {
            return refuse("an entry is not of the size that it states".into());
        }
    }
    Ok(())
}
