//! A state in a file on this machine.

mod lock;
mod replace;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use async_trait::async_trait;

use crate::{LockInfo, Overwrite, Revision, State, Store, StoreError};
use lock::Lock;
use replace::Replacement;

/// A state file, which Terraform may use too: each waits for the other's lock.
///
/// The file is replaced whole, so a crash leaves the old state or the new one. Before the first
/// change, the state as first read is copied to `PATH.backup`. Dropping the store unlocks it.
pub struct LocalStore {
    path: PathBuf,
    backup_path: Option<PathBuf>,
    session: RefCell<Session>,
}

#[derive(Default)]
struct Session {
    lock: Option<Lock>,
    /// Whether `stored` tells what is in the file.
    loaded: bool,
    stored: Option<State>,
    backup: Backup,
}

#[derive(Default)]
enum Backup {
    #[default]
    NothingRead,
    Due(Vec<u8>),
    Settled,
}

impl LocalStore {
    /// The store of the file at `path`, which need not exist.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            backup_path: Some(path.with_added_extension("backup")),
            path,
            session: RefCell::default(),
        }
    }

    /// Puts the backup elsewhere, or makes none.
    pub fn backing_up_to(self, backup_path: Option<PathBuf>) -> Self {
        Self {
            backup_path,
            ..self
        }
    }

    /// The state file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn load(&self, session: &mut Session) -> Result<(), StoreError> {
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(failed("read", &self.path))?,
        };
        session.stored = State::parse(&bytes).map_err(|error| StoreError::Unreadable {
            location: self.location(),
            error,
        })?;
        session.loaded = true;
        if matches!(session.backup, Backup::NothingRead) && session.stored.is_some() {
            session.backup = Backup::Due(bytes);
        }
        Ok(())
    }

    fn back_up(&self, session: &mut Session) -> Result<(), StoreError> {
        if let (Backup::Due(bytes), Some(path)) = (&session.backup, &self.backup_path) {
            Replacement::prepare(path, bytes, &self.path)
                .and_then(|replacement| replacement.commit(|_| ()))
                .map_err(failed("write", path))?;
        }
        session.backup = Backup::Settled;
        Ok(())
    }

    fn replace(&self, text: &str, lock: Option<&mut Lock>) -> io::Result<()> {
        let replacement = Replacement::prepare(&self.path, text.as_bytes(), &self.path)?;
        match lock {
            Some(lock) => lock.carry_across(replacement),
            None => replacement.commit(|_| ()),
        }
    }
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |error| StoreError::Io {
        action,
        location: path.display().to_string(),
        error,
    }
}

#[async_trait(?Send)]
impl Store for LocalStore {
    fn location(&self) -> String {
        self.path.display().to_string()
    }

    async fn lock(&self, operation: &str) -> Result<(), StoreError> {
        let info = LockInfo::new(operation, self.location());
        let Some(lock) = Lock::take(&self.path, &info).map_err(failed("lock", &self.path))? else {
            let holder = lock::holder(&self.path).map(Box::new);
            return Err(StoreError::Locked {
                location: self.location(),
                holder,
            });
        };
        // What was read before may have changed since.
        self.session.replace(Session {
            lock: Some(lock),
            ..Session::default()
        });
        Ok(())
    }

    async fn read(&self) -> Result<Option<State>, StoreError> {
        let mut session = self.session.borrow_mut();
        self.load(&mut session)?;
        Ok(session.stored.clone())
    }

    async fn write(&self, state: &State) -> Result<Revision, StoreError> {
        let session = &mut *self.session.borrow_mut();
        if !session.loaded {
            self.load(session)?;
        }
        let revision = state
            .next_revision(session.stored.as_ref().map(State::revision).as_ref())
            .map_err(|lineage| StoreError::Unrelated {
                location: self.location(),
                lineage,
            })?;
        if let Some(stored) = session
            .stored
            .as_ref()
            .filter(|stored| stored.same_content(state))
        {
            return Ok(stored.revision());
        }
        self.back_up(session)?;
        // After a failure the file may hold either state.
        session.loaded = false;
        self.replace(&state.to_text_as(&revision), session.lock.as_mut())
            .map_err(failed("write", &self.path))?;
        let Revision { lineage, serial } = revision.clone();
        session.stored = Some(State {
            lineage,
            serial,
            ..state.clone()
        });
        session.loaded = true;
        Ok(revision)
    }

    async fn unlock(&self) -> Result<(), StoreError> {
        self.session.borrow_mut().lock = None;
        Ok(())
    }
}

#[async_trait(?Send)]
impl Overwrite for LocalStore {
    async fn overwrite(&self, state: &State) -> Result<(), StoreError> {
        let session = &mut *self.session.borrow_mut();
        self.load(session)?;
        self.back_up(session)?;
        session.loaded = false;
        self.replace(&state.to_text(), session.lock.as_mut())
            .map_err(failed("write", &self.path))
    }
}
