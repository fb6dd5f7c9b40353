//! A write: its intent, its answer, and what the answer proves.

mod confirm;
mod cut_off;
mod deletion;
mod differs;
mod follow;
mod meaning;
mod mismatch;
pub(crate) mod repeat;
mod send;

use firma_journal::{Fate, Intent, IntentId, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Verdict};

use self::meaning::Meaning;
use self::send::Sent;
use crate::call::Call;
use crate::intended::{with_prior_arguments, write_only};
use crate::refresh;
use crate::values::id::id_of;

pub(crate) async fn apply(call: &Call<'_>, request: ApplyRequest<'_>) -> Applied {
    let (shared, write) = (call.shared, kind(request));
    let earlier = match write {
        Write::Create => Box::pin(repeat::earlier(call, request)).await,
        _ => Ok(None),
    };
    let earlier = match earlier {
        Ok(earlier) => earlier.map(Box::new),
        Err(error) => return Applied::unsent(request, error),
    };
    let _working = shared.activity.working();
    let (sent, meaning) = match send::send(call, request, earlier.as_deref()).await {
        Ok(answered) => answered,
        Err(unsent) => return unconfirmed_as_prior(call, request, *unsent),
    };
    let (intent, had_failed) = (sent.intent, sent.applied.complaints.has_errors());
    let applied = settle(call, request, sent, meaning).await;
    let mut applied = unconfirmed_as_prior(call, request, applied);
    if had_failed && applied.verdict == Verdict::Repaired {
        let unseen = write_only::set_in(call.block(), request.config);
        applied.complaints.extend(write_only::caveat(&unseen));
    }
    note_effect(call, request, &applied);
    match applied.verdict {
        Verdict::InDoubt => {}
        _ if write == Write::Create && applied.object.value.is_null() => {
            // If this fails, the next run asks about a create that did nothing: the safe side.
            let _ = shared.journal.dismiss(intent).await;
        }
        _ if write == Write::Create => {
            end_watches(call, intent);
            shared.journal.answer(intent);
        }
        _ => shared.journal.answer(intent),
    }
    applied
}

/// The outcome of a write, once its answer has been looked into as far as `meaning` asks.
async fn settle(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    sent: Sent,
    meaning: Meaning,
) -> Applied {
    let write = kind(request);
    // Boxed, so that a healthy write's future stays small.
    match meaning {
        // An object that was there before the update is not late, but gone.
        Meaning::Doubtful(doubt)
            if write == Write::Update
                && doubt.step.is_some()
                && doubt.cause == Cause::LostWrite =>
        {
            sent.applied
        }
        Meaning::Doubtful(doubt) => Box::pin(confirm::confirm(call, request, sent, doubt)).await,
        Meaning::Failed(failed_part) => {
            Box::pin(confirm::salvage(call, request, sent, failed_part)).await
        }
        Meaning::MayBeGone(deletion) => {
            Box::pin(deletion::settle(call, request, sent.applied, deletion)).await
        }
        _ if sent.known.repeated_at.is_some() && sent.applied.object.value.is_null() => {
            Box::pin(confirm::confirm(call, request, sent, repeat::doubt())).await
        }
        _ if sent.applied.verdict == Verdict::Unanswered && !call.recipes.local => {
            Box::pin(cut_off::settle(call, request, sent.applied)).await
        }
        _ => differs::check(call, request, sent.applied).await,
    }
}

/// Ends the watch for each earlier create of the same values as `create`, which has made an
/// object. Unless a listing showed their absence, their id is made of those values, so there is no
/// second object to wait for.
fn end_watches(call: &Call, create: IntentId) {
    let journal = &call.shared.journal;
    let intents = journal.unsettled_at(call.operation.address());
    let config = |intent: &Intent| Some(intent.values.as_ref()?.config.get().to_owned());
    let watched = intents.iter().filter(|(_, it)| it.findings.presumed_gone);
    let is_listed = |it: &Intent| (it.findings.before.iter()).any(|it| it.listed.is_some());
    for (id, earlier) in watched.filter(|(_, it)| !it.findings.acknowledged && !is_listed(it)) {
        let repeats =
            |(its_id, it): &(IntentId, Intent)| *its_id == create && config(it) == config(earlier);
        if intents.iter().any(repeats) {
            journal.answer(*id);
        }
    }
}

/// The legacy SDK answers a failed update with the planned values. Stored, one that no read returns
/// would pass as written, and no later plan would send it.
fn unconfirmed_as_prior(call: &Call, request: ApplyRequest, mut applied: Applied) -> Applied {
    let has_failed = applied.legacy && applied.complaints.has_errors() && !call.recipes.local;
    let value = &mut applied.object.value;
    if has_failed && kind(request) == Write::Update && !value.is_null() {
        *value = with_prior_arguments(call, value, &request.prior.value);
    }
    applied
}

/// Notes what later calls, and the next run, must know about this write.
fn note_effect(call: &Call, request: ApplyRequest, applied: &Applied) {
    let (shared, operation) = (call.shared, call.operation);
    let (write, succeeded) = (kind(request), !applied.complaints.has_errors());
    if call.recipes.local || applied.verdict == Verdict::Unsent {
        return;
    }
    if write != Write::Create && succeeded {
        shared.activity.released();
    }
    if write == Write::Delete {
        if !succeeded {
            return;
        }
        if let Some(id) = id_of(&request.prior.value) {
            shared.activity.unclaim(operation, id);
        }
        call.set_fate(&request.prior.value, Fate::Gone);
        if operation.deposed_key().is_none() {
            shared.journal.set_written(operation.address(), None);
        }
    } else if !applied.object.value.is_null() {
        shared
            .activity
            .written(operation.address(), &applied.object.value, call.habits);
        call.set_fate(&applied.object.value, Fate::Written);
        shared.companions.note(&applied.object.value);
        let mut written = refresh::written(call, &request.prior.value, &applied.object.value);
        // After a failed update, the old values may be the true ones.
        written.replaced.retain(|_| succeeded);
        if operation.deposed_key().is_none() {
            (shared.journal).set_written(operation.address(), Some(written));
        }
    }
}

fn kind(request: ApplyRequest) -> Write {
    if request.planned.value.is_null() {
        Write::Delete
    } else if request.prior.value.is_null() {
        Write::Create
    } else {
        Write::Update
    }
}
