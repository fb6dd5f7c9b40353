//! An update or a delete whose answer never came, as when the provider died.
//!
//! The state holds the object either way, so nothing can be lost. If reads show that the write was
//! made, the run goes on. Otherwise the error stands, and the write is left to the next plan.

use std::time::Duration;

use firma_journal::{Findings, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Object, Repair};

use super::confirm::repaired;
use super::kind;
use super::meaning::awaits_secret;
use crate::call::Call;
use crate::call::wait::Wait;
use crate::intended::Intended;
use crate::refresh::{only_goes_back, recent_write};
use crate::search::{Search, Sighting};

/// Short, since a provider that panics has seldom got as far as the write.
const BUDGET: Duration = Duration::from_secs(10);

pub(super) async fn settle(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    applied: Applied,
) -> Applied {
    let write = kind(request);
    if write == Write::Delete && recent_write(call, &request.prior.value).is_some() {
        // Reads may miss a young object that is still there.
        return applied;
    }
    if awaits_secret(call, request)
        || only_goes_back(call, &request.prior.value, &request.planned.value)
    {
        return applied;
    }
    let intended = Intended::after(call, request, request.prior);
    let (unknown, now) = (Findings::default(), call.shared.now());
    let mut search = Search::new(call, Write::Update, intended, &unknown, now);
    search.use_spare_only();

    let mut wait = Wait::begin(call, Cause::Unanswered, BUDGET);
    while wait.pause().await {
        let shown = call.unless_interrupted(effect(&mut search, request)).await;
        if let Some((object, repair)) = shown.flatten() {
            wait.settled(repair);
            return repaired(applied, object, "The call ended before its answer came.");
        }
    }
    wait.gave_up();
    applied
}

/// The result of the write, if one read shows it.
async fn effect(search: &mut Search<'_>, request: ApplyRequest<'_>) -> Option<(Object, Repair)> {
    if kind(request) == Write::Delete {
        let is_gone = search.probe().misses(request.prior).await;
        return is_gone.then(|| (request.planned.clone(), Repair::Absent));
    }
    match search.look().await {
        Sighting::Whole(found) => Some((found.object, Repair::Confirmed(found.source))),
        _ => None,
    }
}
