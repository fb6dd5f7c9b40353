//! Open creates with the very same arguments, any of which may have made the object that one finds.

use firma_journal::{Findings, Intent, IntentId, Progress, Write};
use firma_provider::IdSource;

use super::{Found, Search};

impl Search<'_> {
    /// How far the create of `found` is known to have come: no further than any twin that may be
    /// its maker. The twins learn the same, since this create's object may be left to one of them.
    pub(super) async fn progress_of(&self, found: &Found) -> Progress {
        let (journal, own) = (&self.call.shared.journal, self.findings.progress);
        let is_told = matches!(
            found.source,
            IdSource::Provider | IdSource::Answer | IdSource::User
        );
        if !self.is_for_create() || is_told || own == Progress::Contested {
            return own;
        }
        let mut twins = self.open_twins();
        twins.retain(|(_, it)| {
            !knows_id(&it.findings) && it.findings.progress != Progress::Contested
        });
        let all = twins
            .iter()
            .map(|(_, it)| it.findings.progress)
            .chain([own]);
        let least = all.min_by_key(|it| steps_made(*it)).unwrap_or(own);
        // That a twin's step has failed says nothing of this object, except that it may be early.
        let least = if least.may_be_early() {
            Progress::Unknown
        } else {
            least
        };
        for (id, twin) in twins {
            if steps_made(twin.findings.progress) > steps_made(least) {
                // If this fails, so does every later record, and the run stops.
                let _ = journal.amend(id, |it| it.findings.progress = least).await;
            }
        }
        if steps_made(least) < steps_made(own) {
            least
        } else {
            own
        }
    }

    /// The open creates with the very same arguments, this one among them.
    pub(super) fn open_twins(&self) -> Vec<(IntentId, Intent)> {
        let Ok(own) = self.intended.store(self.call) else {
            return Vec::new();
        };
        let mut open = self.call.shared.journal.unsettled();
        open.retain(|(_, it)| {
            *it.address.resource.type_name == *self.call.type_name
                && it.provider == *self.call.operation.provider()
                && it.write == Write::Create
                && (it.values.iter()).any(|it| it.config.get() == own.config.get())
        });
        open
    }
}

/// Whether its provider or the cloud has told which object the create has made.
fn knows_id(findings: &Findings) -> bool {
    (findings.id.is_some() && !findings.id_is_found) || findings.answered_id.is_some()
}

fn steps_made(progress: Progress) -> u8 {
    match progress {
        Progress::Unknown | Progress::Failed => 0,
        Progress::Read => 1,
        Progress::Ended | Progress::Stored | Progress::Contested => 2,
    }
}
