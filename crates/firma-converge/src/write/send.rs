//! Sending a write once its intent is durable, and again while it is refused for a passing reason.

use std::time::Duration;

use firma_journal::{Findings, Intent, IntentId, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Complaint, LogLines, Repair, Verdict};

use super::{journal_failure, kind, unsent};
use crate::call::{Call, id_of};
use crate::errors;
use crate::recipe::ErrorKind;
use crate::search::log_filter;
use crate::target::Target;
use crate::wait::{RESEND_BUDGET, Wait};

/// How long after another change the object that it let go of may still count as in use.
const RELEASE_LAG: Duration = Duration::from_secs(60);

/// A write that has been answered, and whose intent is still open.
pub(super) struct Sent {
    pub(super) intent: IntentId,
    pub(super) applied: Applied,
    pub(super) log: LogLines,
}

/// A refusal that had no effect, and may pass.
struct Refusal {
    cause: Cause,
    budget: Option<Duration>,
}

/// The last answer to the write. `Err` is an outcome that leaves no intent open.
pub(super) async fn send(call: &Call<'_>, request: ApplyRequest<'_>) -> Result<Sent, Box<Applied>> {
    let mut sent = send_once(call, request).await?;
    let Some(Refusal { cause, budget }) = refusal(call, request, &sent.applied) else {
        return Ok(sent);
    };
    let activity = &call.run.activity;
    let blocked = (cause == Cause::DeleteBlocked).then(|| activity.blocked());
    let mut wait = Wait::begin(call, cause, budget.unwrap_or(RESEND_BUDGET));
    loop {
        // A crash while waiting must not put a refused write in doubt.
        let dismissed = call.run.journal.dismiss(sent.intent).await.is_ok();
        let goes_on = dismissed
            && wait.pause().await
            && (blocked.is_none() || activity.may_release(budget.unwrap_or(RELEASE_LAG)));
        if !goes_on {
            wait.gave_up();
            return Err(Box::new(sent.applied));
        }
        sent = match send_once(call, request).await {
            Ok(sent) => sent,
            Err(unsent) => {
                wait.gave_up();
                return Err(unsent);
            }
        };
        if refusal(call, request, &sent.applied).is_none() {
            match sent.applied.complaints.has_errors() {
                true => wait.gave_up(),
                false => wait.settled(Repair::SentAgain),
            }
            return Ok(sent);
        }
    }
}

fn refusal(call: &Call, request: ApplyRequest, answer: &Applied) -> Option<Refusal> {
    if call.rules.local || answer.verdict != Verdict::Answered {
        return None;
    }
    let (recipe, cause) = match kind(request) {
        Write::Delete => {
            let recipe = errors::of_kind(call, &answer.complaints, ErrorKind::DeleteBlocked)?;
            (recipe, Cause::DeleteBlocked)
        }
        Write::Create if !answer.object.value.is_null() => return None,
        Write::Create | Write::Update => {
            let (recipe, dependency) = errors::dependency(call, &answer.complaints)?;
            (recipe, Cause::DependencyNotVisible(dependency))
        }
    };
    let budget = recipe.budget;
    Some(Refusal { cause, budget })
}

async fn send_once(call: &Call<'_>, request: ApplyRequest<'_>) -> Result<Sent, Box<Applied>> {
    let intent = intend(call, request).await;
    let intent = intent.map_err(|error| Box::new(unsent(request, error)))?;
    let (operation, activity) = (call.operation, &call.run.activity);
    if call.rules.local || kind(request) != Write::Create {
        let applied = call.provider.apply(operation, request).await;
        let log = LogLines::default();
        return Ok(Sent {
            intent,
            applied,
            log,
        });
    }
    let _creating = activity.creating(operation, request.config.clone());
    let filter = log_filter(call);
    let (applied, log) = call
        .provider
        .apply_with_log(operation, request, filter)
        .await;
    if let Some(id) = id_of(&applied.object.value) {
        activity.claim(operation, id);
    }
    Ok(Sent {
        intent,
        applied,
        log,
    })
}

async fn intend(call: &Call<'_>, request: ApplyRequest<'_>) -> Result<IntentId, Complaint> {
    let (operation, write) = (call.operation, kind(request));
    let mut intent = Intent {
        address: operation.address().clone(),
        provider: operation.provider().clone(),
        write,
        sent_at: call.run.now(),
        dependencies: Vec::new(),
        values: None,
        findings: Findings::default(),
    };
    // After a crash, only a remote create needs more than a refresh.
    if write == Write::Create && !call.rules.local {
        intent.dependencies = operation.dependencies().to_vec();
        intent.values = Some(Target::of(call, request).store(call)?);
    }
    let stored = call.run.journal.intend(intent).await;
    stored.map_err(|error| journal_failure(&error))
}
