//! What the answer to a write proves.
//!
//! An error is overruled only on evidence: the record of the calls behind it where there is one,
//! and else its innermost cause.

use std::time::Duration;

use firma_journal::{Findings, Progress, Write};
use firma_provider::{Applied, ApplyRequest, Cause, LogWatch, Verdict};

use super::kind;
use crate::answer::blame::Grounds;
use crate::answer::record::{CallRecord, Exchange, ObjectNames, Transcript};
use crate::answer::wording::Wording;
use crate::call::Call;
use crate::call::wait::{READ_BUDGET, RESEND_BUDGET, SHORT_BUDGET};
use crate::recipe::ErrorKind;
use crate::values::id::id_of;
use crate::values::words::mentions;

const LEFT_OPEN: &str = "The provider's error leaves open whether the write was made.";

pub(super) enum Meaning {
    /// The answer is taken at its word.
    Stands,
    /// It was refused with no effect, for a reason that may pass.
    Refused {
        cause: Cause,
        budget: Option<Duration>,
    },
    /// Reads must tell what it did.
    Doubtful(Doubt),
    /// A create ran and failed, and returned no object. The error stands.
    Failed(FailedPart),
    /// A delete failed in a way that leaves open whether the object is gone.
    MayBeGone(Deletion),
}

/// How far a delete is known to have come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Deletion {
    /// The cloud said that there is no such object.
    FoundNothing,
    /// Its answer was lost.
    Unanswered,
    /// The cloud accepted it, and the provider could not see it to its end.
    Accepted,
}

/// What failed, in a create that the cloud had accepted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FailedPart {
    /// The cloud's own work, which often leaves nothing.
    Cloud,
    /// A later write, so the first one's object is there.
    Step,
    /// The provider's wait or read, while the cloud goes on.
    Provider,
}

pub(super) struct Doubt {
    pub(super) cause: Cause,
    pub(super) budget: Duration,
    pub(super) progress: Progress,
    /// Why the answer is not believed, as a sentence.
    pub(super) grounds: String,
    /// A later step that was refused or lost, and that an update must make.
    pub(super) step: Option<OpenStep>,
}

/// What tells that an update has made a step that was refused or lost.
pub(super) enum OpenStep {
    /// The cloud accepts this operation, which was sent with this request.
    Operation { name: String, request: String },
    /// The update sets an argument whose name or value this refusal has.
    Told(String),
}

/// An answer with errors.
struct Failure<'a> {
    write: Write,
    /// Whether it is a create that returned no object.
    is_empty: bool,
    words: Wording<'a>,
    /// Whether the cloud has answered this provider in this run.
    has_reached: bool,
    /// Whether a recipe tells how to read the provider's calls from its log.
    logs_calls: bool,
    /// Whether an update has got as far as giving the object another id.
    has_new_id: bool,
    /// Whether the look before a create found nothing under its name.
    was_free: bool,
    /// Whether the answer was to tell a secret, which a read may not.
    awaits_secret: bool,
}

pub(super) fn of(
    call: &Call,
    request: ApplyRequest,
    answer: &Applied,
    watch: &LogWatch,
    known: &Findings,
) -> Meaning {
    let (write, value) = (kind(request), &answer.object.value);
    let doubtful = |cause, budget, progress, grounds: &str| {
        Meaning::Doubtful(Doubt::new(cause, budget, progress, grounds))
    };
    match (answer.verdict, write, answer.complaints.has_errors()) {
        _ if call.recipes.local => Meaning::Stands,
        (Verdict::Unanswered, Write::Create, _) => doubtful(
            Cause::Unanswered,
            SHORT_BUDGET,
            Progress::Unknown,
            "The call ended before the answer to the write came.",
        ),
        // Providers drop an object that they cannot read back yet.
        (Verdict::Answered, Write::Create | Write::Update, false) if value.is_null() => doubtful(
            Cause::LostWrite,
            READ_BUDGET,
            Progress::Ended,
            "The provider reported no error, and returned no object.",
        ),
        (Verdict::Answered, _, true) => {
            let objects = [value, &request.prior.value, &request.planned.value];
            let failure = Failure {
                write,
                has_reached: call.has_reached.get(),
                logs_calls: call.recipes.log.is_some(),
                has_new_id: id_of(value).is_some_and(|id| Some(id) != id_of(&request.prior.value)),
                was_free: known.before.as_ref().is_some_and(|it| it.found.is_none()),
                awaits_secret: awaits_secret(call, request),
                is_empty: write == Write::Create && value.is_null(),
                words: Wording::of(call, &answer.complaints, &objects),
            };
            let names = ObjectNames::of(&objects, call.habits);
            let transcript = Transcript::of(call, watch).ok();
            failure.meaning(transcript.and_then(|it| it.record(&answer.complaints, &names)))
        }
        _ => Meaning::Stands,
    }
}

