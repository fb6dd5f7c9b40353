//! When instances were last written, what they did not keep, and what became of their objects.
//!
//! It holds no values, and outlives the run.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, SystemTime};

use firma_config::address::{ProviderConfig, ResourceInstance};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::author::Pulse;
use crate::frame;
use crate::{Part, Storage, Timestamp, Unkept, Whereabouts};

const FORMAT: u32 = 1;

/// Entries this much older than the newest are dropped.
const KEPT_FOR: Duration = Duration::from_secs(3600);
/// The same for what a write did not keep, which matters to the next plan, whenever that comes.
const UNKEPT_FOR: Duration = Duration::from_secs(366 * 24 * 3600);

/// The last write to an instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Written {
    /// When it was made.
    pub at: Timestamp,
    /// Attributes that it changed, each with a checksum of its old value, by which a stale read
    /// is known. Never a sensitive one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<(String, u32)>,
}

/// The last news of an object. It goes by the object's id, so it holds when the object is deposed
/// or moved, and after the state has let go of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It was written, so reads may still miss it.
    Written(Timestamp),
    /// It was deleted or found to be gone, so reads may still show it.
    Gone(Timestamp),
    /// A refresh missed it soon after a write, so it is either gone or late.
    Missing(Timestamp),
}

impl Fate {
    fn at(self) -> Timestamp {
        let (Self::Written(at) | Self::Gone(at) | Self::Missing(at)) = self;
        at
    }
}

/// A checksum that stands for an object. It does not give its id away.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ObjectKey(u32);

