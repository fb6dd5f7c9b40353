//! What a plan is: the changes that a user approves, and all that applying them needs.

mod ephemeral;
mod goal;
mod insight;
mod invocation;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{Mode, ModuleInstance, ProviderConfig, ResourceInstance, Target};
use firma_converge::ownership::Ledger;
use firma_journal::Whereabouts;
use firma_state::{CheckResult, DeposedKey, State};
use firma_syntax::Diagnostic;
use firma_value::{Path, Step, Value};

pub use ephemeral::EphemeralInputs;
pub use goal::{Goal, PlanOptions, Query, Refresh};
pub use insight::{Exposure, Insight, Origin, RootCause};
pub use invocation::{Invocation, Trigger};
pub use waiting::{Deferred, Earlier, Obstacle, ObstacleKind, Owed, Postponed, Waiting};

/// What a plan aims at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlanMode {
    /// The objects that the configuration declares.
    #[default]
    Normal,
    /// No objects at all.
    Destroy,
    /// A state that tells what the objects are now. No object is changed.
    RefreshOnly,
}

/// By instance, the parts that are referred to. The empty path stands for all of it. As in
/// Terraform, a splat or a computed key gives an address with no key, which names no instance.
pub type Relevant = BTreeMap<ResourceInstance, BTreeSet<Path>>;

/// A set of changes, and the state that they start from.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What it aims at.
    pub mode: PlanMode,
    /// One entry for each object that was looked at, changed or not, in order of address.
    pub changes: Vec<Change>,
    /// What the refresh found changed or deleted, in order of address.
    pub drift: Vec<Change>,
    /// How many objects a minimal refresh has taken from the state without reading them.
    pub unread: usize,
    /// What the changes refer to, and so which of the drift may be behind them.
    pub relevant: Relevant,
    /// The outputs of the root module, changed or not.
    pub outputs: BTreeMap<Arc<str>, OutputChange>,
    /// The stored state after moves, upgrades and the refresh.
    pub prior_state: State,
    /// What `-target` selected; empty for everything.
    pub targets: Vec<Target>,
    /// What `-exclude` left out.
    pub excludes: Vec<Target>,
    /// The root module's variables, after defaults and conversion.
    pub variables: BTreeMap<Arc<str>, Value>,
    /// The values that were given for them, as they were written.
    pub inputs: BTreeMap<Arc<str>, Value>,
    /// The ephemeral variables that were set, which neither of those two has.
    pub ephemeral: EphemeralInputs,
    /// How each condition came out.
    pub checks: Vec<CheckResult>,
    /// The actions to run.
    pub invocations: Vec<Invocation>,
    /// What `plantimestamp()` returns.
    pub timestamp: String,
    /// Every instance of a child module, each after its parent.
    pub module_instances: Vec<ModuleInstance>,
    /// The values of instances that expressions can see, but that have no change to give one.
    pub bystanders: Vec<(ResourceInstance, Value)>,
    /// Who declares which member of the collections that several blocks can manage.
    pub claims: Option<Ledger>,
    /// What it leaves to a later round.
    pub waiting: Waiting,
    /// The replacements that must be remembered until they are made.
    pub owed: Vec<Owed>,
    /// Where providers have been told to go, for an apply to remember.
    pub whereabouts: Vec<(ProviderConfig, Whereabouts)>,
    /// What there is to say of its deletions. An apply does not go by this.
    pub insight: Insight,
}

impl Plan {
    /// Whether applying it would change an object, an address or an output.
    pub fn has_changes(&self) -> bool {
        (self.mode == PlanMode::RefreshOnly && !self.drift.is_empty())
            || self.changes.iter().any(Change::has_effect)
            || !self.invocations.is_empty()
            || self.outputs.values().any(|o| o.action != Action::NoOp)
    }

