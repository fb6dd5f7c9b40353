//! Finding out what a doubtful write did, and finishing it.

use std::time::Duration;

use firma_journal::{Findings, IntentId, Progress, Write};
use firma_provider::{
    Applied, ApplyRequest, Cause, Complaint, Complaints, IdSource, Object, Repair, Verdict,
};

use super::meaning::{Doubt, FailedPart, Meaning, OpenStep};
use super::repeat::{self, Earlier};
use super::send::{Sent, send};
use super::{kind, settle};
use crate::answer::record::{ObjectNames, Transcript};
use crate::answer::wording;
use crate::call::Call;
use crate::call::shared::RECENT;
use crate::call::wait::{SHORT_BUDGET, Wait};
use crate::complaints::{half_made, in_doubt, journal_failure, overruled};
use crate::intended::Intended;
use crate::recipe::{Repeat, innermost};
use crate::refresh;
use crate::search::{Found, Search, Sighting, Update, logged_ids};
use crate::values::id::id_of;
use crate::values::likeness::alike;
use crate::values::parts::strings;
use crate::values::words::mentions;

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

/// The search for one write's object, and the update that may finish it.
struct Confirmation<'a> {
    call: &'a Call<'a>,
    search: Search<'a>,
    intent: IntentId,
    /// A step that was refused or lost, until an update has made it.
    step: Option<OpenStep>,
    /// The innermost causes of the errors that left the step open.
    step_causes: Vec<String>,
    /// Whether the create is sent again if nothing is found, which is quicker than to wait.
    can_be_repeated: bool,
    /// Whether the look is so old that anyone may have made the object, which is then left as it is.
    may_be_foreign: bool,
    /// Whether it is an unanswered update that a stale read would show as made.
    only_goes_back: bool,
}

/// What came of an update that should finish an object.
enum Attempt {
    Over(Ending),
    /// It was refused as the object is not visible to writes yet.
    TooEarly,
    /// Its answer is doubtful too.
    Doubtful,
}

pub(super) async fn confirm(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    sent: Sent,
    doubt: Doubt,
) -> Applied {
    let (write, intent) = (kind(request), sent.intent);
    let intended = Intended::after(call, request, &sent.applied.object);
    let findings = Findings {
        acknowledged: sent.known.acknowledged || doubt.cause != Cause::Unanswered,
        ..sent.findings(call, &intended, doubt.progress, &doubt.grounds)
    };
    let stored = match write {
        Write::Create => store(call, intent, &intended, &findings).await,
        // The next run's refresh reads from the prior object too.
        _ => Ok(()),
    };
    let mut applied = sent.applied;
    let patience = match doubt.step {
        Some(_) => Duration::ZERO,
        None if applied.complaints.has_errors() => PATIENCE_AFTER_ERROR,
        None => SHORT_BUDGET,
    };
    // A provider that has died is not asked for more writes.
    let may_repeat = write == Write::Create
        && !findings.acknowledged
        && findings.repeated_at.is_none()
        && applied.verdict == Verdict::Answered
        && stored.is_ok();
    let repeat = repeat::allowed(call, &intended.object.value, &findings).filter(|_| may_repeat);
    let mut search = Search::new(call, write, intended, &findings, sent.at);
    if applied.verdict == Verdict::Unanswered {
        search.use_spare_only();
    }
    let only_goes_back = doubt.cause == Cause::Unanswered
        && refresh::only_goes_back(call, &request.prior.value, &request.planned.value);
    let mut wait = Wait::begin(call, doubt.cause, doubt.budget);
    let mut confirmation = Confirmation {
        call,
        search,
        intent,
        step: doubt.step,
        step_causes: causes(&applied.complaints),
        can_be_repeated: repeat.is_some(),
        only_goes_back,
        may_be_foreign: findings.repeated_at.is_some()
            && !findings.acknowledged
            && call.shared.now().since(sent.at) >= RECENT,
    };
    let ending = match repeat {
        Some(Repeat::Overwrites) => Ending::Unconfirmed,
        _ => confirmation.run(&mut wait, patience).await,
    };
    let search = confirmation.search;
    match ending {
        Ending::Repaired(object, repair) => {
            wait.settled(repair);
            return repaired(applied, object, &doubt.grounds);
        }
        Ending::Faulty(object, complaints) => {
            wait.gave_up();
            return faulty(applied, object, complaints);
        }
        Ending::Unconfirmed if repeat.is_some() && !call.is_interrupted().await => {
            let earlier = Earlier {
                intent,
                at: sent.at,
                known: findings,
            };
            return Box::pin(send_again(call, request, &earlier, applied, wait)).await;
        }
        Ending::Unconfirmed => {}
    }
    let evidence = search.evidence(Some(&wait));
    wait.gave_up();
    let is_hopeless = search.is_unprovable() || findings.progress == Progress::Failed;
    if is_hopeless && !applied.object.value.is_null() {
        // Nothing can ever tell more than the provider's own answer did.
        return applied;
    }
    applied.complaints.extend(stored.err());
    let evidence = [findings.evidence, evidence].concat();
    leave_in_doubt(call, request, intent, &search, evidence, applied).await
}

