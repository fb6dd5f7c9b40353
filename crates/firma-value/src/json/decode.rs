//! Reading JSON. Parts are taken as raw text, which keeps every digit of a number and lets the type
//! of a dynamic value come after it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::decode_type;
use crate::codec::{self, child_type, deeper, required, unsupported_attribute};
use crate::{Number, PathError, Step, Type, Value, convert};

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Reads a value of type `ty`. Absent attributes are null, and primitives are converted.
pub fn decode(text: &str, ty: &Type) -> Result<Value, PathError> {
    typed(parse(text)?, ty, 0)
}

/// Reads a value with no type given, as `jsondecode` does: arrays become tuples.
pub fn decode_implied(text: &str) -> Result<Value, PathError> {
    implied(parse(text)?, 0)
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, PathError> {
    serde_json::from_str(text).map_err(|error| PathError::new(format!("invalid JSON: {error}")))
}

fn implied(raw: &RawValue, depth: usize) -> Result<Value, PathError> {
    let text = raw.get();
    match text.as_bytes().first() {
        Some(b'n') => Ok(Value::null(Type::Dynamic)),
        Some(b't' | b'f') => parse(text).map(Value::bool),
        Some(b'"') => parse::<String>(text).map(Value::string),
        Some(b'[') => {
            let depth = deeper(depth)?;
            let items = parse::<Vec<_>>(text)?
                .into_iter()
                .map(|item| implied(item, depth));
            items.collect::<Result<Vec<_>, _>>().map(Value::tuple)
        }
        Some(b'{') => {
            let depth = deeper(depth)?;
            let members = parse::<Members<'_>>(text)?.into_iter();
            let entries = members.map(|(name, item)| Ok((name, implied(item, depth)?)));
            entries.collect::<Result<Vec<_>, _>>().map(Value::object)
        }
        _ => match text.parse::<Number>() {
            Ok(number) => Ok(Value::number(number)),
            Err(error) => Err(PathError::new(error.to_string())),
        },
    }
}

fn typed(raw: &RawValue, ty: &Type, depth: usize) -> Result<Value, PathError> {
    let text = raw.get();
    match (text.as_bytes().first(), ty) {
        (Some(b'n'), _) => Ok(Value::null(ty.clone())),
        (Some(b'{'), Type::Dynamic) => wrapped(&parse(text)?, deeper(depth)?),
        (_, Type::Dynamic) => Err(bad_wrapper()),
        (Some(b'['), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            let depth = deeper(depth)?;
            let items = parse::<Vec<_>>(text)?
                .into_iter()
                .enumerate()
                .map(|(at, item)| {
                    typed(item, child_type(ty, at), depth).map_err(|e| e.within(Step::Index(at)))
                });
            codec::sequence(ty, items.collect::<Result<_, _>>()?)
        }
        (Some(b'{'), Type::Map(element)) => {
            let depth = deeper(depth)?;
            let members = parse::<Members<'_>>(text)?.into_iter();
            let entries = members.map(|(key, item)| match typed(item, element, depth) {
                Ok(value) => Ok((key.into(), value)),
                Err(error) => Err(error.within(Step::Key(key.into()))),
            });
            codec::map(ty, entries.collect::<Result<_, _>>()?)
        }
        (Some(b'{'), Type::Object(object)) => {
            let (members, depth) = (parse::<Members<'_>>(text)?, deeper(depth)?);
            if let Some(name) = members.keys().find(|name| object.get(name).is_none()) {
                return Err(unsupported_attribute(name));
            }
            let items = object.iter().map(|(name, ty)| {
                let item = members.get(&**name).copied().unwrap_or(RawValue::NULL);
                typed(item, ty, depth).map_err(|e| e.within(Step::Attribute(name.clone())))
            });
            Ok(Value::object_of(object, items.collect::<Result<_, _>>()?))
        }
        (Some(b'[' | b'{'), _) => Err(required(ty)),
        _ => convert(&implied(raw, depth)?, ty).map_err(|_| required(ty)),
    }
}

fn wrapped(members: &Members<'_>, depth: usize) -> Result<Value, PathError> {
    match (members.get("value"), members.get("type"), members.len()) {
        (Some(value), Some(ty), 2) => typed(value, &decode_type(ty.get())?, depth),
        _ => Err(bad_wrapper()),
    }
}

fn bad_wrapper() -> PathError {
    PathError::new("an object with just \"value\" and \"type\" is required")
}
