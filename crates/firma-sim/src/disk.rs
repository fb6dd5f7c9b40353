//! A disk that holds the state and the journal, and loses what was not synced.
//!
//! While an operation is under way, the disk holds one of the things that a crash could leave of
//! it. A crash at any moment is therefore only a matter of dropping the run.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use async_trait::async_trait;
use firma_journal::{Journal, JournalError, MemoryStorage, Part, Storage};
use firma_state::{Overwrite, Revision, State, Store, StoreError};

use crate::weather::Mishap;
use crate::world::World;

/// How much of an unfinished operation has reached the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    /// None of it.
    Nothing,
    /// An append is cut short or has a hole. Other operations are atomic, and leave nothing.
    Torn,
    /// All of it.
    Whole,
}

impl Landing {
    /// Every landing.
    pub const ALL: [Self; 3] = [Self::Nothing, Self::Torn, Self::Whole];
}

/// A crash in one write to the journal or the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CrashPoint {
    /// The number of the operation, counted from 0 over all runs of the seed.
    pub operation: usize,
    /// What it leaves.
    pub landing: Landing,
}

#[derive(Default)]
pub(crate) struct Disk {
    parts: RefCell<BTreeMap<Part, Vec<u8>>>,
    state: RefCell<Option<State>>,
    operations: Cell<usize>,
    /// The number of the first operation of the run under way.
    first_of_run: Cell<usize>,
    crash: Option<CrashPoint>,
}

impl Disk {
    pub(crate) fn new(crash: Option<CrashPoint>) -> Self {
        Self {
            crash,
            ..Self::default()
        }
    }

    pub(crate) fn operations(&self) -> usize {
        self.operations.get()
    }

    pub(crate) fn begin_run(&self) {
        self.first_of_run.set(self.operations());
    }

    /// What the next run would find if this one crashed now.
    pub(crate) async fn replay(&self) -> Result<Journal, JournalError> {
        let (copy, log) = (MemoryStorage::default(), self.part(Part::Log));
        if let Some(bytes) = log {
            copy.replace(Part::Log, bytes).await?;
        }
        let state = self.state.borrow().clone().unwrap_or_default();
        Journal::load(Box::new(copy), state, &|_| Vec::new()).await
    }

    fn part(&self, part: Part) -> Option<Vec<u8>> {
        self.parts.borrow().get(&part).cloned()
    }
}

/// A run's way to the disk.
pub(crate) struct Drive(pub(crate) Rc<World>);

impl Drive {
    /// `land` sets what the disk holds, and may be called twice.
    async fn operate(&self, what: &str, land: impl Fn(Landing)) -> io::Result<()> {
        let (world, disk) = (&self.0, &self.0.disk);
        if world.crash.borrow().is_raised() {
            return std::future::pending().await;
        }
        let number = disk.operations.replace(disk.operations() + 1);
        let in_run = number - disk.first_of_run.get();
        let chosen = disk.crash.filter(|it| it.operation == number);
        let by_chance = world.dice.one_of(Landing::ALL);
        let landing = chosen.map_or(by_chance, |it| it.landing);
        land(landing);
        world.take_time(world.dice.millis(1..15)).await;

        let (crashes, is_full) = match world.weather.get().mishap {
            Some(Mishap::CrashAt(at)) => (at == in_run, false),
            Some(Mishap::DiskFull { from, operations }) => (
                false,
                (from..from.saturating_add(operations)).contains(&in_run),
            ),
            _ => (false, false),
        };
        if crashes || chosen.is_some() {
            world.tell(format_args!("disk {number}: {what} crashes ({landing:?})"));
            world.crash.borrow().raise();
            return std::future::pending().await;
        }
        if is_full {
            world.tell(format_args!("disk {number}: {what} fails ({landing:?})"));
            world.referee.note_full_disk();
            return Err(io::ErrorKind::StorageFull.into());
        }
        land(Landing::Whole);
        world.tell(format_args!("disk {number}: {what}"));
        Ok(())
    }

    fn tear(&self, bytes: &[u8]) -> Vec<u8> {
        let (dice, mut torn) = (&self.0.dice, bytes.to_vec());
        let start = dice.within(0..bytes.len().max(1));
        if torn.is_empty() || dice.chance(50) {
            torn.truncate(start);
        } else {
            torn[start..=dice.within(start..bytes.len())].fill(0);
        }
        torn
    }
}

#[async_trait(?Send)]
impl Storage for Drive {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.disk.part(part))
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        let land = |landing| {
            if landing == Landing::Whole {
                self.0.disk.parts.borrow_mut().insert(part, bytes.clone());
            }
        };
        self.operate(&format!("replace {part:?}"), land).await
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        let parts = &self.0.disk.parts;
        let length = parts.borrow().get(&part).map(Vec::len);
        let (length, torn) = (length.ok_or(io::ErrorKind::NotFound)?, self.tear(&bytes));
        let land = |landing| {
            let mut parts = parts.borrow_mut();
            let stored = parts.entry(part).or_default();
            stored.truncate(length);
            match landing {
                Landing::Nothing => {}
                Landing::Torn => stored.extend(&torn),
                Landing::Whole => stored.extend(&bytes),
            }
        };
        self.operate("append", land).await
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        if !self.0.disk.parts.borrow().contains_key(&part) {
            return Ok(());
        }
        let land = |landing| {
            if landing == Landing::Whole {
                self.0.disk.parts.borrow_mut().remove(&part);
            }
        };
        self.operate(&format!("remove {part:?}"), land).await
    }
}

/// Runs follow each other, so there is nothing to lock.
#[async_trait(?Send)]
impl Store for Drive {
    fn location(&self) -> String {
        "the simulated store".into()
    }

    async fn lock(&self, _operation: &str) -> Result<(), StoreError> {
        Ok(())
    }

    async fn read(&self) -> Result<Option<State>, StoreError> {
        Ok(self.0.disk.state.borrow().clone())
    }

    async fn write(&self, state: &State) -> Result<Revision, StoreError> {
        let stored = &self.0.disk.state;
        let serial = match &*stored.borrow() {
            Some(stored) if stored.same_content(state) => return Ok(stored.revision()),
            Some(stored) => stored.serial + 1,
            None => 1,
        };
        let next = State {
            lineage: "simulated".into(),
            serial,
            ..state.clone()
        };
        let land = |landing| {
            if landing == Landing::Whole {
                stored.replace(Some(next.clone()));
            }
        };
        let written = self.operate("write the state", land).await;
        written.map_err(|error| StoreError::Io {
            action: "write",
            location: self.location(),
            error,
        })?;
        Ok(next.revision())
    }

    async fn unlock(&self) -> Result<(), StoreError> {
        Ok(())
    }
}

#[async_trait(?Send)]
impl Overwrite for Drive {
    async fn overwrite(&self, _: &State) -> Result<(), StoreError> {
        unreachable!("no simulated command pushes or migrates a state")
    }
}
