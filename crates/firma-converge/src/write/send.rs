//! Sending a write once its intent is durable, and again while it is refused for a passing reason.

use std::time::Duration;

use firma_journal::{Findings, Intent, IntentId, Look, Timestamp, Write};
use firma_provider::{Applied, ApplyRequest, Cause, Complaint, LogWatch, Repair};

use super::kind;
use super::meaning::{self, Meaning};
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
    pub(super) before: Option<Look>,
    pub(super) applied: Applied,
    /// The provider's log since the write was sent.
    pub(super) watch: LogWatch,
}

/// The last answer to the write. `Err` is an outcome that leaves no intent open.
pub(super) async fn send(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
) -> Result<(Sent, Meaning), Box<Applied>> {
    let (mut sent, meaning) = send_once(call, request).await?;
    let Meaning::Refused { cause, budget } = meaning else {
        return Ok((sent, meaning));
    };
    let activity = &call.shared.activity;
    let blocked = (cause == Cause::DeleteBlocked).then(|| activity.blocked());
    let mut wait = Wait::begin(call, cause, budget.unwrap_or(RESEND_BUDGET));
    loop {
        // A crash while waiting must not put a refused write in doubt.
        let dismissed = call.shared.journal.dismiss(sent.intent).await.is_ok();
        let goes_on = dismissed
            && wait.pause().await
            && (blocked.is_none() || activity.may_release(budget.unwrap_or(RELEASE_LAG)));
        if !goes_on {
            wait.gave_up();
            return Err(Box::new(sent.applied));
        }
        match send_once(call, request).await {
            Ok((again, Meaning::Refused { .. })) => sent = again,
            Ok((sent, meaning)) => {
                match sent.applied.complaints.has_errors() {
                    true => wait.gave_up(),
                    false => wait.settled(Repair::SentAgain),
                }
                return Ok((sent, meaning));
            }
            Err(unsent) => {
                wait.gave_up();
                return Err(unsent);
            }
        }
    }
}

async fn send_once(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
) -> Result<(Sent, Meaning), Box<Applied>> {
    let (operation, activity) = (call.operation, &call.shared.activity);
    // After a crash, only a remote create needs more than a refresh.
    let is_remote_create = kind(request) == Write::Create && !call.recipes.local;
    let intended = is_remote_create.then(|| Intended::of(call, request));
    let before = match &intended {
        Some(intended) => Box::pin(look_before(call, intended)).await,
        None => None,
    };
    let at = call.shared.now();
    let intent = intend(call, kind(request), intended, at, before.clone()).await;
    let intent = intent.map_err(|error| Box::new(Applied::unsent(request, error)))?;

    let _creating = is_remote_create.then(|| activity.creating(operation, request.config.clone()));
    let watch = call.log.watch();
    let applied = call.provider.apply(operation, request).await;
    if let Some(id) = id_of(&applied.object.value).filter(|_| is_remote_create) {
        activity.claim(operation, id);
    }
    if !applied.complaints.has_errors() {
        call.has_reached.set(true);
    }
    let meaning = meaning::of(call, request, &applied, &watch);
    let sent = Sent {
        intent,
        at,
        before,
        applied,
        watch,
    };
    Ok((sent, meaning))
}

async fn intend(
    call: &Call<'_>,
    write: Write,
    intended: Option<Intended>,
    sent_at: Timestamp,
    before: Option<Look>,
) -> Result<IntentId, Complaint> {
    let operation = call.operation;
    let mut intent = Intent {
        address: operation.address().clone(),
        provider: operation.provider().clone(),
        write,
        sent_at,
        dependencies: Vec::new(),
        values: None,
        findings: Findings {
            before,
            ..Findings::default()
        },
    };
    if let Some(intended) = intended {
        intent.dependencies = operation.dependencies().to_vec();
        intent.values = Some(intended.store(call)?);
    }
    let stored = call.shared.journal.intend(intent).await;
    stored.map_err(journal_failure)
}
