//! Schemas on disk, since asking a large provider for them takes seconds.
//!
//! The cache is only ever a short cut: an entry that is missing, damaged or cannot be written costs
//! a call to the provider, and is no error.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use prost::Message;
use prost::bytes::Bytes;
use sha2::{Digest, Sha256};

use super::environment;
use super::wire::{IdentitySchemasResponse, SchemaResponse};
use crate::PluginSettings;

/// Names the format. It must change whenever a run comes to read one more field of `wire::schema`.
const FOLDER: &str = "schemas-v5";
const MAX_ENTRIES: usize = 64;

/// All that a plugin says about its schemas, still encoded.
#[derive(Clone, Message)]
pub(crate) struct RawSchemas {
    #[prost(uint32, tag = "1")]
    pub(crate) protocol: u32,
    #[prost(message, required, tag = "2")]
    pub(crate) schemas: SchemaResponse,
    #[prost(message, required, tag = "3")]
    pub(crate) identities: IdentitySchemasResponse,
}

/// The file for one executable: a CRC-32, then [`RawSchemas`].
pub(crate) struct CacheEntry {
    folder: PathBuf,
    path: PathBuf,
}

impl CacheEntry {
    /// `checksum` is that of the executable's package, if it has just been verified.
    pub(crate) fn locate(
        settings: &PluginSettings,
        executable: &Path,
        checksum: Option<&str>,
    ) -> Option<Self> {
        let cache_dir = settings.environment.path(settings.cache_dir.as_ref()?);
        let mut key = Sha256::new();
        match checksum {
            // This holds on any machine, and so does the entry where CI restores it.
            Some(checksum) => {
                key.update([checksum.as_bytes(), executable.file_name()?.as_bytes()].join(&0))
            }
            None => {
                let file = fs::metadata(executable).ok()?;
                key.update(
                    [file.dev(), file.ino(), file.size()]
                        .map(u64::to_le_bytes)
                        .concat(),
                );
                let times = [
                    file.mtime(),
                    file.mtime_nsec(),
                    file.ctime(),
                    file.ctime_nsec(),
                ];
                key.update(times.map(i64::to_le_bytes).concat());
            }
        }
        key.update(environment::fingerprint(&settings.environment));
        let folder = cache_dir.join(FOLDER);
        let path = folder.join(format!("{:x}", key.finalize()));
        Some(Self { folder, path })
    }

    pub(crate) fn read(&self) -> Option<RawSchemas> {
        let file = Bytes::from(fs::read(&self.path).ok()?);
        let (checksum, body) = file.split_first_chunk()?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return None;
        }
        RawSchemas::decode(file.slice_ref(body)).ok()
    }

    /// Writes by rename, so that concurrent runs see a whole entry or none.
    pub(crate) fn write(&self, schemas: &RawSchemas) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        let body = schemas.encode_to_vec();
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&crc32fast::hash(&body).to_le_bytes())?;
        file.write_all(&body)?;
        file.persist(&self.path)?;
        self.remove_oldest()
    }

    fn remove_oldest(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        entries.sort();
        entries
            .iter()
            .rev()
            .skip(MAX_ENTRIES)
            .try_for_each(|(_, path)| fs::remove_file(path))
    }
}

#[cfg(test)]
mod tests {
    use firma_environment::Environment;

    use super::*;

    fn entry(cache_dir: &Path, variables: &[(&str, &str)]) -> CacheEntry {
        let settings = PluginSettings {
            cache_dir: Some(cache_dir.to_owned()),
            ..PluginSettings::new(Environment::new("/", variables.iter().copied()))
        };
        let executable = std::env::current_exe().unwrap();
        CacheEntry::locate(&settings, &executable, None).unwrap()
    }

    #[test]
    fn an_entry_depends_on_the_values_that_may_shape_a_schema() {
        let path = |name, value: Option<&str>| {
            let variables = Vec::from_iter(value.map(|it| (name, it)));
            entry(Path::new("cache"), &variables).path
        };
        for (name, values, is_shared) in [
            (
                "ARM_FIVEPOINTZERO_BETA",
                [Some("true"), Some("false")],
                false,
            ),
            ("ACME_PREVIEWS", [Some("queues"), Some("topics")], false),
            ("ACME_PREVIEWS", [Some(""), None], false),
            ("AWS_SESSION_TOKEN", [Some("monday"), Some("friday")], true),
            ("AWS_SESSION_TOKEN", [Some("monday"), Some("")], false),
            ("AWS_SESSION_TOKEN", [Some("monday"), None], false),
            ("ACME_USE_TOKEN", [Some("True"), Some("0")], false),
            ("GITHUB_RUN_ID", [Some("8101"), Some("8102")], true),
            ("GITHUB_RUN_ATTEMPT", [Some("1"), Some("2")], true),
            ("SYSTEM_TASKINSTANCEID", [Some("5e1c"), Some("90ab")], true),
            ("AGENT_JOBNAME", [Some("plan"), Some("apply")], true),
            ("BUILD_BUILDID", [Some("71"), Some("72")], true),
            ("BITBUCKET_STEP_UUID", [Some("5e1c"), Some("90ab")], true),
            ("GITHUB_OWNER", [Some("us"), Some("them")], false),
            ("PWD", [Some("/a"), Some("/b")], true),
            ("HOME", [Some("/home/a"), Some("/home/b")], true),
            ("TF_VAR_x", [Some("1"), None], true),
        ] {
            let [first, second] = values.map(|it| path(name, it));
            assert_eq!(first == second, is_shared, "{name} {values:?}");
        }
    }

    #[test]
    fn the_number_of_entries_is_bounded() {
        let cache = tempfile::tempdir().unwrap();
        for number in 0..MAX_ENTRIES + 3 {
            entry(cache.path(), &[(&format!("V{number}"), "1")])
                .write(&RawSchemas::default())
                .unwrap();
        }
        assert_eq!(
            fs::read_dir(cache.path().join(FOLDER)).unwrap().count(),
            MAX_ENTRIES
        );
    }
}
