//! Writes that can simply be made again if they are forgotten, and so wait for no server.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::join;
use tokio::time::timeout;

use crate::record::Record;
use crate::{Intent, IntentId, Journal, JournalError};

/// A write that takes longer is worth showing to other runs.
const BRIEF: Duration = Duration::from_millis(200);

impl Journal {
    /// As [`Self::intend`], but the intent goes along with the next record, unless the log must
    /// first show that it can be written, and that a run is at work. On a disk the wait is too
    /// short to save, and it keeps a full one from losing more than a few results.
    pub async fn intend_harmless(&self, intent: Intent) -> Result<IntentId, JournalError> {
        if !self.is_begun.get() || !self.storage.is_distant() {
            return self.intend(intent).await;
        }
        let (id, open) = self.ledger.borrow_mut().open(intent);
        let record = Record::Intent(id, Box::new(open));
        self.waiting.borrow_mut().push(&record).map(|()| id)
    }

    /// Awaits a harmless `write`, and stores its intent meanwhile if it is not brief.
    pub async fn await_harmless<T>(&self, write: impl Future<Output = T>) -> T {
        let mut write = pin!(write);
        if let Ok(result) = timeout(BRIEF, &mut write).await {
            return result;
        }
        let store = async {
            let mut writer = self.writer.lock().await;
            if !self.waiting.borrow().is_empty() {
                // If this fails, so does the record of the result.
                let _ = self.flush(&mut writer).await;
            }
        };
        join(write, store).await.0
    }
}