impl ObjectKey {
    pub(crate) fn of(like: &ResourceInstance, provider: &ProviderConfig, id: &str) -> Self {
        let name = format!("{} {} {id}", provider.canonical(), like.resource.type_name);
        Self(crc32fast::hash(name.as_bytes()))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Recent {
    pub(crate) writes: FxHashMap<ResourceInstance, Written>,
    pub(crate) fates: FxHashMap<ObjectKey, Fate>,
    pub(crate) unkept: FxHashMap<ResourceInstance, Vec<Unkept>>,
    /// The objects whose replacement is owed. These do not age.
    pub(crate) owed: BTreeMap<ResourceInstance, ObjectKey>,
    /// Nor do these.
    pub(crate) whereabouts: BTreeMap<ProviderConfig, Whereabouts>,
    /// A checksum of the last apply's plan, if that was a saved one that left work.
    pub(crate) unfinished: Option<u32>,
    /// The fates that the next record takes along into the log.
    pub(crate) unlogged: Vec<(ObjectKey, Fate)>,
    /// The last sign of life of the journal's author.
    pub(crate) pulse: Option<Pulse>,
    changed: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    firma_recent: u32,
    writes: Vec<(ResourceInstance, Written)>,
    #[serde(default)]
    fates: Vec<(ObjectKey, Fate)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unkept: Vec<(ResourceInstance, Vec<Unkept>)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    owed: BTreeMap<ResourceInstance, ObjectKey>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    whereabouts: BTreeMap<ProviderConfig, Whereabouts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unfinished: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pulse: Option<Pulse>,
}

impl Recent {
    /// The times only make a refresh more careful, so a file that cannot be used counts as empty.
    pub(crate) async fn load(storage: &dyn Storage) -> Self {
        let bytes = storage.read(Part::Recent).await.ok().flatten();
        let stored = bytes.and_then(|bytes| frame::decode::<Stored>(&bytes, 1).ok());
        let usable = stored.filter(|stored| stored.firma_recent == FORMAT);
        usable.map_or_else(Self::default, |stored| Self {
            writes: stored.writes.into_iter().collect(),
            fates: stored.fates.into_iter().collect(),
            unkept: stored.unkept.into_iter().collect(),
            owed: stored.owed,
            whereabouts: stored.whereabouts,
            unfinished: stored.unfinished,
            pulse: stored.pulse,
            ..Self::default()
        })
    }

    pub(crate) fn set_fate(&mut self, key: ObjectKey, fate: Fate) {
        self.fates.insert(key, fate);
        self.unlogged.push((key, fate));
        self.changed = true;
    }

    /// As [`Self::set_fate`], for news from the log. A plan leaves the log as it is, so what it
    /// has learnt since is only here.
    pub(crate) fn replay_fate(&mut self, key: ObjectKey, fate: Fate) {
        if self
            .fates
            .get(&key)
            .is_none_or(|known| known.at() <= fate.at())
        {
            self.set_fate(key, fate);
        }
    }

    /// After a save has failed, only the log can keep the fates.
    pub(crate) fn mark_unsaved(&mut self) {
        self.unlogged = self.fates.iter().map(|(key, fate)| (*key, *fate)).collect();
        self.changed = true;
    }

    pub(crate) fn set(&mut self, address: &ResourceInstance, written: Option<Written>) {
        let before = match written.clone() {
            Some(written) => self.writes.insert(address.clone(), written),
            None => self.writes.remove(address),
        };
        self.changed |= before != written;
    }

    pub(crate) fn set_unkept(&mut self, address: &ResourceInstance, unkept: Vec<Unkept>) {
        if self.unkept.get(address).map_or(&[][..], Vec::as_slice) == unkept {
            return;
        }
        match unkept.is_empty() {
            true => self.unkept.remove(address),
            false => self.unkept.insert(address.clone(), unkept),
        };
        self.changed = true;
    }

    /// Says whether that is news.
    pub(crate) fn set_owed(&mut self, owed: BTreeMap<ResourceInstance, ObjectKey>) -> bool {
        let is_news = self.owed != owed;
        (self.owed, self.changed) = (owed, self.changed || is_news);
        is_news
    }

    pub(crate) fn set_whereabouts(&mut self, all: BTreeMap<ProviderConfig, Whereabouts>) {
        self.changed |= self.whereabouts != all;
        self.whereabouts = all;
    }

    /// Gives the one before.
    pub(crate) fn set_unfinished(&mut self, checksum: Option<u32>) -> Option<u32> {
        self.changed |= self.unfinished != checksum;
        std::mem::replace(&mut self.unfinished, checksum)
    }

    /// Says whether anything was owed.
    pub(crate) fn end_owed(&mut self, address: &ResourceInstance) -> bool {
        let was_owed = self.owed.remove(address).is_some();
        self.changed |= was_owed;
        was_owed
    }

    pub(crate) fn beat(&mut self) {
        let count = self.pulse.map_or(0, |(count, _)| count + 1);
        self.pulse = Some((count, SystemTime::now().into()));
        self.changed = true;
    }

    pub(crate) fn end_pulse(&mut self) {
        self.changed |= self.pulse.take().is_some();
    }

    /// A copy to save, if anything has changed since the last one.
    pub(crate) fn take_changes(&mut self) -> Option<Self> {
        std::mem::take(&mut self.changed).then(|| self.clone())
    }

    pub(crate) async fn save(self, storage: &dyn Storage) -> io::Result<()> {
        match self.into_line()? {
            Some(line) => storage.replace(Part::Recent, line).await,
            None => storage.remove(Part::Recent).await,
        }
    }

    /// What is stored, unless there is nothing to tell.
    pub(crate) fn into_line(self) -> io::Result<Option<Vec<u8>>> {
        let times = self.writes.values().map(|written| written.at);
        let times = times.chain(self.pulse.map(|(_, at)| at));
        let times = times.chain(self.unkept.values().flatten().map(|it| it.at));
        let newest = times.chain(self.fates.values().map(|it| it.at())).max();
        let is_bare = self.owed.is_empty() && self.whereabouts.is_empty();
        if newest.is_none() && is_bare && self.unfinished.is_none() {
            return Ok(None);
        }
        let is_within = |at, span| newest.is_some_and(|it| it.since(at) < span);
        let mut writes = Vec::from_iter(self.writes);
        writes.retain(|(_, written)| is_within(written.at, KEPT_FOR));
        writes.sort();
        let mut fates = Vec::from_iter(self.fates);
        fates.retain(|(_, fate)| is_within(fate.at(), KEPT_FOR));
        fates.sort();
        let mut unkept = Vec::from_iter(self.unkept);
        unkept.retain(|(_, all)| all.iter().any(|it| is_within(it.at, UNKEPT_FOR)));
        unkept.sort();
        let json = serde_json::to_vec(&Stored {
            firma_recent: FORMAT,
            writes,
            fates,
            unkept,
            owed: self.owed,
            whereabouts: self.whereabouts,
            unfinished: self.unfinished,
            pulse: self.pulse,
        })?;
        Ok(Some(frame::line(json)))
    }
}
