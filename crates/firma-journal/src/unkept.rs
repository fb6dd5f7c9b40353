//! The attributes that did not read back as the last write set them. It holds no values.

use firma_config::address::ResourceInstance;
use serde::{Deserialize, Serialize};

use crate::{Journal, Timestamp};

/// An attribute that has not been seen to read back as it was written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unkept {
    /// Its name.
    pub name: String,
    /// When it was written.
    pub at: Timestamp,
    /// A checksum of what was written, unless that is sensitive.
    pub written: Option<u32>,
    /// What reads have shown.
    pub read: ReadBack,
}

/// What reads have shown of an attribute. Each checksum is of a value that is not sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadBack {
    /// Nothing: the answer to the write only echoed the plan.
    Unseen,
    /// The first read since then showed this, which may be drift.
    Differed(u32),
    /// After it had differed so, the same value was written again, and is unseen again.
    Rewritten(u32),
    /// This is what the write leads to.
    Lasting(u32),
}

impl Journal {
    /// What the last write to the instance did not keep, and no refresh has shown otherwise since.
    pub fn unkept(&self, address: &ResourceInstance) -> Vec<Unkept> {
        let all = &self.ledger.borrow().recent.unkept;
        all.get(address).cloned().unwrap_or_default()
    }

    /// Replaces those notes. They are stored by [`save_recent`](Self::save_recent) and with the
    /// state, so a crash may lose them.
    pub fn set_unkept(&self, address: &ResourceInstance, unkept: Vec<Unkept>) {
        self.ledger.borrow_mut().recent.set_unkept(address, unkept);
    }
}
