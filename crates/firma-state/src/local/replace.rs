//! Replacing a file whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// New content on stable storage, beside the file that it is to replace.
pub(super) struct Replacement {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// The new file gets the mode and owner of `model`, or if that is absent, mode 0600.
    pub(super) fn prepare(path: &Path, content: &[u8], model: &Path) -> io::Result<Self> {
        let target = follow_links(path)?;
        fs::create_dir_all(folder_of(&target))?;
        let mut temporary = tempfile::Builder::new()
            .prefix(".firma-state-")
            .tempfile_in(folder_of(&target))?;
        temporary.as_file_mut().write_all(content)?;
        let file = temporary.as_file();
        if let Ok(model) = fs::metadata(model) {
            // Only root may give a file away, and only a member may set its group.
            _ = fchown(file, Some(model.uid()), Some(model.gid()))
                .or_else(|_| fchown(file, None, Some(model.gid())));
            file.set_permissions(model.permissions())?;
        }
        file.sync_all()?;
        Ok(Self { temporary, target })
    }

    pub(super) fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// Puts the new file in place, and hands it to `placed` as soon as it is there.
    pub(super) fn commit(self, placed: impl FnOnce(File)) -> io::Result<()> {
        placed(self.temporary.persist(&self.target)?);
        File::open(folder_of(&self.target))?.sync_all()
    }
}

/// Where a path's symbolic links lead, even if nothing is there yet.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
