//! Keeps the state during a run: its lock, its journal, and saving it.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_engine::{Interrupt, Recorder};
use firma_journal::{FileStorage, Journal, JournalError, MemoryStorage, Part, Remark, Storage};
use firma_state::{InstanceState, LocalStore, Revision, State, Store, StoreError};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::context::{Context, providers_of};

const LOCK_RETRY: Duration = Duration::from_millis(250);
/// The journal has every result at once. The state file follows, for other tools to read.
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// A large state is saved less often, so that saving takes at most one part in this many.
const SAVE_SHARE: u32 = 50;

/// How a run takes the lock.
pub(crate) struct Locking {
    /// What others are told that the holder does.
    pub(crate) operation: &'static str,
    pub(crate) patience: Duration,
}

/// An open state. Dropping it releases the lock.
pub(crate) struct Keeper {
    store: LocalStore,
    journal: Rc<Journal>,
    journal_path: PathBuf,
    /// Whether the journal has results that the state file lacks.
    behind: Cell<bool>,
}

/// Why saving failed.
enum SaveError {
    Store(StoreError),
    Journal(JournalError),
}

impl From<JournalError> for SaveError {
    fn from(error: JournalError) -> Self {
        Self::Journal(error)
    }
}

impl Keeper {
    /// Reads the state at `path`, and adds what its journal holds. Writes nothing but the lock.
    pub(crate) async fn open(
        context: &Context,
        path: &Path,
        locking: Option<Locking>,
    ) -> Result<Self, Diagnostic> {
        let store = LocalStore::new(path);
        if let Some(locking) = locking {
            context
                .unless_interrupted(lock(context, &store, &locking))
                .await??;
        }
        Self::load(store, Box::new(FileStorage::beside(path))).await
    }

    /// Like [`open`](Self::open), with no lock and on a copy of the journal, which may be that of
    /// an apply under way.
    pub(crate) async fn look(path: &Path) -> Result<Self, Diagnostic> {
        let stored = FileStorage::beside(path);
        let copy = MemoryStorage::copy_of(&stored).await;
        let copy =
            copy.map_err(|error| journal_error("read", &stored.path(Part::Log), &error.into()))?;
        Self::load(LocalStore::new(path), Box::new(copy)).await
    }

    async fn load(store: LocalStore, storage: Box<dyn Storage>) -> Result<Self, Diagnostic> {
        let stored = store.read().await;
        let stored =
            stored.map_err(|error| Diagnostic::error("Error loading state", error.to_string()))?;
        let journal_path = FileStorage::beside(store.path()).path(Part::Log);
        let journal = Journal::open(storage, stored.unwrap_or_default()).await;
        let journal = journal.map_err(|error| {
            journal_error("read", &journal_path, &error).hint(
                "It may hold objects that the state lacks. To go on without it, move it away.",
            )
        })?;
        Ok(Self {
            store,
            journal: Rc::new(journal),
            journal_path,
            behind: Cell::new(false),
        })
    }

    /// The error for a record that the journal could not store.
    pub(crate) fn journal_failure(&self, error: &JournalError) -> Diagnostic {
        journal_error("write", &self.journal_path, error)
    }

    pub(crate) fn journal(&self) -> &Rc<Journal> {
        &self.journal
    }

    /// The stored state with every result since.
    pub(crate) fn state(&self) -> State {
        self.journal.state()
    }

    /// The providers of the objects in the state, and of those that may exist.
    pub(crate) fn providers(&self) -> Vec<ProviderSource> {
        let unsettled = self.journal.unsettled().into_iter();
        let unsettled = unsettled.map(|(_, intent)| intent.provider.source);
        providers_of(&self.state()).chain(unsettled).collect()
    }

