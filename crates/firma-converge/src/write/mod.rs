//! A write: its intent, its answer, and what the answer proves.

mod confirm;
mod cut_off;
mod differs;
mod meaning;
mod send;

use firma_journal::{Fate, JournalError, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Complaint, Verdict};

use self::meaning::Meaning;
use crate::call::Call;
use crate::doubt::in_doubt;
use crate::id::id_of;
use crate::presumed;
use crate::refresh;
use crate::target::with_prior_arguments;
use crate::write_only;

pub(crate) async fn apply(call: &Call<'_>, request: ApplyRequest<'_>) -> Applied {
    let (run, write) = (call.run, kind(request));
    let address = call.operation.address();
    if write == Write::Create {
        let mut earlier = run.journal.unsettled_at(address).into_iter();
        if let Some((_, intent)) = earlier.find(|(_, intent)| intent.bars_create()) {
            return Applied::unsent(request, in_doubt(address, write, &intent.findings.evidence));
        }
    }
    let _working = run.activity.working();
    let (sent, meaning) = match send::send(call, request).await {
        Ok(answered) => answered,
        Err(unsent) => return unconfirmed_as_prior(call, request, *unsent),
    };
    let (intent, had_failed) = (sent.intent, sent.applied.complaints.has_errors());
    // Boxed, so that a healthy write's future stays small.
    let applied = match meaning {
        // An object that was there before the update is not late, but gone.
        Meaning::Doubtful(doubt)
            if write == Write::Update
                && doubt.step.is_some()
                && doubt.cause == Cause::LostWrite =>
        {
            sent.applied
        }
        Meaning::Doubtful(doubt) => Box::pin(confirm::confirm(call, request, sent, doubt)).await,
        Meaning::Failed(ruin) => Box::pin(confirm::salvage(call, request, sent, ruin)).await,
        _ if sent.applied.verdict == Verdict::Unanswered && !call.rules.local => {
            Box::pin(cut_off::settle(call, request, sent.applied)).await
        }
        _ => differs::check(call, request, sent.applied).await,
    };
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
            let _ = run.journal.dismiss(intent).await;
        }
        _ if write == Write::Create => {
            presumed::supersede(call, intent);
            run.journal.answer(intent);
        }
        _ => run.journal.answer(intent),
    }
    applied
}

/// The legacy SDK answers a failed update with the planned values. Stored, one that no read returns
/// would pass as written, and no later plan would send it.
fn unconfirmed_as_prior(call: &Call, request: ApplyRequest, mut applied: Applied) -> Applied {
    let has_failed = applied.legacy && applied.complaints.has_errors() && !call.rules.local;
    let value = &mut applied.object.value;
    if has_failed && kind(request) == Write::Update && !value.is_null() {
        *value = with_prior_arguments(call, value, &request.prior.value);
    }
    applied
}

/// Notes what later calls, and the next run, must know about this write.
fn note_effect(call: &Call, request: ApplyRequest, applied: &Applied) {
    let (run, operation) = (call.run, call.operation);
    let (write, succeeded) = (kind(request), !applied.complaints.has_errors());
    if call.rules.local || applied.verdict == Verdict::Unsent {
        return;
    }
    if write != Write::Create && succeeded {
        run.activity.released();
    }
    if write == Write::Delete {
        if !succeeded {
            return;
        }
        if let Some(id) = id_of(&request.prior.value) {
            run.activity.unclaim(operation, id);
        }
        call.set_fate(&request.prior.value, Fate::Gone);
        if operation.deposed_key().is_none() {
            run.journal.set_written(operation.address(), None);
        }
    } else if !applied.object.value.is_null() {
        run.activity
            .written(operation.address(), &applied.object.value, call.habits);
        call.set_fate(&applied.object.value, Fate::Written);
        let mut written = refresh::written(call, &request.prior.value, &applied.object.value);
        // After a failed update, the old values may be the true ones.
        written.replaced.retain(|_| succeeded);
        run.journal.set_written(operation.address(), Some(written));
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

pub(crate) fn journal_failure(error: &JournalError) -> Complaint {
    Complaint::error(
        "Failed to write the journal",
        format!("firma sends no write that it cannot record first. The cause: {error}."),
    )
}
