//! How an examination tells what it finds.

use firma_install::Event;
use firma_syntax::Diagnostics;

/// Hears the findings as they come.
pub trait Reporter {
    /// The stand-in is ready.
    fn begin(&self);

    /// A module or a provider is being downloaded.
    fn download(&self, event: Event);

    /// One kind of finding. The lines quote names from files as they are.
    fn section(&self, heading: &str, lines: &[String]);

    /// A sentence about a finding that the verdict must not hide.
    fn caveat(&self, sentence: &str);

    /// Shows the diagnostics, and takes them out of the list.
    fn report(&self, diagnostics: &mut Diagnostics);
}

/// What an examination comes to.
pub enum Verdict {
    /// Errors have been reported.
    CannotRun,
    /// The configuration is in order, and the state could not be read.
    RunsConfiguration,
    /// The configuration and the state are in order, and no plan was asked for.
    RunsState,
    /// A plan was made.
    Plans,
    /// The peer of this name and version plans the same.
    Agrees(String),
    /// The peer's plan differs in this many places.
    Differs(usize),
}

/// A number with its noun, as in "2 blocks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
