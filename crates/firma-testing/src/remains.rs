//! The folder in which one test of one file keeps its states, until their objects are destroyed.
//!
//! It is made before the first apply and locked from then on. One that is found unlocked was left
//! by a test that was killed or could not clean up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firma_backend::Place;
use firma_run::{Cipher, Environment, Folder};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const FORMAT: u32 = 1;
const RECORD: &str = "record.json";

/// All that destroying the states needs, besides the test file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    format: u32,
    pub(crate) file: Arc<str>,
    /// In the order of their first use. The position of each names its file.
    pub(crate) states: Vec<Entry>,
    /// The runs that have applied, in order, each with the position of its state.
    pub(crate) writers: Vec<(Arc<str>, usize)>,
    /// What `run.NAME` stands for, without the ephemeral parts.
    pub(crate) outputs: BTreeMap<Arc<str>, Value>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) key: Arc<str>,
    /// The keys of the states whose outputs went into this one.
    pub(crate) uses: BTreeSet<Arc<str>>,
}

pub(crate) struct Remains {
    environment: Environment,
    /// That of the configuration's own state. The record has outputs, and is encrypted too.
    cipher: Cipher,
    /// As messages show it.
    pub(crate) folder: PathBuf,
    pub(crate) record: Record,
    /// The folder, while it is locked.
    lock: Option<File>,
}

impl Remains {
    /// For the test file at `path`. Nothing is written yet.
    pub(crate) fn new(root: &Folder, parent: &Path, path: &Arc<str>) -> Self {
        Self {
            environment: root.environment.clone(),
            cipher: root.encryption().state,
            folder: parent.join(format!("{:016x}", RandomState::new().hash_one(()))),
            record: Record {
                format: FORMAT,
                file: path.clone(),
                states: Vec::new(),
                writers: Vec::new(),
                outputs: BTreeMap::new(),
            },
            lock: None,
        }
    }

    /// The folders in `parent` that no test is using, locked.
    pub(crate) fn abandoned(
        root: &Folder,
        parent: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Self> {
        let folders = fs::read_dir(root.environment.path(parent))
            .into_iter()
            .flatten()
            .flatten();
        let adopt = |entry: fs::DirEntry| {
            let folder = parent.join(entry.file_name());
            Self::adopt(root, &folder).unwrap_or_else(|error| {
                let detail = format!(
                    "The states in {} may hold objects, but their record cannot be read: {error}.",
                    folder.display()
                );
                let warning = Diagnostic::warning("An earlier test has left states", detail);
                diagnostics.push(warning.hint(BY_HAND));
                None
            })
        };
        folders.filter_map(adopt).collect()
    }

    fn adopt(root: &Folder, shown: &Path) -> io::Result<Option<Self>> {
        let (environment, cipher) = (&root.environment, root.encryption().state);
        let folder = &environment.path(shown);
        // The record comes after the lock, so a folder without one may be about to be locked.
        if !folder.join(RECORD).exists() {
            return Ok(None);
        }
        let lock = File::open(folder)?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        let record: Record = match fs::read(folder.join(RECORD)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => serde_json::from_slice(&cipher.decrypt(bytes?)?.bytes)?,
        };
        let is_whole = record
            .writers
            .iter()
            .all(|(_, state)| *state < record.states.len());
        if record.format != FORMAT || !is_whole {
            return Err(io::Error::other("another version of firma wrote it"));
        }
        Ok(Some(Self {
            environment: environment.clone(),
            cipher,
            folder: shown.to_owned(),
            record,
            lock: Some(lock),
        }))
    }

    /// The position of the state `key`.
    pub(crate) fn position(&mut self, key: &Arc<str>) -> usize {
        let states = &mut self.record.states;
        states
            .iter()
            .position(|it| it.key == *key)
            .unwrap_or_else(|| {
                let (key, uses) = (key.clone(), BTreeSet::new());
                states.push(Entry { key, uses });
                states.len() - 1
            })
    }

    pub(crate) fn state_file(&self, position: usize) -> PathBuf {
        self.folder.join(format!("{position}.tfstate"))
    }

    /// The lock on the folder stands for that of each state.
    pub(crate) fn place(&self, position: usize) -> Place {
        let file = Place::local(&self.environment, self.state_file(position));
        let cipher = self.cipher.clone();
        Place::private(move || file.open(Rc::new(drop), &cipher))
    }

    /// Puts the record on stable storage.
    pub(crate) fn save(&mut self) -> Result<(), Diagnostic> {
        self.write().map_err(|error| {
            let detail = format!(
                "Cannot write to {}: {error}. Nothing was applied.",
                self.folder.display()
            );
            Diagnostic::error("Failed to keep the test's state", detail)
                .hint("TF_DATA_DIR can name another place.")
        })
    }

    fn write(&mut self) -> io::Result<()> {
        let folder = self.environment.path(&self.folder);
        if self.lock.is_none() {
            folder.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::DirBuilder::new().mode(0o700).create(&folder)?;
            self.lock.insert(File::open(&folder)?).lock()?;
        }
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        let bytes = self.cipher.encrypt(serde_json::to_vec(&self.record)?)?;
        io::Write::write_all(&mut file, &bytes)?;
        file.as_file().sync_all()?;
        file.persist(folder.join(RECORD))?;
        self.lock.iter().try_for_each(File::sync_all)
    }

    /// Deletes the folder, whose states are empty. If that fails, the next test finds them so.
    pub(crate) fn discard(self) {
        let _ = fs::remove_dir_all(self.environment.path(&self.folder));
    }
}

pub(crate) const BY_HAND: &str = "If you delete those objects yourself, delete that folder too.";
