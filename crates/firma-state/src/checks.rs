//! The results of conditions and checks, as `check_results` holds them.

use derive_more::Display;
use firma_config::{Constraints, Version};
use serde::{Deserialize, Serialize};

use crate::{JsonText, State};

/// The results for one block that has conditions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    /// What kind of block it is.
    pub object_kind: CheckedKind,
    /// Its address, without keys.
    pub config_addr: String,
    /// The worst status among its instances.
    pub status: CheckStatus,
    /// Its instances, if it is known to have any.
    pub objects: Option<Vec<CheckedObject>>,
}

impl CheckResult {
    pub(crate) fn is_read_under(&self, required_version: &Constraints) -> bool {
        !required_version.pins_before(&self.object_kind.known_since())
    }
}

/// The result for one instance of a block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedObject {
    /// Its address.
    pub object_addr: String,
    /// The worst status among its conditions.
    pub status: CheckStatus,
    /// The messages of those that are false, as far as they may be shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_messages: Vec<String>,
}

/// The kinds of block that have conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckedKind {
    /// A resource of any mode.
    Resource,
    /// An output.
    Output,
    /// A `check` block.
    Check,
    /// A variable.
    Var,
}

impl CheckedKind {
    /// The release of Terraform that brought it. Most from 1.3 until then refuse a state that has it.
    fn known_since(self) -> Version {
        match self {
            Self::Resource | Self::Output => Version::default(),
            Self::Check => Version::new(1, 5, 0),
            Self::Var => Version::new(1, 6, 0),
        }
    }
}

/// How a condition came out, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum CheckStatus {
    /// It is true.
    Pass,
    /// It is not known, or was not evaluated.
    Unknown,
    /// It is false.
    Fail,
    /// It cannot be evaluated.
    Error,
}

impl State {
    /// The results that the last apply left. They only inform, so those in a form that firma does
    /// not know are left out.
    pub fn checks(&self) -> Vec<CheckResult> {
        let text = self.check_results.as_ref().map_or("[]", JsonText::as_str);
        let entries: Vec<serde_json::Value> = serde_json::from_str(text).unwrap_or_default();
        let read = |entry| serde_json::from_value(entry).ok();
        entries.into_iter().filter_map(read).collect()
    }

    /// Replaces them, with those that the Terraform of `required_version` can read.
    pub fn set_checks(&mut self, results: &[CheckResult], required_version: &Constraints) {
        let is_read = |it: &&CheckResult| it.is_read_under(required_version);
        let results = Vec::from_iter(results.iter().filter(is_read));
        let write = || JsonText::parse(&serde_json::to_string(&results)?);
        self.check_results =
            (!results.is_empty()).then(|| write().expect("texts and lists always make JSON"));
    }
}
