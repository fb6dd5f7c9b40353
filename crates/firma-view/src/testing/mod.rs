//! The progress and the results of tests, for people.

mod junit;

use firma_testing::{Left, Status, Tally};

pub use self::junit::junit;
use crate::progress::subject;
use crate::text::printable;
use crate::{Paint, Style};

/// The line that says where the test file at `path` stands.
pub fn file_stage(path: &str, stage: &str, style: Style) -> String {
    format!(
        "{}... {}\n",
        printable(path),
        style.paint(Paint::Gray, stage)
    )
}

/// The line that ends the test file at `path`.
pub fn file_result(path: &str, status: Status, style: Style) -> String {
    format!("{}... {}\n", printable(path), verdict(status, style))
}

/// The line that ends a run.
pub fn run_result(name: &str, status: Status, style: Style) -> String {
    format!("  run {name:?}... {}\n", verdict(status, style))
}

pub(crate) fn verdict(status: Status, style: Style) -> String {
    match status {
        Status::Skip => style.paint(Paint::Gray, "skip"),
        Status::Pass => style.paint(Paint::Green, "pass"),
        Status::Fail | Status::Error => style.paint(Paint::Red, "fail"),
    }
}

/// What the clean-up of the test file at `path` could not destroy, and what comes next.
pub fn left(path: &str, left: &Left) -> String {
    let mut text = format!(
        "\nThe clean-up after {}/{} failed.",
        printable(path),
        left.run
    );
    if !left.objects.is_empty() {
        text += " These are left:";
    }
    for (address, deposed) in &left.objects {
        text += &format!("\n  - {}", subject(address, deposed.as_ref()));
    }
    match &left.state {
        Some(state) => format!(
            "{text}\n\nThe state is kept in {state}.\nThe next test of this file first tries to destroy \
             them again. If you delete them yourself,\ndelete that state's folder too.\n"
        ),
        None => text + "\n\nThey are mocks, so nothing real is left.\n",
    }
}

/// The closing line.
pub fn summary(tally: Tally, style: Style) -> String {
    let word = match tally.status {
        Status::Skip | Status::Pass => style.paint(Paint::Green, "Success!"),
        Status::Fail | Status::Error => style.paint(Paint::Red, "Failure!"),
    };
    let (passed, failed) = (tally.passed, tally.failed + tally.errored);
    let skipped = match tally.skipped {
        0 => String::new(),
        count => format!(", {count} skipped"),
    };
    format!(
        "{word}{} {passed} passed, {failed} failed{skipped}.",
        style.reset()
    )
}
