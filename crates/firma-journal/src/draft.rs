//! What a plan learns, kept away from the storage that an apply may be using.

use std::collections::BTreeMap;
use std::io;

use firma_config::address::ResourceInstance;
use serde::{Deserialize, Serialize};

use crate::recent::{ObjectKey, Recent};
use crate::record::OpenIntent;
use crate::{Fate, Intent, IntentId, Journal, JournalError, MemoryStorage, Part, Storage, Written};

/// A copy of a journal's storage in memory, with the way back.
pub struct Draft {
    original: Box<dyn Storage>,
    read: BTreeMap<Part, Vec<u8>>,
    copy: MemoryStorage,
}

impl Draft {
    /// `copy` is what `original` has just been found to hold.
    pub fn new(original: Box<dyn Storage>, copy: MemoryStorage) -> Self {
        Self {
            original,
            read: copy.parts(),
            copy,
        }
    }

    /// Stores the changes to the copy, unless another run has written the original meanwhile. Only
    /// for the holder of the state's lock, and only if no live run is the journal's author.
    pub async fn publish(&self) -> io::Result<()> {
        let mut changed = self.copy.parts();
        changed.retain(|part, bytes| self.read.get(part) != Some(bytes));
        if changed.is_empty() || MemoryStorage::copy_of(&*self.original).await?.parts() != self.read
        {
            return Ok(());
        }
        for (part, bytes) in changed {
            self.original.replace(part, bytes).await?;
        }
        Ok(())
    }
}

/// A journal as it was before a plan.
pub struct Baseline {
    intents: BTreeMap<IntentId, u32>,
    recent: Recent,
}

/// What a plan has learnt, for a saved plan to bring to its apply. As secret as a state.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Each with the checksum that it had before, and what it is now, unless it was dismissed.
    intents: Vec<(IntentId, u32, Option<Intent>)>,
    writes: Vec<(ResourceInstance, Option<Written>)>,
    fates: Vec<(ObjectKey, Fate)>,
}

fn checksum(open: &OpenIntent) -> u32 {
    crc32fast::hash(&serde_json::to_vec(open).unwrap_or_default())
}

impl Journal {
    /// For [`Self::notes_since`].
    pub fn baseline(&self) -> Baseline {
        let ledger = self.ledger.borrow();
        let intents = ledger.open.iter().map(|(id, open)| (*id, checksum(open)));
        Baseline {
            intents: intents.collect(),
            recent: ledger.recent.clone(),
        }
    }

    /// All that has been learnt since `baseline`.
    pub fn notes_since(&self, baseline: &Baseline) -> Notes {
        let (ledger, mut notes) = (self.ledger.borrow(), Notes::default());
        for (id, before) in &baseline.intents {
            let open = ledger.open.get(id);
            if open.map(checksum) != Some(*before) {
                let intent = open.map(|it| it.intent.clone());
                notes.intents.push((*id, *before, intent));
            }
        }
        let (then, now) = (&baseline.recent, &ledger.recent);
        let addresses = then.writes.keys().chain(now.writes.keys());
        let changed = addresses.filter(|it| then.writes.get(it) != now.writes.get(it));
        notes.writes = Vec::from_iter(changed.map(|it| (it.clone(), now.writes.get(it).cloned())));
        notes.writes.sort();
        notes.writes.dedup();
        notes.fates = now.fates.iter().map(|(key, fate)| (*key, *fate)).collect();
        (notes.fates).retain(|(key, fate)| then.fates.get(key) != Some(fate));
        notes.fates.sort();
        notes
    }

    /// Stores what a plan has learnt, but for the intents that have changed since it read them.
    pub async fn take_notes(&self, notes: &Notes) -> Result<(), JournalError> {
        for (address, written) in &notes.writes {
            self.set_written(address, written.clone());
        }
        for (key, fate) in &notes.fates {
            self.ledger.borrow_mut().recent.replay_fate(*key, *fate);
        }
        for (id, before, intent) in &notes.intents {
            let now = self.ledger.borrow().open.get(id).map(checksum);
            match intent {
                _ if now != Some(*before) => {}
                Some(intent) => self.amend(*id, |it| it.clone_from(intent)).await?,
                None => self.dismiss(*id).await?,
            }
        }
        Ok(())
    }
}