/// Whether the plan leaves a sensitive value for the write to tell.
pub(super) fn awaits_secret(call: &Call, request: ApplyRequest) -> bool {
    let planned = &request.planned.value;
    let mut secrets = call.block().sensitive_paths(planned).into_iter();
    secrets.any(|path| planned.at(&path).is_some_and(|it| !it.is_wholly_known()))
}

impl Doubt {
    fn new(cause: Cause, budget: Duration, progress: Progress, grounds: impl Into<String>) -> Self {
        Self {
            cause,
            budget,
            progress,
            grounds: grounds.into(),
            step: None,
        }
    }
}

impl Failure<'_> {
    fn meaning(&self, record: Option<CallRecord>) -> Meaning {
        let record = record.filter(|it| it.is_whole || self.agrees_with(it));
        // A log with no write of the object may lack those of another client in the provider.
        let (record, reads) = match record {
            Some(it) if !it.is_whole && it.writes().next().is_none() => (None, Some(it)),
            record => (record, None),
        };
        if self.write == Write::Delete {
            return self.of_delete(record.as_ref());
        }
        if self.says(ErrorKind::Failed) {
            return self.ran_and_failed(FailedPart::Cloud);
        }
        let lacking = reads
            .filter(|_| self.is_empty)
            .and_then(|it| self.refused_for_lack(&it));
        match record {
            Some(record) => self.by_record(&record),
            None => lacking.unwrap_or_else(|| self.by_words()),
        }
    }

    /// Whether the error fits the end of a record that may hold other calls' lines.
    fn agrees_with(&self, record: &CallRecord) -> bool {
        record.last().is_some_and(|last| match last.status {
            Some(_) if last.is_accepted() => self.says(ErrorKind::Waiting),
            // Some SDKs leave the status out of a conflict's error.
            Some(409 | 429) if last.is_write && self.says(ErrorKind::Conflict) => true,
            Some(status) => mentions(&self.words.whole(), &status.to_string()),
            None => false,
        })
    }

    fn of_delete(&self, record: Option<&CallRecord>) -> Meaning {
        let has_failed = self.says(ErrorKind::Failed);
        // A type's own recipe may know a refusal that comes as a failed operation.
        let blocked = self.words.all(ErrorKind::DeleteBlocked);
        let blocked = blocked.filter(|it| !has_failed || !it.scope.types.is_empty());
        let blocked = blocked.map(|recipe| Meaning::Refused {
            cause: Cause::DeleteBlocked,
            budget: recipe.budget,
        });
        let conflict = || match record {
            _ if has_failed => None,
            Some(record) => (self.conflict()).filter(|_| record.writes().all(Exchange::is_refused)),
            None => self.conflict_by_words(),
        };
        let open = || self.deletion(record).map(Meaning::MayBeGone);
        (blocked.or_else(conflict).or_else(open)).unwrap_or(Meaning::Stands)
    }

    /// None if the object is known to be there, or to be in a failed state.
    fn deletion(&self, record: Option<&CallRecord>) -> Option<Deletion> {
        let is_absent = self.words.says_it_is_absent();
        let failed_write = record.and_then(|it| it.failed_write(&self.words.whole()));
        let was_accepted = match record {
            Some(record) => failed_write.is_none() && record.writes().any(Exchange::is_accepted),
            None => self.says(ErrorKind::Waiting),
        };
        if self.says(ErrorKind::Failed) {
            return (was_accepted && self.words.saw_it_unchanged()).then_some(Deletion::Accepted);
        }
        if was_accepted {
            return (is_absent || self.broke_off()).then_some(Deletion::Accepted);
        }
        // No read of the object tells of a later step on another, such as an image's snapshot.
        let is_own = |it: &Exchange| it.is_own && it.is_accepted();
        let has_begun = record.is_some_and(|it| it.writes().any(is_own));
        if has_begun && failed_write.is_some_and(|it| !it.is_own) {
            return None;
        }
        match record.map_or_else(|| self.is_lost_by_words(), |it| self.is_lost(it)) {
            true => Some(Deletion::Unanswered),
            false => is_absent.then_some(Deletion::FoundNothing),
        }
    }

    /// Whether the write that failed may have been made, in one of its attempts.
    fn is_lost(&self, record: &CallRecord) -> bool {
        let failed = record.failed_write(&self.words.whole());
        let mut attempts = (record.writes())
            .filter(|it| failed.is_some_and(|failed| failed.operation == it.operation));
        attempts.any(|it| !it.is_accepted() && !self.had_no_effect(it, record))
    }

    fn is_lost_by_words(&self) -> bool {
        use ErrorKind::{Absent, NoEffect, Unreachable, Waiting};
        let is_told = [Absent, NoEffect, Unreachable, Waiting].map(|it| self.says(it));
        self.words.all(ErrorKind::Unconfirmed).is_some() && !is_told.contains(&true)
    }

    /// An update whose answer was lost. A read would keep the secret that it has replaced.
    fn lost_update(&self, grounds: impl Into<String>, step: Option<OpenStep>) -> Option<Meaning> {
        let doubt = Doubt {
            step,
            ..Doubt::new(Cause::Unanswered, SHORT_BUDGET, Progress::Unknown, grounds)
        };
        (self.is_update() && !self.awaits_secret).then_some(Meaning::Doubtful(doubt))
    }

    fn by_record(&self, record: &CallRecord) -> Meaning {
        let Some(accepted) = record.writes().find(|it| it.is_accepted()) else {
            return self.with_nothing_accepted(record);
        };
        if let Some(failed) = record.failed_write(&self.words.whole()) {
            let step = OpenStep::Operation {
                name: failed.operation.clone(),
                request: failed.text.clone(),
            };
            let open = match failed.is_refused() {
                true => self.refused_step(step, Some(&accepted.operation)),
                false if self.is_lost(record) => self.lost_update(unanswered(failed), Some(step)),
                false => None,
            };
            return open.unwrap_or_else(|| self.ran_and_failed(FailedPart::Step));
        }
        match record.last() {
            Some(read) if !read.is_write && self.is_miss(read) => self.missed_read(format!(
                "The cloud accepted {}, and the provider's last call, {}, missed the object.",
                accepted.operation, read.operation
            )),
            Some(read) if read.is_accepted() && self.says(ErrorKind::Waiting) => {
                self.after_waiting()
            }
            Some(read) if !read.is_write => self.ran_and_failed(FailedPart::Provider),
            _ => self.after_waiting(),
        }
    }

    fn with_nothing_accepted(&self, record: &CallRecord) -> Meaning {
        let open = record.writes().find(|it| !self.had_no_effect(it, record));
        let Some(open) = open else {
            let has_only_read = record.writes().next().is_none();
            if self.is_update() && has_only_read && self.words.missed_read().is_some() {
                return self.missed_read("A read missed the object before any write was sent.");
            }
            let step = || self.refused_step(OpenStep::Told(self.words.whole()), Some(""));
            let passing = self
                .refused()
                .or_else(|| self.conflict())
                .or_else(|| self.refused_for_lack(record))
                .or_else(|| step().filter(|_| self.is_update()));
            return passing.unwrap_or(Meaning::Stands);
        };
        if !self.is_empty {
            let lost = self.lost_update(unanswered(open), None);
            return lost.unwrap_or(Meaning::Stands);
        }
        let grounds = unanswered(open);
        let doubt = Doubt::new(Cause::Unanswered, SHORT_BUDGET, Progress::Unknown, grounds);
        Meaning::Doubtful(doubt)
    }

    /// The error tells only of the last attempt. Earlier ones count as alike if they got the same
    /// status, or if they got none from a cloud that has never answered.
    fn had_no_effect(&self, attempt: &Exchange, record: &CallRecord) -> bool {
        let is_like_last = record.last().is_some_and(|it| it.status == attempt.status);
        match attempt.status {
            _ if attempt.is_refused() => true,
            Some(_) => is_like_last && self.says(ErrorKind::NoEffect),
            None => {
                let is_only = record.writes().count() == 1;
                is_like_last && (is_only || !self.has_reached) && self.says(ErrorKind::Unreachable)
            }
        }
    }

    fn by_words(&self) -> Meaning {
        let (is_waiting, is_miss) = (
            self.says(ErrorKind::Waiting),
            self.words.missed_read().is_some(),
        );
        if is_miss && !self.is_empty {
            return self
                .missed_read("The error's innermost cause is that a read missed the object.");
        }
        let meaning = match (self.is_empty, is_waiting) {
            (true, true) if !is_miss => Some(self.after_waiting()),
            (true, _) => self.unconfirmed().or_else(|| self.refused()),
            (false, false) if self.is_update() && self.is_lost_by_words() => {
                self.lost_update(LEFT_OPEN, None)
            }
            (false, false) if self.is_update() => self.refused(),
            (false, false) => self.refused_step(OpenStep::Told(self.words.whole()), None),
            (false, true) => None,
        };
        let meaning = meaning.or_else(|| self.conflict_by_words());
        meaning.unwrap_or(Meaning::Stands)
    }

    /// Where there could have been a record, its lack may hide a step that was accepted, unless a
    /// recipe says that the whole write has had no effect.
    fn conflict_by_words(&self) -> Option<Meaning> {
        let is_whole = !self.logs_calls || self.words.all(ErrorKind::NoEffect).is_some();
        (self.conflict()).filter(|_| is_whole && !self.says(ErrorKind::Waiting))
    }

    /// A refusal because another write was changing the same thing, of a write that left nothing.
    fn conflict(&self) -> Option<Meaning> {
        let recipe = self.words.all(ErrorKind::Conflict)?;
        let has_left_nothing = self.is_empty || (self.write != Write::Create && !self.has_new_id);
        has_left_nothing.then_some(Meaning::Refused {
            cause: Cause::Conflict,
            budget: recipe.budget,
        })
    }

    /// The end of a wait for an accepted write. Unless the wait broke off or ran out of time, it
    /// has seen the cloud's own failure.
    fn after_waiting(&self) -> Meaning {
        match self.broke_off() {
            true => self.ran_and_failed(FailedPart::Provider),
            false => self.ran_and_failed(FailedPart::Cloud),
        }
    }

    fn broke_off(&self) -> bool {
        self.words.perhaps(ErrorKind::Unconfirmed).is_some() || self.says(ErrorKind::Unreachable)
    }

    /// Whether this read, the provider's last call, is what the error is about, and missed.
    fn is_miss(&self, read: &Exchange) -> bool {
        let is_denied = matches!(read.status, Some(401 | 403));
        let is_own_miss = read.is_own && read.is_refused() && !is_denied;
        let is_answered = read.is_accepted() || read.is_refused();
        (is_own_miss && self.words.all(ErrorKind::Absent).is_some())
            || (is_answered && self.words.missed_read().is_some())
    }

    fn missed_read(&self, grounds: impl Into<String>) -> Meaning {
        let budget = self.words.missed_read().and_then(|recipe| recipe.budget);
        let progress = match self.says(ErrorKind::Waiting) {
            true => Progress::Unknown,
            false => Progress::Read,
        };
        let budget = budget.unwrap_or(READ_BUDGET);
        Meaning::Doubtful(Doubt::new(Cause::FailedReadBack, budget, progress, grounds))
    }

    /// A refusal for lack of a dependency that was just written.
    fn refused(&self) -> Option<Meaning> {
        let (recipe, dependency) = self.words.dependency()?;
        (self.is_empty || self.is_update()).then_some(Meaning::Refused {
            cause: Cause::DependencyNotVisible(dependency),
            budget: recipe.budget,
        })
    }

    /// The same with no recipe, of a write of which `record` shows nothing accepted. A provider may
    /// choose an id before it writes, so with every call known a returned object means nothing.
    fn refused_for_lack(&self, record: &CallRecord) -> Option<Meaning> {
        let (dependency, grounds) = self.words.lacking_dependency()?;
        let has_left_nothing = self.is_empty || self.is_update() || record.is_whole;
        has_left_nothing.then(|| Meaning::Refused {
            cause: Cause::DependencyNotVisible(dependency),
            budget: Some(grounds.budget(RESEND_BUDGET)),
        })
    }

    /// The refusal of a later step, for lack of a new dependency or of the object itself. Only a
    /// record shows that an error which names neither is a refusal at all. With one, there is
    /// the operation that was accepted first, if any.
    fn refused_step(&self, step: OpenStep, on_record: Option<&str>) -> Option<Meaning> {
        let by_recipe = self.words.dependency().map(|(recipe, dependency)| {
            let budget = recipe.budget.unwrap_or(RESEND_BUDGET);
            (Cause::DependencyNotVisible(dependency), budget)
        });
        let lacking = |least: Grounds| {
            let dependency = self.words.lacking_dependency().filter(|it| it.1 >= least);
            let dependency = dependency.map(|(it, grounds)| {
                let budget = grounds.budget(RESEND_BUDGET);
                (Cause::DependencyNotVisible(it), budget)
            });
            dependency.or_else(|| {
                let itself = self.words.lacking_itself(on_record.unwrap_or_default());
                let grounds = itself.filter(|it| *it >= least)?;
                Some((Cause::LostWrite, grounds.budget(READ_BUDGET)))
            })
        };
        let (cause, budget) = by_recipe
            .or_else(|| lacking(Grounds::Named))
            .or_else(|| lacking(Grounds::Fitting).filter(|_| on_record.is_some()))?;
        // With no object, the refused request may have been the one that makes it.
        let budget = if self.is_empty { SHORT_BUDGET } else { budget };
        let grounds = "A later step of the write was refused for lack of something new.";
        Some(Meaning::Doubtful(Doubt {
            step: Some(step),
            ..Doubt::new(cause, budget, Progress::Failed, grounds)
        }))
    }

    /// A create with no object, whose error leaves open whether it was made.
    fn unconfirmed(&self) -> Option<Meaning> {
        let is_open =
            self.is_empty && !self.says(ErrorKind::NoEffect) && !self.says(ErrorKind::Unreachable);
        let by_own_resend = || self.words.all(ErrorKind::Taken).filter(|_| self.was_free);
        let recipe = (self.words.perhaps(ErrorKind::Unconfirmed)).or_else(by_own_resend);
        let recipe = recipe.filter(|_| is_open)?;
        Some(Meaning::Doubtful(Doubt::new(
            Cause::Unanswered,
            recipe.budget.unwrap_or(SHORT_BUDGET),
            Progress::Unknown,
            LEFT_OPEN,
        )))
    }

    fn ran_and_failed(&self, failed_part: FailedPart) -> Meaning {
        match self.is_empty {
            true => Meaning::Failed(failed_part),
            false => Meaning::Stands,
        }
    }

    fn is_update(&self) -> bool {
        self.write == Write::Update
    }

    fn says(&self, kind: ErrorKind) -> bool {
        self.words.any(kind).is_some()
    }
}

/// Why nobody knows what this request did, as a sentence.
fn unanswered(request: &Exchange) -> String {
    match request.status {
        Some(status) => format!("The cloud answered {} with {status}.", request.operation),
        None => format!("{} was sent, and no answer came.", request.operation),
    }
}
