//! Copying the states of one backend to another, each with its journal.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use firma_backend::{Backend, DEFAULT_WORKSPACE, Opened, Place, Purpose};
use firma_encryption::{Cipher, SealedJournal};
use firma_journal::{FileStorage, Part, Storage};
use firma_state::State;
use firma_syntax::Diagnostic;

use super::opener::copy_journal;
use super::wording::{unloadable, unsaved};
use super::{Locking, Opener};
use crate::folder::Folder;
use crate::observer::News;

/// The states to copy, as they were when they were looked at. It holds no lock, since a person is
/// asked meanwhile, and Ctrl-C would leave one behind.
pub struct Migration {
    /// One for each state.
    pub moves: Vec<Move>,
    /// The workspaces for which the new backend has no room.
    pub left_behind: Vec<String>,
    /// The workspaces of the new backend that already are those of the old one.
    pub kept: Vec<String>,
    /// What the new backend calls the current workspace.
    pub current: Option<String>,
    /// Whether the default workspace was left out, since the new backend needs a name for it.
    pub lacks_name: bool,
    retires_source: bool,
}

/// One state to copy.
pub struct Move {
    /// Where it is.
    pub from: Place,
    /// Where it is to be.
    pub to: Place,
    source: Contents,
    target: Contents,
    /// Those of the two ends, whose workspaces may have different names and so different keys.
    ciphers: [Cipher; 2],
}

impl Move {
    /// Whether there is something in the place to which it goes.
    pub fn overwrites(&self) -> bool {
        !self.target.is_empty()
    }
}

#[derive(PartialEq)]
struct Contents {
    state: Option<State>,
    log: Option<Vec<u8>>,
}

impl Contents {
    async fn of(opened: &Opened) -> Result<Self, Diagnostic> {
        let journal = copy_journal(opened).await?;
        Ok(Self {
            state: opened.store.read().await.map_err(unloadable)?,
            log: journal.read(Part::Log).await.map_err(failed)?,
        })
    }

    fn is_empty(&self) -> bool {
        self.log.is_none() && self.state.as_ref().is_none_or(State::is_empty)
    }
}

impl Migration {
    /// What there is to copy. Where `to` holds one state, that is the current one of `folder`.
    /// Where it has no default workspace, that one gets `new_default` for its name.
    ///
    /// The local state of a configuration with no backend is to be retired: left in place, it would
    /// be offered again by each `init -reconfigure`, ever staler.
    pub async fn survey(
        folder: &Folder,
        opener: &Opener,
        [from, to]: [&Backend; 2],
        new_default: Option<&str>,
        retires_source: bool,
    ) -> Result<Self, Diagnostic> {
        let workspace = &*folder.workspace()?;
        let glance = async |place: &Place, name: &str| {
            let opener = folder.keyed_for(name, opener);
            let contents = Contents::of(&opener.peek(place)).await;
            contents.map(|it| (it, opener.cipher))
        };
        // A hidden workspace is in no list. `TF_WORKSPACE` may be meant for the new backend.
        if let (Ok(selected), None) = (from.place(workspace), folder.imposed_workspace()) {
            selected.admit(Purpose::Read).await?;
        }
        let mut names = from.workspaces().await?;
        let mut left_behind = Vec::new();
        if !to.has_workspaces() && names.len() > 1 {
            (names, left_behind) = names.into_iter().partition(|name| name == workspace);
        }
        let (mut moves, mut kept, mut current, mut lacks_name) = (vec![], vec![], None, false);
        for name in &names {
            let mut new_name = to.name_for(from, name);
            let from = from.place(name)?;
            from.admit(Purpose::Read).await?;
            let (source, source_cipher) = glance(&from, name).await?;
            if source.is_empty() && (new_name == DEFAULT_WORKSPACE || !to.has_workspaces()) {
                continue;
            }
            if new_name == DEFAULT_WORKSPACE && to.given_workspace().is_none() {
                let Some(chosen) = new_default else {
                    lacks_name = true;
                    continue;
                };
                if names.iter().any(|it| it == chosen) {
                    let detail = format!("There already is a workspace {chosen:?} to be copied.");
                    return Err(Diagnostic::error("State migration failed", detail));
                }
                new_name = chosen.into();
            }
            let to = to.place(&new_name)?;
            let (target, target_cipher) = glance(&to, &new_name).await?;
            if name == workspace {
                current = Some(new_name.clone());
            }
            if source == target && source.state.is_some() {
                kept.push(new_name);
            }
            // The same contents are also what two ways to one place show.
            if source != target && !(source.is_empty() && target.state.is_some()) {
                moves.push(Move {
                    from,
                    to,
                    source,
                    target,
                    ciphers: [source_cipher, target_cipher],
                });
            }
        }
        // Empty workspaces come along, but are no reason to ask.
        if moves.iter().all(|step| step.source.is_empty()) && retires_source {
            moves.clear();
        }
        Ok(Self {
            moves,
            left_behind,
            kept,
            current,
            lacks_name,
            retires_source,
        })
    }

