//! An update or a delete whose answer never came, as when the provider died.
//!
//! The state holds the object either way, so nothing can be lost. If reads show that the write was
//! made, the run goes on. Otherwise the error stands, and the write is left to the next plan.

use std::time::Duration;

use firma_journal::{Findings, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Object, Repair, Verdict};

use super::kind;
use crate::call::Call;
use crate::refresh::recent_write;
use crate::search::{Search, Sighting};
use crate::target::Target;
use crate::wait::Wait;

/// Short, since a provider that panics has seldom got as far as the write.
const BUDGET: Duration = Duration::from_secs(10);

pub(super) async fn settle(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    mut applied: Applied,
) -> Applied {
    let write = kind(request);
    if write == Write::Delete && recent_write(call, &request.prior.value).is_some() {
        // Reads may miss a young object that is still there.
        return applied;
    }
    // A read keeps the values that the cloud does not return, so it must start from the old ones.
    let mut target = Target::of(call, request);
    target.object = request.prior.clone();
    let mut search = Search::new(call, Write::Update, target, &Findings::default());
    search.use_spare_only();

    let mut wait = Wait::begin(call, Cause::Unanswered, BUDGET);
    while wait.pause().await {
        let shown = call.unless_interrupted(effect(&mut search, request)).await;
        if let Some((object, repair)) = shown.flatten() {
            wait.settled(repair);
            applied.complaints.retain(|complaint| !complaint.is_error());
            return Applied {
                object,
                verdict: Verdict::Repaired,
                ..applied
            };
        }
    }
    wait.gave_up();
    applied
}

/// The result of the write, if one read shows it.
async fn effect(search: &mut Search<'_>, request: ApplyRequest<'_>) -> Option<(Object, Repair)> {
    if kind(request) == Write::Delete {
        let is_gone = search.misses(request.prior).await;
        return is_gone.then(|| (request.planned.clone(), Repair::Absent));
    }
    match search.look().await {
        Sighting::Whole(found) => Some((found.object, Repair::Confirmed(found.source))),
        Sighting::Differs { .. } | Sighting::Nothing | Sighting::Unprovable => None,
    }
}
