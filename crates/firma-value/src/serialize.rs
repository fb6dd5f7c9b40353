//! The serde forms of values and paths.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{Marks, Path, PathError, Step, Type, Value, View, json, msgpack};

/// A value with its type, unknowns and marks. The content is opaque, so that however deeply it
/// nests, the document around it does not.
#[derive(Serialize, Deserialize)]
struct StoredValue {
    /// Base64 of the value's MessagePack as a dynamic value.
    msgpack: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sensitive: Vec<Path>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ephemeral: Vec<Path>,
}

/// Writes sensitive and ephemeral content like any other: for plans and journals, not for output.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes =
            msgpack::encode(&self.unmarked(), &Type::Dynamic).map_err(ser::Error::custom)?;
        let stored = StoredValue {
            msgpack: BASE64_STANDARD.encode(bytes),
            sensitive: self.marked_paths(Marks::SENSITIVE),
            ephemeral: self.marked_paths(Marks::EPHEMERAL),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = StoredValue::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD
            .decode(stored.msgpack)
            .map_err(de::Error::custom)?;
        let value = msgpack::decode(&bytes, &Type::Dynamic).map_err(de::Error::custom)?;
        Ok(value
            .mark_paths(&stored.sensitive, Marks::SENSITIVE)
            .mark_paths(&stored.ephemeral, Marks::EPHEMERAL))
    }
}

/// A step as the state's `sensitive_attributes` spell it. `element` is ours, and never reaches a
/// state, where a mark inside a set is a mark on the set.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
enum StoredStep {
    GetAttr(std::sync::Arc<str>),
    Index(StoredKey),
    Element(Value),
}

#[derive(Serialize, Deserialize)]
struct StoredKey {
    value: serde_json::Value,
    #[serde(rename = "type")]
    ty: Type,
}

impl StoredKey {
    fn to_step(&self) -> Result<Step, PathError> {
        let key = json::decode(&self.value.to_string(), &self.ty)?;
        let index = key.as_number().and_then(crate::Number::to_usize);
        Ok(match (key.view(), index) {
            (View::String(key), _) => Step::Key(key.into()),
            (_, Some(index)) => Step::Index(index),
            _ => Step::Element(key),
        })
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let index = |value, ty| StoredStep::Index(StoredKey { value, ty });
        let stored = match self {
            Step::Attribute(name) => StoredStep::GetAttr(name.clone()),
            Step::Index(at) => index((*at).into(), Type::Number),
            Step::Key(key) => index((**key).into(), Type::String),
            Step::Element(element) => StoredStep::Element(element.clone()),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match StoredStep::deserialize(deserializer)? {
            StoredStep::GetAttr(name) => Ok(Step::Attribute(name)),
            StoredStep::Index(key) => key.to_step().map_err(de::Error::custom),
            StoredStep::Element(element) => Ok(Step::Element(element)),
        }
    }
}
