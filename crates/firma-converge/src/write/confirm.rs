//! Finding out what a doubtful write did, and finishing it.

use std::time::Duration;

use firma_journal::{Findings, IntentId, Write};
use firma_provider::{
    Applied, ApplyRequest, Cause, Complaint, Complaints, Object, Planned, Repair, Verdict,
};

use super::send::{Sent, send};
use super::{Doubt, doubt, journal_failure, kind};
use crate::call::{Call, id_of};
use crate::doubt::in_doubt;
use crate::search::{Found, Search, Sighting, logged_ids};
use crate::target::Target;
use crate::wait::{SHORT_BUDGET, Wait};

/// For how long an object must differ before that is taken for the truth and not for lag, when
/// the provider has reported an error. Without one it is [`SHORT_BUDGET`].
const PATIENCE_AFTER_ERROR: Duration = Duration::from_secs(5);

/// How a search ended.
enum Ending {
    Repaired(Object, Repair),
    /// The object is ours, but is not what was approved and cannot be made so.
    Faulty(Object, Complaints),
    /// No read confirmed the write.
    Unconfirmed,
}

pub(super) async fn confirm(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    sent: Sent,
    doubt: Doubt,
) -> Applied {
    let (write, intent) = (kind(request), sent.intent);
    let mut target = Target::of(call, request);
    if !sent.applied.object.value.is_null() {
        target.object = sent.applied.object.clone();
        target.object.value = target.object.value.unknown_as_null();
    }
    let findings = findings(call, &target, &sent, &doubt.cause);
    let mut applied = sent.applied;
    let stored = store(call, intent, &target, &findings).await;

    let patience = match doubt.cause {
        Cause::DependencyNotVisible(_) => Duration::ZERO,
        _ if applied.complaints.has_errors() => PATIENCE_AFTER_ERROR,
        _ => SHORT_BUDGET,
    };
    let mut search = Search::new(call, write, target, &findings);
    if applied.verdict == Verdict::Unanswered {
        search.use_spare_only();
    }
    let mut wait = Wait::begin(call, doubt.cause, doubt.budget);
    match look(call, &mut search, &mut wait, intent, patience).await {
        Ending::Repaired(object, repair) => {
            wait.settled(repair);
            applied.complaints.retain(|complaint| !complaint.is_error());
            return Applied {
                object,
                verdict: Verdict::Repaired,
                ..applied
            };
        }
        Ending::Faulty(object, complaints) => {
            wait.gave_up();
            add_new(&mut applied.complaints, complaints);
            return Applied {
                object,
                verdict: Verdict::Answered,
                ..applied
            };
        }
        Ending::Unconfirmed => {}
    }

    let evidence = [findings.evidence, search.evidence(&wait)].concat();
    wait.gave_up();
    if search.is_unprovable() && !applied.object.value.is_null() {
        // Nothing can ever tell more than the provider's own answer did.
        return applied;
    }
    applied
        .complaints
        .push(in_doubt(call.operation.address(), write, &evidence));
    let amended = call.run.journal.amend(intent, |intent| {
        intent.findings.evidence = evidence;
        search.add_to(&mut intent.findings);
    });
    let amended = amended.await;
    applied
        .complaints
        .extend(stored.err().or(amended.err().map(|e| journal_failure(&e))));
    // A read keeps the planned values that the cloud does not return, so none is taken for the
    // truth.
    let object = request.prior.clone();
    Applied {
        object,
        verdict: Verdict::InDoubt,
        ..applied
    }
}

/// Reads until the object is whole. If it goes on differing, makes one update towards the
/// approved values.
async fn look(
    call: &Call<'_>,
    search: &mut Search<'_>,
    wait: &mut Wait<'_>,
    intent: IntentId,
    patience: Duration,
) -> Ending {
    let (mut differs_since, mut updated) = (None, None);
    while wait.pause().await {
        match call.unless_interrupted(search.look()).await {
            None | Some(Sighting::Unprovable) => break,
            Some(Sighting::Nothing) => {}
            Some(Sighting::Whole(Found { object, source })) => {
                let repair = updated.map_or(Repair::Confirmed(source), Repair::Updated);
                return Ending::Repaired(object, repair);
            }
            Some(Sighting::Differs { found, update }) => {
                let since = *differs_since.get_or_insert(wait.waited());
                if wait.waited() - since < patience || updated.is_some() {
                    continue;
                }
                let Some(update) = update else {
                    return Ending::Faulty(found.object, needs_replacement().into());
                };
                if let Some(ending) = finish(call, search, intent, &found, &update).await {
                    return ending;
                }
                updated = Some(found.source);
            }
        }
    }
    Ending::Unconfirmed
}

/// Makes the update that brings a found object to the approved values. `None` if the answer to
/// that is doubtful too, and the search goes on.
async fn finish(
    call: &Call<'_>,
    search: &mut Search<'_>,
    intent: IntentId,
    found: &Found,
    update: &Planned,
) -> Option<Ending> {
    let (journal, config) = (&call.run.journal, search.target().config.clone());
    let id = id_of(&found.object.value).map(String::from);
    if let Err(error) = journal
        .amend(intent, |intent| intent.findings.id = id)
        .await
    {
        return Some(Ending::Faulty(
            found.object.clone(),
            journal_failure(&error).into(),
        ));
    }
    let request = ApplyRequest {
        type_name: call.type_name,
        prior: &found.object,
        planned: &update.object,
        config: &config,
    };
    let applied = match send(call, request).await {
        Ok(sent) => {
            // The first intent stays open, and leads the next run to the same object.
            let _ = journal.dismiss(sent.intent).await;
            sent.applied
        }
        Err(applied) => *applied,
    };
    if doubt(call, Write::Update, &applied).is_some() {
        search.aim_at(Target::of(call, request), found.source);
        return None;
    }
    if !applied.complaints.has_errors() {
        return Some(Ending::Repaired(
            applied.object,
            Repair::Updated(found.source),
        ));
    }
    Some(Ending::Faulty(found.object.clone(), applied.complaints))
}

fn findings(call: &Call, target: &Target, sent: &Sent, cause: &Cause) -> Findings {
    let answer = match cause {
        Cause::LostWrite => "The provider reported no error, and returned no object.",
        Cause::Unanswered => "The call ended before the answer to the write came.",
        _ => "The provider made the write, and then failed to finish or to read it back.",
    };
    let mut findings = Findings {
        acknowledged: *cause != Cause::Unanswered,
        id: id_of(&sent.applied.object.value).map(String::from),
        evidence: vec![answer.into()],
        ..Findings::default()
    };
    if findings.id.is_none() {
        (findings.logged_ids, findings.logged_guesses) = logged_ids(call, target, &sent.log);
    }
    findings
}

/// Stores the clues before any wait, so that a crash does not lose them.
async fn store(
    call: &Call<'_>,
    intent: IntentId,
    target: &Target,
    findings: &Findings,
) -> Result<(), Complaint> {
    let values = target.store(call)?;
    let amended = call.run.journal.amend(intent, |intent| {
        intent.values = Some(values);
        intent.findings = findings.clone();
    });
    amended.await.map_err(|error| journal_failure(&error))
}

fn add_new(complaints: &mut Complaints, more: Complaints) {
    for complaint in more {
        if !complaints.contains(&complaint) {
            complaints.push(complaint);
        }
    }
}

fn needs_replacement() -> Complaint {
    Complaint::error(
        "Object differs from the plan",
        "The write was made, but the object as it reads back could match the configuration only \
         by being replaced, which was not approved. The state holds it as it is; plan again to \
         see the difference.",
    )
}
