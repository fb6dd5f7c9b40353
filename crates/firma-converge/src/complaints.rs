//! The errors for a write that nothing has settled, or that cannot be journalled.

use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_journal::{JournalError, Write};
use firma_provider::{Complaint, Complaints};

use crate::answer::wording;

pub(crate) fn in_doubt(address: &ResourceInstance, write: Write, evidence: &[String]) -> Complaint {
    let evidence = listed(evidence);
    let next = match write {
        Write::Create => format!(
            "firma will not create it again, and looks for it at the start of each run. \
             To settle it yourself:\n{}",
            ways_out(address)
        ),
        _ => "The next run reads it again, and plans whatever is left to do.".into(),
    };
    Complaint::error(
        format!("The {} of {address} is in doubt", write.name()),
        format!("The write was sent, and no read has confirmed it.\n{evidence}\n{next}"),
    )
}

/// The error for an object that counted as gone, and that a read has found again.
pub(crate) fn is_back(address: &ResourceInstance, evidence: &[String]) -> Complaint {
    Complaint::error(
        format!("An earlier object of {address} is in doubt"),
        format!(
            "Reads missed it soon after it was written, and the state does not hold it.\n{}\n\
             Give its id to take it back: an object that was made in its place is then planned for \
             deletion. Call it absent to leave it alone.\n{}",
            listed(evidence),
            ways_out(address)
        ),
    )
}

/// The error for an object that matches an unanswered create, and that a plan would delete.
pub(crate) fn not_to_be_deleted(address: &ResourceInstance, evidence: &[String]) -> Complaint {
    Complaint::error(
        format!("The create of {address} is in doubt"),
        format!(
            "The write was sent, and no answer came.\n{}\nThis run would delete or replace that \
             object, which someone else may have made. Give its id if it is yours. Call it absent \
             to leave it alone.\n{}",
            listed(evidence),
            ways_out(address)
        ),
    )
}

fn listed(lines: &[String]) -> String {
    lines.iter().map(|line| format!("  - {line}\n")).collect()
}

/// The error for a new object that is not shown to be what its create would have left.
pub(crate) fn half_made(flaw: &str) -> Complaint {
    Complaint::error(
        "Object may be half made",
        format!(
            "Its create was cut short. {flaw} The object is kept as tainted, so it will be \
             replaced. If you have checked that it is whole, \"firma untaint\" keeps it."
        ),
    )
}

/// The errors as warnings, which say why they are not believed.
pub(crate) fn overruled(complaints: Complaints, grounds: &str) -> Complaints {
    let overrule = |complaint: Complaint| match complaint.is_error() {
        true => Complaint::warning(
            "Provider error overruled",
            format!("{}\n\n{grounds}", wording::text(&complaint)),
        ),
        false => complaint,
    };
    complaints.into_iter().map(overrule).collect()
}

pub(crate) fn journal_failure(error: JournalError) -> Complaint {
    Complaint::error(
        "Failed to write the journal",
        format!("firma sends no write that it cannot record first. The cause: {error}."),
    )
}

/// The two commands that settle a create in doubt, one indented line each.
pub fn ways_out(address: &ResourceInstance) -> String {
    let mut argument = address.to_string();
    if !argument
        .chars()
        .all(|c| c.is_alphanumeric() || "._-".contains(c))
    {
        argument = format!("'{}'", argument.replace('\'', r"'\''"));
    }
    format!(
        "  if it exists:     firma journal -id=ID {argument}\n  \
         if it does not:   firma journal -absent {argument}"
    )
}

/// A duration to the second, for evidence.
pub(crate) fn rounded(duration: Duration) -> humantime::Duration {
    Duration::from_secs(
        duration
            .saturating_add(Duration::from_millis(500))
            .as_secs(),
    )
    .into()
}
