//! The checksums that a lock file holds, and a cache of them.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::files;

/// A file could change again within the tick of its timestamps and look the same, so its digest
/// is cached only once it is this many seconds old.
const SETTLED_SECONDS: u64 = 2;

/// Computes checksums, and remembers each file's digest for as long as the file is untouched.
pub(crate) struct Checksums {
    cache: Option<PathBuf>,
}

impl Checksums {
    pub(crate) fn new(cache_dir: Option<&Path>) -> Self {
        Self {
            cache: cache_dir.map(|dir| dir.join("checksums-v1")),
        }
    }

    /// `h1:`, the SHA-256 of a listing in the format of `sha256sum`, sorted by path.
    pub(crate) fn of_folder(&self, folder: &Path) -> io::Result<String> {
        let mut listing = Sha256::new();
        for name in files_under(folder)? {
            listing.update(format!("{}  {name}\n", self.digest(&folder.join(&name))?));
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finalize())))
    }

    /// `zh:`, the SHA-256 of a zip file.
    pub(crate) fn of_archive(&self, archive: &Path) -> io::Result<String> {
        Ok(format!("zh:{}", self.digest(archive)?))
    }

    fn digest(&self, path: &Path) -> io::Result<String> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let reason = format!("{} is not a regular file", path.display());
            return Err(io::Error::other(reason));
        }
        let name = format!("{}-{}", metadata.dev(), metadata.ino());
        let entry = self.cache.as_ref().map(|cache| cache.join(name));
        let stamp = stamp(&metadata);
        if let Some(digest) = entry.as_ref().and_then(|entry| recall(entry, &stamp)) {
            return Ok(digest);
        }
        let cacheable = is_settled(&metadata);
        let mut hasher = Sha256::new();
        io::copy(&mut File::open(path)?, &mut hasher)?;
        let digest = format!("{:x}", hasher.finalize());
        if let Some(entry) = entry.filter(|_| cacheable) {
            // A cache that cannot be written only costs time.
            let _ = files::replace(&entry, &format!("{stamp}{digest}"));
        }
        Ok(digest)
    }
}

/// What changes whenever a file's contents do. Unlike the mtime, the ctime cannot be set back.
fn stamp(file: &Metadata) -> String {
    format!(
        "{} {}.{} {}.{} ",
        file.size(),
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec()
    )
}

fn is_settled(file: &Metadata) -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.is_ok_and(|now| now.as_secs() > file.ctime().unsigned_abs() + SETTLED_SECONDS)
}

fn recall(entry: &Path, stamp: &str) -> Option<String> {
    let text = fs::read_to_string(entry).ok()?;
    let digest = text.strip_prefix(stamp)?;
    let is_whole = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_whole.then(|| digest.to_owned())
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

#[cfg(test)]
mod tests {
    use super::*;

    const DIGEST_OF_A: &str = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb";

    #[test]
    fn a_cached_digest_holds_until_the_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let checksums = Checksums::new(Some(folder.path()));
        let file = folder.path().join("file");
        fs::write(&file, "b").unwrap();
        let metadata = fs::metadata(&file).unwrap();
        let name = format!("checksums-v1/{}-{}", metadata.dev(), metadata.ino());
        let planted = "0".repeat(64);
        let entry = format!("{}{planted}", stamp(&metadata));
        files::replace(&folder.path().join(name), &entry).unwrap();
        assert_eq!(checksums.digest(&file).unwrap(), planted);

        // The same inode, size and mtime: only the ctime tells.
        while stamp(&fs::metadata(&file).unwrap()) == stamp(&metadata) {
            fs::write(&file, "a").unwrap();
            let handle = File::options().write(true).open(&file).unwrap();
            handle.set_modified(metadata.modified().unwrap()).unwrap();
        }
        assert_eq!(checksums.digest(&file).unwrap(), DIGEST_OF_A);
    }

    #[test]
    fn the_digest_of_an_old_file_is_cached() {
        let folder = tempfile::tempdir().unwrap();
        let old = Path::new("/bin/sh");
        let digest = Checksums::new(Some(folder.path())).digest(old).unwrap();
        let cache = folder.path().join("checksums-v1");
        let entry = cache.join(&files::names_in(&cache).unwrap()[0]);
        let stamp = stamp(&fs::metadata(old).unwrap());
        assert_eq!(recall(&entry, &stamp), Some(digest));
    }
}
