//! What users read about a store and its journal.

use std::fmt::Display;

use firma_journal::{Author, Duplicate, Intent, JournalError, Remark};
use firma_syntax::Diagnostic;

pub(crate) fn unloadable(error: impl Display) -> Diagnostic {
    Diagnostic::error("Error loading state", error.to_string())
}

pub(crate) fn unsaved(error: impl Display) -> Diagnostic {
    Diagnostic::error("Failed to save state", error.to_string())
}

pub(crate) fn unkeyed(state: &str, error: impl Display) -> Diagnostic {
    let detail = format!("Cannot encrypt {state}: {error}. Nothing was changed.");
    Diagnostic::error("Failed to get an encryption key", detail)
}

pub(crate) fn journal_error(verb: &str, journal: &str, error: &JournalError) -> Diagnostic {
    let detail = format!("Cannot {verb} {journal}: {error}.");
    Diagnostic::error(format!("Failed to {verb} the journal"), detail)
}

pub(crate) fn describe(remark: &Remark, journal: &str) -> Diagnostic {
    match remark {
        Remark::Unsaved(count) => Diagnostic::warning(
            "An earlier run did not save all its results",
            format!(
                "{journal} has the results of {count} instance{}, and they are taken into account.",
                if *count == 1 { "" } else { "s" }
            ),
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
    }
}

pub(crate) fn duplicates(all: &[Duplicate]) -> Option<Diagnostic> {
    let names: String = all.iter().map(|it| format!("\n  {}", it.address)).collect();
    let detail = format!(
        "A run that did not finish made an object for each of these, or may have, and the state \
         has since got another. The two can be one remote thing under two ids, so neither is \
         deleted:{names}"
    );
    let warning = Diagnostic::warning("Some instances may have a second object", detail);
    (!all.is_empty()).then(|| warning.hint("\"firma journal\" tells how to settle each."))
}

/// The warning that `author` is alive, and has these `intents` open.
pub(crate) fn under_way<'a>(
    author: &Author,
    intents: impl Iterator<Item = &'a Intent>,
) -> Diagnostic {
    let (who, since) = (&author.info.who, &author.info.created);
    let mut detail = format!("{who} has been applying changes to this state since {since}.")
        .replace(char::is_control, " ");
    let writes = intents.filter(|it| !it.findings.presumed_gone);
    let writes: String = writes
        .map(|it| format!("\n  {}: {}", it.address, it.write.name()))
        .collect();
    if !writes.is_empty() {
        detail += &format!(" These writes are left to that run, and count as not made:{writes}");
    }
    Diagnostic::warning("An apply is under way", detail).hint("Look again when it has ended.")
}
