//! The SHA-256 of files, remembered for as long as each is untouched.
//!
//! An entry holds while the file's size, mtime and ctime do. Unlike the mtime, the ctime cannot be
//! set back, but it also moves when the file gains or loses a hard link. firma renews the entry
//! across its own links, and after anyone else's the file is read again.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use crate::files;

/// The longest tick of a file system's timestamps. A write within the tick leaves them as they are.
const TICK: Duration = Duration::from_secs(2);

/// Computes checksums, reading only the files that may have changed since they were last read.
pub(crate) struct Checksums {
    pub(super) cache: Option<PathBuf>,
}

/// A file, as it was when its digest was found in the cache.
pub(super) struct Known {
    path: PathBuf,
    metadata: Metadata,
    digest: String,
}

impl Checksums {
    pub(super) fn new(cache_dir: Option<&Path>) -> Self {
        Self {
            cache: cache_dir.map(|dir| dir.join("checksums-v1")),
        }
    }

    /// In hexadecimal.
    pub(super) fn digest(&self, path: &Path) -> io::Result<String> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let reason = format!("{} is not a regular file", path.display());
            return Err(io::Error::other(reason));
        }
        if let Some(digest) = self.recall(&metadata) {
            return Ok(digest);
        }
        let was_settled = is_settled(&metadata);
        let mut hasher = Sha256::new();
        io::copy(&mut File::open(path)?, &mut hasher)?;
        let digest = format!("{:x}", hasher.finalize());
        if was_settled {
            self.remember(&metadata, &digest);
        }
        Ok(digest)
    }

    pub(super) fn known(&self, path: PathBuf) -> Option<Known> {
        let metadata = fs::metadata(&path).ok()?;
        Some(Known {
            digest: self.recall(&metadata)?,
            path,
            metadata,
        })
    }

    /// Gives the digest of `original` to `path`, which firma has just made as a link to it or a
    /// copy of it, unless the original was written to meanwhile.
    pub(super) fn pass_on(&self, original: &Known, path: &Path) -> io::Result<()> {
        let (before, mut after) = (&original.metadata, fs::metadata(path)?);
        let is_intact = if inode(&after) == inode(before) {
            after.modified()? == before.modified()?
        } else {
            let now = fs::metadata(&original.path)?;
            backdate(path)?;
            after = fs::metadata(path)?;
            inode(&now) == inode(before) && stamp(&now) == stamp(before)
        };
        let is_news = self.recall(&after).is_none();
        if is_intact && is_news && after.size() == before.size() && is_settled(&after) {
            self.remember(&after, &original.digest);
        }
        Ok(())
    }

    fn entry(&self, file: &Metadata) -> Option<PathBuf> {
        let (device, number) = inode(file);
        Some(self.cache.as_ref()?.join(format!("{device}-{number}")))
    }

    fn recall(&self, file: &Metadata) -> Option<String> {
        let text = fs::read_to_string(self.entry(file)?).ok()?;
        let digest = text.strip_prefix(&stamp(file))?;
        let is_whole = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_whole.then(|| digest.to_owned())
    }

    fn remember(&self, file: &Metadata, digest: &str) {
        if let Some(entry) = self.entry(file) {
            // A cache that cannot be written only costs time.
            let _ = files::replace(&entry, &format!("{}{digest}", stamp(file)));
        }
    }
}

/// Makes a file that firma has just written count as settled.
pub(super) fn backdate(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now() - 2 * TICK)
}

/// Whether the next write will show, because it moves a timestamp that lies a tick in the past.
fn is_settled(file: &Metadata) -> bool {
    let oldest = u64::try_from(file.mtime().min(file.ctime())).unwrap_or(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.is_ok_and(|now| now.as_secs() > oldest + TICK.as_secs())
}

fn inode(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// What changes whenever a file's contents do.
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

#[cfg(test)]
mod tests {
    use super::*;

    const DIGEST_OF_A: &str = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb";

    #[test]
    fn a_cached_digest_holds_until_the_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let digests = Checksums::new(Some(folder.path()));
        let file = folder.path().join("file");
        fs::write(&file, "b").unwrap();
        let metadata = fs::metadata(&file).unwrap();
        let name = format!("checksums-v1/{}-{}", metadata.dev(), metadata.ino());
        let planted = "0".repeat(64);
        let entry = format!("{}{planted}", stamp(&metadata));
        files::replace(&folder.path().join(name), &entry).unwrap();
        assert_eq!(digests.digest(&file).unwrap(), planted);

        // The same inode, size and mtime: only the ctime tells.
        while stamp(&fs::metadata(&file).unwrap()) == stamp(&metadata) {
            fs::write(&file, "a").unwrap();
            let handle = File::options().write(true).open(&file).unwrap();
            handle.set_modified(metadata.modified().unwrap()).unwrap();
        }
        assert_eq!(digests.digest(&file).unwrap(), DIGEST_OF_A);
    }
}
