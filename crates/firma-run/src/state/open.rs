//! An open state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_encryption::Cipher;
use firma_engine::{Applied, Engine, Interrupt, Plan, Recorder};
use firma_environment::Environment;
use firma_journal::{Author, Draft, Journal, JournalError, PULSE_INTERVAL, Remark};
use firma_state::{InstanceState, Revision, State, Store, StoreError};
use firma_syntax::{Diagnostic, Diagnostics};
use tokio::time::Instant;

use super::cadence::{Cadence, TICK};
use super::rescue::write_copy;
use super::wording::{describe, duplicates, journal_error, unkeyed, unsaved};
use crate::settings::{Access, Interrupts};

const NO_MORE: &str = "No more changes were started.";

/// A stored state with its journal. Dropping it drops the store, and so releases its lock.
pub struct OpenState {
    store: Box<dyn Store>,
    journal: Rc<Journal>,
    pub(super) journal_location: String,
    /// Whether the journal takes no record until a state is stored.
    pub(super) journal_needs_state: bool,
    /// For copies of the state.
    pub(super) cipher: Cipher,
    /// Where to put a copy of a state that the store refuses.
    rescue: Option<Environment>,
    cadence: Cadence,
    /// Unless it is for writing, the journal is a copy.
    pub(super) access: Access,
    /// This run, if it is to name itself in the journal.
    pub(super) author: Option<Author>,
    pub(super) is_signed: Cell<bool>,
    pub(super) next_pulse: Cell<Instant>,
    /// The way to store what a plan learns in its copy of the journal, if no other run may object.
    pub(super) draft: Option<Draft>,
    /// The state as it was opened, if its only save since was to give the journal a key.
    as_found: RefCell<Option<State>>,
    /// Whether the journal has results that the store lacks.
    behind: Cell<bool>,
    /// How many results this run has recorded.
    results: Cell<u64>,
    /// Why the last save during an apply failed, until the engine has been told.
    refusal: RefCell<Option<Diagnostic>>,
    /// The warning that a live run is changing the state.
    pub(super) company: Option<Diagnostic>,
}

/// Why saving failed.
enum SaveError {
    ReadOnly,
    Store(StoreError),
    Journal(JournalError),
}

impl From<JournalError> for SaveError {
    fn from(error: JournalError) -> Self {
        Self::Journal(error)
    }
}

impl OpenState {
    pub(super) fn new(
        store: Box<dyn Store>,
        journal: Journal,
        journal_location: String,
        rescue: Option<Environment>,
        cadence: Cadence,
    ) -> Self {
        Self {
            store,
            journal: Rc::new(journal),
            journal_location,
            journal_needs_state: false,
            cipher: Cipher::default(),
            rescue,
            cadence,
            access: Access::Look,
            author: None,
            is_signed: Cell::new(false),
            next_pulse: Cell::new(Instant::now() + PULSE_INTERVAL),
            draft: None,
            as_found: RefCell::default(),
            behind: Cell::new(false),
            results: Cell::new(0),
            refusal: RefCell::default(),
            company: None,
        }
    }

    /// The journal, for convergence to store its intents in.
    pub fn journal(&self) -> &Rc<Journal> {
        &self.journal
    }

    /// The stored state with every result since.
    pub fn state(&self) -> State {
        self.journal.state()
    }

    /// Warnings on what an earlier run left behind, or that it is still at work.
    pub fn remarks(&self) -> Vec<Diagnostic> {
        if let Some(warning) = &self.company {
            return vec![warning.clone()];
        }
        let remarks = self.journal.remarks().iter();
        let remarks = remarks.map(|remark| describe(remark, &self.journal_location));
        remarks
            .chain(duplicates(&self.journal.duplicates()))
            .collect()
    }

