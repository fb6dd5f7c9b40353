//! The records of a journal, as they are stored.

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_state::InstanceState;
use serde::{Deserialize, Serialize};

use crate::recent::ObjectKey;
use crate::{Author, Duplicate, Fate, Intent, IntentId, Written};

/// The first line: the format, and the state that the rest adds to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) firma_journal: u32,
    #[serde(default)]
    pub(crate) lineage: String,
    #[serde(default)]
    pub(crate) serial: u64,
    /// The run that is writing the rest, until it ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) author: Option<Author>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Record {
    /// Opens an intent, or replaces the one with the same id.
    Intent(IntentId, Box<OpenIntent>),
    /// The write had no effect.
    Dismissed(IntentId),
    /// An instance has changed.
    Outcome(Box<Outcome>),
    /// Objects were written, or are gone.
    Fates(Vec<(ObjectKey, Fate)>),
    /// These are now all the objects that wait for a person's word.
    Duplicates(Vec<Duplicate>),
    /// The objects of a type that the state had when this journal first got a new one.
    #[serde(rename = "elders")]
    PriorObjects(String, Vec<ObjectKey>),
}

/// An intent with no outcome yet.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenIntent {
    pub(crate) intent: Intent,
    /// The ids of the objects that the instance had when the write was sent. An object with
    /// another id shows that something else has since filled the address.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) beside: Vec<String>,
    /// Someone else has written the state since, so an object with no id may be theirs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_overtaken: bool,
}

/// All objects of an instance after a change, and the intents that led to it. One record holds
/// both, so that no crash can close an intent and lose its object.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) address: ResourceInstance,
    pub(crate) provider: ProviderConfig,
    pub(crate) instance: InstanceState,
    /// The ids of the objects that the instance had before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) before: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) closes: Vec<IntentId>,
    /// When the object was written, if reads may lag behind that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) written: Option<Written>,
}