    /// The index of the change that sets off `trigger`.
    pub(crate) fn cause_of(&self, trigger: &Trigger) -> Option<usize> {
        let object = (&trigger.resource, &trigger.deposed);
        (self
            .changes
            .binary_search_by(|it| (&it.address, &it.deposed).cmp(&object)))
        .ok()
    }

    /// Whether `-target` or `-exclude` may have left something out.
    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }

    /// Fails if it would write an object from a generated block, which nobody has reviewed.
    pub fn check_reviewed(&self) -> Result<(), Diagnostic> {
        let mut written = self.changes.iter().filter(|it| it.action != Action::NoOp);
        let Some(change) = written.find(|it| it.generated_config().is_some()) else {
            return Ok(());
        };
        let detail = format!(
            "The block that was generated for {} changes it.",
            change.address
        );
        Err(Diagnostic::error("Cannot apply a generated block", detail)
            .hint("Review the generated file, and then make a new plan."))
    }

    /// The warnings about blocks that manage one collection. They hold no attribute's value.
    pub fn overlaps(&self) -> Vec<Diagnostic> {
        let overlaps = self.claims.iter().flat_map(Ledger::overlaps);
        overlaps.map(|overlap| overlap.warning()).collect()
    }

    /// How many objects it would add, change and destroy.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally {
            invoke: self.invocations.len(),
            ..Tally::default()
        };
        for change in &self.changes {
            tally.count(change.address.resource.mode, change.action);
            tally.import += usize::from(change.importing.is_some());
        }
        tally.destroy = (tally.destroy).saturating_sub(self.waiting.old_objects.len());
        tally
    }
}

/// Counts of managed objects. A replacement adds one and destroys one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Objects imported.
    pub import: usize,
    /// Objects created.
    pub add: usize,
    /// Objects updated in place.
    pub change: usize,
    /// Objects deleted.
    pub destroy: usize,
    /// Actions invoked.
    pub invoke: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.import += more.import;
        self.add += more.add;
        self.change += more.change;
        self.destroy += more.destroy;
        self.invoke += more.invoke;
    }
}

impl Tally {
    pub(crate) fn count(&mut self, mode: Mode, action: Action) {
        if mode == Mode::Managed {
            self.add += usize::from(action.creates());
            self.change += usize::from(action == Action::Update);
            self.destroy += usize::from(action.deletes());
        }
    }
}

/// What happens to one object.
#[derive(Clone, Debug)]
pub struct Change {
    /// The instance.
    pub address: ResourceInstance,
    /// Its address in the stored state, if that is another.
    pub moved_from: Option<ResourceInstance>,
    /// Which of its deposed objects, if not the current one.
    pub deposed: Option<DeposedKey>,
    /// Who makes the change.
    pub provider: ProviderConfig,
    /// What is done.
    pub action: Action,
    /// Why, where the values do not show it.
    pub reason: Option<Reason>,
    /// The object now, or null. All that is sensitive is marked.
    pub before: Value,
    /// The object afterwards, or null. All that is sensitive is marked.
    pub after: Value,
    /// The attributes that cannot be changed in place.
    pub requires_replace: Vec<Path>,
    /// What the provider wants to be told again when it deletes the object, or plans it once more.
    pub private: Vec<u8>,
    /// Where `before` comes from, if the stored state lacks it.
    pub importing: Option<Importing>,
    /// What its provider knows the object by.
    pub identities: Identities,
}

impl Change {
    /// Whether it changes the object, or where the state keeps it.
    pub fn has_effect(&self) -> bool {
        self.action != Action::NoOp || self.moved_from.is_some() || self.importing.is_some()
    }

    /// The names of the arguments and blocks that cannot be changed in place. The legacy SDK lists
    /// `id` beside them.
    pub fn forcing_arguments(&self) -> Vec<&str> {
        let names = (self.requires_replace.iter()).filter_map(|it| match it.steps().first()? {
            Step::Attribute(name) => Some(&**name),
            _ => None,
        });
        let mut names = BTreeSet::from_iter(names);
        if names.len() > 1 {
            names.remove("id");
        }
        names.into_iter().collect()
    }

