//! Objects that count as gone, though they were written so recently that they may only be late.
//!
//! Runs go on without such an object, since it is far more often deleted than late. Each reads it
//! once more, until it is too old to be late. If it is back, only the user can say whose it is:
//! it may have a successor by now, or someone may have made another under its name. If that may be
//! a create of ours, the values that the state once had cannot be trusted again.

use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_journal::{Intent, IntentId, Progress};
use firma_provider::{Cause, Complaints, IdSource, Object, Recovered, Repair};
use firma_value::convert;

use crate::call::Call;
use crate::call::shared::RECENT;
use crate::call::wait::Wait;
use crate::complaints::{is_back, journal_failure};
use crate::intended::secrets;
use crate::search::Search;
use crate::values::id::{ID, id_of};
use crate::values::likeness::alike;

/// Lets runs go on without the object of this intent.
pub(super) async fn presume_gone(call: &Call<'_>, id: IntentId) -> Result<(), Complaints> {
    let amended = call.shared.journal.amend(id, |intent| {
        intent.findings.presumed_gone = true;
        intent.findings.evidence.clear();
    });
    Ok(amended.await.map_err(journal_failure)?)
}

/// Fails if the object is back, unless it is the one that this run has just `recovered`.
pub(super) async fn look_again(
    call: &Call<'_>,
    id: IntentId,
    mut intent: Intent,
    recovered: &Recovered,
) -> Result<(), Complaints> {
    let journal = &call.shared.journal;
    let dismiss = async || Ok(journal.dismiss(id).await.map_err(journal_failure)?);
    let Some(mut search) = Search::for_intent(call, &intent).await? else {
        return dismiss().await;
    };
    let is_too_old = call.shared.now().since(intent.last_sent_at()) >= RECENT;

    let mut wait = Wait::begin(call, Cause::PresumedGone, Duration::ZERO);
    wait.count_attempt();
    let read = call.unless_interrupted(read(call, &intent, &mut search));
    let read = read.await;
    let object = match read.unwrap_or(Reading::Failed) {
        Reading::There(object) => object,
        missed => {
            wait.gave_up();
            return match missed {
                Reading::Absent if is_too_old => dismiss().await,
                // The read that showed it to an earlier run was the stale one.
                Reading::Absent if intent.bars_create() => presume_gone(call, id).await,
                _ => Ok(()),
            };
        }
    };
    wait.settled(Repair::Confirmed(IdSource::Provider));
    let object_id = object.as_ref().and_then(|it| id_of(&it.value));
    if object_id.is_some_and(|it| is_accounted_for(call, it, recovered)) {
        return dismiss().await;
    }
    if let Some(object) = &object
        && equals_successor(call, object, recovered)
        && call
            .unless_interrupted(search.probe().ignores_id(object))
            .await
            == Some(true)
    {
        return dismiss().await;
    }
    let secrets = secrets::of(call, search.intended());
    let mut evidence = vec![match object_id {
        Some(it) => format!(
            "It counted as gone, but is there, with the id {}.",
            secrets::hide(it, &secrets)
        ),
        None => "It counted as gone, but is there.".to_owned(),
    }];
    // Only the watch for an object that a state has held carries that object's values.
    if intent.findings.acknowledged {
        evidence.extend(contest(call, id, &mut intent).await?.map(|rival| {
            format!(
                "The create of {rival} is not settled, and may have made it anew. If you take it \
                 back, it is tainted."
            )
        }));
    }
    let error = is_back(&intent.address, &evidence);
    let amended = journal.amend(id, |intent| intent.findings.evidence = evidence);
    amended.await.map_err(journal_failure)?;
    Err(error.into())
}

/// Marks the object of `intent` as contested if another open create, at any address, may have made
/// one with its id, and gives that create's instance. The mark outlasts the other create: an id
/// that is made of a name does not tell the user which of the two objects is there.
pub(super) async fn contest(
    call: &Call<'_>,
    id: IntentId,
    intent: &mut Intent,
) -> Result<Option<ResourceInstance>, Complaints> {
    let journal = &call.shared.journal;
    let mut others = journal.unsettled().into_iter().filter(|(it, _)| *it != id);
    let Some((_, rival)) = others.find(|(_, other)| other.may_make_same_id(intent)) else {
        return Ok(None);
    };
    intent.findings.progress = Progress::Contested;
    let amended = journal.amend(id, |it| it.findings.progress = Progress::Contested);
    amended.await.map_err(journal_failure)?;
    Ok(Some(rival.address))
}

/// What one look for the object has shown.
enum Reading {
    /// With no object, there is one under its name that differs from what was sent.
    There(Option<Object>),
    Absent,
    Failed,
}

async fn read(call: &Call<'_>, intent: &Intent, search: &mut Search<'_>) -> Reading {
    if intent.findings.id.is_some() {
        return match call
            .read(call.provider, &search.intended().object)
            .await
            .value
        {
            Some(object) if object.value.is_null() => Reading::Absent,
            Some(object) => Reading::There(Some(object)),
            None => Reading::Failed,
        };
    }
    match search.look().await.into_found() {
        Some(found) => Reading::There(Some(found.object)),
        None if search.has_found_namesake() => Reading::There(None),
        None if search.has_failed() || search.has_run_out_of_time() => Reading::Failed,
        None => Reading::Absent,
    }
}

/// An id that is made of a name comes back with the next object of that name.
fn is_accounted_for(call: &Call, id: &str, recovered: &Recovered) -> bool {
    let (address, provider) = (call.operation.address(), call.operation.provider());
    matches!(recovered, Recovered::Created { object, .. } if id_of(&object.value) == Some(id))
        || call
            .shared
            .journal
            .holder(address, Some(provider), id)
            .is_some()
}

/// Whether the instance now has an object like `found`, but for its id. Where reads go by the
/// arguments and the id is only a label, as with an attachment, the two are one.
fn equals_successor(call: &Call, found: &Object, recovered: &Recovered) -> bool {
    let successor = match recovered {
        Recovered::Created { object, .. } => Some(object.value.clone()),
        _ => call.shared.journal.attributes(call.operation.address()),
    };
    let relabelled = || {
        let successor = convert(&successor?, call.block().implied_type()).ok()?;
        successor.with_attribute(ID, found.value.get(ID)?.clone())
    };
    relabelled().is_some_and(|it| alike(&it, &found.value))
}