/// The outcome of a second create, after the `first` has got no answer.
async fn send_again(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    earlier: &Earlier,
    first: Applied,
    mut wait: Wait<'_>,
) -> Applied {
    wait.count_attempt();
    let answered = send(call, request, Some(earlier)).await;
    match &answered {
        Ok((sent, _)) if !sent.applied.complaints.has_errors() => wait.settled(Repair::Repeated),
        _ => wait.gave_up(),
    }
    let mut applied = match answered {
        Ok((sent, meaning)) => settle(call, request, sent, meaning).await,
        Err(mut refused) => {
            let error = in_doubt(
                call.operation.address(),
                Write::Create,
                &earlier.known.evidence,
            );
            refused.complaints.push(error);
            refused.verdict = Verdict::InDoubt;
            *refused
        }
    };
    if applied.complaints.has_errors() {
        applied.complaints.extend(first.complaints);
        return applied;
    }
    let grounds = earlier.known.evidence.join(" ");
    let grounds = format!("{grounds} It cannot make a second object, and was sent again.");
    applied
        .complaints
        .extend(overruled(first.complaints, &grounds));
    applied.verdict = Verdict::Repaired;
    applied
}

/// Looks once for what a failed create has left, so that the state holds it, tainted.
pub(super) async fn salvage(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    sent: Sent,
    failed_part: FailedPart,
) -> Applied {
    let (intent, intended) = (sent.intent, Intended::of(call, request));
    let grounds = "The cloud accepted a write, and the provider failed and returned no object.";
    let progress = match failed_part {
        FailedPart::Cloud | FailedPart::Step => Progress::Failed,
        FailedPart::Provider => Progress::Unknown,
    };
    // What the cloud has accepted has failed, so an object under its name need not be its own.
    let findings = Findings {
        acknowledged: false,
        ..sent.findings(call, &intended, progress, grounds)
    };
    let mut applied = sent.applied;
    let stored = store(call, intent, &intended, &findings).await;
    applied.complaints.extend(stored.err());

    let mut search = Search::new(call, Write::Create, intended, &findings, sent.at);
    search.take_in_any_state();
    let mut wait = Wait::begin(call, Cause::FailedCreate, Duration::ZERO);
    wait.count_attempt();
    let sighting = call.unless_interrupted(search.look()).await;
    wait.gave_up();
    // Overlapping creates share one log, and one look cannot sort out whose each id is.
    let is_shared = findings.logged_ids.len() > 1;
    let found = sighting.and_then(Sighting::into_found);
    match found.filter(|it| !(is_shared && it.source == IdSource::Log)) {
        Some(found) => faulty(applied, found.object, Complaints::default()),
        None if failed_part != FailedPart::Cloud
            || findings.repeated_at.is_some()
            || search.has_found_newcomer()
            || search.has_run_out_of_time() =>
        {
            let evidence = [findings.evidence, search.evidence(None)].concat();
            leave_in_doubt(call, request, intent, &search, evidence, applied).await
        }
        None => applied,
    }
}

