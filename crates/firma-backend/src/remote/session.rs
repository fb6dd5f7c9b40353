//! One run's dealings with one slot: it overwrites only what it has seen.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::Path;

use firma_state::LockInfo;

use super::ahead::ReadAhead;
use super::witness::{Holder, Witness};
use super::{Attempt, Item, Slot};
use crate::digest::sha256;

pub(super) struct Session {
    slot: Box<dyn Slot>,
    ahead: ReadAhead,
    seen: BTreeMap<Item, Seen>,
    held: Option<(LockInfo, Option<Witness>)>,
}

struct Seen {
    /// `None` if there is no such item.
    version: Option<String>,
    /// The digests of what was read, and of all that was sent since. A write may have been stored
    /// although its answer was lost.
    digests: BTreeSet<Vec<u8>>,
}

pub(super) enum Entry {
    /// The lock is ours. It was taken from this dead holder, if any.
    Granted(Option<Box<LockInfo>>),
    Refused(Option<Box<LockInfo>>),
}

impl Session {
    pub(super) fn new(slot: Box<dyn Slot>, ahead: ReadAhead) -> Self {
        Self {
            slot,
            ahead,
            seen: BTreeMap::new(),
            held: None,
        }
    }

    /// An empty item counts as none.
    pub(super) fn read(&mut self, item: Item) -> io::Result<Option<Vec<u8>>> {
        let stored = self.ahead.get(&mut *self.slot, item)?;
        let (version, bytes) = stored.map(|it| (it.version, it.bytes)).unzip();
        let digests = [sha256(bytes.as_deref().unwrap_or_default())].into();
        self.seen.insert(item, Seen { version, digests });
        Ok(bytes.filter(|bytes| !bytes.is_empty()))
    }

    fn prepare_change(&mut self, item: Item) -> io::Result<()> {
        self.ahead.end();
        if !self.seen.contains_key(&item) {
            self.read(item)?;
        }
        Ok(())
    }

    /// See [`Slot::has`].
    pub(super) fn has(&mut self, item: Item, denial: io::Error) -> io::Result<bool> {
        self.slot.has(item, denial)
    }

    /// Answers false, and writes nothing, if another has written the item since it was read.
    pub(super) fn write(&mut self, item: Item, bytes: &[u8]) -> io::Result<bool> {
        self.prepare_change(item)?;
        let Some(seen) = self.seen.get_mut(&item) else {
            return Ok(false);
        };
        let digest = sha256(bytes);
        seen.digests.insert(digest.clone());
        for _ in 0..2 {
            let failure = match self.slot.put(item, bytes, seen.version.as_deref()) {
                Ok(Some(version)) => {
                    (seen.version, seen.digests) = (Some(version), [digest].into());
                    return Ok(true);
                }
                Ok(None) => None,
                Err(error) => Some(error),
            };
            let found = match self.slot.get(item) {
                Ok(found) => found,
                Err(error) => return Err(failure.unwrap_or(error)),
            };
            let is_ours = |bytes: &[u8]| seen.digests.contains(&sha256(bytes));
            match (found, failure) {
                (Some(found), _) if found.bytes == bytes => {
                    seen.version = Some(found.version);
                    return Ok(true);
                }
                (_, Some(error)) => return Err(error),
                (Some(found), None) if is_ours(&found.bytes) => seen.version = Some(found.version),
                (None, None) if is_ours(b"") => seen.version = None,
                (_, None) => return Ok(false),
            }
        }
        Err(io::Error::other(
            "the server refuses a write on the condition that nothing has changed",
        ))
    }

    /// Leaves the item if another has written it since it was read.
    pub(super) fn remove(&mut self, item: Item) -> io::Result<()> {
        self.prepare_change(item)?;
        let Some(seen) = self.seen.get_mut(&item) else {
            return Ok(());
        };
        let nothing = sha256(b"");
        if seen.digests.iter().eq([&nothing]) {
            return Ok(());
        }
        let found = self.slot.get(item)?;
        if found.is_some_and(|it| !seen.digests.contains(&sha256(&it.bytes))) {
            return Ok(());
        }
        seen.digests.insert(nothing.clone());
        match self.slot.delete(item) {
            Ok(()) => (seen.version, seen.digests) = (None, [nothing].into()),
            // Policies for Terraform often allow writing, but not deleting.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.write(item, b"")?;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Whether the state is still what this run has read or written, if it has done either.
    pub(super) fn is_current(&mut self) -> io::Result<bool> {
        let Some(seen) = self.seen.get(&Item::State) else {
            return Ok(true);
        };
        let found = self.slot.get(Item::State)?;
        let (version, bytes) = found.map(|it| (it.version, it.bytes)).unzip();
        Ok(version == seen.version || (seen.digests).contains(&sha256(&bytes.unwrap_or_default())))
    }

    pub(super) fn delete_state(&mut self) -> io::Result<()> {
        self.slot.delete(Item::State)
    }

    /// The witness goes into the folder `temporary`.
    pub(super) fn lock(&mut self, mut info: LockInfo, temporary: &Path) -> io::Result<Entry> {
        // With no witness, the lock of a killed run waits for `force-unlock`.
        let mut witness = Witness::new(temporary).ok();
        info.witness = witness.as_ref().and_then(Witness::name);
        let mut dead = None;
        loop {
            let mut holder = match self.slot.lock(&info) {
                Ok(Attempt::Taken(id)) => {
                    info.id = id;
                    witness.iter_mut().for_each(|it| it.is_needed = true);
                    self.held = Some((info, witness));
                    self.seen.clear();
                    self.ahead.note_lock();
                    return Ok(Entry::Granted(dead));
                }
                Ok(Attempt::Held(None)) => return Ok(Entry::Refused(None)),
                Ok(Attempt::Held(Some(holder))) => holder,
                Err(error) => {
                    // The request may have got through, or only one of two locks.
                    let is_unsure = error.kind() != ErrorKind::PermissionDenied;
                    witness.iter_mut().for_each(|it| it.is_needed = is_unsure);
                    return Err(error);
                }
            };
            match holder.witness.as_deref().map(Witness::ask) {
                Some(Holder::Dead(mut proof)) if dead.is_none() => {
                    self.slot.unlock(&holder)?;
                    proof.is_needed = false;
                    dead = Some(holder);
                }
                Some(Holder::Alive) => return Ok(Entry::Refused(Some(holder))),
                _ => {
                    holder.forget_process();
                    return Ok(Entry::Refused(Some(holder)));
                }
            }
        }
    }

    /// The lock's ID, and whether the lock was still ours; `None` if it was never taken.
    pub(super) fn unlock(&mut self) -> Option<(String, io::Result<bool>)> {
        let (info, mut witness) = self.held.take()?;
        let unlocked = self.slot.unlock(&info);
        (witness.iter_mut()).for_each(|it| it.is_needed = unlocked.is_err());
        Some((info.id, unlocked))
    }
}
