//! Where a state is kept between runs.

use std::io;

use async_trait::async_trait;

use crate::{FormatError, LockInfo, State};

/// A place that holds one state.
#[async_trait(?Send)]
pub trait Store {
    /// Where the state is, for messages.
    fn location(&self) -> String;

    /// Keeps other runs out, or fails at once with [`StoreError::Locked`]. They are told the
    /// `operation`, for which Terraform says `OperationTypePlan` or `OperationTypeApply`.
    async fn lock(&self, operation: &str) -> Result<(), StoreError>;

    /// The stored state, if there is one.
    async fn read(&self) -> Result<Option<State>, StoreError>;

    /// Puts the content of `state` on stable storage, and tells the revision that holds it.
    ///
    /// The store keeps the lineage and raises the serial, so the caller need not. Content that is
    /// already stored is not written again.
    async fn write(&self, state: &State) -> Result<Revision, StoreError>;

    /// Lets other runs in. Does nothing if the lock is not held.
    async fn unlock(&self) -> Result<(), StoreError>;
}

/// A store that also takes a state from elsewhere.
#[async_trait(?Send)]
pub trait Overwrite: Store {
    /// Stores `state` under its own lineage and serial, whatever those of the stored one are.
    async fn overwrite(&self, state: &State) -> Result<(), StoreError>;
}

/// Names one version of a state.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Revision {
    /// The line of states. It is the key to a journal on a server, so no message shows it.
    pub lineage: String,
    /// The place in that line.
    pub serial: u64,
}

impl State {
    /// The state's lineage and serial.
    pub fn revision(&self) -> Revision {
        Revision {
            lineage: self.lineage.clone(),
            serial: self.serial,
        }
    }

    /// The revision under which to store this state over `stored`. There is none if the two have
    /// different lineages.
    pub fn next_revision(&self, stored: Option<&Revision>) -> Option<Revision> {
        let stored = stored.cloned().unwrap_or_default();
        let lineage = match (self.lineage.as_str(), stored.lineage.as_str()) {
            ("", "") => uuid::Uuid::new_v4().to_string(),
            ("", lineage) | (lineage, "") => lineage.to_owned(),
            (ours, theirs) if ours == theirs => stored.lineage,
            _ => return None,
        };
        Some(Revision {
            lineage,
            serial: self.serial.max(stored.serial).saturating_add(1),
        })
    }
}

/// Why a store failed. Each `location` is where the state is.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another run holds the lock.
    #[error("Another run is using the state in {location}.{}", describe(holder.as_deref()))]
    Locked {
        /// Where the state is.
        location: String,
        /// The holder, if it said who it is.
        holder: Option<Box<LockInfo>>,
    },
    /// What is stored is not a state that firma can read.
    #[error("Cannot use the state in {location}: {error}.")]
    Unreadable {
        /// Where the state is.
        location: String,
        /// What is wrong with it.
        error: FormatError,
    },
    /// The state to write does not descend from the stored one.
    #[error("The state in {location} has another lineage than the new one.")]
    Unrelated {
        /// Where the state is.
        location: String,
    },
    /// Another run has written the state since this one read it.
    #[error("The state in {location} has been changed since this run read it.")]
    Stale {
        /// Where the state is.
        location: String,
    },
    /// The storage failed.
    #[error("Cannot {action} {location}: {error}.")]
    Io {
        /// A verb for what was tried.
        action: &'static str,
        /// What it was tried on.
        location: String,
        /// What went wrong.
        error: io::Error,
    },
}

fn describe(holder: Option<&LockInfo>) -> String {
    holder.map(|info| format!("\n\n{info}")).unwrap_or_default()
}
