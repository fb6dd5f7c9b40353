//! Settling the writes that an earlier run left open, before this one plans. It only reads.

use std::time::Duration;

use firma_journal::{Fate, Intent, IntentId, JournalError, Write, Written};
use firma_provider::{Cause, Complaint, Complaints, Object, Recovered, Repair, Reply};

use crate::call::{Call, id_of};
use crate::doubt::in_doubt;
use crate::presumed;
use crate::run::RECENT;
use crate::search::{Search, Sighting};
use crate::target::Target;
use crate::wait::{READ_BUDGET, Wait};
use crate::write::journal_failure;
use crate::write_only;

/// How long to look for a write that has had its whole budget to appear.
const LEAST_BUDGET: Duration = Duration::from_secs(5);

pub(crate) async fn recover(call: &Call<'_>) -> Reply<Recovered> {
    let mut recovered = Recovered::Nothing;
    let intents = call.run.journal.unsettled_at(call.operation.address());
    let values = intents.into_iter().rev().find_map(|(_, it)| it.values);
    let caveat = values.and_then(|it| write_only::caveat(&it.write_only));
    match settle_all(call, &mut recovered).await {
        Ok(()) if matches!(recovered, Recovered::Nothing) => Reply::ok(recovered),
        Ok(()) => Reply {
            value: Some(recovered),
            complaints: caveat.into_iter().collect(),
        },
        Err(complaints) => Reply {
            value: Some(recovered).filter(|it| !matches!(it, Recovered::Nothing)),
            complaints,
        },
    }
}

async fn settle_all(call: &Call<'_>, recovered: &mut Recovered) -> Result<(), Complaints> {
    let intents = call.run.journal.unsettled_at(call.operation.address());
    let (presumed, open): (Vec<_>, Vec<_>) =
        (intents.into_iter()).partition(|(_, intent)| intent.findings.presumed_gone);
    for (id, intent) in open {
        match settle(call, id, intent).await? {
            Recovered::Nothing => {}
            found => *recovered = found,
        }
    }
    for (id, intent) in presumed {
        presumed::look_again(call, id, intent, recovered).await?;
    }
    Ok(())
}

async fn settle(call: &Call<'_>, id: IntentId, intent: Intent) -> Result<Recovered, Complaints> {
    let journal = &call.run.journal;
    let values = intent.values.as_ref().filter(|_| !call.rules.local);
    let Some(values) = values else {
        // A refresh tells what came of a delete or of an unanswered update, and a local object
        // can be made again.
        if intent.write == Write::Delete {
            journal.set_written(&intent.address, None);
        }
        journal.dismiss(id).await.map_err(unjournaled)?;
        return Ok(Recovered::Nothing);
    };
    let target = Target::restore(call, values).await?;
    let age = call.run.now().since(intent.sent_at);
    let budget = READ_BUDGET.saturating_sub(age).max(LEAST_BUDGET);
    let mut wait = Wait::begin(call, Cause::EarlierRun, budget);
    let mut search = Search::new(call, intent.write, target, &intent.findings);

    if let Some((object, repair)) = look(call, &mut search, &mut wait).await {
        wait.settled(repair);
        return found(call, id, intent, object).await;
    }
    let is_old = call.run.now().since(intent.sent_at) >= READ_BUDGET;
    if intent.write == Write::Update {
        wait.gave_up();
    } else if is_old && search.shows_absence() {
        wait.settled(Repair::Absent);
        if call.run.now().since(intent.sent_at) < RECENT {
            presumed::presume_gone(call, id).await?;
            return Ok(Recovered::Nothing);
        }
    } else {
        let mut evidence = intent.findings.evidence;
        if evidence.is_empty() {
            evidence.push("The run that sent it ended before the answer came.".into());
        }
        evidence.truncate(1);
        evidence.extend(search.evidence(&wait));
        wait.gave_up();
        let error = in_doubt(&intent.address, intent.write, &evidence);
        let amended = journal.amend(id, |intent| {
            intent.findings.evidence = evidence;
            search.add_to(&mut intent.findings);
        });
        amended.await.map_err(unjournaled)?;
        return Err(error.into());
    }
    journal.dismiss(id).await.map_err(unjournaled)?;
    Ok(Recovered::Nothing)
}

/// Reads until the object is whole. A new object that is surely ours counts even if it differs:
/// the plan that follows shows what is left to do.
async fn look(
    call: &Call<'_>,
    search: &mut Search<'_>,
    wait: &mut Wait<'_>,
) -> Option<(Object, Repair)> {
    wait.count_attempt();
    let mut differing = None;
    loop {
        match call.unless_interrupted(search.look()).await? {
            Sighting::Whole(found) => return Some((found.object, Repair::Confirmed(found.source))),
            Sighting::Differs { found, .. } if search.is_for_create() => {
                differing = Some((found.object, Repair::Confirmed(found.source)));
            }
            Sighting::Unprovable => return None,
            Sighting::Differs { .. } | Sighting::Nothing => {}
        }
        if (differing.is_some() && wait.waited() >= LEAST_BUDGET) || !wait.pause().await {
            return differing;
        }
    }
}

/// The intent stays open until a saved state holds the object, since a plan saves none.
async fn found(
    call: &Call<'_>,
    id: IntentId,
    intent: Intent,
    object: Object,
) -> Result<Recovered, Complaints> {
    let (run, address) = (call.run, &intent.address);
    run.activity.written(address, &object.value);
    call.set_fate(&object.value, Fate::Written);
    run.journal.set_written(
        address,
        Some(Written {
            at: run.now(),
            replaced: Vec::new(),
        }),
    );
    if intent.write == Write::Update {
        run.journal.answer(id);
        return Ok(Recovered::Updated(object));
    }
    let object_id = id_of(&object.value).map(String::from);
    let amended = run.journal.amend(id, |intent| {
        intent.findings.acknowledged = true;
        intent.findings.id = object_id;
        intent.findings.evidence.clear();
    });
    amended.await.map_err(unjournaled)?;
    Ok(Recovered::Created {
        object,
        dependencies: intent.dependencies,
        sensitive_paths: intent.values.map(|v| v.sensitive_paths).unwrap_or_default(),
    })
}

pub(crate) fn unjournaled(error: JournalError) -> Complaint {
    journal_failure(&error)
}