    /// Applies `plan`, and saves the state before, meanwhile and afterwards. `None` if the first
    /// save fails, before anything is changed.
    pub(crate) async fn apply(
        &self,
        engine: &Engine,
        plan: &Plan,
        converges: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Applied> {
        let remembered = self.journal.remember_missing(&plan.prior_state).await;
        diagnostics.take(remembered.map_err(|error| self.explain(&error.into())))?;
        diagnostics.take(self.save(&plan.prior_state).await)?;
        diagnostics.take(self.note_owed(plan).await)?;
        // A run that does not converge starts no such record, but must not leave one stale.
        let whereabouts = (plan.whereabouts.iter())
            .filter(|(provider, _)| converges || self.journal.whereabouts(provider).is_some());
        self.journal.set_whereabouts(whereabouts.cloned().collect());
        let done = Interrupt::default();
        let apply = async {
            let applied = engine.apply(plan, self, diagnostics).await;
            done.raise();
            applied
        };
        let (applied, ()) = tokio::join!(apply, self.save_at_intervals(&done));
        diagnostics.take(self.finish(&applied.state).await);
        diagnostics.take(self.review_owed(plan, &applied.state).await);
        Some(applied)
    }

    /// Has this run save what an earlier one left in the journal, even if it applies nothing.
    pub(crate) fn take_over_unsaved(&self) {
        let mut remarks = self.journal.remarks().iter();
        if remarks.any(|remark| matches!(remark, Remark::Unsaved(_))) {
            self.behind.set(true);
        }
    }

    /// Ends every run: saves what it has left unsaved, as an abandoned apply does. Open intents
    /// stay open.
    pub(crate) async fn wind_up(&self, diagnostics: &mut Diagnostics) {
        if self.behind.get() {
            let saved = self.save_results().await;
            diagnostics.take(saved.map_err(|error| self.rescue(&self.state(), &error)));
        }
        // Without these, a later run only takes longer to see that this one has ended, and is less
        // patient in its refresh.
        let _ = self.journal.sign_off().await;
        let _ = self.journal.save_recent().await;
        if let Some(draft) = &self.draft {
            // What a plan has learnt, the next run can learn again.
            let _ = draft.publish().await;
        }
    }

    /// Saves `state` in place of [`Self::state`], as before an apply. Open intents stay open.
    /// Afterwards the journal has its key.
    pub async fn save(&self, state: &State) -> Result<(), Diagnostic> {
        let is_stored = state.same_content(&self.state()) && self.journal.remarks().is_empty();
        if is_stored && !self.journal_lacks_key() {
            return Ok(());
        }
        let save = async || self.write(state.clone()).await;
        let saved = self.journal.fold(save).await;
        saved.map_err(|error| self.explain(&error))
    }

    /// Gets the keys for all that a run may write. A key provider that failed later would leave
    /// results that cannot be stored anywhere.
    pub(super) async fn get_keys(&self, interrupts: &Interrupts) -> Result<(), Diagnostic> {
        if self.cipher.encrypts() {
            let prepared = interrupts.unless_raised(self.cipher.prepare()).await?;
            return prepared.map_err(|error| unkeyed(&self.store.location(), &error));
        }
        // The first release wrote journals before any state, and a plan may add to one.
        if self.journal.was_stored() && self.journal_lacks_key() {
            let found = self.state();
            self.catch_up().await?;
            self.as_found.replace(Some(found));
        }
        Ok(())
    }

    /// The state that a saved plan must have been made from. Getting the keys makes no plan stale.
    pub(crate) fn basis(&self) -> State {
        let found = self.as_found.borrow().clone();
        found.unwrap_or_else(|| self.state())
    }

    fn journal_lacks_key(&self) -> bool {
        self.journal_needs_state && self.state().lineage.is_empty()
    }

    /// Saves [`Self::state`].
    pub(super) async fn catch_up(&self) -> Result<(), Diagnostic> {
        let saved = self.save_results().await;
        saved.map_err(|error| self.explain(&error))
    }

    /// Saves the state now and then, until `done` is raised.
    async fn save_at_intervals(&self, done: &Interrupt) {
        let (mut saved_at, mut took) = (Instant::now(), Duration::ZERO);
        while tokio::time::timeout(TICK, done.raised()).await.is_err() {
            if self.behind.get() && self.cadence.is_due(saved_at.elapsed(), took) {
                let start = Instant::now();
                let saved = self.save_results().await;
                self.refusal
                    .replace(saved.err().map(|it| self.explain(&it)));
                (saved_at, took) = (Instant::now(), start.elapsed());
            }
        }
    }

    /// Saves the state that an apply ends with.
    async fn finish(&self, state: &State) -> Result<(), Diagnostic> {
        let save = async || self.write(state.clone()).await;
        let saved = self.journal.finish(save).await;
        self.behind.set(false);
        self.is_signed.set(false);
        saved.map_err(|error| self.rescue(state, &error))
    }

    /// Moves the results so far from the journal to the store.
    async fn save_results(&self) -> Result<(), SaveError> {
        let results = self.results.get();
        let save = async || self.write(self.state()).await;
        self.journal.fold(save).await?;
        // Only now, since a run that is abandoned meanwhile must save again.
        self.behind.set(self.results.get() != results);
        Ok(())
    }

    async fn write(&self, state: State) -> Result<State, SaveError> {
        if self.access != Access::Write {
            return Err(SaveError::ReadOnly);
        }
        self.as_found.take();
        let written = self.store.write(&state).await;
        let Revision { lineage, serial } = written.map_err(SaveError::Store)?;
        Ok(State {
            lineage,
            serial,
            ..state
        })
    }

    fn explain(&self, error: &SaveError) -> Diagnostic {
        match error {
            SaveError::ReadOnly => unsaved("The state was opened only to be read."),
            SaveError::Store(error) => unsaved(error),
            SaveError::Journal(error) => journal_error("write", &self.journal_location, error),
        }
    }

    /// Puts a state that the store refused wherever it can, and says where.
    fn rescue(&self, state: &State, error: &SaveError) -> Diagnostic {
        let explained = self.explain(error);
        if matches!(error, SaveError::Journal(_)) {
            return explained.hint("The state itself was saved.");
        }
        let stored = self.state().revision();
        let revision = state.next_revision(Some(&stored)).unwrap_or(stored);
        let bytes = || self.cipher.encrypt_state(state, &revision).ok();
        let copy = self
            .rescue
            .as_ref()
            .and_then(|it| write_copy(it, &bytes()?));
        explained.hint(match copy {
            Some(copy) => format!(
                "The new state is in {copy}. Mend the cause, and run \"firma state push {copy}\"."
            ),
            None => format!(
                "No copy could be written either. Keep {}, from which the next run takes the \
                 results of this one.",
                self.journal_location
            ),
        })
    }
}

#[async_trait(?Send)]
impl Recorder for OpenState {
    async fn record(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        instance: &InstanceState,
    ) -> Result<(), Diagnostic> {
        self.behind.set(true);
        self.results.set(self.results.get() + 1);
        let recorded = self.journal.record(address, provider, instance).await;
        recorded.map_err(|error| journal_error("write", &self.journal_location, &error))?;
        // An error stops the apply. What is under way still ends up in the journal.
        self.refusal
            .take()
            .map_or(Ok(()), |refusal| Err(refusal.hint(NO_MORE)))
    }

    fn check(&self) -> Result<(), Diagnostic> {
        self.journal
            .check_writable()
            .map_err(|error| journal_error("write", &self.journal_location, &error).hint(NO_MORE))
    }
}
