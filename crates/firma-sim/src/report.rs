//! What simulations find.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::Simulation;

/// The invariants of `docs/convergence.md`, and that runs come to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invariant {
    /// Intents and outcomes are durable in time, and there is no orphan.
    NoWriteIsForgotten,
    /// There is no duplicate.
    NoCreateIsMadeTwice,
    /// A repaired object was found by a read, and its id is real.
    NothingOnFaith,
    /// An instance holds and writes only its own objects.
    NothingForeignIsAdopted,
    /// Every write is one that the plan has.
    NothingPastThePlan,
    /// While every answer is true, there is no extra call, no wait and no error of firma's own.
    HealthyRunsPayNothing,
    /// Every extra call is a part of a wait whose start and end are told.
    EveryRepairIsTold,
    /// What an apply has written without an error, and what is stored without a taint, is as the
    /// provider would have left it on a calm cloud. Nothing is built on anything else.
    NoFalseSuccess,
    /// A member leaves the state only when it has left the cloud or another stored object holds it.
    NothingIsLeftBehind,
    /// With the faults over, the plan comes to be empty and the state to be the truth.
    RunsConverge,
}

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// Which.
    pub invariant: Invariant,
    /// How.
    pub what: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.invariant, self.what)
    }
}

/// A wrong belief that the cloud's answers left no way to avoid. `docs/simulation.md` has the
/// exact conditions of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    /// Reads missed an object for a whole budget, as they would if it did not exist, so that it had
    /// a successor until it showed.
    LateObject,
    /// No error told that a write had failed or not ended, and a read gave no sign of it.
    UnseenRollout,
    /// A create ran and failed and returned no object, and no read found what it had left.
    UnseenWreck,
    /// An object whose read only echoes was deleted, and the answer was lost.
    UnreadableDelete,
}

/// A create in doubt that the user had to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    /// How objects of its type can be found.
    pub kind: &'static str,
    /// Whether the provider had said that the create was made.
    pub acknowledged: bool,
    /// Whether the object existed.
    pub exists: bool,
}

/// How one simulation went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The first violation, with which it ended.
    pub violation: Option<Violation>,
    /// The wrong beliefs that are counted apart.
    pub excuses: BTreeSet<Excuse>,
    /// Whether a run reported a write as in doubt.
    pub reported_doubt: bool,
    /// The doubts that the user answered.
    pub answered: Vec<Doubt>,
    /// How many commands were run.
    pub runs: usize,
    /// How many rounds followed the first of a command.
    pub further_rounds: usize,
    /// How many commands were killed between two rounds.
    pub kills_between_rounds: usize,
    /// How many writes were sent to the cloud.
    pub writes: usize,
    /// How many waits ended in a repair.
    pub repairs: usize,
    /// How many writes the journal and the store began.
    pub disk_operations: usize,
    /// One line for each thing that happened, if it was asked for.
    pub story: String,
}

/// The sum of many simulations.
#[derive(Debug, Default)]
pub struct Report {
    /// How many there were.
    pub simulations: usize,
    /// Those that broke an invariant.
    pub failures: Vec<(Simulation, Violation)>,
    /// How many had each excuse.
    pub excuses: BTreeMap<Excuse, usize>,
    /// In how many a run reported a doubt.
    pub reported_doubt: usize,
    /// In how many the user answered one.
    pub answered_doubt: usize,
    /// How often each kind of doubt was answered.
    pub doubts: BTreeMap<Doubt, usize>,
    /// How many waits ended in a repair.
    pub repairs: usize,
    /// How many commands were killed between two rounds.
    pub kills_between_rounds: usize,
    further_rounds: usize,
    runs: usize,
    writes: usize,
}

/// Runs each simulation.
impl FromIterator<Simulation> for Report {
    fn from_iter<I: IntoIterator<Item = Simulation>>(simulations: I) -> Self {
        let mut report = Self::default();
        for simulation in simulations {
            report.add(simulation);
        }
        report
    }
}

impl Report {
    /// Runs one more simulation, and gives its violation if it has one.
    pub fn add(&mut self, simulation: Simulation) -> Option<Violation> {
        let outcome = simulation.run();
        self.simulations += 1;
        self.runs += outcome.runs;
        self.further_rounds += outcome.further_rounds;
        self.kills_between_rounds += outcome.kills_between_rounds;
        self.writes += outcome.writes;
        self.repairs += outcome.repairs;
        self.reported_doubt += usize::from(outcome.reported_doubt);
        self.answered_doubt += usize::from(!outcome.answered.is_empty());
        for doubt in outcome.answered {
            *self.doubts.entry(doubt).or_default() += 1;
        }
        for excuse in outcome.excuses {
            *self.excuses.entry(excuse).or_default() += 1;
        }
        let violation = outcome.violation?;
        self.failures.push((simulation, violation.clone()));
        Some(violation)
    }

    fn write_doubts(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "\nThe creates in doubt that the user answered:")?;
        let (acknowledged, unanswered) = ("acknowledged", "unanswered");
        writeln!(out, "{:40}{acknowledged:>16}{unanswered:>16}", "")?;
        writeln!(out, "{:40}{}", "", "  exists  absent".repeat(2))?;
        for kind in BTreeSet::from_iter(self.doubts.keys().map(|it| it.kind)) {
            write!(out, "{kind:40}")?;
            for (acknowledged, exists) in
                [(true, true), (true, false), (false, true), (false, false)]
            {
                let doubt = Doubt {
                    kind,
                    acknowledged,
                    exists,
                };
                write!(out, "{:8}", self.doubts.get(&doubt).unwrap_or(&0))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.simulations, "simulations"),
            (self.runs, "commands"),
            (self.further_rounds, "further rounds"),
            (self.kills_between_rounds, "kills between rounds"),
            (self.writes, "writes to the cloud"),
            (self.repairs, "repairs"),
            (self.failures.len(), "simulations broke an invariant"),
            (self.reported_doubt, "had a write in doubt"),
            (self.answered_doubt, "had the user answer a doubt"),
        ];
        for (count, what) in counts {
            writeln!(out, "{count:9} {what}")?;
        }
        for (excuse, count) in &self.excuses {
            writeln!(out, "{count:9} are counted apart for {excuse:?}")?;
        }
        self.write_doubts(out)
    }
}
