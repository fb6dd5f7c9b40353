//! Objects that count as gone, though they were written so recently that they may only be late.
//!
//! Runs go on without such an object, since it is far more often deleted than late. Each reads it
//! once more, until it is too old to be late. If it is back, only the user can say whose it is:
//! it may have a successor by now, or someone may have made another under its name.

use std::time::Duration;

use firma_journal::{Intent, IntentId, Write};
use firma_provider::{Cause, Complaints, IdSource, Object, Recovered, Repair};
use firma_value::convert;

use crate::call::Call;
use crate::doubt::is_back;
use crate::id::{ID, id_of};
use crate::likeness::alike;
use crate::recover::unjournaled;
use crate::run::RECENT;
use crate::search::Search;
use crate::secrets;
use crate::target::Target;
use crate::wait::Wait;

/// Lets runs go on without the object of this intent.
pub(crate) async fn presume_gone(call: &Call<'_>, id: IntentId) -> Result<(), Complaints> {
    let amended = call.run.journal.amend(id, |intent| {
        intent.findings.presumed_gone = true;
        intent.findings.evidence.clear();
    });
    Ok(amended.await.map_err(unjournaled)?)
}

/// Fails if the object is back, unless it is the one that this run has just `recovered`.
pub(crate) async fn look_again(
    call: &Call<'_>,
    id: IntentId,
    intent: Intent,
    recovered: &Recovered,
) -> Result<(), Complaints> {
    let journal = &call.run.journal;
    let dismiss = async || Ok(journal.dismiss(id).await.map_err(unjournaled)?);
    let Some(values) = &intent.values else {
        return dismiss().await;
    };
    let target = Target::restore(call, values).await?;
    let secrets = secrets::of(call, &target);
    let is_too_old = call.run.now().since(intent.sent_at) >= RECENT;

    let mut wait = Wait::begin(call, Cause::PresumedGone, Duration::ZERO);
    wait.count_attempt();
    let read = call.unless_interrupted(read(call, &intent, target.clone()));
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
    if let Some(object) = object
        .as_ref()
        .filter(|it| equals_successor(call, it, recovered))
    {
        let search = Search::new(
            call,
            Write::Create,
            target,
            &intent.findings,
            intent.sent_at,
        );
        if call.unless_interrupted(search.ignores_id(object)).await == Some(true) {
            return dismiss().await;
        }
    }
    let evidence = match object_id {
        Some(it) => format!(
            "It counted as gone, but is there, with the id {}.",
            secrets::hide(it, &secrets)
        ),
        None => "It counted as gone, but is there.".to_owned(),
    };
    let error = is_back(&intent.address, &evidence);
    let amended = journal.amend(id, |intent| intent.findings.evidence = vec![evidence]);
    amended.await.map_err(unjournaled)?;
    Err(error.into())
}

/// What one look for the object has shown.
enum Reading {
    /// With no object, there is one under its name that differs from what was sent.
    There(Option<Object>),
    Absent,
    Failed,
}

async fn read(call: &Call<'_>, intent: &Intent, target: Target) -> Reading {
    if intent.findings.id.is_some() {
        return match call.read(call.provider, &target.object).await.value {
            Some(object) if object.value.is_null() => Reading::Absent,
            Some(object) => Reading::There(Some(object)),
            None => Reading::Failed,
        };
    }
    let mut search = Search::new(
        call,
        Write::Create,
        target,
        &intent.findings,
        intent.sent_at,
    );
    match search.look().await.into_found() {
        Some(found) => Reading::There(Some(found.object)),
        None if search.has_found_namesake() => Reading::There(None),
        None if search.has_failed() => Reading::Failed,
        None => Reading::Absent,
    }
}

/// An id that is made of a name comes back with the next object of that name.
fn is_accounted_for(call: &Call, id: &str, recovered: &Recovered) -> bool {
    let (address, provider) = (call.operation.address(), call.operation.provider());
    matches!(recovered, Recovered::Created { object, .. } if id_of(&object.value) == Some(id))
        || call.run.journal.holder(address, provider, id).is_some()
}

/// Whether the instance now has an object like `found`, but for its id. Where reads go by the
/// arguments and the id is only a label, as with an attachment, the two are one.
fn equals_successor(call: &Call, found: &Object, recovered: &Recovered) -> bool {
    let successor = match recovered {
        Recovered::Created { object, .. } => Some(object.value.clone()),
        _ => call.run.journal.attributes(call.operation.address()),
    };
    let relabelled = || {
        let successor = convert(&successor?, call.block().implied_type()).ok()?;
        successor.with_attribute(ID, found.value.get(ID)?.clone())
    };
    relabelled().is_some_and(|it| alike(&it, &found.value))
}

/// Ends the watch for each earlier create of the same values as `create`, which has made an
/// object. Their id is made of those values, so there is no second object to wait for.
pub(crate) fn supersede(call: &Call, create: IntentId) {
    let journal = &call.run.journal;
    let intents = journal.unsettled_at(call.operation.address());
    let config = |intent: &Intent| Some(intent.values.as_ref()?.config.get().to_owned());
    let watched = intents.iter().filter(|(_, it)| it.findings.presumed_gone);
    for (id, earlier) in watched.filter(|(_, it)| !it.findings.acknowledged) {
        let repeats =
            |(its_id, it): &(IntentId, Intent)| *its_id == create && config(it) == config(earlier);
        if intents.iter().any(repeats) {
            journal.answer(*id);
        }
    }
}
