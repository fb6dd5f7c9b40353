//! A write that is about to be sent, and what has been learnt of it since.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firma_config::address::{ConfigResource, ProviderConfig, ResourceInstance};
use firma_value::Path;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Names an intent within its journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IntentId(pub(crate) u64);

/// A time of day, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(u64);

impl Timestamp {
    /// How long after `earlier` this is; zero if the clock has gone back.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
        Self(u64::try_from(elapsed.unwrap_or_default().as_millis()).unwrap_or(u64::MAX))
    }
}

/// The kinds of write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Write {
    /// A new object.
    Create,
    /// A change in place.
    Update,
    /// The end of an object.
    Delete,
}

impl Write {
    /// The word for it in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

/// A write, with all that a later run needs to look for its effect.
#[derive(Clone, Serialize, Deserialize)]
pub struct Intent {
    /// The instance.
    pub address: ResourceInstance,
    /// The provider configuration that it was sent to.
    pub provider: ProviderConfig,
    /// What was sent.
    pub write: Write,
    /// When it was sent.
    pub sent_at: Timestamp,
    /// What the instance depends on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<ConfigResource>,
    /// What the object should be, where a later run would need it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    /// What has been learnt since.
    #[serde(default, skip_serializing_if = "Findings::is_empty")]
    pub findings: Findings,
}

impl Intent {
    /// Whether it may have left an object that no state holds, so that none must be created.
    pub fn bars_create(&self) -> bool {
        let findings = &self.findings;
        self.write == Write::Create && !(findings.presumed_gone && findings.evidence.is_empty())
    }

    /// When it was sent for the last time.
    pub fn last_sent_at(&self) -> Timestamp {
        self.findings.repeated_at.unwrap_or(self.sent_at)
    }

    /// Whether this is a create that may have made an object with the id of that of `other`.
    pub fn may_make_same_id(&self, other: &Self) -> bool {
        let ids = [self, other].map(|it| it.findings.id.as_ref().or(it.findings.given_id.as_ref()));
        self.write == Write::Create
            && self.address.resource.type_name == other.address.resource.type_name
            && self.provider.canonical() == other.provider.canonical()
            && !matches!(ids, [Some(left), Some(right)] if left != right)
    }

    /// Sorts the creates of one instance so that the one which a run reports comes first.
    pub fn order_of_asking(&self) -> impl Ord + use<> {
        let findings = &self.findings;
        (findings.evidence.is_empty(), findings.presumed_gone)
    }
}

/// An object as it was meant to be. As secret as a state, and like a state free of ephemeral
/// values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Values {
    /// The version of the schema that `object` and `config` follow.
    pub schema_version: u64,
    /// Its attributes, with null for what was unknown. On one line.
    pub object: Box<RawValue>,
    /// Its configuration. On one line.
    pub config: Box<RawValue>,
    /// The provider's private data, in base64.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub private: String,
    /// The version of the identity schema, and the identity, if the plan had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<(u64, Box<RawValue>)>,
    /// What the configuration makes sensitive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive_paths: Vec<Path>,
    /// The write-only arguments that were set, and that are null in `config`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub write_only: Vec<Path>,
}

/// What is known of a write whose answer was doubtful.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Whether the provider's answer said, or implied, that the write was made.
    pub acknowledged: bool,
    /// The object's id, as the provider answered it or as a read confirmed it.
    pub id: Option<String>,
    /// Whether `id` is that of a read, so that the provider's answer had no object.
    pub id_is_found: bool,
    /// How far the provider got with a create.
    pub progress: Progress,
    /// What the look before a create showed, if one was made and answered.
    pub before: Option<Look>,
    /// The id that the user says the object has.
    pub given_id: Option<String>,
    /// The id in the cloud's own answer to the create, as the provider logged it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_id: Option<String>,
    /// The values in that answer that are named as attributes which only the provider sets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub answered_values: BTreeMap<String, String>,
    /// When the create was last sent again, since it cannot make a second object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeated_at: Option<Timestamp>,
    /// Whether reads have found nothing under its name, long after it was sent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub seems_absent: bool,
    /// Ids that a recipe for the type found in the provider's log.
    pub logged_ids: Vec<String>,
    /// Words in the provider's log that may be the id.
    pub logged_guesses: Vec<String>,
    /// Whether runs go on as if the object did not exist, though it may only be late. The intent
    /// stays open so that they look again.
    pub presumed_gone: bool,
    /// Sentences for the user on what was seen. They hold no sensitive value.
    pub evidence: Vec<String>,
}

/// How far a provider got with a create.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// It may have stopped anywhere, also while it waited for the object to be ready.
    #[default]
    Unknown,
    /// A step of it failed.
    Failed,
    /// It stopped at a read, and not while it waited.
    Read,
    /// It came to its end with no error, and returned no object.
    Ended,
    /// A state has held its object.
    Stored,
    /// A state has held its object, but another create may since have made one with the same id.
    Contested,
}

impl Progress {
    /// Whether any of its steps, and its wait for the object, may have been left out.
    pub fn may_be_early(self) -> bool {
        matches!(self, Self::Unknown | Self::Failed)
    }
}

/// What was there just before a create was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// A checksum of the way in which firma looked.
    pub way: u32,
    /// The id of the object that was there; empty if its type has none.
    pub found: Option<String>,
    /// For a listing, a checksum of each object that was there, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Arc<[u32]>>,
}

impl Findings {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
