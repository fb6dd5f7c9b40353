//! Where one state is.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use firma_encryption::{Cipher, SealedJournal};
use firma_environment::Environment;
use firma_journal::{FileStorage, Part, Storage};
use firma_state::{LocalStore, Overwrite};
use firma_syntax::Diagnostic;

use crate::Purpose;
use crate::remote::{Remote, RemoteJournal};

/// Takes what a store has to say when no call can return it, as when it is dropped.
pub type Tell = Rc<dyn Fn(Diagnostic)>;

/// The state of one workspace in one backend, which need not exist.
#[derive(Clone)]
pub struct Place(Site);

#[derive(Clone)]
enum Site {
    File(Environment, PathBuf),
    Remote(Remote),
    Private(Rc<dyn Fn() -> Opened>),
}

/// A state and its journal, neither locked nor read yet. Dropping the store releases its lock.
pub struct Opened {
    /// Holds the state.
    pub store: Box<dyn Overwrite>,
    /// Holds the journal.
    pub storage: Box<dyn Storage>,
    /// Where the journal is, for messages.
    pub journal_location: String,
    /// Whether the journal's key is in the state, so that one must be stored first.
    pub journal_needs_state: bool,
    pub(crate) remote: Option<RemoteJournal>,
}

impl Opened {
    /// For a [private](Place::private) state.
    pub fn new(store: Box<dyn Overwrite>, storage: Box<dyn Storage>, journal: String) -> Self {
        Self {
            store,
            storage,
            journal_location: journal,
            journal_needs_state: false,
            remote: None,
        }
    }

    /// Tells at any later time whether the journal is on a server, where every machine finds it.
    pub fn journal_is_on_server(&self) -> impl Fn() -> bool + use<> {
        let journal = self.remote.clone();
        move || journal.as_ref().is_some_and(RemoteJournal::is_on_server)
    }
}

impl Place {
    /// The state file at `path`, which starts from the folder of `environment`.
    pub fn local(environment: &Environment, path: impl Into<PathBuf>) -> Self {
        Self(Site::File(environment.clone(), path.into()))
    }

    /// A state that is kept wherever `open` says, and that the caller lets one run use at a time.
    pub fn private(open: impl Fn() -> Opened + 'static) -> Self {
        Self(Site::Private(Rc::new(open)))
    }

    /// Whether it is [private](Self::private), and so needs no lock.
    pub fn is_private(&self) -> bool {
        matches!(self.0, Site::Private(_))
    }

    pub(crate) fn of_remote(remote: Remote) -> Self {
        Self(Site::Remote(remote))
    }

    /// Its path as it was given, which may be relative, if it is a file on this machine.
    pub fn file(&self) -> Option<&Path> {
        match &self.0 {
            Site::File(_, path) => Some(path),
            Site::Remote(_) | Site::Private(_) => None,
        }
    }

    /// Whether locking it keeps others out. Some backends have no lock unless one is set up.
    pub fn has_lock(&self) -> bool {
        match &self.0 {
            Site::File(..) | Site::Private(_) => true,
            Site::Remote(remote) => remote.service.has_lock(),
        }
    }

    /// The store and the journal's storage, which keep all under `cipher`. A private place sees to
    /// that itself.
    pub fn open(&self, tell: Tell, cipher: &Cipher) -> Opened {
        let (environment, path) = match &self.0 {
            Site::File(environment, path) => (environment, path),
            Site::Remote(remote) => return remote.open(tell, cipher),
            Site::Private(open) => return open(),
        };
        let journal = FileStorage::beside(path).path(Part::Log);
        let files = FileStorage::beside(environment.path(path));
        Opened::new(
            Box::new(LocalStore::new(environment, path).encoded_by(cipher.clone())),
            Box::new(SealedJournal::new(files, cipher, None)),
            journal.display().to_string(),
        )
    }

    /// Fails if the server's settings for the workspace rule out this `purpose`.
    pub async fn admit(&self, purpose: Purpose) -> Result<(), Diagnostic> {
        match &self.0 {
            Site::Remote(remote) => purpose.check(remote).await,
            Site::File(..) | Site::Private(_) => Ok(()),
        }
    }

    /// Removes the lock with this id, on the user's word that its holder is gone.
    pub async fn force_unlock(&self, id: &str) -> Result<(), Diagnostic> {
        let detail = match &self.0 {
            Site::File(..) | Site::Private(_) => format!(
                "The lock on {self} ends with the process that holds it, and cannot be taken \
                 from it."
            ),
            Site::Remote(remote) => match remote.force_unlock(id).await {
                Ok(true) => return Ok(()),
                Ok(false) => format!("{self} has no lock with the ID {id:?}."),
                Err(error) => format!("Cannot unlock {self}: {error}."),
            },
        };
        Err(Diagnostic::error("Failed to unlock state", detail))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Site::File(_, path) => path.display().fmt(f),
            Site::Remote(remote) => remote.location().fmt(f),
            Site::Private(open) => open().store.location().fmt(f),
        }
    }
}