impl Confirmation<'_> {
    /// Reads until the object is whole. If it goes on differing, makes one update towards the
    /// approved values.
    async fn run(&mut self, wait: &mut Wait<'_>, patience: Duration) -> Ending {
        let (mut differs_since, mut updated) = (None, None);
        if self.can_be_repeated {
            self.search.put_off_guesses();
        }
        while wait.pause().await {
            let (found, update, is_lasting) =
                match self.call.unless_interrupted(self.search.look()).await {
                    None | Some(Sighting::Unprovable) => break,
                    Some(Sighting::Nothing)
                        if self.can_be_repeated && !self.search.has_found_newcomer() =>
                    {
                        break;
                    }
                    Some(Sighting::Nothing) => continue,
                    Some(Sighting::Flawed(..) | Sighting::Differs { .. })
                        if self.may_be_foreign =>
                    {
                        break;
                    }
                    Some(Sighting::Flawed(found, flaw)) => return self.flawed(found.object, &flaw),
                    Some(Sighting::Whole(found)) if self.only_goes_back => {
                        return self.flawed(found.object, refresh::GOES_BACK);
                    }
                    Some(Sighting::Whole(found)) => match self.restating(&found).await {
                        Some((found, update)) => (found, Some(update), true),
                        None => {
                            let confirmed = Repair::Confirmed(found.source);
                            return self
                                .whole(found.object, updated.map_or(confirmed, Repair::Updated));
                        }
                    },
                    Some(Sighting::Differs {
                        found,
                        update,
                        is_lasting,
                        ..
                    }) => (found, update, is_lasting),
                };
            let since = *differs_since.get_or_insert(wait.waited());
            // A create that the budget leaves in doubt needs a person.
            let is_urgent = self.search.is_for_create() && wait.is_half_spent();
            let is_patient = wait.waited() - since < patience && !is_urgent;
            if (is_patient && !is_lasting) || updated.is_some() {
                continue;
            }
            let Some(update) = update else {
                return Ending::Faulty(found.object, needs_replacement().into());
            };
            match self.finish(&found, &update).await {
                Attempt::Over(ending) => return ending,
                Attempt::TooEarly => {}
                Attempt::Doubtful => updated = Some(found.source),
            }
        }
        Ending::Unconfirmed
    }

    /// An update that sends the open step's arguments again, as they are. No plan shows the lack of
    /// a step that sets what the cloud has by default.
    async fn restating(&self, found: &Found) -> Option<(Found, Box<Update>)> {
        let Some(OpenStep::Operation { request, .. }) = &self.step else {
            return None;
        };
        self.search.restating(found, request).await
    }

    /// Makes the update that brings a found object to the approved values.
    async fn finish(&mut self, found: &Found, update: &Update) -> Attempt {
        let (call, journal) = (self.call, &self.call.shared.journal);
        let give_up = |complaints| Attempt::Over(Ending::Faulty(found.object.clone(), complaints));
        let noted = journal.amend(self.intent, |it| found.note_in(&mut it.findings));
        if let Err(error) = noted.await {
            return give_up(journal_failure(error).into());
        }
        let request = ApplyRequest {
            type_name: call.type_name,
            prior: &found.object,
            planned: &update.planned,
            config: &update.config,
        };
        let (sent, meaning) = match send(call, request, None).await {
            Ok(answered) => answered,
            Err(applied) => return give_up(applied.complaints),
        };
        // The first intent stays open, and leads the next run to the same object.
        let _ = journal.dismiss(sent.intent).await;
        self.step
            .take_if(|step| has_made(call, step, request, &sent));
        match meaning {
            Meaning::Doubtful(Doubt { step: Some(_), .. }) => Attempt::TooEarly,
            Meaning::Doubtful(doubt) => {
                let intended = Intended::after(call, request, &sent.applied.object);
                self.search.aim_at(intended, found.source, doubt.progress);
                Attempt::Doubtful
            }
            // An update's own calls may not tell that these words are about the object itself.
            Meaning::Stands
                if self.step.is_some() && causes(&sent.applied.complaints) == self.step_causes =>
            {
                Attempt::TooEarly
            }
            _ if sent.applied.complaints.has_errors() => give_up(sent.applied.complaints),
            _ => Attempt::Over(self.whole(sent.applied.object, Repair::Updated(found.source))),
        }
    }

    /// The ending for an object in which a plan finds nothing to change.
    fn whole(&self, object: Object, repair: Repair) -> Ending {
        match self.step {
            Some(_) => self.flawed(
                object,
                "Nothing shows that an update makes the step that failed.",
            ),
            None => Ending::Repaired(object, repair),
        }
    }

    fn flawed(&self, object: Object, flaw: &str) -> Ending {
        let error = match self.search.is_for_create() {
            true => half_made(flaw),
            false => Complaint::error("The update is not confirmed", flaw),
        };
        Ending::Faulty(object, error.into())
    }
}

