//! A stand-in for the file system, in which `init` and plans can write without changing anything.
//!
//! A path has its stand-in at the same path below a temporary folder, so `../modules` still leads
//! somewhere. All starts out as links to the real thing. A folder becomes the shadow's own when it
//! is opened, and its files do when they are copied.

use std::cell::Cell;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const MOST_FILES: u64 = 100_000;
const MOST_BYTES: u64 = 2 << 30;
/// These are large, and no plan writes there.
const NEVER_COPIED: &[&str] = &[".git", ".terraform", ".terragrunt-cache"];

/// All paths that it is given are canonical. Dropping it removes it.
pub(crate) struct Shadow {
    _temporary: TempDir,
    root: PathBuf,
    /// The files and the bytes that have been copied.
    copied: Cell<(u64, u64)>,
}

impl Shadow {
    pub(crate) fn new(parent: &Path) -> io::Result<Self> {
        let mut names = tempfile::Builder::new();
        // It will hold the state and a plan.
        let names = names.permissions(Permissions::from_mode(0o700));
        let temporary = names.prefix("firma-doctor-").tempdir_in(parent)?;
        let root = temporary.path().canonicalize()?;
        symlink("/", root.join("tree"))?;
        Ok(Self {
            _temporary: temporary,
            root,
            copied: Cell::default(),
        })
    }

    /// Makes it as it was when it was new, at the same path.
    pub(crate) fn reset(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.root)? {
            remove(&entry?.path())?;
        }
        self.copied.take();
        symlink("/", self.root.join("tree"))
    }

    /// The stand-in of `real`.
    pub(crate) fn of(&self, real: &Path) -> PathBuf {
        let mut path = self.root.join("tree");
        path.extend(real.components().skip(1));
        path
    }

    /// A place for something that stands for nothing.
    pub(crate) fn aside(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Makes the stand-in of the folder `real` one in which entries can be added and removed.
    pub(crate) fn open(&self, real: &Path) -> io::Result<PathBuf> {
        if let Some(parent) = real.parent() {
            self.open(parent)?;
        }
        let own = self.of(real);
        if own.is_dir() && !own.is_symlink() {
            return Ok(own);
        }
        remove(&own)?;
        fs::create_dir(&own)?;
        // One may be allowed to pass through a folder, and not to list it.
        for entry in fs::read_dir(real).into_iter().flatten() {
            let path = entry?.path();
            let target = match path.is_symlink() {
                true => path.canonicalize().ok().map(|it| self.of(&it)),
                false => Some(path.clone()),
            };
            target.map_or(Ok(()), |it| symlink(it, self.of(&path)))?;
        }
        Ok(own)
    }

    /// Opens `real` and the folders below it, to this `depth`.
    pub(crate) fn open_down(&self, real: &Path, depth: usize) -> io::Result<()> {
        if depth == 0 || !real.is_dir() {
            return Ok(());
        }
        self.open(real)?;
        fs::read_dir(real)?.try_for_each(|it| self.open_down(&it?.path(), depth - 1))
    }

    /// Copies the file `real`, if there is one.
    pub(crate) fn copy_file(&self, real: &Path) -> io::Result<()> {
        let own = self.of(real);
        if !real.is_file() || !own.is_symlink() {
            return Ok(());
        }
        self.open(real.parent().unwrap_or(real))?;
        let (files, bytes) = self.copied.get();
        let (files, bytes) = (files + 1, bytes + real.metadata()?.len());
        if files > MOST_FILES || bytes > MOST_BYTES {
            let limit = format!(
                "a copy of it would have over {MOST_FILES} files or {} GiB",
                MOST_BYTES >> 30
            );
            return Err(io::Error::other(limit));
        }
        self.copied.set((files, bytes));
        fs::remove_file(&own)?;
        match fs::copy(real, &own) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => symlink(real, own),
            copied => copied.map(drop),
        }
    }

    /// What `path` stands for, if it is a stand-in, and otherwise itself.
    pub(crate) fn real(&self, path: PathBuf) -> PathBuf {
        let rest = path.strip_prefix(self.root.join("tree"));
        rest.map(|it| Path::new("/").join(it)).unwrap_or(path)
    }

    /// Copies the folder `real` with all below it, except for the folder `spared`.
    pub(crate) fn copy_tree(&self, real: &Path, spared: &Path) -> io::Result<()> {
        if real == spared || real == self.root {
            return Ok(());
        }
        self.open(real)?;
        for entry in fs::read_dir(real).into_iter().flatten() {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_file() {
                self.copy_file(&entry.path())?;
            } else if kind.is_dir() && NEVER_COPIED.iter().all(|it| entry.file_name() != *it) {
                self.copy_tree(&entry.path(), spared)?;
            }
        }
        Ok(())
    }
}

/// Removes what is at `path`, in a folder that has been opened. No link is followed.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