    /// Copies each state under the locks of both ends, unless either has changed. What is
    /// overwritten is kept in `data_dir`. With no time to wait for a `lock`, none is taken.
    pub async fn carry_out(
        &self,
        opener: &Opener,
        lock: Option<Duration>,
        data_dir: &Path,
    ) -> Result<(), Diagnostic> {
        for step in &self.moves {
            self.copy(step, opener, lock, data_dir).await?;
            opener.observer.hear(News::Copied(&step.from, &step.to));
        }
        Ok(())
    }

    async fn copy(
        &self,
        step: &Move,
        opener: &Opener,
        lock: Option<Duration>,
        data_dir: &Path,
    ) -> Result<(), Diagnostic> {
        let [source_cipher, target_cipher] = &step.ciphers;
        let hold = async |place, cipher, operation, expected: &Contents| {
            let locking = lock.map(|patience| Locking {
                operation,
                patience,
            });
            let opened = opener.with_cipher(cipher).hold(place, locking).await?;
            if Contents::of(&opened).await? == *expected {
                return Ok(opened);
            }
            let detail = format!("The state in {place} has just been changed by another run.");
            Err(Diagnostic::error("State migration failed", detail).hint("Run init again."))
        };
        let source = hold(
            &step.from,
            source_cipher,
            "migration source state",
            &step.source,
        )
        .await?;
        let target = hold(
            &step.to,
            target_cipher,
            "migration destination state",
            &step.target,
        )
        .await?;
        if step.overwrites() {
            let folder = opener.environment.path(data_dir);
            let kept = keep_replaced(&step.target, &folder, target_cipher).await;
            (opener.observer).hear(News::KeptReplaced(&step.to, &kept.map_err(failed)?));
        }
        // The journal that is there belongs to the state that is there.
        target.storage.remove(Part::Log).await.map_err(failed)?;
        match &step.source.state {
            Some(state) => target.store.overwrite(state).await,
            None => target.store.write(&State::default()).await.map(drop),
        }
        .map_err(unsaved)?;
        for part in [Part::Log, Part::Recent] {
            if let Some(bytes) = source.storage.read(part).await.map_err(failed)? {
                if source_cipher.encrypts() {
                    // No later run comes here to seal what was written in clear.
                    source
                        .storage
                        .replace(part, bytes.clone())
                        .await
                        .map_err(failed)?;
                }
                target.storage.replace(part, bytes).await.map_err(failed)?;
            }
        }
        if let Some(file) = step.from.file().filter(|_| self.retires_source) {
            source.storage.remove(Part::Log).await.map_err(failed)?;
            if let Some(state) = &step.source.state {
                // The file becomes a backup, which must not be in clear or have an old key.
                source.store.write(state).await.map_err(unsaved)?;
                retire(&opener.environment.path(file)).map_err(failed)?;
            }
        }
        Ok(())
    }
}

/// Saves what a copy is about to overwrite, as a state file with its journal beside it.
async fn keep_replaced(target: &Contents, folder: &Path, cipher: &Cipher) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let mut names = tempfile::Builder::new();
    let file = names.prefix("replaced-").suffix(".tfstate");
    let (mut file, path) = file.tempfile_in(folder)?.keep()?;
    if let Some(state) = &target.state {
        file.write_all(&cipher.encrypt_state(state, &state.revision())?)?;
    }
    file.sync_all()?;
    if let Some(log) = &target.log {
        let journal = SealedJournal::new(FileStorage::beside(&path), cipher, None);
        journal.replace(Part::Log, log.clone()).await?;
    }
    Ok(path)
}

/// Makes a state file its own backup. One that is mounted keeps its name, and is emptied.
fn retire(file: &Path) -> io::Result<()> {
    let backup = file.with_added_extension("backup");
    match fs::rename(file, &backup) {
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
            fs::copy(file, &backup).and_then(|_| fs::write(file, ""))
        }
        renamed => renamed,
    }
}

fn failed(error: io::Error) -> Diagnostic {
    Diagnostic::error("State migration failed", format!("{error}."))
        .hint("The backend has not been changed. Mend the cause, and run init again.")
}
