//! A state in a file on this machine.

mod in_place;
mod lock;
pub mod replace;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use firma_environment::Environment;

use crate::{Clear, Codec, Decoded, LockInfo, Overwrite, Revision, State, Store, StoreError};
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
    codec: Box<dyn Codec>,
    session: RefCell<Session>,
}

#[derive(Default)]
struct Session {
    lock: Option<Lock>,
    /// Whether `stored` tells what is in the file.
    loaded: bool,
    stored: Decoded,
    backup: Backup,
    /// Whether the copies that killed runs have left are gone.
    swept: bool,
}

#[derive(Default)]
enum Backup {
    #[default]
    NothingRead,
    Due(Vec<u8>),
    /// The bytes that were read are in clear or have an old key, and must not outlive the file.
    DueAnew(State),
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
            codec: Box::new(Clear),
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

    /// Stores the state and its backup in the form that `codec` gives them.
    pub fn encoded_by(self, codec: impl Codec + 'static) -> Self {
        let codec = Box::new(codec);
        Self { codec, ..self }
    }

    fn file(&self) -> PathBuf {
        self.environment.path(&self.path)
    }

    async fn load(&self) -> Result<(), StoreError> {
        let mut bytes = match std::fs::read(self.file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(failed("read", &self.path))?,
        };
        let mut decoded = self.codec.decode(&bytes).await;
        if decoded.is_err()
            && let Some(whole) = in_place::whole_part(&bytes)
        {
            bytes = bytes[whole].to_vec();
            decoded = self.codec.decode(&bytes).await;
            if decoded.is_ok() && self.session.borrow().lock.is_some() {
                in_place::mend(&self.file()).map_err(failed("write", &self.path))?;
            }
        }
        let session = &mut *self.session.borrow_mut();
        session.stored = decoded.map_err(|error| StoreError::Unreadable {
            location: self.location(),
            error,
        })?;
        session.loaded = true;
        if let (Backup::NothingRead, Some(state)) = (&session.backup, &session.stored.state) {
            session.backup = match session.stored.is_outdated {
                true => Backup::DueAnew(state.clone()),
                false => Backup::Due(bytes),
            };
        }
        Ok(())
    }

    async fn back_up(&self) -> Result<(), StoreError> {
        let due = std::mem::replace(&mut self.session.borrow_mut().backup, Backup::Settled);
        let Some(path) = &self.backup_path else {
            return Ok(());
        };
        let save = |bytes: &[u8]| self.save(path, bytes, None);
        let saved = match &due {
            Backup::NothingRead | Backup::Settled => Ok(()),
            Backup::Due(bytes) => save(bytes),
            Backup::DueAnew(state) => {
                (self.codec.encode(state, &state.revision()).await).and_then(|it| save(&it))
            }
        };
        let saved = saved.inspect_err(|_| self.session.borrow_mut().backup = due);
        saved.map_err(failed("write", path))
    }

    /// What cannot be removed now is left for the next run.
    fn sweep(&self, session: &mut Session) {
        if !std::mem::replace(&mut session.swept, true) {
            for path in self.backup_path.iter().chain([&self.path]) {
                _ = replace::sweep(&self.environment.path(path));
            }
        }
    }

    async fn replace(&self, state: &State, revision: &Revision) -> Result<(), StoreError> {
        let bytes = self.codec.encode(state, revision).await;
        let bytes = bytes.map_err(failed("write", &self.path))?;
        self.sweep(&mut self.session.borrow_mut());
        self.back_up().await?;
        let session = &mut *self.session.borrow_mut();
        // After a failure the file may hold either state.
        session.loaded = false;
        self.save(&self.path, &bytes, session.lock.as_mut())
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
        self.load().await?;
        Ok(self.session.borrow().stored.state.clone())
    }

    async fn write(&self, state: &State) -> Result<Revision, StoreError> {
        if !self.session.borrow().loaded {
            self.load().await?;
        }
        let revision = {
            let stored = &self.session.borrow().stored;
            let next = state.next_revision(stored.state.as_ref().map(State::revision).as_ref());
            let location = self.location();
            let next = next.ok_or(StoreError::Unrelated { location })?;
            match &stored.state {
                Some(it) if !stored.is_outdated && it.same_content(state) => {
                    return Ok(it.revision());
                }
                _ => next,
            }
        };
        self.replace(state, &revision).await?;
        let Revision { lineage, serial } = revision.clone();
        let state = Some(State {
            lineage,
            serial,
            ..state.clone()
        });
        let session = &mut *self.session.borrow_mut();
        session.stored = Decoded {
            state,
            is_outdated: false,
        };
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
        self.load().await?;
        self.replace(state, &state.revision()).await
    }
}
