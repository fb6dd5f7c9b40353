//! What there is to tell of a test.

use std::sync::Arc;
use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_engine::{Plan, Schemas};
use firma_state::{DeposedKey, State};
use firma_syntax::Diagnostics;

/// How a run or a file came out. A whole has the greatest status among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It was not run.
    Skip,
    /// All that it asserts holds.
    Pass,
    /// An assertion does not hold, or an expected failure did not come.
    Fail,
    /// It could not be carried out. The later runs of its file are skipped.
    Error,
}

/// The result of one `run` block.
pub struct RunReport {
    /// Its label.
    pub name: Arc<str>,
    /// How it came out.
    pub status: Status,
    /// Why.
    pub diagnostics: Diagnostics,
    /// When it began and how long it took, unless it was skipped.
    pub time: Option<(jiff::Timestamp, Duration)>,
}

/// The result of one test file.
pub struct FileReport {
    /// Its path.
    pub path: Arc<str>,
    /// How it came out, with its clean-up.
    pub status: Status,
    /// One for each `run` block.
    pub runs: Vec<RunReport>,
    /// What belongs to no run and to no clean-up.
    pub diagnostics: Diagnostics,
    /// Each state that its clean-up has something to say of.
    pub left: Vec<Left>,
}

/// What came of destroying one state.
pub struct Left {
    /// The run that last changed the state.
    pub run: Arc<str>,
    /// The objects that are still there, or may be.
    pub objects: Vec<(ResourceInstance, Option<DeposedKey>)>,
    /// The state file, if it is kept.
    pub state: Option<String>,
    /// The errors.
    pub diagnostics: Diagnostics,
}

/// What a run ended with.
pub enum Seen {
    /// A plan that it did not apply.
    Plan(Box<Plan>, Schemas),
    /// The state after its apply.
    State(State, Schemas),
}

/// Something that has happened in a file.
pub enum News<'a> {
    /// The file begins.
    Starting,
    /// What an earlier test of the file has left is destroyed first.
    Recovering,
    /// This run begins.
    Running(&'a str),
    /// A run has ended, or is skipped.
    Ran(&'a RunReport, Option<&'a Seen>),
    /// The clean-up begins.
    TearingDown,
    /// The state that this run last changed is destroyed next.
    Destroying(&'a str),
    /// That did not go smoothly.
    Left(&'a Left),
    /// The file has ended.
    Ended(&'a FileReport),
}

/// How many runs came out in each way.
#[derive(Clone, Copy)]
pub struct Tally {
    /// How all of them and their files did.
    pub status: Status,
    /// The runs that passed.
    pub passed: usize,
    /// The runs that failed.
    pub failed: usize,
    /// The runs that had an error.
    pub errored: usize,
    /// The runs that were skipped.
    pub skipped: usize,
}

impl Tally {
    /// Counts the runs of `files`.
    pub fn of(files: &[FileReport]) -> Self {
        let runs = || files.iter().flat_map(|file| &file.runs);
        let count = |status| runs().filter(|run| run.status == status).count();
        Self {
            status: files
                .iter()
                .map(|it| it.status)
                .fold(Status::Pass, Status::max),
            passed: count(Status::Pass),
            failed: count(Status::Fail),
            errored: count(Status::Error),
            skipped: count(Status::Skip),
        }
    }
}
