//! Proof that the holder of a lock has died.
//!
//! A holder keeps a file on its machine locked, and names it in the lock. Whoever finds that very
//! file unlocked knows that the holder is gone. Neither a host's name nor a process ID would do,
//! since containers share and reuse both.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const PREFIX: &str = "firma-lock-";

/// A locked witness file. Dropping it removes the file, unless it is to outlive the lock.
pub(super) struct Witness {
    _file: File,
    path: PathBuf,
    /// The lock that names it may still be in place.
    pub(super) is_needed: bool,
}

pub(super) enum Holder {
    /// Nobody else can come to the same verdict while this is kept.
    Dead(Witness),
    /// It runs on this machine.
    Alive,
    Unknown,
}

impl Witness {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let mut names = tempfile::Builder::new();
        let mut file = names.prefix(PREFIX).rand_bytes(22).tempfile_in(folder)?;
        file.as_file().lock()?;
        let seal = seal(file.as_file())?;
        file.write_all(seal.as_bytes())?;
        let (_file, path) = file.keep()?;
        Ok(Self {
            _file,
            path,
            is_needed: false,
        })
    }

    pub(super) fn name(&self) -> Option<String> {
        self.path.to_str().map(String::from)
    }

    /// What the file at `path`, which a lock names, says of its holder.
    pub(super) fn ask(path: &str) -> Holder {
        let path = PathBuf::from(path);
        let ask = || -> Option<Holder> {
            let is_named = path.is_absolute() && path.file_name()?.to_str()?.starts_with(PREFIX);
            (is_named && fs::symlink_metadata(&path).ok()?.is_file()).then_some(())?;
            let file = File::open(&path).ok()?;
            let mut text = String::new();
            (&file).take(200).read_to_string(&mut text).ok()?;
            (text == seal(&file).ok()?).then_some(())?;
            if file.try_lock().is_err() {
                return Some(Holder::Alive);
            }
            // Another run may have removed the lock and the file since it was opened.
            (file.metadata().ok()?.nlink() > 0).then_some(())?;
            Some(Holder::Dead(Self {
                _file: file,
                path: path.clone(),
                is_needed: true,
            }))
        };
        ask().unwrap_or(Holder::Unknown)
    }
}

/// Fits neither a copy of the file nor its view from another machine, where its lock may not show.
fn seal(file: &File) -> io::Result<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id")?;
    let file = file.metadata()?;
    Ok(format!("1 {} {} {boot}", file.dev(), file.ino()))
}

impl Drop for Witness {
    fn drop(&mut self) {
        if !self.is_needed {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_file_itself_proves_a_death() {
        let mut witness = Witness::new(std::path::Path::new("/tmp")).unwrap();
        let path = witness.name().unwrap();
        assert!(matches!(Witness::ask(&path), Holder::Alive));
        let copy = tempfile::NamedTempFile::with_prefix(PREFIX).unwrap();
        fs::copy(&path, &copy).unwrap();
        assert!(matches!(
            Witness::ask(copy.path().to_str().unwrap()),
            Holder::Unknown
        ));

        witness.is_needed = true;
        drop(witness);
        let Holder::Dead(mut proof) = Witness::ask(&path) else {
            panic!("the holder is gone");
        };
        assert!(matches!(Witness::ask(&path), Holder::Alive));
        proof.is_needed = false;
        drop(proof);
        assert!(matches!(Witness::ask(&path), Holder::Unknown));
    }
}
