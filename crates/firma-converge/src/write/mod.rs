//! A write: its intent, its answer, and what the answer proves.

mod confirm;
mod cut_off;
mod differs;
mod send;

use std::time::Duration;

use firma_journal::{Fate, JournalError, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Complaint, Verdict};

use crate::call::{Call, id_of};
use crate::doubt::in_doubt;
use crate::errors;
use crate::presumed;
use crate::recipe::ErrorKind;
use crate::refresh;
use crate::wait::{READ_BUDGET, RESEND_BUDGET, SHORT_BUDGET};
use crate::write_only;

pub(crate) async fn apply(call: &Call<'_>, request: ApplyRequest<'_>) -> Applied {
    let (run, write) = (call.run, kind(request));
    let address = call.operation.address();
    if write == Write::Create {
        let mut earlier = run.journal.unsettled_at(address).into_iter();
        if let Some((_, intent)) = earlier.find(|(_, intent)| intent.bars_create()) {
            return unsent(request, in_doubt(address, write, &intent.findings.evidence));
        }
    }
    let _working = run.activity.working();
    let sent = match send::send(call, request).await {
        Ok(sent) => sent,
        Err(unsent) => return *unsent,
    };
    let (intent, had_failed) = (sent.intent, sent.applied.complaints.has_errors());
    let mut applied = match doubt(call, write, &sent.applied) {
        Some(doubt) => confirm::confirm(call, request, sent, doubt).await,
        None if sent.applied.verdict == Verdict::Unanswered && !call.rules.local => {
            cut_off::settle(call, request, sent.applied).await
        }
        None => differs::check(call, request, sent.applied).await,
    };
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

/// Why an answer cannot be taken at its word.
struct Doubt {
    cause: Cause,
    budget: Duration,
}

/// Decides whether the answer to a write leaves open what happened.
fn doubt(call: &Call, write: Write, answer: &Applied) -> Option<Doubt> {
    if call.rules.local || write == Write::Delete {
        return None;
    }
    let (value, complaints) = (&answer.object.value, &answer.complaints);
    let (cause, budget) = match (answer.verdict, value.is_null(), complaints.has_errors()) {
        (Verdict::Unanswered, ..) if write == Write::Create => (Cause::Unanswered, SHORT_BUDGET),
        // Providers drop an object that they cannot read back yet.
        (Verdict::Answered, true, false) => (Cause::LostWrite, READ_BUDGET),
        (Verdict::Answered, true, true) if write == Write::Create => {
            let recipe = errors::of_kind(call, complaints, ErrorKind::Unconfirmed)?;
            (Cause::Unanswered, recipe.budget.unwrap_or(SHORT_BUDGET))
        }
        (Verdict::Answered, _, true) => match errors::read_back(call, complaints, id_of(value)) {
            Some(recipe) => (Cause::FailedReadBack, recipe.budget.unwrap_or(READ_BUDGET)),
            // The object was made, and a later step of its create was refused.
            None if write == Write::Create => {
                let (recipe, dependency) = errors::dependency(call, complaints)?;
                let budget = recipe.budget.unwrap_or(RESEND_BUDGET);
                (Cause::DependencyNotVisible(dependency), budget)
            }
            None => return None,
        },
        _ => return None,
    };
    Some(Doubt { cause, budget })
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
            .written(operation.address(), &applied.object.value);
        call.set_fate(&applied.object.value, Fate::Written);
        let mut written = refresh::written(call, &request.prior.value, &applied.object.value);
        // The legacy SDK answers a failed update with the planned values, so the old may be true.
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

/// The outcome of a write that was never sent.
pub(crate) fn unsent(request: ApplyRequest, error: Complaint) -> Applied {
    Applied {
        object: request.prior.clone(),
        complaints: error.into(),
        legacy: false,
        verdict: Verdict::Unsent,
    }
}

pub(crate) fn journal_failure(error: &JournalError) -> Complaint {
    Complaint::error(
        "Failed to write the journal",
        format!("firma sends no write that it cannot record first. The cause: {error}."),
    )
}
