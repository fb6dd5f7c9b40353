//! What a folder has locked, in one file or in two.
//!
//! A `.terraform.lock.hcl` that Terraform or OpenTofu keeps decides the versions, and changes only
//! when the providers or their versions do. firma's further checksums go into a file of its own,
//! because the other tool would drop them or refuse to run.

use std::fs;
use std::path::Path;

use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics};

use super::lock_file::{Lock, LockFile, NAME, OWN_LOCK_FILE};
use super::requirements::twin;
use crate::event::Event;
use crate::{Locations, errors, files};

pub(super) struct Pins {
    shared: LockFile,
    own: LockFile,
    /// Both together.
    pub(super) all: LockFile,
}

/// Where a new checksum goes if the other tool's file has an entry for its package.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checksums {
    Apart,
    /// Into that entry, since the user has asked to lock them.
    Shared,
}

/// All that the folder has locked, for [`Options::planned`](super::Options::planned).
pub fn pins_as_text(locations: &Locations) -> Result<String, Diagnostics> {
    Ok(Pins::read(&locations.working_dir)?.all.own_text())
}

impl Pins {
    pub(super) fn read(working_dir: &Path) -> Result<Self, Diagnostics> {
        let shared = LockFile::read(working_dir, NAME)?;
        let own = LockFile::read(working_dir, OWN_LOCK_FILE)?;
        let mut all = shared.clone();
        add_agreeing(&mut all, &own);
        Ok(Self { shared, own, all })
    }

    /// Adds what a saved plan was made with. It decides the versions only if no file does.
    pub(super) fn add_planned(&mut self, text: &str) -> Result<(), Diagnostics> {
        let planned = LockFile::parse("the lock entries of the saved plan", text.into())?;
        match self.shared.exists() {
            true => add_agreeing(&mut self.all, &planned),
            false => self.all.locks = planned.locks,
        }
        Ok(())
    }

    /// The file that has the checksums of `source`.
    pub(super) fn file_of(&self, source: &ProviderSource) -> &'static str {
        let shared = self.shared.locks.get(source);
        match shared.is_none_or(|it| it.hashes.is_empty()) && self.own.locks.contains_key(source) {
            true => OWN_LOCK_FILE,
            false => NAME,
        }
    }

    /// Stores `after`, and tells which files that has changed.
    pub(super) fn write(
        &self,
        after: &LockFile,
        checksums: Checksums,
        working_dir: &Path,
    ) -> Result<Vec<Event>, Diagnostic> {
        let keeper = ["terraform", "tofu"]
            .into_iter()
            .find(|it| self.shared.is_kept_by(it));
        let shared = match keeper {
            Some(program) => self.kept_by(program, after, checksums),
            None => after.clone(),
        };
        let own = beyond(after, &shared);
        let store = |name, text: Option<String>| {
            let path = working_dir.join(name);
            let stored =
                text.map_or_else(|| fs::remove_file(&path), |it| files::replace(&path, &it));
            stored.map_err(|error| errors::cannot("write", &path, &error))
        };
        let mut events = Vec::new();
        if shared.locks != self.shared.locks {
            store(NAME, Some(shared.to_string()))?;
            events.push(match self.shared.exists() {
                true => Event::LockFileUpdated,
                false => Event::LockFileCreated,
            });
        }
        if own.locks != self.own.locks {
            store(
                OWN_LOCK_FILE,
                (!own.locks.is_empty()).then(|| own.own_text()),
            )?;
            events.push(Event::OwnLockFileChanged);
        }
        Ok(events)
    }

    /// The file of `program`, with the versions of `after`.
    fn kept_by(&self, program: &str, after: &LockFile, checksums: Checksums) -> LockFile {
        let mut shared = self.shared.clone();
        (shared.locks).retain(|name, it| after.version_of(name) == Some(&it.version));
        for (name, lock) in &after.locks {
            let is_asked_for = checksums == Checksums::Shared && shared.locks.contains_key(name);
            if is_asked_for {
                shared.locks.insert(name.clone(), lock.clone());
            } else if shared.version_of(name).is_none() {
                let is_native = (name.canonical() == *name) == (program == "terraform");
                let native = twin(name).filter(|_| !is_native).unwrap_or(name.clone());
                // With no checksum, the other tool keeps the version and adds those of its build.
                let bare = || Lock {
                    hashes: [].into(),
                    ..lock.clone()
                };
                let lock = after.locks.get(&native).cloned().unwrap_or_else(bare);
                shared.locks.insert(native, lock);
            }
        }
        shared
    }
}

/// Adds the checksums in `more` that are for the versions in `file`. The others are out of date.
fn add_agreeing(file: &mut LockFile, more: &LockFile) {
    for (name, lock) in &more.locks {
        if file.version_of(name) != Some(&lock.version) {
            continue;
        }
        let entry = file.locks.entry(name.clone()).or_insert(lock.clone());
        entry.hashes.extend(lock.hashes.iter().cloned());
        // An entry that only holds the version must not admit any package beside this one.
        if let Some(twin) = twin(name)
            && file
                .lock_at(&twin, &lock.version)
                .is_some_and(|it| it.hashes.is_empty())
        {
            file.locks.remove(&twin);
        }
    }
}

/// The checksums in `all` that `shared` lacks.
fn beyond(all: &LockFile, shared: &LockFile) -> LockFile {
    let mut own = all.clone();
    own.locks.retain(|name, lock| {
        if let Some(known) = shared.locks.get(name) {
            lock.hashes.retain(|it| !known.hashes.contains(it));
        }
        !lock.hashes.is_empty()
    });
    own
}
