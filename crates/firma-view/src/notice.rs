//! What convergence saw and did, in words.

use std::collections::BTreeMap;
use std::time::Duration;

use firma_config::address::ConfigResource;
use firma_provider::{Cause, IdSource, Notice, Repair, Revision};

use crate::text::counted;

/// `4s`, `1m5s`, `1h0m5s`.
pub(crate) fn duration(duration: Duration) -> String {
    let seconds = duration
        .saturating_add(Duration::from_millis(500))
        .as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}

/// What was seen.
pub(crate) fn seen(cause: &Cause) -> String {
    match cause {
        Cause::LostWrite => "Written, but not visible yet",
        Cause::FailedReadBack => "Written, but the provider could not read it back yet",
        Cause::Unanswered => "Sent, but the answer did not arrive",
        Cause::FailedCreate => "Failed after the cloud had accepted it",
        Cause::EarlierRun => "An earlier run left a write unsettled",
        Cause::DependencyNotVisible(dependency) => {
            return format!("Refused because {dependency} is not visible yet");
        }
        Cause::LookupMissed(resource) => return format!("The lookup does not see {resource} yet"),
        Cause::ResultDiffers => "Written, but does not read back as planned yet",
        Cause::StaleRefresh => "Written minutes ago, but not found now",
        Cause::PresumedGone => "An object counted as gone soon after it was written",
        Cause::DeleteBlocked => "Refused because it is still in use",
        Cause::Conflict => "Refused because another change was under way",
    }
    .to_owned()
}

/// What was done, to follow a line in parentheses or a colon.
pub(crate) fn done(cause: &Cause, repair: Repair, attempts: u32) -> String {
    let reads = counted(attempts as usize, "read");
    match repair {
        Repair::Confirmed(id) => format!("confirmed after {reads}{}", origin(id)),
        Repair::Updated(id) => format!(
            "found after {reads} and updated to match the plan{}",
            origin(id)
        ),
        Repair::SentAgain => format!(
            "accepted after being sent {}",
            counted(attempts as usize, "more time")
        ),
        Repair::Repeated if *cause == Cause::EarlierRun => {
            "it can be repeated, and will be planned again".to_owned()
        }
        Repair::Repeated => "the create is one that can be repeated; it was sent again".to_owned(),
        Repair::Absent => "it left nothing behind".to_owned(),
    }
}

fn origin(id: IdSource) -> &'static str {
    match id {
        IdSource::Provider | IdSource::Plan | IdSource::Read => "",
        IdSource::Template => "; id from a recipe",
        IdSource::DataSource => "; id from a data source",
        IdSource::Log => "; id from the provider's log",
        IdSource::Answer => "; id from the cloud's answer",
        IdSource::Listing => "; id from a listing",
        IdSource::Argument => "; id from an argument",
        IdSource::Import => "; id from an import",
        IdSource::User => "; id given by you",
    }
}

/// A notice as a line of its own.
pub(crate) fn line(notice: &Notice) -> String {
    match notice {
        Notice::Awaited { attributes } => {
            format!("Waiting for the written value of {}", attributes.join(", "))
        }
        Notice::Tolerated { attributes } => format!(
            "The final plan differs only in empty or computed values ({}); going on",
            attributes.join(", ")
        ),
        Notice::Kept { members, claimant } => format!(
            "Keeping {} that other blocks declare, such as {claimant}",
            counted(*members, "member")
        ),
        Notice::Revised(revision) => match revision {
            Revision::Kept => "Kept, since the values that forced its replacement are the same",
            Revision::CreatesFirst => "Still in use, so its successor is created first",
            Revision::Undone => "Undone by a deletion; another round restores it",
        }
        .to_owned(),
        Notice::Waiting {
            cause: cause @ Cause::PresumedGone,
            ..
        } => format!("{}; looking again", seen(cause)),
        Notice::Settled {
            cause: Cause::PresumedGone,
            ..
        } => "It is there after all".to_owned(),
        Notice::Waiting {
            cause: cause @ Cause::FailedCreate,
            ..
        } => format!("{}; looking for what it left", seen(cause)),
        Notice::Waiting { cause, .. } => format!("{}; waiting", seen(cause)),
        Notice::Settled {
            cause,
            repair,
            attempts,
            waited,
        } => {
            format!(
                "{}; settled in {}: {}",
                seen(cause),
                duration(*waited),
                done(cause, *repair, *attempts)
            )
        }
        Notice::GaveUp {
            cause,
            attempts,
            waited,
        } => {
            let effort = format!(
                "{} and {}",
                duration(*waited),
                counted(*attempts as usize, "attempt")
            );
            match cause {
                Cause::StaleRefresh => {
                    format!("Still not found after {effort}; it counts as deleted")
                }
                Cause::FailedCreate => "Looked once".to_owned(),
                Cause::PresumedGone => "It is still not found".to_owned(),
                _ => format!("Stopped waiting after {effort}"),
            }
        }
    }
}

/// The dependency that a cause is about.
pub(crate) fn dependency(cause: &Cause) -> Option<&ConfigResource> {
    match cause {
        Cause::DependencyNotVisible(it) | Cause::LookupMissed(it) => Some(it),
        _ => None,
    }
}

/// The name by which programs know a repair, and the source of its id.
pub(crate) fn repair_name(repair: Repair) -> (&'static str, Option<IdSource>) {
    match repair {
        Repair::Confirmed(source) => ("confirmed", Some(source)),
        Repair::Updated(source) => ("updated", Some(source)),
        Repair::SentAgain => ("sent_again", None),
        Repair::Repeated => ("repeated", None),
        Repair::Absent => ("absent", None),
    }
}

/// The repairs of a run, counted by their noun and what is said of it.
#[derive(Default)]
pub(crate) struct Repairs(BTreeMap<(&'static str, &'static str), usize>);

impl Repairs {
    pub(crate) fn count(&mut self, cause: &Cause) {
        let kind = match cause {
            Cause::LostWrite | Cause::FailedReadBack | Cause::ResultDiffers => {
                ("write", "confirmed after a stale read")
            }
            Cause::Unanswered | Cause::FailedCreate => ("write", "settled after a lost answer"),
            Cause::EarlierRun => ("write", "settled for an earlier run"),
            Cause::DependencyNotVisible(_) => ("write", "sent again once a dependency was visible"),
            Cause::LookupMissed(_) => ("data source", "read again once a new object was visible"),
            Cause::StaleRefresh | Cause::PresumedGone => {
                ("object", "found again after a stale refresh")
            }
            Cause::DeleteBlocked => ("delete", "sent again once nothing blocked it"),
            Cause::Conflict => ("write", "sent again after a conflict with another change"),
        };
        *self.0.entry(kind).or_default() += 1;
    }

    /// The closing line, or nothing if there was no repair.
    pub(crate) fn summary(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        let clauses = self.0.iter().map(|((noun, predicate), count)| {
            let verb = if *count == 1 { "was" } else { "were" };
            format!("{} {verb} {predicate}", counted(*count, noun))
        });
        format!("Converged: {}.\n", clauses.collect::<Vec<_>>().join("; "))
    }
}
