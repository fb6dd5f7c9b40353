//! Shows other runs that this one is alive, for where no lock keeps them apart.

use firma_journal::{Author, PULSE_INTERVAL};
use firma_syntax::Diagnostic;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::OpenState;
use super::wording::{journal_error, under_way};
use crate::settings::Access;

impl OpenState {
    pub(crate) fn written_by(mut self, author: Author) -> Self {
        self.author = Some(author);
        self
    }

    /// What a run may do with it. Only one that names itself may write.
    pub(crate) fn access(&self) -> Access {
        match self.access {
            Access::Write if self.author.is_none() => Access::Look,
            access => access,
        }
    }

    /// Names the run in the journal, if it writes one, until an apply ends or [`Self::wind_up`].
    pub(crate) async fn sign(&self) -> Result<(), Diagnostic> {
        let author = self.author.clone();
        let Some(author) = author.filter(|_| !self.is_signed.replace(true)) else {
            return Ok(());
        };
        let signed = self.journal().sign(author).await;
        signed.map_err(|error| journal_error("write", &self.journal_location, &error))
    }

    /// Does `work`, and meanwhile leaves a pulse in the journal.
    pub(crate) async fn keep_alive<T>(&self, work: impl Future<Output = T>) -> T {
        let done = Notify::new();
        let work = async {
            let result = work.await;
            done.notify_one();
            result
        };
        let pulse = async {
            while (timeout_at(self.next_pulse.get(), done.notified()).await).is_err() {
                // The work does not depend on it.
                let _ = self.journal().pulse().await;
                self.next_pulse.set(Instant::now() + PULSE_INTERVAL);
            }
        };
        tokio::join!(work, pulse).0
    }

    /// Whether another run is changing the state. [`Self::remarks`] then tells of it.
    pub fn is_in_use(&self) -> bool {
        self.company.is_some()
    }

    /// Leaves the open intents to the live `author`, so that a plan takes none of them for a dead
    /// run's. Only for a copy of a journal.
    pub(super) async fn leave_to(&mut self, author: &Author) {
        let intents = self.journal().unsettled();
        self.company = Some(under_way(author, intents.iter().map(|(_, it)| it)));
        for (id, _) in intents {
            // A copy cannot fail.
            let _ = self.journal().dismiss(id).await;
        }
    }
}
