//! The sections of the report that say where the time went, and what was not done.

use std::collections::HashSet;
use std::time::Duration;

use firma_engine::Work;
use firma_provider::{Cause, Notice};

use super::html::{Cell, Time, paragraph, section, table};
use crate::text::counted;
use crate::timeline::{Episode, Happening, Kind, Operation, Record, State};
use crate::{Stage, notice};

/// Working out what a sleep cost takes a pass over the whole apply, which a shorter one is spared.
const LEAST_SLEEP: Duration = Duration::from_millis(50);

/// The work of the plan that was never begun, each with the failed step that held it back.
pub(super) fn left(record: &Record) -> impl Iterator<Item = (&Work, Option<usize>)> {
    let steps = record.order.steps.iter();
    let left = steps.filter(|it| it.counts() && it.operation.is_none());
    left.filter_map(|it| {
        let held_by = it.held_by.filter(|_| it.state == State::Held);
        Some((it.work.as_ref()?, held_by))
    })
}

pub(super) fn not_started(record: &Record) -> String {
    let row = |(work, held_by): (&Work, Option<usize>)| {
        let (kind, subject) = Operation::describe(work);
        let why = match held_by.map(|it| record.order.steps[it].operation) {
            Some(Some(failed)) => format!("It needs {}.", record.operations[failed].subject),
            Some(None) => "It needs a value or a condition that failed.".to_owned(),
            None => "The run stopped first.".to_owned(),
        };
        let verb = Cell::Prose(kind.verb().into());
        [Cell::Address(subject), verb, Cell::Prose(why)]
    };
    let rows: Vec<_> = left(record).map(row).collect();
    if rows.is_empty() {
        return String::new();
    }
    let table = table(["Instance", "Operation", "Why"], &rows);
    section("not-started", "Not started", &table)
}

pub(super) fn critical_path(record: &Record, path: &[usize]) -> String {
    let apply = record.periods.iter().find(|it| it.stage == Stage::Apply);
    let Some((apply, end)) = apply.and_then(|it| Some((it, it.end?))) else {
        return String::new();
    };
    let operations = || path.iter().map(|it| &record.operations[*it]);
    let row = |operation: &Operation| {
        [
            Cell::Address(operation.subject.clone()),
            Cell::Prose(operation.kind.verb().into()),
            Cell::Time(operation.start - apply.start),
            Cell::Time(operation.start - operation.queued),
            Cell::Time(operation.took()),
        ]
    };
    let rows: Vec<_> = operations().map(row).collect();
    let body = if rows.is_empty() {
        paragraph("The apply asked nothing of a provider.")
    } else {
        let lead = format!(
            "Each of these was the last thing that the next one waited for. Of the apply's {}, \
             they ran for {} and were queued for a -parallelism slot for {}.",
            Time(end - apply.start),
            Time(operations().map(Operation::took).sum()),
            Time(operations().map(|it| it.start - it.queued).sum()),
        );
        let headings = ["Instance", "Operation", "Began at", "Queued", "Took"];
        paragraph(&lead) + &table(headings, &rows)
    };
    section("critical-path", "Critical path", &body)
}

pub(super) fn waits(record: &Record) -> String {
    let mut rows = Vec::new();
    for operation in &record.operations {
        rows.extend(operation.episodes.iter().filter_map(|episode| {
            let (evidence, result) = story(episode)?;
            Some([
                Cell::Address(operation.subject.clone()),
                Cell::Prose(operation.kind.verb().into()),
                Cell::Prose(evidence),
                Cell::Prose(result),
                Cell::Time(episode.end - episode.start),
            ])
        }));
    }
    let headings = ["Instance", "Operation", "Evidence", "Result", "Waited"];
    let body = match rows.is_empty() {
        true => paragraph("No answer of a provider was waited on or repaired."),
        false => table(headings, &rows),
    };
    section("waits", "Waits and repairs", &body)
}

