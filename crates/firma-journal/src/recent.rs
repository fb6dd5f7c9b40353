//! When instances were last written. It holds no values, and outlives the run.

use std::io;
use std::time::Duration;

use firma_config::address::ResourceInstance;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::frame::{self, FORMAT};
use crate::{Part, Storage, Timestamp};

/// Entries this much older than the newest are dropped.
const KEPT_FOR: Duration = Duration::from_secs(3600);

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

#[derive(Clone, Default)]
pub(crate) struct Recent {
    pub(crate) writes: FxHashMap<ResourceInstance, Written>,
    changed: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    firma_recent: u32,
    writes: Vec<(ResourceInstance, Written)>,
}

impl Recent {
    /// The times only make a refresh more careful, so a file that cannot be used counts as empty.
    pub(crate) async fn load(storage: &dyn Storage) -> Self {
        let bytes = storage.read(Part::Recent).await.ok().flatten();
        let stored = bytes.and_then(|bytes| frame::decode::<Stored>(&bytes, 1).ok());
        let usable = stored.filter(|stored| stored.firma_recent == FORMAT);
        Self {
            writes: usable
                .into_iter()
                .flat_map(|stored| stored.writes)
                .collect(),
            changed: false,
        }
    }

    pub(crate) fn set(&mut self, address: &ResourceInstance, written: Option<Written>) {
        let before = match written.clone() {
            Some(written) => self.writes.insert(address.clone(), written),
            None => self.writes.remove(address),
        };
        self.changed |= before != written;
    }

    /// A copy to save, if anything has changed since the last one.
    pub(crate) fn take_changes(&mut self) -> Option<Self> {
        std::mem::take(&mut self.changed).then(|| self.clone())
    }

    pub(crate) async fn save(self, storage: &dyn Storage) -> io::Result<()> {
        let Some(newest) = self.writes.values().map(|written| written.at).max() else {
            return storage.remove(Part::Recent).await;
        };
        let mut writes = Vec::from_iter(self.writes);
        writes.retain(|(_, written)| newest.since(written.at) < KEPT_FOR);
        writes.sort();
        let json = serde_json::to_vec(&Stored {
            firma_recent: FORMAT,
            writes,
        })?;
        storage.replace(Part::Recent, frame::line(json)).await
    }
}
