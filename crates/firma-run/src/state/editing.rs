//! Editing a state by hand: its backup, and care for writes in doubt.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use firma_backend::Place;
use firma_config::address::ResourceInstance;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::unsettled::in_doubt;
use super::{Locking, OpenState, Opener};

/// A state that is locked while this exists.
pub struct Edited {
    /// The state as it is.
    pub open: OpenState,
    /// Where it is, if it is local.
    pub file: Option<PathBuf>,
    backup: Option<PathBuf>,
}

impl Opener {
    /// With no file for the `backup`, that of a local state lies beside it.
    pub async fn edit(
        &self,
        place: &Place,
        locking: Option<Locking>,
        backup: Option<&Path>,
    ) -> Result<Edited, Diagnostic> {
        Ok(Edited {
            open: self.write(place, locking).await?,
            file: place.file().map(|it| self.environment.path(it)),
            backup: backup.map(|it| self.environment.path(it)),
        })
    }
}

impl Edited {
    /// Fails if a create is in doubt that the edit `touches`. Its object would turn up under the
    /// old address, or be taken for settled and never be looked for.
    pub fn check_doubts(
        &self,
        touches: impl Fn(&ResourceInstance) -> bool,
    ) -> Result<(), Diagnostics> {
        let advice = "It may have made an object that the state lacks. Let \"firma apply\" look \
                      for it first";
        let doubts = self.open.creates_in_doubt().into_iter().filter(touches);
        let errors = doubts.map(|address| in_doubt(&address, advice));
        errors.collect::<Diagnostics>().into_result(())
    }

    /// Backs up the state with the results in its journal, and then stores `state`.
    pub async fn save(&self, state: &State) -> Result<(), Diagnostic> {
        let before = self.open.state();
        // A journal that outlived the edit would bring back what the edit took away.
        self.open.save(&before).await?;
        if !before.is_empty() {
            self.back_up(&self.open.state()).map_err(|error| {
                let detail = format!("Cannot write the backup: {error}. Nothing was changed.");
                Diagnostic::error("Failed to back up the state", detail)
            })?;
        }
        self.open.save(state).await
    }

    fn back_up(&self, state: &State) -> io::Result<()> {
        let bytes = self.open.cipher.encrypt_state(state, &state.revision())?;
        let mut options = OpenOptions::new();
        options.write(true).mode(0o600);
        let mut seconds = jiff::Timestamp::now().as_second();
        let mut file = loop {
            match (&self.backup, &self.file) {
                (Some(path), _) => break options.create(true).truncate(true).open(path)?,
                (None, None) => return Ok(()),
                (None, Some(state)) => {
                    let path = state.with_added_extension(format!("{seconds}.backup"));
                    match options.create_new(true).open(path) {
                        Err(error) if error.kind() == ErrorKind::AlreadyExists => seconds += 1,
                        opened => break opened?,
                    }
                }
            }
        };
        file.write_all(&bytes)?;
        file.sync_all()
    }
}
