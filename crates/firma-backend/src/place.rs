//! Where one state is.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use firma_journal::{FileStorage, Part, Storage};
use firma_state::{LocalStore, Overwrite};
use firma_syntax::Diagnostic;

/// Takes what a store has to say when no call can return it, as when it is dropped.
pub type Tell = Rc<dyn Fn(Diagnostic)>;

/// The state of one workspace in one backend, which need not exist.
#[derive(Clone)]
pub struct Place(PathBuf);

/// A state and its journal, neither locked nor read yet. Dropping the store releases its lock.
pub struct Opened {
    /// Holds the state.
    pub store: Box<dyn Overwrite>,
    /// Holds the journal.
    pub storage: Box<dyn Storage>,
    /// Where the journal is, for messages.
    pub journal_location: String,
}

impl Place {
    /// The state file at `path`.
    pub fn of_file(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Its path, if it is a file on this machine.
    pub fn file(&self) -> Option<&Path> {
        Some(&self.0)
    }

    /// The store and the journal's storage.
    pub fn open(&self, _tell: Tell) -> Opened {
        let storage = FileStorage::beside(&self.0);
        Opened {
            store: Box::new(LocalStore::new(&self.0)),
            journal_location: storage.path(Part::Log).display().to_string(),
            storage: Box::new(storage),
        }
    }

    /// Removes the lock with this id, on the user's word that its holder is gone.
    pub async fn force_unlock(&self, _id: &str) -> Result<(), Diagnostic> {
        let detail = format!(
            "The lock on {self} ends with the process that holds it, and cannot be taken from it."
        );
        Err(Diagnostic::error("Failed to unlock state", detail))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
