//! What the msgpack and JSON codecs have in common.

use std::borrow::Cow;
use std::sync::Arc;

use crate::value::sort_entries;
use crate::{PathError, Type, Value, convert};

/// How deeply the codecs let values and types nest.
pub const MAX_DEPTH: usize = 200;

/// The depth inside one more container.
pub(crate) fn deeper(depth: usize) -> Result<usize, PathError> {
    if depth >= MAX_DEPTH {
        return Err(PathError::new(format!(
            "nested more than {MAX_DEPTH} levels deep"
        )));
    }
    Ok(depth + 1)
}

/// Makes a value ready to be written as `ty`. Neither format can hold a mark, and dropping one
/// must be the caller's decision.
pub(crate) fn prepare<'a>(value: &'a Value, ty: &Type) -> Result<Cow<'a, Value>, PathError> {
    if value.contains_marks() {
        Err(PathError::new(
            "a sensitive or ephemeral value cannot be encoded",
        ))
    } else if value.ty().conforms_to(ty) {
        Ok(Cow::Borrowed(value))
    } else {
        convert(value, ty).map(Cow::Owned)
    }
}

/// The type of the child at a position, in a container that conforms to `ty`.
pub(crate) fn child_type(ty: &Type, at: usize) -> &Type {
    ty.element()
        .or(ty.children().get(at))
        .unwrap_or(&Type::Dynamic)
}

/// A list, set or tuple of decoded items.
pub(crate) fn sequence(ty: &Type, items: Vec<Value>) -> Result<Value, PathError> {
    match ty {
        Type::List(_) | Type::Set(_) => Value::checked_collection(ty, None, items),
        Type::Tuple(types) if types.len() != items.len() => Err(PathError::new(format!(
            "a tuple of length {} is required",
            types.len()
        ))),
        _ => Ok(Value::tuple(items)),
    }
}

/// A map of decoded entries.
pub(crate) fn map(ty: &Type, entries: Vec<(Arc<str>, Value)>) -> Result<Value, PathError> {
    let (keys, items) = sort_entries(entries);
    Value::checked_collection(ty, Some(Arc::new(keys)), items)
}

/// The error for content that is not of type `ty`.
pub(crate) fn required(ty: &Type) -> PathError {
    let article = if ty.as_object().is_some() { "an" } else { "a" };
    PathError::new(format!("{article} {} is required", ty.keyword()))
}

/// The error for an attribute that the type lacks.
pub(crate) fn unsupported_attribute(name: &str) -> PathError {
    PathError::new(format!("unsupported attribute {name:?}"))
}
