//! The checksums that a lock file holds.

use std::fs;
use std::io;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::digests::{self, Checksums};

impl Checksums {
    /// `h1:`, the SHA-256 of a listing in the format of `sha256sum`, sorted by path.
    pub(crate) fn of_folder(&self, folder: &Path) -> io::Result<String> {
        let mut listing = Sha256::new();
        for name in files_under(folder)? {
            listing.update(format!("{}  {name}\n", self.digest(&folder.join(&name))?));
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finalize())))
    }

    /// Like [`Self::of_folder`], for files that firma has just written.
    pub(crate) fn of_new_folder(&self, folder: &Path) -> io::Result<String> {
        for name in files_under(folder)? {
            // A file that keeps its date is only read once more.
            let _ = digests::backdate(&folder.join(name));
        }
        self.of_folder(folder)
    }

    /// Reads a folder that is about to be copied, so that neither this copy nor the next is read.
    pub(crate) fn learn(&self, folder: &Path) -> io::Result<()> {
        match self.cache.is_some() {
            true => self.of_folder(folder).map(drop),
            false => Ok(()),
        }
    }

    /// `zh:`, the SHA-256 of a zip file.
    pub(crate) fn of_archive(&self, archive: &Path) -> io::Result<String> {
        Ok(format!("zh:{}", self.digest(archive)?))
    }

    /// Runs `transfer`, which links, copies or moves the folder `from` to `to`, in such a way that
    /// files which need not be read at `from` need not be read at `to`.
    pub(crate) fn carry(
        &self,
        from: &Path,
        to: &Path,
        transfer: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let names = files_under(from).unwrap_or_default();
        let known = |name: &String| Some((self.known(from.join(name))?, to.join(name)));
        let known: Vec<_> = names.iter().filter_map(known).collect();
        transfer()?;
        for (file, path) in known {
            // A digest that is not passed on is computed again.
            let _ = self.pass_on(&file, &path);
        }
        Ok(())
    }
}

/// The sorted relative paths of all but the folders. A link to a folder is not entered.
fn files_under(root: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| !name.contains('\n')) else {
                return Err(io::Error::other(format!(
                    "the file name {name:?} cannot be part of a checksum"
                )));
            };
            if entry.file_type()?.is_dir() {
                folders.push(format!("{folder}{name}/"));
            } else {
                found.push(format!("{folder}{name}"));
            }
        }
    }
    found.sort();
    Ok(found)
}
