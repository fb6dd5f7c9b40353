//! Storing a state that comes from elsewhere.

use std::fs;

use firma_backend::{Opened, Place};
use firma_encryption::{Cipher, Form, is_orphan};
use firma_journal::Part;
use firma_state::{Codec, FormatError, State};
use firma_syntax::Diagnostic;

use super::wording::{unloadable, unsaved};
use super::{Locking, Opener};

impl Opener {
    /// The state in a file that the user has named. It may be in clear, as from `state pull`, or
    /// encrypted as the stored one is, as a backup or `errored.tfstate` is.
    pub async fn decode(&self, bytes: &[u8]) -> Result<Option<State>, FormatError> {
        let cipher = match Form::of(bytes) {
            Form::Clear => &Cipher::default(),
            Form::EncryptedState | Form::EncryptedFile => &self.cipher,
        };
        Ok(cipher.decode(bytes).await?.state)
    }

    /// Puts `state` at `place`. Only `force` replaces a newer one, or one of another lineage.
    pub async fn push(
        &self,
        place: &Place,
        locking: Option<Locking>,
        mut state: State,
        force: bool,
    ) -> Result<(), Diagnostic> {
        let held = self.hold(place, locking).await?;
        let stored = held.store.read().await.map_err(unloadable)?;
        let stored = stored.unwrap_or_default();
        if !force {
            check_succession(&state, &self.look(place).await?.state())?;
        }
        if state.lineage.is_empty() || state.lineage == stored.lineage {
            held.store.write(&state).await.map_err(unsaved)?;
            return Ok(());
        }
        if !stored.lineage.is_empty() && journal_fits(&held, &stored).await == Some(true) {
            let detail = format!(
                "{} belongs to the stored state, and may hold objects that no state has.",
                held.journal_location
            );
            let hint = "Finish that run with \"firma apply\", or remove the journal.";
            let error = Diagnostic::error("The state has an unfinished run", detail);
            return Err(error.hint(hint));
        }
        state.serial = state.serial.saturating_add(1);
        held.store.overwrite(&state).await.map_err(unsaved)
    }

    /// Puts a copy of `state` at `place`, unless there is one already, and says whether it did.
    pub async fn create(
        &self,
        place: &Place,
        locking: Option<Locking>,
        state: State,
    ) -> Result<bool, Diagnostic> {
        let held = self.hold(place, locking).await?;
        if held.store.read().await.map_err(unloadable)?.is_some() {
            return Ok(false);
        }
        if journal_fits(&held, &State::default()).await == Some(false) {
            let detail = format!(
                "{} belongs to a state that has been deleted, and may hold objects that no state has.",
                held.journal_location
            );
            let hint = "Put that state back with \"firma state push -force FILE\" and the workspace's \
                        name in TF_WORKSPACE, or remove the journal.";
            let error = Diagnostic::error(
                "An earlier workspace of this name has left a journal",
                detail,
            );
            return Err(error.hint(hint));
        }
        // Its folder makes a local workspace. An empty state would bind it to the key of the moment.
        let folder = place.file().and_then(|it| it.parent());
        if let Some(folder) = folder.filter(|_| state == State::default()) {
            let made = fs::create_dir_all(self.environment.path(folder));
            return made.map(|()| true).map_err(unsaved);
        }
        // A copy starts a line of its own, so that neither can be pushed over the other.
        let state = State {
            lineage: String::new(),
            serial: 0,
            ..state
        };
        held.store.write(&state).await.map_err(unsaved)?;
        Ok(true)
    }

    /// The state that is `held`, if the journal beside it belongs to another one.
    pub async fn beside_stray_journal(held: &Opened) -> Result<Option<State>, Diagnostic> {
        let stored = held.store.read().await.map_err(unloadable)?;
        let stored = stored.unwrap_or_default();
        Ok((journal_fits(held, &stored).await == Some(false)).then_some(stored))
    }
}

/// Whether the journal, if there is one, may be that of the `stored` state.
async fn journal_fits(held: &Opened, stored: &State) -> Option<bool> {
    match held.storage.read(Part::Log).await {
        Ok(log) => log.map(|it| !firma_journal::is_of_other_lineage(&it, stored)),
        Err(error) => Some(!is_orphan(&error)),
    }
}

/// Checks that putting `new` in the place of `old` loses nothing that was written since.
fn check_succession(new: &State, old: &State) -> Result<(), Diagnostic> {
    let lineages = [&new.lineage, &old.lineage];
    let is_foreign = lineages[0] != lineages[1] && lineages.iter().all(|it| !it.is_empty());
    let detail = if old.is_empty() && (is_foreign || old.lineage.is_empty()) {
        return Ok(());
    } else if is_foreign {
        "The file has another lineage than the stored state, and is unrelated to it.".into()
    } else if new.serial < old.serial {
        format!(
            "The file has serial {}, and the stored state is newer, with serial {}.",
            new.serial, old.serial
        )
    } else if new.serial == old.serial && !new.same_content(old) {
        format!(
            "The file differs from the stored state, but has the same serial, {}.",
            new.serial
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Failed to write state", detail)
        .hint("Start from \"firma state pull\" and raise the serial, or pass -force."))
}
