//! When the records that wait are appended: at once if they come one by one, and otherwise in
//! company. A record is never reported as stored any earlier for this, only a little later.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::Notify;

/// So many records are worth an append of their own.
const ENOUGH: usize = 8;

#[derive(Default)]
pub(crate) struct GroupCommit {
    /// The callers that wait for a record to be stored.
    callers: Cell<usize>,
    /// Whether two have waited at once since the last pause that nobody joined.
    is_crowded: Cell<bool>,
    enough: Notify,
}

/// Counts a caller as waiting, until it is dropped.
pub(crate) struct Caller<'a>(&'a GroupCommit);

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        self.0.callers.update(|count| count - 1);
    }
}

impl GroupCommit {
    pub(crate) fn join(&self) -> Caller<'_> {
        self.callers.update(|count| count + 1);
        self.is_crowded.update(|was| was || self.callers.get() > 1);
        if self.callers.get() >= ENOUGH {
            self.enough.notify_waiters();
        }
        Caller(self)
    }

    /// Waits for company, for no longer than `patience`.
    pub(crate) async fn pause(&self, patience: Duration) {
        // Lets those whom the last append released add their next record to this one.
        tokio::task::yield_now().await;
        if !patience.is_zero() && self.is_crowded.get() && self.callers.get() < ENOUGH {
            let _ = tokio::time::timeout(patience, self.enough.notified()).await;
            self.is_crowded.set(self.callers.get() > 1);
        }
    }
}