/// What was seen, and what came of it.
fn story(episode: &Episode) -> Option<(String, String)> {
    let (cause, attributes, budget, result) = match &episode.what {
        Happening::Provisioner(_) => return None,
        Happening::Remark(remark) => {
            return Some((notice::line(remark) + ".", "No wait was needed.".into()));
        }
        Happening::Wait {
            cause,
            attributes,
            budget,
            result,
        } => (cause, attributes, budget, result),
    };
    let mut result = match result {
        Some(Notice::Settled {
            repair, attempts, ..
        }) => format!("Repaired: {}.", notice::done(cause, *repair, *attempts)),
        Some(gave_up) => notice::line(gave_up) + ".",
        None => "The run ended first.".to_owned(),
    };
    result.extend(budget.map(|it| format!(" The limit was {}.", notice::duration(it))));
    let mut evidence = evidence(cause);
    if !attributes.is_empty() {
        evidence += &format!(" It differed in {}.", attributes.join(", "));
    }
    Some((evidence, result))
}

fn evidence(cause: &Cause) -> String {
    match cause {
        Cause::LostWrite => "The provider answered the write with no object and no error.",
        Cause::FailedReadBack => "The write was made, and the provider's read after it missed it.",
        Cause::Unanswered => "The write was sent, and no answer came.",
        Cause::FailedCreate => "The cloud accepted the create, which then failed with no object.",
        Cause::EarlierRun => "The journal has a write of an earlier run, and no result for it.",
        Cause::DependencyNotVisible(dependency) => {
            return format!("The write was refused for lack of {dependency}, written just before.");
        }
        Cause::LookupMissed(resource) => {
            return format!("The data source missed {resource}, which was written just before.");
        }
        Cause::ResultDiffers => "The object that the provider returned was not as planned.",
        Cause::StaleRefresh => "A read missed an object that was written minutes before.",
        Cause::PresumedGone => "The object has counted as gone since shortly after a write.",
        Cause::DeleteBlocked => "The delete was refused because the object was in use.",
        Cause::Conflict => "The write was refused because another change was under way.",
    }
    .to_owned()
}

pub(super) fn sleeps(record: &Record, critical: &HashSet<usize>) -> String {
    let Some(planned) = &record.planned else {
        return String::new();
    };
    let sleeps = |index: usize| {
        let operation = &record.operations[index];
        let is_change = operation.step.is_some() && matches!(operation.kind, Kind::Call(_));
        is_change
            && operation
                .address
                .as_ref()
                .is_some_and(|it| record.is_sleep(it))
    };
    let row = |index: usize| {
        let operation = &record.operations[index];
        let cost = match critical.contains(&index) && operation.took() >= LEAST_SLEEP {
            true => record.order.saving(|it| it == index),
            false => Duration::ZERO,
        };
        [
            Cell::Address(operation.subject.clone()),
            Cell::Prose(operation.kind.verb().into()),
            Cell::Time(operation.took()),
            Cell::Time(cost),
        ]
    };
    let all = (0..record.operations.len()).filter(|it| sleeps(*it));
    let rows: Vec<_> = all.map(row).collect();
    let types = record.sleep_types.join(" or ");
    let mut body = paragraph(&format!("No {types} ran."));
    if !rows.is_empty() {
        let lead = format!(
            "Without any {types}, the apply would have ended about {} sooner. The cost of one \
             is what removing it alone would save.",
            Time(record.order.saving(sleeps)),
        );
        body = paragraph(&lead) + &table(["Instance", "Operation", "Slept", "Cost"], &rows);
    }
    if !planned.idle_sleeps.is_empty() {
        let count = counted(planned.idle_sleeps.len(), "sleep");
        let names = planned.idle_sleeps.join(", ");
        body += &paragraph(&format!("{count} had no change, and cost nothing: {names}"));
    }
    section("sleeps", "Sleeps", &body)
}
