//! What users read about the journal.

use firma_journal::{JournalError, Remark};
use firma_syntax::Diagnostic;

pub(crate) fn journal_error(verb: &str, journal: &str, error: &JournalError) -> Diagnostic {
    let detail = format!("Cannot {verb} {journal}: {error}.");
    Diagnostic::error(format!("Failed to {verb} the journal"), detail)
}

pub(crate) fn describe(remark: &Remark, journal: &str) -> Diagnostic {
    match remark {
        Remark::Unsaved(count) => Diagnostic::warning(
            "An earlier run did not save all its results",
            format!("{journal} has those of {count} instance(s), and they are taken into account."),
        )
        .hint("The next apply puts them in the state file."),
        Remark::StateMovedOn => Diagnostic::warning(
            "The state was written after the journal",
            format!("Only the objects that the state lacks are taken from {journal}."),
        ),
        Remark::Duplicate(address) => Diagnostic::warning(
            "An instance has two objects",
            format!(
                "The state and {journal} each have one for {address}. The journal's is deposed."
            ),
        ),
        Remark::Superseded(address) => Diagnostic::warning(
            "A create that was in doubt may have left an object",
            format!("The state now has an object for {address} that firma did not put there."),
        )
        .hint("Unless you imported that object, look for a second one."),
    }
}
