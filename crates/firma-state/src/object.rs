//! One remote object, as the state records it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Not;
use std::str::FromStr;
use std::sync::Arc;

use derive_more::Display;
use firma_config::address::ConfigResource;
use firma_value::schema::Schema;
use firma_value::{Marks, Path, PathError, Value, json};
use serde::{Deserialize, Serialize};

use crate::JsonText;

/// A remote object, as its provider last described it. `==` ignores the order of sensitive paths
/// and of dependencies.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredObject {
    /// The version of the resource type's schema under which the attributes were written.
    pub schema_version: u64,
    /// The attributes.
    pub attributes: Attributes,
    /// The parts of the attributes that must not be shown.
    pub sensitive_paths: Vec<Path>,
    /// The version of the identity schema under which the identity was written.
    pub identity_schema_version: u64,
    /// The provider's own way to name the object.
    pub identity: Option<JsonText>,
    /// Data that only the provider understands.
    #[serde(with = "base64_text")]
    pub private: Vec<u8>,
    /// Every resource that it depends on, directly or not. They are destroyed after it.
    pub dependencies: Arc<[ConfigResource]>,
    /// Its creation failed half-way, so the next plan replaces it.
    pub tainted: bool,
    /// Its replacement is made before it is destroyed.
    pub create_before_destroy: bool,
    /// Its block last had `destroy = false`, which holds even once the block is gone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub skip_destroy: bool,
}

/// An object's attributes, in the form in which they were written.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attributes {
    /// A JSON object.
    Json(JsonText),
    /// Dotted keys and their values, as Terraform 0.11 wrote them.
    Flatmap(BTreeMap<String, String>),
}

impl StoredObject {
    /// An object with nothing but its attributes.
    pub fn new(schema_version: u64, attributes: Attributes) -> Self {
        Self {
            schema_version,
            attributes,
            sensitive_paths: Vec::new(),
            identity_schema_version: 0,
            identity: None,
            private: Vec::new(),
            dependencies: Arc::default(),
            tainted: false,
            create_before_destroy: false,
            skip_destroy: false,
        }
    }

    /// Records a value. Its sensitive marks become paths and its unknowns nulls. An ephemeral part
    /// is refused.
    pub fn encode(value: &Value, schema: &Schema) -> Result<Self, PathError> {
        if let Some(path) = value.marked_paths(Marks::EPHEMERAL).into_iter().next() {
            let message = "an ephemeral value cannot be stored".to_owned();
            return Err(PathError { path, message });
        }
        let attributes = JsonText::encode(value, schema.block.implied_type())?;
        Ok(Self {
            sensitive_paths: value.marked_paths(Marks::SENSITIVE),
            ..Self::new(schema.version, Attributes::Json(attributes))
        })
    }

    /// The top-level attribute `id`, if it is a string and not sensitive.
    pub fn id(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Identified {
            id: String,
        }
        let path = Path::attribute("id");
        if self
            .sensitive_paths
            .iter()
            .any(|secret| path.starts_with(secret))
        {
            return None;
        }
        match &self.attributes {
            Attributes::Json(text) => {
                Some(serde_json::from_str::<Identified>(text.as_str()).ok()?.id)
            }
            Attributes::Flatmap(map) => map.get("id").cloned(),
        }
    }

    /// The value with its sensitive marks, if it was written under this very schema. Any other
    /// object needs an upgrade by its provider.
    pub fn decode(&self, schema: &Schema) -> Result<Value, PathError> {
        match &self.attributes {
            Attributes::Json(text) if self.schema_version == schema.version => {
                let value = json::decode(text.as_str(), schema.block.implied_type())?;
                Ok(value.mark_paths(&self.sensitive_paths, Marks::SENSITIVE))
            }
            Attributes::Json(_) => Err(PathError::new(format!(
                "it was stored under schema version {}, and the provider has version {}",
                self.schema_version, schema.version
            ))),
            Attributes::Flatmap(_) => Err(PathError::new("it is stored in Terraform 0.11's form")),
        }
    }
}

impl PartialEq for StoredObject {
    fn eq(&self, other: &Self) -> bool {
        self.schema_version == other.schema_version
            && self.attributes == other.attributes
            && same_members(&self.sensitive_paths, &other.sensitive_paths)
            && self.identity_schema_version == other.identity_schema_version
            && self.identity == other.identity
            && self.private == other.private
            && same_members(&self.dependencies, &other.dependencies)
            && self.tainted == other.tainted
            && self.create_before_destroy == other.create_before_destroy
            && self.skip_destroy == other.skip_destroy
    }
}

impl Eq for StoredObject {}

fn same_members<T: Ord>(a: &[T], b: &[T]) -> bool {
    std::ptr::eq(a, b) || a == b || BTreeSet::from_iter(a) == BTreeSet::from_iter(b)
}

/// Leaves out all that may be secret.
impl fmt::Debug for StoredObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredObject")
            .field("schema_version", &self.schema_version)
            .field("dependencies", &self.dependencies)
            .field("tainted", &self.tainted)
            .field("create_before_destroy", &self.create_before_destroy)
            .field("skip_destroy", &self.skip_destroy)
            .finish_non_exhaustive()
    }
}

/// Tells apart the deposed objects of one instance. Shown as eight hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(try_from = "String")]
pub struct DeposedKey(Arc<str>);

impl DeposedKey {
    /// Keys decide the order of deletions, so they are not left to chance.
    pub(crate) fn numbered(number: u32) -> Self {
        Self(format!("{number:08x}").into())
    }

    /// The key's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for DeposedKey {
    type Err = String;

    /// Terraform checks only the length of a key in a state.
    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() != 8 {
            return Err(format!(
                "the deposed key {text:?} is not eight characters long"
            ));
        }
        Ok(Self(text.into()))
    }
}

impl TryFrom<String> for DeposedKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Bytes as a base64 string, for serde.
pub(crate) mod base64_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
        let text = Option::<String>::deserialize(input)?.unwrap_or_default();
        (BASE64_STANDARD.decode(text))
            .map_err(|_| de::Error::custom("the provider's private data is not base64"))
    }
}
