//! The format of a saved plan: every name in it that is the engine's, spelt out.
//!
//! The engine's types have no stored form of their own. One that gains, loses or renames a part no
//! longer compiles against its counterpart here, so the format cannot change unnoticed. A change
//! needs a new [`FORMAT`], and the plans of every release must still be read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{
    AbsResource, ModuleInstance, ProviderConfig, ProviderSource, ResourceInstance, Target,
};
use firma_config::{ActionEvent, OnFailure, Snapshot};
use firma_converge::ownership::Ledger;
use firma_engine as engine;
use firma_journal::{Notes, Whereabouts};
use firma_state::{CheckResult, DeposedKey, Revision, State};
use firma_value::{Path, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_with::{As, DeserializeAs, Same, SerializeAs};

pub(super) const FORMAT: u32 = 3;
/// The same, without notes and rounds.
pub(super) const OLDEST_FORMAT: u32 = 2;

/// What every format has.
#[derive(Deserialize)]
pub(super) struct Header {
    pub(super) firma_plan: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    pub(super) firma_plan: u32,
    pub(super) basis: Basis,
    pub(super) configuration: Snapshot,
    #[serde(with = "Plan")]
    pub(super) plan: engine::Plan,
    /// What the plan learnt of earlier writes, and may not have been free to store.
    #[serde(default)]
    pub(super) notes: Notes,
}

/// What a plan was made with, besides the configuration.
#[derive(Serialize, Deserialize)]
pub(super) struct Basis {
    pub(super) choice: Choice,
    pub(super) revision: Revision,
    /// Results that are only in the journal change the state, but not its serial.
    pub(super) state_digest: String,
    pub(super) provider_versions: BTreeMap<ProviderSource, String>,
    /// The text of a lock file in firma's format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) pins: Option<String>,
    /// Whether the state was to be encrypted, which no state shows before the first apply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) encrypts_state: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Choice {
    pub(super) backend: firma_backend::Settings,
    pub(super) workspace: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Plan")]
struct Plan {
    #[serde(with = "PlanMode")]
    mode: engine::PlanMode,
    #[serde(with = "As::<Vec<Change>>")]
    changes: Vec<engine::Change>,
    #[serde(with = "As::<Vec<Change>>")]
    drift: Vec<engine::Change>,
    #[serde(default)]
    unread: usize,
    relevant: engine::Relevant,
    #[serde(with = "As::<BTreeMap<Same, OutputChange>>")]
    outputs: BTreeMap<Arc<str>, engine::OutputChange>,
    prior_state: State,
    targets: Vec<Target>,
    excludes: Vec<Target>,
    variables: BTreeMap<Arc<str>, Value>,
    inputs: BTreeMap<Arc<str>, Value>,
    #[serde(with = "EphemeralInputs")]
    ephemeral: engine::EphemeralInputs,
    checks: Vec<CheckResult>,
    #[serde(with = "As::<Vec<Invocation>>")]
    invocations: Vec<engine::Invocation>,
    timestamp: String,
    module_instances: Vec<ModuleInstance>,
    bystanders: Vec<(ResourceInstance, Value)>,
    claims: Option<Ledger>,
    #[serde(default, with = "Waiting")]
    waiting: engine::Waiting,
    #[serde(default, with = "As::<Vec<Owed>>")]
    owed: Vec<engine::Owed>,
    #[serde(default)]
    whereabouts: Vec<(ProviderConfig, Whereabouts)>,
    #[serde(default, with = "Insight")]
    insight: engine::Insight,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Insight")]
struct Insight {
    #[serde(with = "As::<Vec<RootCause>>")]
    causes: Vec<engine::RootCause>,
    renames: Vec<(String, String)>,
    #[serde(with = "As::<Vec<Exposure>>")]
    exposures: Vec<engine::Exposure>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::RootCause")]
struct RootCause {
    #[serde(with = "Origin")]
    origin: engine::Origin,
    replaces: bool,
    direct: Vec<ResourceInstance>,
    indirect: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Origin", rename_all = "snake_case")]
enum Origin {
    Values(Vec<String>),
    Arguments {
        block: String,
        names: Vec<String>,
        values: Vec<String>,
    },
    Drift(String),
    Creation(String),
    LateRead(String),
    Removal(String),
    Taint,
    Request,
    Unfinished,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Exposure")]
struct Exposure {
    parent: ResourceInstance,
    children: Vec<ResourceInstance>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Waiting")]
struct Waiting {
    #[serde(with = "As::<Vec<Postponed>>")]
    groups: Vec<engine::Postponed>,
    held: Vec<Target>,
    old_objects: BTreeSet<ResourceInstance>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Postponed")]
struct Postponed {
    #[serde(with = "Obstacle")]
    obstacle: engine::Obstacle,
    #[serde(with = "As::<Vec<Deferred>>")]
    changes: Vec<engine::Deferred>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Obstacle")]
struct Obstacle {
    subject: String,
    #[serde(with = "ObstacleKind")]
    kind: engine::ObstacleKind,
    awaited: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::ObstacleKind", rename_all = "snake_case")]
enum ObstacleKind {
    UnknownKeys(String),
    UnknownImport,
    UnknownProvider(ProviderConfig),
    Deferred(#[serde(with = "Deferral")] engine::Deferral),
    Refused(String),
    InDoubt,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Deferral", rename_all = "snake_case")]
enum Deferral {
    ArgumentsUnknown,
    ProviderUnknown,
    PrerequisiteAbsent,
    Unexplained,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Deferred")]
struct Deferred {
    address: String,
    #[serde(with = "Change")]
    change: engine::Change,
    existing: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Owed")]
struct Owed {
    address: ResourceInstance,
    triggers: Vec<AbsResource>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::PlanMode", rename_all = "snake_case")]
enum PlanMode {
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Change")]
struct Change {
    address: ResourceInstance,
    moved_from: Option<ResourceInstance>,
    deposed: Option<DeposedKey>,
    provider: ProviderConfig,
    #[serde(with = "Action")]
    action: engine::Action,
    #[serde(with = "As::<Option<Reason>>")]
    reason: Option<engine::Reason>,
    before: Value,
    after: Value,
    requires_replace: Vec<Path>,
    private: Vec<u8>,
    #[serde(with = "As::<Option<Importing>>")]
    importing: Option<engine::Importing>,
    #[serde(with = "Identities")]
    identities: engine::Identities,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Action", rename_all = "snake_case")]
enum Action {
    NoOp,
    Create,
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    CreateThenForget,
    Forget,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Reason", rename_all = "snake_case")]
enum Reason {
    ReplaceBecauseTainted,
    ReplaceByRequest,
    ReplaceByTriggers,
    ReplaceBecauseCannotUpdate,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseNoModule,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseEnabledFalse,
    DeleteBecauseNoMoveTarget,
    ForgetBecauseOfState,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Importing")]
struct Importing {
    id: Option<Value>,
    identity: Option<Value>,
    generated_config: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Identities")]
struct Identities {
    schema_version: u64,
    before: Option<Value>,
    after: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::OutputChange")]
struct OutputChange {
    #[serde(with = "Action")]
    action: engine::Action,
    before: Value,
    after: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::EphemeralInputs")]
struct EphemeralInputs {
    names: BTreeSet<Arc<str>>,
    /// They must never be stored.
    #[serde(skip)]
    values: BTreeMap<Arc<str>, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Invocation")]
struct Invocation {
    address: ResourceInstance,
    provider: ProviderConfig,
    config: Value,
    #[serde(with = "As::<Option<Trigger>>")]
    trigger: Option<engine::Trigger>,
    #[serde(default, skip_serializing_if = "is_default")]
    caller: Option<ResourceInstance>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "engine::Trigger")]
struct Trigger {
    resource: ResourceInstance,
    event: ActionEvent,
    #[serde(default, skip_serializing_if = "is_default")]
    deposed: Option<DeposedKey>,
    block_index: usize,
    list_index: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    on_failure: OnFailure,
    #[serde(default, skip_serializing_if = "is_default")]
    is_undecided: bool,
}

fn is_default<T: Default + PartialEq>(it: &T) -> bool {
    *it == T::default()
}

/// Lets these stand for the engine's types inside of collections too.
macro_rules! in_collections {
    ($($name:ident),*) => {$(
        impl SerializeAs<engine::$name> for $name {
            fn serialize_as<S: Serializer>(it: &engine::$name, to: S) -> Result<S::Ok, S::Error> {
                Self::serialize(it, to)
            }
        }

        impl<'de> DeserializeAs<'de, engine::$name> for $name {
            fn deserialize_as<D: Deserializer<'de>>(from: D) -> Result<engine::$name, D::Error> {
                Self::deserialize(from)
            }
        }
    )*};
}

in_collections!(Change, Reason, Importing, OutputChange, Invocation, Trigger);
in_collections!(Postponed, Deferred, Owed, RootCause, Exposure);
