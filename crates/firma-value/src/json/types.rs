//! Types as JSON: `"string"`, `["list", "number"]`, `["object", {"a": "bool"}, ["a"]]`.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::codec::deeper;
use crate::{ObjectType, PathError, Type};

/// Writes a type as compact JSON.
pub fn encode_type(ty: &Type) -> String {
    serde_json::to_string(ty).expect("a type holds only strings, arrays and objects")
}

/// Reads a type. Unlike `serde_json::from_str`, it follows nesting up to [`crate::MAX_DEPTH`].
pub fn decode_type(text: &str) -> Result<Type, PathError> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    Type::deserialize(&mut reader)
        .and_then(|ty| reader.end().map(|()| ty))
        .map_err(|error| PathError::new(format!("invalid type: {error}")))
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = self.keyword();
        match self {
            Self::List(ty) | Self::Set(ty) | Self::Map(ty) => (kind, ty).serialize(serializer),
            Self::Tuple(types) => (kind, &types[..]).serialize(serializer),
            Self::Object(object) => {
                let optional: Vec<_> = object.optional_names().collect();
                if optional.is_empty() {
                    (kind, Attributes(object)).serialize(serializer)
                } else {
                    (kind, Attributes(object), optional).serialize(serializer)
                }
            }
            _ => serializer.serialize_str(kind),
        }
    }
}

struct Attributes<'a>(&'a ObjectType);

impl Serialize for Attributes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter())
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        TypeAt(0).deserialize(deserializer)
    }
}

/// Reads a type at a depth.
#[derive(Clone, Copy)]
struct TypeAt(usize);

/// Reads the members of a tuple or an object type. Those of a tuple get empty names.
struct Members(TypeAt);

impl<'de> DeserializeSeed<'de> for TypeAt {
    type Value = Type;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Type, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for TypeAt {
    type Value = Type;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a type, such as \"string\" or [\"list\", \"number\"]")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Type, E> {
        [Type::String, Type::Number, Type::Bool, Type::Dynamic]
            .into_iter()
            .find(|ty| ty.keyword() == name)
            .ok_or_else(|| E::custom(format!("there is no type {name:?}")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Type, A::Error> {
        let inner = TypeAt(deeper(self.0).map_err(A::Error::custom)?);
        let kind: String = parts.next_element()?.unwrap_or_default();
        let ty = match kind.as_str() {
            "list" => parts.next_element_seed(inner)?.map(Type::list),
            "set" => parts.next_element_seed(inner)?.map(Type::set),
            "map" => parts.next_element_seed(inner)?.map(Type::map),
            "tuple" => (parts.next_element_seed(Members(inner))?)
                .map(|members| Type::tuple(members.into_iter().map(|(_, ty)| ty))),
            "object" => {
                let members = parts.next_element_seed(Members(inner))?;
                let optional: BTreeSet<String> = parts.next_element()?.unwrap_or_default();
                members.map(|members| {
                    Type::object_with_optional(members.into_iter().map(|(name, ty)| {
                        let is_optional = optional.contains(&name);
                        (name, ty, is_optional)
                    }))
                })
            }
            _ => {
                return Err(A::Error::custom(format!(
                    "there is no kind of type {kind:?}"
                )));
            }
        };
        ty.ok_or_else(|| A::Error::custom(format!("the {kind} type does not say what it holds")))
    }
}

impl<'de> DeserializeSeed<'de> for Members {
    type Value = Vec<(String, Type)>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, Type)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the types of a tuple's elements or an object's attributes")
    }

    /// Go writes an empty slice or map as `null` when it was never allocated.
    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut types: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(ty) = types.next_element_seed(self.0)? {
            members.push((String::new(), ty));
        }
        Ok(members)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut types: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(name) = types.next_key()? {
            members.push((name, types.next_value_seed(self.0)?));
        }
        Ok(members)
    }
}
