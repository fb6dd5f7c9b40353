//! What a plan leaves to a later round, and what that round is told of the earlier ones.

use std::collections::BTreeSet;

use firma_config::address::{AbsResource, ProviderConfig, ResourceInstance, Target};
use firma_provider::Deferral;
use firma_syntax::Diagnostic;

use super::{Change, Plan};

/// All that waits for a later round.
#[derive(Clone, Debug, Default)]
pub struct Waiting {
    /// The changes that wait, by what they wait for.
    pub groups: Vec<Postponed>,
    /// What the apply neither evaluates nor changes.
    pub held: Vec<Target>,
    /// The instances that are replaced create-first, and keep their old object for now.
    pub old_objects: BTreeSet<ResourceInstance>,
}

impl Waiting {
    /// Whether nothing waits.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Whether the deletion that belongs to `change` waits.
    pub fn keeps_old_object(&self, change: &Change) -> bool {
        change.deposed.is_none() && self.old_objects.contains(&change.address)
    }
}

/// One obstacle, and all that it holds back.
#[derive(Clone, Debug)]
pub struct Postponed {
    /// What cannot be planned yet.
    pub obstacle: Obstacle,
    /// What is known of the changes, in order of address.
    pub changes: Vec<Deferred>,
}

/// Something that cannot be planned yet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    /// The address of the block, the instance or the provider.
    pub subject: String,
    /// What is the matter with it.
    pub kind: ObstacleKind,
    /// The resources whose changes are expected to clear it.
    pub awaited: Vec<String>,
}

/// The kinds of [`Obstacle`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObstacleKind {
    /// Its `count`, `for_each` or `enabled`, as named, is unknown.
    UnknownKeys(String),
    /// An argument of an `import` block for it is unknown.
    UnknownImport,
    /// The configuration of this provider has unknown values.
    UnknownProvider(ProviderConfig),
    /// Its provider has put off its answer.
    Deferred(Deferral),
    /// A call about it has failed with these words.
    Refused(String),
    /// An earlier run has left its create in doubt.
    InDoubt,
}

/// What is known of a change that waits. No provider has planned it.
#[derive(Clone, Debug)]
pub struct Deferred {
    /// The address, with `[*]` for each key that is not known.
    pub address: String,
    /// An estimate, from the block and the state. Its address leaves out the unknown keys.
    pub change: Change,
    /// For a block whose keys are not known, how many of its instances the state has.
    pub existing: usize,
}

/// A replacement that no later plan would find a reason for, if this run failed to make it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owed {
    /// The instance to replace.
    pub address: ResourceInstance,
    /// It is owed once one of these has changed. With none, it is owed in any case.
    pub triggers: Vec<AbsResource>,
}

/// What the earlier rounds of a run have done.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    /// How many there were.
    pub rounds: usize,
    /// The instances that they have planned. These are neither read nor changed again.
    pub settled: BTreeSet<ResourceInstance>,
    /// Those of them that the last one has undone, and that are planned again after all.
    pub undone: BTreeSet<ResourceInstance>,
    /// Those that one of them has given a new object.
    pub(crate) replaced: BTreeSet<ResourceInstance>,
    ever_undone: BTreeSet<ResourceInstance>,
}

impl Earlier {
    /// Hears that `plan` has been applied without an error, and what that has `undone`. Fails if an
    /// object has been undone a second time, since then the rounds might never end.
    pub fn note(&mut self, plan: &Plan, undone: &[ResourceInstance]) -> Result<(), Diagnostic> {
        let current = plan.changes.iter().filter(|it| it.deposed.is_none());
        // One that has waited in this round is no longer settled, as it may have been undone.
        self.settled = current.map(|it| it.address.clone()).collect();
        let replaced = plan.changes.iter().filter(|it| it.action.creates());
        self.replaced.extend(replaced.map(|it| it.address.clone()));
        (self.rounds, self.undone) = (self.rounds + 1, undone.iter().cloned().collect());
        let again = (undone.iter()).filter(|it| !self.ever_undone.insert((*it).clone()));
        let names: String = again.map(|it| format!("\n  {it}")).collect();
        if names.is_empty() {
            return Ok(());
        }
        let detail =
            format!("These objects were restored, and a deletion undid them again:{names}");
        Err(Diagnostic::error("The round makes no progress", detail)
            .hint("Look for two blocks that mean one remote object."))
    }
}
