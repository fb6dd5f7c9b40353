//! State format 4. The records below give its fields, in the order in which Terraform writes them.

mod read;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Not;
use std::sync::Arc;

use firma_config::address::{InstanceKey, Mode};
use firma_value::Path;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use crate::object::base64_text;
use crate::{DeposedKey, State};

/// The release of Terraform that a state names as its writer. It is the one that reads firma's
/// states in the tests, and no later language level has changed their format.
pub const TERRAFORM_VERSION: &str = "1.15.5";

const VERSION: u64 = 4;

/// Why a text cannot be read as a state.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// It is not well-formed, or contradicts itself.
    #[error("line {line}: {reason}")]
    Damaged {
        /// Where, counting from 1.
        line: usize,
        /// What is wrong.
        reason: String,
    },
    /// It has a format of Terraform 0.11 or older.
    #[error("it has format version {0}, and firma reads version 4; upgrade it with Terraform 0.13")]
    Older(u64),
    /// It has a format that came after this program.
    #[error("it has format version {0}, and firma reads version 4; use the tool that wrote it")]
    Newer(u64),
    /// It is encrypted, and was read as if it were not.
    #[error("it is encrypted, and neither an encryption block nor TF_ENCRYPTION gives its key")]
    Encrypted,
    /// It is not encrypted in any of the ways that are configured, for this reason.
    #[error("{0}")]
    Undecrypted(String),
}

/// When read, each `Output` and `Resource` is raw text, whose address tells its line.
#[derive(Serialize, Deserialize)]
struct FileRecord<'a, Output, Resource> {
    version: u64,
    #[serde(skip_deserializing)]
    terraform_version: &'static str,
    #[serde(default)]
    serial: u64,
    #[serde(default)]
    lineage: Cow<'a, str>,
    outputs: Option<BTreeMap<Arc<str>, Output>>,
    resources: Option<Vec<Resource>>,
    #[serde(borrow)]
    check_results: Option<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
struct OutputRecord<'a, Type> {
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(rename = "type")]
    ty: Type,
    #[serde(default, skip_serializing_if = "Not::not")]
    sensitive: bool,
}

#[derive(Serialize, Deserialize)]
struct ResourceRecord<Object> {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    module: String,
    mode: Mode,
    #[serde(rename = "type")]
    type_name: Arc<str>,
    name: Arc<str>,
    /// Left out where each object names its own, as OpenTofu does for a provider with `for_each`.
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    instances: Option<Vec<Object>>,
}

#[derive(Serialize, Deserialize)]
struct ObjectRecord<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    index_key: Option<InstanceKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<DeposedKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    #[serde(default)]
    schema_version: u64,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    attributes: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes_flat: Option<Cow<'a, BTreeMap<String, String>>>,
    sensitive_attributes: Option<Cow<'a, [Path]>>,
    #[serde(default)]
    identity_schema_version: u64,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    identity: Option<&'a RawValue>,
    #[serde(default, with = "base64_text", skip_serializing_if = "Vec::is_empty")]
    private: Vec<u8>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    dependencies: Option<&'a RawValue>,
    /// What early releases of Terraform 0.12 wrote in place of `dependencies`.
    #[serde(default, skip_serializing)]
    depends_on: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Not::not")]
    create_before_destroy: bool,
    /// OpenTofu's. Terraform passes over it, and leaves it out of the next state.
    #[serde(default, skip_serializing_if = "Not::not")]
    skip_destroy: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Status {
    #[serde(rename = "")]
    Ready,
    #[serde(rename = "tainted")]
    Tainted,
}

/// A string that holds the state in format 4.
impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&write::compact(self, &self.lineage, self.serial))
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let state = State::parse(text.as_bytes()).map_err(de::Error::custom)?;
        Ok(state.unwrap_or_default())
    }
}
