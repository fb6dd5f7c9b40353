//! Opens a local state: its lock, and the files of its journal.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use firma_config::address::ProviderSource;
use firma_journal::{FileStorage, MemoryStorage, Part, Storage};
use firma_keeper::{Keeper, Places};
use firma_state::{LocalStore, LockInfo, Store, StoreError};
use firma_syntax::Diagnostic;

use crate::context::{Context, providers_of};

/// What the holder of the lock is doing, in Terraform's words.
pub(crate) const PLANNING: &str = "OperationTypePlan";
pub(crate) const APPLYING: &str = "OperationTypeApply";

const LOCK_RETRY: Duration = Duration::from_millis(100);

/// How a run takes the lock.
pub(crate) struct Locking {
    /// What others are told that the holder does.
    pub(crate) operation: &'static str,
    pub(crate) patience: Duration,
}

/// The state at `path`, for a run that may write. The lock is held until the keeper is dropped.
pub(crate) async fn open(
    context: &Context,
    path: &Path,
    locking: Option<Locking>,
) -> Result<Keeper, Diagnostic> {
    let store = LocalStore::new(path);
    if let Some(locking) = locking {
        context
            .unless_interrupted(lock(context, &store, &locking))
            .await??;
    }
    keep(store, Box::new(FileStorage::beside(path))).await
}

/// The state at `path`, with no lock and with a copy of its journal, which may be that of an
/// apply under way.
pub(crate) async fn look(path: &Path) -> Result<Keeper, Diagnostic> {
    let copy = MemoryStorage::copy_of(&FileStorage::beside(path)).await;
    let copy = copy.map_err(|error| {
        let detail = format!("Cannot read {}: {error}.", journal_location(path));
        Diagnostic::error("Failed to read the journal", detail)
    })?;
    keep(LocalStore::new(path), Box::new(copy)).await
}

/// The providers of the objects in the state, and of those that may exist.
pub(crate) fn providers(keeper: &Keeper) -> Vec<ProviderSource> {
    let unsettled = keeper.unsettled().into_iter();
    let unsettled = unsettled.map(|(_, provider)| provider.source);
    providers_of(&keeper.state()).chain(unsettled).collect()
}

async fn keep(store: LocalStore, storage: Box<dyn Storage>) -> Result<Keeper, Diagnostic> {
    Keeper::open(Places {
        journal_location: journal_location(store.path()),
        store: Box::new(store),
        storage,
        rescue,
    })
    .await
}

fn journal_location(state: &Path) -> String {
    let path = FileStorage::beside(state).path(Part::Log);
    path.display().to_string()
}

/// Waits for as long as the user allows, and in any case for a killed run that is finishing.
async fn lock(context: &Context, store: &LocalStore, locking: &Locking) -> Result<(), Diagnostic> {
    let start = Instant::now();
    let (mut announced, mut looks_again) = ("", true);
    loop {
        let Err(error) = store.lock(locking.operation).await else {
            return Ok(());
        };
        let failure = Diagnostic::error("Error acquiring the state lock", error.to_string());
        let StoreError::Locked { holder, .. } = &error else {
            return Err(failure);
        };
        let announcement = if holder.as_deref().is_some_and(is_finishing) {
            looks_again = true;
            "Waiting for a killed run to finish the calls that it had sent...\n"
        } else if start.elapsed() < locking.patience {
            "Acquiring state lock. This may take a few moments...\n"
        } else if std::mem::take(&mut looks_again) {
            // The holder may be in the midst of being killed, or of letting go.
            announced
        } else {
            return Err(failure.hint("Wait for that run to end, as -lock-timeout=10m would."));
        };
        if announcement != announced {
            announced = announcement;
            context.terminal.print(announcement);
            context.terminal.flush();
        }
        tokio::time::sleep(LOCK_RETRY).await;
    }
}

/// The parent of an apply is its [front](crate::front).
fn is_finishing(holder: &LockInfo) -> bool {
    holder.operation == APPLYING && holder.has_lost_its_parent()
}

fn rescue(text: &str) -> Option<String> {
    let folders = [PathBuf::from("."), std::env::temp_dir()];
    let copy = folders
        .iter()
        .find_map(|folder| write_copy(folder, text).ok())?;
    Some(copy.display().to_string())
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
