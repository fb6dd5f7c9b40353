//! Settling the writes that an earlier run left open, before this one plans. It only reads.

mod inquiry;
mod presumed;

use firma_journal::{Fate, Intent, IntentId, Progress, Write, Written};
use firma_provider::{Complaint, Complaints, IdSource, Recovered, Repair, Reply};
use firma_syntax::Severity;

use self::inquiry::Inquiry;
use crate::call::Call;
use crate::call::shared::RECENT;
use crate::complaints::{half_made, in_doubt, journal_failure, not_to_be_deleted};
use crate::intended::{Intended, secrets, write_only};
use crate::search::{Absence, Found, Search, unseen_step};
use crate::values::id::id_of;
use crate::write::repeat;

/// What has been found so far.
struct Recovery {
    recovered: Recovered,
    warnings: Complaints,
}

pub(crate) async fn recover(call: &Call<'_>) -> Reply<Recovered> {
    let mut recovery = Recovery {
        recovered: Recovered::Nothing,
        warnings: Complaints::default(),
    };
    let errors = settle_all(call, &mut recovery).await.err();
    let has_value = errors.is_none() || !matches!(recovery.recovered, Recovered::Nothing);
    recovery.warnings.extend(errors.into_iter().flatten());
    Reply {
        value: has_value.then_some(recovery.recovered),
        complaints: recovery.warnings,
    }
}

async fn settle_all(call: &Call<'_>, recovery: &mut Recovery) -> Result<(), Complaints> {
    let intents = call.shared.journal.unsettled_at(call.operation.address());
    let (presumed, open): (Vec<_>, Vec<_>) =
        (intents.into_iter()).partition(|(_, intent)| intent.findings.presumed_gone);
    for (id, intent) in open {
        recovery.warnings.extend(cut_update(call, &intent));
        if let Some(found) = settle(call, id, intent).await? {
            *recovery = found;
        }
    }
    for (id, intent) in presumed {
        presumed::look_again(call, id, intent, &recovery.recovered).await?;
    }
    Ok(())
}

/// The warning for an update that a refresh will show as made, although a step may be missing.
fn cut_update(call: &Call, intent: &Intent) -> Option<Complaint> {
    let stored = (call.shared.journal).attributes(&intent.address);
    let stored = stored.filter(|_| intent.write == Write::Update)?;
    let step = unseen_step(call, Write::Update, Progress::Unknown, &stored)?;
    Some(Complaint::warning(
        "An earlier update was cut short",
        format!("{step} Check that it was made."),
    ))
}

async fn settle(
    call: &Call<'_>,
    id: IntentId,
    mut intent: Intent,
) -> Result<Option<Recovery>, Complaints> {
    let journal = &call.shared.journal;
    // The user can take an object back before any run has looked at it again.
    if intent.findings.progress == Progress::Stored {
        presumed::contest(call, id, &mut intent).await?;
    }
    let search = match call.recipes.local {
        true => None,
        false => Search::for_intent(call, &intent).await?,
    };
    let Some(mut search) = search else {
        // A refresh tells what came of an update or a delete, and a local object can be made again.
        if intent.write == Write::Delete && !call.recipes.local {
            journal.set_written(&intent.address, None);
            journal.answer(id);
            call.shared.activity.note_open_delete(&intent.address, id);
            return Ok(None);
        }
        journal.dismiss(id).await.map_err(journal_failure)?;
        return Ok(None);
    };
    let planned = &search.intended().object.value;
    let repeat = repeat::allowed(call, planned, &intent.findings);
    let inquiry = Inquiry {
        call,
        intent: &intent,
        repeat: repeat.filter(|_| call.operation.will_create()),
    };
    let (wait, seen) = inquiry.look(&mut search).await;
    let (absence, repeat) = (inquiry.absence(&search), inquiry.repeat);
    if let Some((object, flaw)) = seen {
        wait.settled(Repair::Confirmed(object.source));
        let recovery = take_up(call, id, intent, search.intended(), object, flaw);
        return recovery.await.map(Some);
    }
    if absence == Some(Absence::Shown) || (absence.is_some() && repeat.is_none()) {
        wait.settled(Repair::Absent);
        match inquiry.age() < RECENT {
            true => presumed::presume_gone(call, id).await?,
            false => journal.dismiss(id).await.map_err(journal_failure)?,
        }
        return Ok(None);
    }
    let mut evidence = intent.findings.evidence.clone();
    if evidence.is_empty() {
        evidence.push("The run that sent it ended before the answer came.".into());
    }
    evidence.truncate(1);
    evidence.extend(search.evidence(Some(&wait)));
    let error = in_doubt(&intent.address, intent.write, &evidence);
    let will_repeat = repeat.is_some() && !call.is_interrupted().await;
    match will_repeat {
        true => wait.settled(Repair::Repeated),
        false => wait.gave_up(),
    }
    let amended = journal.amend(id, |intent| {
        intent.findings.evidence = evidence;
        intent.findings.seems_absent = absence.is_some();
        search.add_to(&mut intent.findings);
    });
    amended.await.map_err(journal_failure)?;
    // The planned create takes the intent over.
    will_repeat.then_some(None).ok_or(error.into())
}

/// The intent stays open until a saved state holds the object, since a plan saves none.
async fn take_up(
    call: &Call<'_>,
    id: IntentId,
    intent: Intent,
    intended: &Intended,
    found: Found,
    flaw: Option<String>,
) -> Result<Recovery, Complaints> {
    let (shared, address, value) = (call.shared, &intent.address, &found.object.value);
    let findings = &intent.findings;
    let has_failed = findings.progress == Progress::Failed;
    let flaw = flaw.or(has_failed.then(|| "A step of its create failed.".to_owned()));
    let is_vouched_for =
        findings.acknowledged || found.source == IdSource::Answer || findings.given_id.is_some();
    let guess = (!is_vouched_for).then(|| {
        let secrets = secrets::of(call, intended);
        let id = id_of(value).map(|it| format!(", with the id {}", secrets::hide(it, &secrets)));
        let seen = format!(
            "An object that matches it has appeared since{}.",
            id.unwrap_or_default()
        );
        Vec::from_iter([seen].into_iter().chain(flaw.clone()))
    });
    // Tainted, it would be deleted at once, so the rest of the plan need not wait to learn that.
    let doubt = guess.as_ref().filter(|_| flaw.is_some());
    let amended = shared.journal.amend(id, |intent| {
        found.note_in(&mut intent.findings);
        intent.findings.evidence = doubt.cloned().unwrap_or_default();
    });
    amended.await.map_err(journal_failure)?;
    if let Some(evidence) = doubt {
        return Err(not_to_be_deleted(address, evidence).into());
    }
    shared.activity.written(address, value, call.habits);
    call.set_fate(value, Fate::Written);
    shared.companions.note(value);
    let written = Written {
        at: shared.now(),
        replaced: Vec::new(),
    };
    shared.journal.set_written(address, Some(written));

    let half_made = flaw.as_deref().map(|flaw| Complaint {
        severity: Severity::Warning,
        ..half_made(flaw)
    });
    let (write_only, sensitive_paths) = (intent.values)
        .map(|it| (it.write_only, it.sensitive_paths))
        .unwrap_or_default();
    let warning = half_made.or_else(|| write_only::caveat(&write_only));
    Ok(Recovery {
        warnings: warning.into_iter().collect(),
        recovered: Recovered::Created {
            object: found.object,
            dependencies: intent.dependencies,
            sensitive_paths,
            tainted: flaw.is_some(),
            if_deleted: guess.map(|evidence| Box::new(not_to_be_deleted(address, &evidence))),
        },
    })
}
