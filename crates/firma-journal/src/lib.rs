//! Intents and outcomes on stable storage, and their replay. Never decides what to do about them.
//!
//! An [`Intent`] is durable before its write is sent to a remote system, and the outcome of any
//! write before anything that depends on it starts. Opening a [`Journal`] replays it over the
//! stored state; folding it saves that state and keeps only the intents that are still open.

mod author;
mod draft;
mod duplicate;
mod error;
mod frame;
mod group_commit;
mod harmless;
mod holdings;
mod intent;
mod journal;
mod ledger;
mod merge;
mod missing;
mod owed;
mod prior_objects;
mod recent;
mod record;
mod replay;
mod storage;
mod unfinished;
mod unkept;
mod whereabouts;

pub use author::{Author, Liveness, PULSE_INTERVAL, Unfinished, Watcher};
pub use draft::{Baseline, Draft, Notes};
pub use duplicate::{Duplicate, FullNames, likeness};
pub use error::JournalError;
pub use frame::is_torn;
pub use holdings::id_of;
pub use intent::{Findings, Intent, IntentId, Look, Progress, Timestamp, Values, Write};
pub use journal::Journal;
pub use recent::{Fate, Written};
pub use replay::{Remark, is_of_other_lineage};
pub use storage::{FileStorage, MemoryStorage, Part, Storage};
pub use unkept::{ReadBack, Unkept};
pub use whereabouts::Whereabouts;
