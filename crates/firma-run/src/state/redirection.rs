//! `-state-out` and `-backup`, which send what a run writes to other files.
//!
//! The state is first copied to `-state-out`, and the run then uses that file like any other: the
//! lock, the journal and the backup are its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use firma_backend::{Opened, Place};
use firma_config::address::Mode;
use firma_journal::Part;
use firma_state::{LocalStore, State};
use firma_syntax::Diagnostic;

use super::wording::{unloadable, unsaved};
use super::{Locking, OpenState, Opener};

const NO_BACKUP: &str = "-";

/// Where a local state is written, if not in its usual files.
#[derive(Clone, Debug, Default)]
pub struct Redirection {
    /// The file for the new state. The old one stays as it is.
    pub state_out: Option<PathBuf>,
    /// Where a state file is copied before it is overwritten; `-` for nowhere.
    pub backup: Option<PathBuf>,
}

impl Opener {
    /// Like [`Self::write`], but for where the results go.
    pub async fn write_to(
        &self,
        source: &Place,
        redirection: &Redirection,
        locking: Option<Locking>,
    ) -> Result<OpenState, Diagnostic> {
        let Redirection { state_out, backup } = redirection;
        if state_out.is_none() && backup.is_none() {
            return self.write(source, locking).await;
        }
        let Some(input) = source.file() else {
            let detail = format!("-state-out and -backup are for local states, not for {source}.");
            return Err(Diagnostic::error("Invalid command line", detail));
        };
        let output = state_out.as_deref().unwrap_or(input);
        let place = Place::local(&self.environment, output);
        let open = async || {
            let mut opened = self.peek(&place);
            if let Some(backup) = backup {
                if self.is_same_file(backup, input) || self.is_same_file(backup, output) {
                    let detail = "-backup names a state file that this run uses.";
                    return Err(Diagnostic::error("Invalid command line", detail));
                }
                let backup = Some(backup.clone()).filter(|it| it != Path::new(NO_BACKUP));
                let store = LocalStore::new(&self.environment, output).backing_up_to(backup);
                opened.store = self.keeping_to_pin(Box::new(store.encoded_by(self.cipher.clone())));
            }
            self.lock(&place, &*opened.store, locking).await?;
            if !self.is_same_file(input, output) {
                take_over(&opened, &place, &self.settled_state(source).await?).await?;
            }
            self.read(&place, opened).await
        };
        self.read_alone(&place, locking, open).await
    }

    /// Whether two paths lead to one file, which need not exist.
    fn is_same_file(&self, left: &Path, right: &Path) -> bool {
        let [left, right] = [left, right].map(|it| self.environment.path(it));
        left == right || (left.canonicalize()).is_ok_and(|it| right.canonicalize().ok() == Some(it))
    }

    /// A copy of a state would not know of the objects that only its journal tells of.
    async fn settled_state(&self, source: &Place) -> Result<State, Diagnostic> {
        let open = self.look(source).await?;
        let Some(loose_end) = open.loose_ends().into_iter().next() else {
            return Ok(open.state());
        };
        let detail = format!("The journal of {source} has {loose_end}.");
        let hint = "Apply once without -state-out, and settle what \"firma journal\" then lists.";
        Err(Diagnostic::error("Cannot copy the state", detail).hint(hint))
    }
}

/// Puts `state` at `place`, unless that would forget what an earlier run has made.
async fn take_over(opened: &Opened, place: &Place, state: &State) -> Result<(), Diagnostic> {
    let stored = opened.store.read().await.map_err(unloadable)?;
    let has_journal = !matches!(opened.storage.read(Part::Log).await, Ok(None));
    let reason = match &stored {
        _ if has_journal => "has the journal of a run that did not finish",
        Some(stored) if knows_more(stored, state) => "has objects that the state to read lacks",
        None if state.is_empty() => return Ok(()),
        _ => return opened.store.overwrite(state).await.map_err(unsaved),
    };
    let error = Diagnostic::error(
        "-state-out would forget objects",
        format!("{place} {reason}."),
    );
    Err(error.hint(format!(
        "To go on from there, use -state={place}. Otherwise move it away."
    )))
}

fn knows_more(stored: &State, state: &State) -> bool {
    let objects = |state: &State| {
        let mut found = BTreeSet::new();
        for (address, _, instance) in state.instances() {
            let objects = instance
                .objects()
                .filter(|_| address.resource.mode == Mode::Managed);
            found.extend(objects.map(|(_, it)| (address.resource.type_name.clone(), it.id())));
        }
        found
    };
    let is_older = stored.lineage == state.lineage && stored.serial < state.serial;
    !is_older && !objects(stored).is_subset(&objects(state))
}