fn causes(complaints: &Complaints) -> Vec<String> {
    let texts = complaints.errors().map(wording::text);
    texts.map(|it| innermost(&it).to_owned()).collect()
}

fn has_made(call: &Call, step: &OpenStep, update: ApplyRequest, sent: &Sent) -> bool {
    match step {
        OpenStep::Operation { name, .. } => {
            let names = ObjectNames::of(&[&update.prior.value], call.habits);
            Transcript::of(call, &sent.watch).is_ok_and(|it| it.shows_accepted(name, &names))
        }
        OpenStep::Told(error) => {
            let (prior, words) = (&update.prior.value, error.to_lowercase().replace('_', " "));
            let mut arguments = update.planned.value.entries().into_iter().flatten();
            arguments.any(|(name, new)| {
                let old = prior
                    .get(name)
                    .filter(|old| new.is_wholly_known() && !alike(old, new));
                old.is_some_and(|old| {
                    let is_added = |text: &&str| !strings(old).contains(text);
                    mentions(&words, &name.replace('_', " "))
                        || (strings(new).into_iter().filter(is_added)).any(|it| mentions(error, it))
                })
            })
        }
    }
}

impl Sent {
    /// What is known of the write from its answer alone.
    fn findings(
        &self,
        call: &Call,
        intended: &Intended,
        progress: Progress,
        grounds: &str,
    ) -> Findings {
        let mut findings = Findings {
            id: id_of(&self.applied.object.value).map(String::from),
            progress,
            evidence: vec![grounds.into()],
            ..self.known.clone()
        };
        if findings.id.is_none() {
            let (mut ids, mut guesses) = logged_ids(call, intended, &self.watch.lines());
            guesses.retain(|it| !findings.logged_guesses.contains(it));
            findings.logged_ids.retain(|it| !ids.contains(it));
            ids.append(&mut findings.logged_ids);
            findings.logged_ids = ids;
            findings.logged_guesses.extend(guesses);
        }
        findings
    }
}

/// The answer with `object` in its place. Its errors are overruled, and still told.
pub(super) fn repaired(answer: Applied, object: Object, grounds: &str) -> Applied {
    let grounds = format!("{grounds} Reads have since shown that the write was made.");
    Applied {
        object,
        complaints: overruled(answer.complaints, &grounds),
        verdict: Verdict::Repaired,
        ..answer
    }
}

fn faulty(mut answer: Applied, object: Object, more: Complaints) -> Applied {
    for complaint in more {
        if !answer.complaints.contains(&complaint) {
            answer.complaints.push(complaint);
        }
    }
    Applied {
        object,
        verdict: Verdict::Answered,
        ..answer
    }
}

async fn leave_in_doubt(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    intent: IntentId,
    search: &Search<'_>,
    evidence: Vec<String>,
    mut answer: Applied,
) -> Applied {
    let error = in_doubt(call.operation.address(), kind(request), &evidence);
    let amended = call.shared.journal.amend(intent, |intent| {
        intent.findings.evidence = evidence;
        search.add_to(&mut intent.findings);
    });
    let unrecorded = amended.await.err().map(journal_failure);
    answer
        .complaints
        .extend([error].into_iter().chain(unrecorded));
    Applied {
        object: request.prior.clone(),
        verdict: Verdict::InDoubt,
        ..answer
    }
}

/// Stores the clues before any wait, so that a crash does not lose them.
async fn store(
    call: &Call<'_>,
    intent: IntentId,
    intended: &Intended,
    findings: &Findings,
) -> Result<(), Complaint> {
    let values = intended.store(call)?;
    let amended = call.shared.journal.amend(intent, |intent| {
        intent.values = Some(values);
        intent.findings = findings.clone();
    });
    amended.await.map_err(journal_failure)
}

fn needs_replacement() -> Complaint {
    Complaint::error(
        "Object differs from the plan",
        "The write was made, but the object as it reads back could match the configuration only \
         by being replaced, which was not approved. The state holds it as it is; plan again to \
         see the difference.",
    )
}
