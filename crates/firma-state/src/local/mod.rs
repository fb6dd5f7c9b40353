//! A state in a file on this machine.

mod in_place;
mod lock;
pub mod replace;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use firma_environment::Environment;

use crate::{LockInfo, Overwrite, Revision, State, Store, StoreError};
use lock::Lock;
use replace::Replacement;

/// A state file, which Terraform may use too: each waits for the other's lock.
///
/// A crash leaves the old state or the new one, also in a file that is mounted. Before the first
/// change, the state as first read is copied to `PATH.backup`. Dropping the store unlocks it.
pub struct LocalStore {
    environment: Environment,
    /// As the user gave it, and as messages show it.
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
    /// Whether the copies that killed runs have left are gone.
    swept: bool,
}

#[derive(Default)]
enum Backup {
    #[default]
    NothingRead,
    Due(Vec<u8>),
    Settled,
}

impl LocalStore {
    /// The store of the file at `path`, which need not exist. Its path and that of its backup start
    /// from the folder of `environment`.
    pub fn new(environment: &Environment, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            environment: environment.clone(),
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

    fn file(&self) -> PathBuf {
        self.environment.path(&self.path)
    }

    fn load(&self, session: &mut Session) -> Result<(), StoreError> {
        let mut bytes = match std::fs::read(self.file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(failed("read", &self.path))?,
        };
        let mut parsed = State::parse(&bytes);
        if parsed.is_err()
            && let Some(whole) = in_place::whole_part(&bytes)
        {
            bytes = bytes[whole].to_vec();
            parsed = State::parse(&bytes);
            if parsed.is_ok() && session.lock.is_some() {
                in_place::mend(&self.file()).map_err(failed("write", &self.path))?;
            }
        }
        session.stored = parsed.map_err(|error| StoreError::Unreadable {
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
            self.save(path, bytes, None)
                .map_err(failed("write", path))?;
        }
        session.backup = Backup::Settled;
        Ok(())
    }

    /// What cannot be removed now is left for the next run.
    fn sweep(&self, session: &mut Session) {
        if !std::mem::replace(&mut session.swept, true) {
            for path in self.backup_path.iter().chain([&self.path]) {
                _ = replace::sweep(&self.environment.path(path));
            }
        }
    }

    fn replace(&self, text: &str, session: &mut Session) -> Result<(), StoreError> {
        self.sweep(session);
        self.back_up(session)?;
        // After a failure the file may hold either state.
        session.loaded = false;
        self.save(&self.path, text.as_bytes(), session.lock.as_mut())
            .map_err(failed("write", &self.path))
    }

    /// Saves by rename, or in place if the file is mounted or its folder takes no new one.
    fn save(&self, path: &Path, content: &[u8], lock: Option<&mut Lock>) -> io::Result<()> {
        use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
        let path = &self.environment.path(path);
        let renamed =
            Replacement::prepare(path, content, Some(&self.file())).and_then(|it| match lock {
                Some(lock) => lock.carry_across(it),
                None => it.commit(|_| ()),
            });
        match renamed.as_ref().map_err(io::Error::kind) {
            Err(ResourceBusy | CrossesDevices | PermissionDenied | ReadOnlyFilesystem)
                if path.is_file() =>
            {
                in_place::save(path, content)
            }
            _ => renamed,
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
        let info = LockInfo::new(&self.environment, operation, self.location());
        let Some(lock) = Lock::take(&self.file(), &info).map_err(failed("lock", &self.path))?
        else {
            let holder = lock::holder(&self.file()).map(Box::new);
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
        self.sweep(&mut self.session.borrow_mut());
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
        self.replace(&state.to_text_as(&revision), session)?;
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
        self.replace(&state.to_text(), session)
    }
}
