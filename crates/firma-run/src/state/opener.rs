//! The ways to open a state, wherever it is.

use std::path::Path;
use std::rc::Rc;
use std::{fs, io};

use firma_backend::{Opened, Place};
use firma_config::{Constraints, Version};
use firma_converge::recipe::Recipes;
use firma_encryption::{Cipher, Form, is_orphan, is_sealed};
use firma_environment::Environment;
use firma_journal::{FileStorage, Journal, MemoryStorage, Part, Unfinished};
use firma_state::{Overwrite, PinnedStore};
use firma_syntax::Diagnostic;

use super::cadence::Cadence;
use super::wording::{journal_error, unloadable};
use super::{Locking, OpenState};
use crate::machine::Machine;
use crate::observer::{News, Observer};
use crate::settings::Interrupts;

/// Opens states. A lock is held until what was opened is dropped.
#[derive(Clone)]
pub struct Opener {
    pub(crate) environment: Environment,
    pub(crate) machine: Rc<dyn Machine>,
    pub(crate) observer: Rc<dyn Observer>,
    pub(crate) interrupts: Interrupts,
    /// The configuration's `required_version`.
    pub(crate) pin: Option<Constraints>,
    /// That of the states, their copies and their journals.
    pub(crate) cipher: Cipher,
}

impl Opener {
    /// Has its stores keep to what the Terraform of `required_version` can read. Fails if that one
    /// could read nothing that firma writes.
    pub fn pinned(self, required_version: Option<Constraints>) -> Result<Self, Diagnostic> {
        let Some(version) = required_version
            .as_ref()
            .filter(|it| it.locks_out_of_states())
        else {
            let pin = required_version.filter(|it| it.pins_before(&Version::LANGUAGE));
            return Ok(Self { pin, ..self });
        };
        let detail = format!(
            "required_version asks for Terraform {version}. Before 0.14, Terraform cannot read the \
             state that this command would write."
        );
        let hint = "Raise required_version once nobody runs so old a Terraform on this state.";
        Err(Diagnostic::error("Unsupported Terraform Core version", detail).hint(hint))
    }

    /// For editing a `file` that the user has named, such as one from `state pull`. As in OpenTofu
    /// it is in clear whatever the configuration says, unless it or its journal is encrypted already.
    pub fn for_named_file(mut self, file: &Path) -> Self {
        let file = self.environment.path(file);
        let log = FileStorage::beside(&file).path(Part::Log);
        let [state, log] = [fs::read(file), fs::read(log)].map(Result::unwrap_or_default);
        if Form::of(&state) == Form::Clear && !is_sealed(&log) {
            self.cipher = Cipher::default();
        }
        self
    }

    pub(crate) fn with_cipher(&self, cipher: &Cipher) -> Self {
        Self {
            cipher: cipher.clone(),
            ..self.clone()
        }
    }

    /// With no lock, and with a copy of the journal, which may be that of an apply under way.
    pub async fn look(&self, place: &Place) -> Result<OpenState, Diagnostic> {
        let mut opened = self.peek(place);
        opened.storage = Box::new(copy_journal(&opened).await?);
        self.read(place, opened).await
    }

    /// For a caller that may write.
    pub async fn write(
        &self,
        place: &Place,
        locking: Option<Locking>,
    ) -> Result<OpenState, Diagnostic> {
        let open = async || self.read(place, self.reach(place, locking).await?).await;
        self.read_alone(place, locking, open).await
    }

    /// The store and the journal's storage themselves, for a caller that writes them. The journal
    /// may be that of another state, which pushing that state back makes readable again.
    pub async fn hold(
        &self,
        place: &Place,
        locking: Option<Locking>,
    ) -> Result<Opened, Diagnostic> {
        let open = async || {
            let opened = self.reach(place, locking).await?;
            let copy = match MemoryStorage::copy_of(&*opened.storage).await {
                Ok(copy) => copy,
                Err(error) if is_orphan(&error) => MemoryStorage::default(),
                Err(error) => return Err(blame(&opened, &error).await),
            };
            let unfinished = Unfinished::read(&copy).await;
            let unfinished = unfinished.map_err(|error| unreadable(&opened, &error))?;
            Ok((opened, unfinished))
        };
        self.alone(place, locking, open).await
    }

    /// The store and the journal's storage, only to be read: an apply may be under way.
    pub(super) fn peek(&self, place: &Place) -> Opened {
        let observer = self.observer.clone();
        let mut opened = place.open(
            Rc::new(move |it| observer.hear(News::Problem(it))),
            &self.cipher,
        );
        opened.store = self.keeping_to_pin(opened.store);
        opened
    }

    /// Takes the lock, which does not keep out a run that has none.
    pub(super) async fn reach(
        &self,
        place: &Place,
        locking: Option<Locking>,
    ) -> Result<Opened, Diagnostic> {
        let opened = self.peek(place);
        self.lock(place, &*opened.store, locking).await?;
        Ok(opened)
    }

    pub(super) fn keeping_to_pin(&self, store: Box<dyn Overwrite>) -> Box<dyn Overwrite> {
        match self.pin.clone() {
            Some(required_version) => Box::new(PinnedStore {
                store,
                required_version,
            }),
            None => store,
        }
    }

    /// Reads the state, and adds what its journal holds. Writes nothing.
    pub(super) async fn read(
        &self,
        place: &Place,
        opened: Opened,
    ) -> Result<OpenState, Diagnostic> {
        let cadence = Cadence::new(&self.environment, &opened)?;
        let stored = opened.store.read().await.map_err(unloadable)?;
        // A mistake in the user's recipes is for a plan to report.
        let recipes =
            || (self.machine.recipes().ok()).or_else(|| Recipes::built_in().ok().map(Rc::new));
        let names = |provider: &_| recipes().unwrap_or_default().habits(provider).full_names;
        let journal = Journal::load(opened.storage, stored.unwrap_or_default(), &names).await;
        let location = opened.journal_location;
        let journal = journal.map_err(|error| {
            journal_error("read", &location, &error).hint(
                "It may hold objects that the state lacks. To go on without it, move it away.",
            )
        })?;
        let rescue = (!place.is_private()).then(|| self.environment.clone());
        let mut state = OpenState::new(opened.store, journal, location, rescue, cadence);
        (state.cipher, state.journal_needs_state) =
            (self.cipher.clone(), opened.journal_needs_state);
        Ok(state)
    }
}

pub(super) async fn copy_journal(opened: &Opened) -> Result<MemoryStorage, Diagnostic> {
    match MemoryStorage::copy_of(&*opened.storage).await {
        Ok(copy) => Ok(copy),
        Err(error) => Err(blame(opened, &error).await),
    }
}

/// A backend that is out of reach, or a wrong key, is not the journal's fault.
async fn blame(opened: &Opened, error: &io::Error) -> Diagnostic {
    match opened.store.read().await {
        Ok(_) => unreadable(opened, error),
        Err(error) => unloadable(error),
    }
}

pub(super) fn unreadable(opened: &Opened, error: &io::Error) -> Diagnostic {
    let detail = format!("Cannot read {}: {error}.", opened.journal_location);
    Diagnostic::error("Failed to read the journal", detail)
        .hint("It may hold objects that the state lacks, so nothing is done without it.")
}