    /// What an earlier run left behind.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = Diagnostic> {
        self.journal
            .remarks()
            .iter()
            .map(|remark| describe(remark, &self.journal_path))
    }

    /// Saves the state now and then, until `done` is raised.
    pub(crate) async fn save_at_intervals(&self, done: &Interrupt) {
        let mut interval = SAVE_INTERVAL;
        while tokio::time::timeout(interval, done.raised()).await.is_err() {
            if self.behind.replace(false) {
                let start = Instant::now();
                // After a failure the journal keeps the results, and the last save reports it.
                let saved = self
                    .journal
                    .fold(async || self.write(self.state()).await)
                    .await;
                self.behind.set(self.behind.get() || saved.is_err());
                interval = SAVE_INTERVAL.max(start.elapsed() * SAVE_SHARE);
            }
        }
    }

    /// Saves the state that an apply starts from. If this fails, nothing has been changed yet.
    pub(crate) async fn begin(&self, prior: &State) -> Result<(), Diagnostic> {
        if prior.same_content(&self.state()) && self.journal.remarks().is_empty() {
            return Ok(());
        }
        let saved = self
            .journal
            .fold(async || self.write(prior.clone()).await)
            .await;
        saved.map_err(|error| self.explain(&error))
    }

    /// Saves the state that an apply ends with.
    pub(crate) async fn finish(&self, state: &State, diagnostics: &mut Diagnostics) {
        self.behind.set(false);
        let saved = self
            .journal
            .finish(async || self.write(state.clone()).await)
            .await;
        diagnostics.take(saved.map_err(|error| self.rescue(state, &error)));
    }

    /// Saves what a run has left unsaved, as an abandoned apply does. Open intents stay open.
    pub(crate) async fn wind_up(&self, diagnostics: &mut Diagnostics) {
        // The times of recent writes only make a later refresh more patient.
        let _ = self.journal.save_recent().await;
        if self.behind.get() {
            let saved = self
                .journal
                .fold(async || self.write(self.state()).await)
                .await;
            diagnostics.take(saved.map_err(|error| self.rescue(&self.state(), &error)));
        }
    }

    async fn write(&self, state: State) -> Result<State, SaveError> {
        let Revision { lineage, serial } =
            self.store.write(&state).await.map_err(SaveError::Store)?;
        Ok(State {
            lineage,
            serial,
            ..state
        })
    }

    fn explain(&self, error: &SaveError) -> Diagnostic {
        match error {
            SaveError::Store(error) => Diagnostic::error("Failed to save state", error.to_string()),
            SaveError::Journal(error) => self.journal_failure(error),
        }
    }

    /// Puts a state that the store refused wherever it can, and says where.
    fn rescue(&self, state: &State, error: &SaveError) -> Diagnostic {
        let explained = self.explain(error);
        if matches!(error, SaveError::Journal(_)) {
            return explained.hint("The state itself was saved.");
        }
        let stored = self.state().revision();
        let text = state.to_text_as(&state.next_revision(Some(&stored)).unwrap_or(stored));
        let folders = [PathBuf::from("."), std::env::temp_dir()];
        explained.hint(match folders.iter().find_map(|folder| write_copy(folder, &text).ok()) {
            Some(copy) => format!(
                "The new state is in {}. Mend the cause, and copy it to {} before the next run.",
                copy.display(),
                self.store.location()
            ),
            None => format!(
                "No copy could be written either. Keep {}, from which the next run takes the \
                 results of this one.",
                self.journal_path.display()
            ),
        })
    }
}

#[async_trait(?Send)]
impl Recorder for Keeper {
    async fn record(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        instance: &InstanceState,
        _snapshot: &dyn Fn() -> State,
    ) -> Result<(), Diagnostic> {
        self.behind.set(true);
        let recorded = self.journal.record(address, provider, instance).await;
        recorded.map_err(|error| self.journal_failure(&error))
    }
}

async fn lock(context: &Context, store: &LocalStore, locking: &Locking) -> Result<(), Diagnostic> {
    let start = Instant::now();
    let mut announcement = Some("Acquiring state lock. This may take a few moments...\n");
    loop {
        let Err(error) = store.lock(locking.operation).await else {
            return Ok(());
        };
        let failure = Diagnostic::error("Error acquiring the state lock", error.to_string());
        if !matches!(error, StoreError::Locked { .. }) {
            return Err(failure);
        }
        if start.elapsed() >= locking.patience {
            return Err(failure.hint("Wait for that run to end, as -lock-timeout=10m would."));
        }
        context
            .terminal
            .print(announcement.take().unwrap_or_default());
        context.terminal.flush();
        tokio::time::sleep(LOCK_RETRY).await;
    }
}

/// Writes `errored.tfstate` in `folder`, or a name like it if an earlier run has left one.
fn write_copy(folder: &Path, text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new()
        .prefix("errored-")
        .suffix(".tfstate")
        .tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    let usual = folder.join("errored.tfstate");
    match file.persist_noclobber(&usual) {
        Ok(_) => Ok(usual),
        Err(taken) => Ok(taken.file.keep()?.1),
    }
}

fn journal_error(verb: &str, path: &Path, error: &JournalError) -> Diagnostic {
    let detail = format!("Cannot {verb} {}: {error}.", path.display());
    Diagnostic::error(format!("Failed to {verb} the journal"), detail)
}

fn describe(remark: &Remark, journal: &Path) -> Diagnostic {
    let journal = journal.display();
    match remark {
        Remark::Unsaved(count) => Diagnostic::warning(
            "An earlier run did not save all its results",
            format!("{journal} has those of {count} instance(s), and they are taken into account."),
        )
        .hint("The next apply puts them in the state file."),
        Remark::StateMovedOn => Diagnostic::warning(
            "The state was written after the journal",
            format!("Only the objects that the state lacks are taken from {journal}."),
        ),
        Remark::Duplicate(address) => Diagnostic::warning(
            "An instance has two objects",
            format!(
                "The state and {journal} each have one for {address}. The journal's is deposed."
            ),
        ),
        Remark::Superseded(address) => Diagnostic::warning(
            "A create that was in doubt may have left an object",
            format!("The state now has an object for {address} that firma did not put there."),
        )
        .hint("Unless you imported that object, look for a second one."),
    }
}
