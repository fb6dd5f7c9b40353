//! Sending a write once its intent is durable, and again while it is refused for a passing reason.

use std::time::Duration;

use firma_journal::{Findings, Intent, IntentId, Timestamp, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Complaint, LogWatch, Repair};

use super::meaning::{self, Meaning};
use super::repeat::Earlier;
use super::{follow, kind};
use crate::call::Call;
use crate::call::wait::{RESEND_BUDGET, Wait};
use crate::complaints::journal_failure;
use crate::intended::Intended;
use crate::search::look_before;
use crate::values::id::id_of;

/// How long after another change the object that it let go of may still count as in use.
const RELEASE_LAG: Duration = Duration::from_secs(60);

/// A write that has been answered, and whose intent is still open.
pub(super) struct Sent {
    pub(super) intent: IntentId,
    pub(super) at: Timestamp,
    /// What was known of it before its answer.
    pub(super) known: Findings,
    pub(super) applied: Applied,
    /// The provider's log since the write was sent.
    pub(super) watch: LogWatch,
}

/// The last answer to the write. `Err` is an outcome that leaves no intent open but `earlier`.
pub(super) async fn send(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    earlier: Option<&Earlier>,
) -> Result<(Sent, Meaning), Box<Applied>> {
    match send_once(call, request, earlier).await? {
        (sent, Meaning::Refused { cause, budget }) => {
            // Boxed, so that a healthy write's future stays small.
            Box::pin(resend(call, request, earlier, sent, cause, budget)).await
        }
        answered => Ok(answered),
    }
}

/// Sends a write again for as long as it is refused, which `sent` was for this `cause`.
async fn resend(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    earlier: Option<&Earlier>,
    mut sent: Sent,
    cause: Cause,
    budget: Option<Duration>,
) -> Result<(Sent, Meaning), Box<Applied>> {
    let activity = &call.shared.activity;
    let blocked = (cause == Cause::DeleteBlocked).then(|| activity.blocked());
    let began_with_conflict = cause == Cause::Conflict;
    let mut has_collided = began_with_conflict;
    let mut wait = Wait::begin(call, cause, budget.unwrap_or(RESEND_BUDGET));
    let answered = loop {
        // A crash while waiting must not put a refused write in doubt.
        let dismissed = earlier.is_some() || call.shared.journal.dismiss(sent.intent).await.is_ok();
        let goes_on = dismissed
            && wait.pause().await
            && (blocked.is_none() || activity.may_release(budget.unwrap_or(RELEASE_LAG)));
        let place_in_queue = match goes_on && has_collided {
            true => wait.queue(activity.queue_of(call.operation)).await,
            false => None,
        };
        if !goes_on || call.is_interrupted().await {
            break Err(Box::new(sent.applied));
        }
        let answered = send_once(call, request, earlier).await;
        drop(place_in_queue);
        match answered {
            // The conflict has hidden a refusal that has rules of its own.
            Ok((again, Meaning::Refused { cause, budget }))
                if began_with_conflict && cause != Cause::Conflict =>
            {
                break Box::pin(resend(call, request, earlier, again, cause, budget)).await;
            }
            Ok((again, Meaning::Refused { cause, .. })) => {
                (sent, has_collided) = (again, cause == Cause::Conflict);
            }
            answered => break answered,
        }
    };
    match &answered {
        Ok((sent, _)) if !sent.applied.complaints.has_errors() => wait.settled(Repair::SentAgain),
        _ => wait.gave_up(),
    }
    answered
}

async fn send_once(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    earlier: Option<&Earlier>,
) -> Result<(Sent, Meaning), Box<Applied>> {
    let (operation, activity) = (call.operation, &call.shared.activity);
    // After a crash, only a remote create needs more than a refresh.
    let is_remote_create = kind(request) == Write::Create && !call.recipes.local;
    let opened = match earlier {
        Some(earlier) => reopen(call, earlier).await,
        None => intend(call, request, is_remote_create).await,
    };
    let (intent, at, mut known) =
        opened.map_err(|error| Box::new(Applied::unsent(request, error)))?;

    let _creating = is_remote_create.then(|| activity.creating(operation, request.config.clone()));
    let applying = follow::apply(call, request, intent, &mut known);
    let (applied, watch) = match call.recipes.local {
        true => Box::pin(call.shared.journal.await_harmless(applying)).await,
        false => applying.await,
    };
    if let Some(id) = id_of(&applied.object.value).filter(|_| is_remote_create) {
        activity.claim(operation, id);
    }
    if !applied.complaints.has_errors() {
        call.has_reached.set(true);
    }
    let meaning = meaning::of(call, request, &applied, &watch, &known);
    let sent = Sent {
        intent,
        at,
        known,
        applied,
        watch,
    };
    Ok((sent, meaning))
}

/// An intent, when its write was first sent, and what is known of it.
type Opened = (IntentId, Timestamp, Findings);

async fn intend(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    is_remote_create: bool,
) -> Result<Opened, Complaint> {
    let operation = call.operation;
    let (mut findings, mut dependencies, mut values) = (Findings::default(), Vec::new(), None);
    if is_remote_create {
        let intended = Intended::of(call, request);
        findings.before = Box::pin(look_before(call, &intended)).await;
        dependencies = operation.dependencies().to_vec();
        values = Some(intended.store(call)?);
    }
    let sent_at = call.shared.now();
    let intent = Intent {
        address: operation.address().clone(),
        provider: operation.provider().clone(),
        write: kind(request),
        sent_at,
        dependencies,
        values,
        findings: findings.clone(),
    };
    let journal = &call.shared.journal;
    let stored = match call.recipes.local {
        true => journal.intend_harmless(intent).await,
        false => journal.intend(intent).await,
    };
    Ok((stored.map_err(journal_failure)?, sent_at, findings))
}

async fn reopen(call: &Call<'_>, earlier: &Earlier) -> Result<Opened, Complaint> {
    let known = Findings {
        repeated_at: Some(call.shared.now()),
        seems_absent: false,
        ..earlier.known.clone()
    };
    let journal = &call.shared.journal;
    let amended = journal.amend(earlier.intent, |it| it.findings = known.clone());
    amended.await.map_err(journal_failure)?;
    Ok((earlier.intent, earlier.at, known))
}
