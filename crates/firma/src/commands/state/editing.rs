//! What the commands share that edit a state: its lock, its backup, and care for writes in doubt.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use firma_config::address::ResourceInstance;
use firma_converge::ways_out;
use firma_keeper::Keeper;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::selecting::creates_in_doubt;
use crate::arguments::unused;
use crate::context::Context;
use crate::state_file::{self, LockOptions};

#[derive(Debug, clap::Args)]
pub(super) struct Editing {
    #[command(flatten)]
    lock: LockOptions,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(super) state: Option<PathBuf>,
    /// Where to keep the state as it was (default: beside a local state, with the time in its name)
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
    #[command(flatten)]
    _remote_version: unused::RemoteVersion,
    #[command(flatten)]
    _variables: unused::Variables,
}

/// A state that is locked while this exists.
pub(super) struct Edited {
    pub(super) keeper: Keeper,
    /// Where it is, if it is local.
    pub(super) file: Option<PathBuf>,
    backup: Option<PathBuf>,
}

impl Editing {
    pub(super) async fn open(
        &self,
        context: &Context,
        operation: &'static str,
    ) -> Result<Edited, Diagnostics> {
        let (state, backup) = (self.state.as_deref(), self.backup.as_deref());
        self.open_at(context, operation, state, backup).await
    }

    pub(super) async fn open_at(
        &self,
        context: &Context,
        operation: &'static str,
        state: Option<&Path>,
        backup: Option<&Path>,
    ) -> Result<Edited, Diagnostics> {
        let place = context.state_path(state)?;
        let locking = self.lock.locking(operation);
        Ok(Edited {
            keeper: state_file::open(context, &place, locking).await?,
            file: place.file().map(Path::to_owned),
            // Terraform reads "-" as the default here: these commands always leave a backup.
            backup: backup
                .filter(|it| *it != Path::new("-"))
                .map(Path::to_owned),
        })
    }
}

impl Edited {
    /// Fails if a create is in doubt that the edit `touches`. Its object would turn up under the
    /// old address, or be taken for settled and never be looked for.
    pub(super) fn check_doubts(
        &self,
        touches: impl Fn(&ResourceInstance) -> bool,
    ) -> Result<(), Diagnostics> {
        let doubts = creates_in_doubt(&self.keeper).into_iter().filter(touches);
        let errors = doubts.map(|address| {
            let detail = format!(
                "It may have made an object that the state lacks. Let \"firma apply\" look for \
                 it first, or settle it yourself:\n{}",
                ways_out(&address)
            );
            Diagnostic::error(format!("The create of {address} is in doubt"), detail)
        });
        errors.collect::<Diagnostics>().into_result(())
    }

    /// Backs up the state with the results in its journal, and then stores `state`.
    pub(super) async fn save(&self, state: &State) -> Result<(), Diagnostic> {
        let before = self.keeper.state();
        // A journal that outlived the edit would bring back what the edit took away.
        self.keeper.save(&before).await?;
        if !before.is_empty() {
            self.back_up(&self.keeper.state().to_text())
                .map_err(|error| {
                    let detail = format!("Cannot write the backup: {error}. Nothing was changed.");
                    Diagnostic::error("Failed to back up the state", detail)
                })?;
        }
        self.keeper.save(state).await
    }

    fn back_up(&self, text: &str) -> io::Result<()> {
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
        file.write_all(text.as_bytes())?;
        file.sync_all()
    }
}