    /// The block that was written for an imported object that had none.
    pub fn generated_config(&self) -> Option<&str> {
        self.importing.as_ref()?.generated_config.as_deref()
    }
}

/// How an object is imported.
#[derive(Clone, Debug)]
pub struct Importing {
    /// A string, which may be sensitive; none for an import by identity.
    pub id: Option<Value>,
    /// Otherwise the identity, as it was written.
    pub identity: Option<Value>,
    /// The block that was written for it, if it had none.
    pub generated_config: Option<String>,
}

/// The resource identity of an object on each side of a change, for types that have one.
#[derive(Clone, Debug, Default)]
pub struct Identities {
    /// The version of their schema.
    pub schema_version: u64,
    /// The identity now.
    pub before: Option<Value>,
    /// The identity afterwards, as far as the provider can tell.
    pub after: Option<Value>,
}

/// What is done to an object or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Nothing. A data source that was read while planning has this action too.
    NoOp,
    /// It is created.
    Create,
    /// A data source is read during apply.
    Read,
    /// It is changed in place.
    Update,
    /// It is deleted, and then a new one is created.
    DeleteThenCreate,
    /// A new one is created, and then it is deleted.
    CreateThenDelete,
    /// It is deleted.
    Delete,
    /// A new one is created, and then it leaves the state without being deleted.
    CreateThenForget,
    /// It leaves the state, and is not deleted.
    Forget,
}

impl Action {
    /// Whether a new object takes the place of an old one.
    pub fn is_replace(self) -> bool {
        matches!(
            self,
            Self::DeleteThenCreate | Self::CreateThenDelete | Self::CreateThenForget
        )
    }

    /// Whether an object is created, with or without a predecessor.
    pub(crate) fn creates(self) -> bool {
        self == Self::Create || self.is_replace()
    }

    /// Whether an object is deleted, with or without a successor.
    pub fn deletes(self) -> bool {
        matches!(
            self,
            Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete
        )
    }

    /// Whether an object leaves the state and goes on existing, with or without a successor.
    pub fn forgets(self) -> bool {
        matches!(self, Self::Forget | Self::CreateThenForget)
    }
}

/// Why an action was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The object is tainted.
    ReplaceBecauseTainted,
    /// `-replace` names it.
    ReplaceByRequest,
    /// Something in its `replace_triggered_by` changes.
    ReplaceByTriggers,
    /// The provider cannot make the change in place.
    ReplaceBecauseCannotUpdate,
    /// Its block is gone.
    DeleteBecauseNoResourceConfig,
    /// Its module instance is gone.
    DeleteBecauseNoModule,
    /// Its key is of a kind that the block no longer makes.
    DeleteBecauseWrongRepetition,
    /// Its index is past `count`.
    DeleteBecauseCountIndex,
    /// Its key is not in `for_each`.
    DeleteBecauseEachKey,
    /// Its block has `enabled = false`.
    DeleteBecauseEnabledFalse,
    /// It was moved to an address that has no block.
    DeleteBecauseNoMoveTarget,
    /// Only the state still says that its block had `destroy = false`.
    ForgetBecauseOfState,
    /// Its configuration has values that are not known yet.
    ReadBecauseConfigUnknown,
    /// Something that it depends on has changes pending.
    ReadBecauseDependencyPending,
    /// It is in a `check` block, which looks at it again after the changes.
    ReadBecauseCheckNested,
}

/// What happens to one output of the root module.
#[derive(Clone, Debug)]
pub struct OutputChange {
    /// `NoOp`, `Create`, `Update` or `Delete`.
    pub action: Action,
    /// The stored value, or null; marked if it was sensitive.
    pub before: Value,
    /// The planned value, or null; marked if it is sensitive.
    pub after: Value,
}
