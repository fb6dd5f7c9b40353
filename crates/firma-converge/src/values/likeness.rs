//! Comparing values the way the legacy SDK sees them, where null and the zero value are one.

use firma_value::{Number, Value, View, json};

use super::id::ID;

/// Whether the value is null, `""`, `0`, `false`, or an empty collection.
pub fn is_zero(value: &Value) -> bool {
    match value.view() {
        View::Null => true,
        View::Unknown(_) | View::Object(_) => false,
        View::Bool(bool) => !bool,
        View::Number(number) => *number == Number::from(0_i64),
        View::String(string) => string.is_empty(),
        View::List(_) | View::Set(_) | View::Tuple(_) | View::Map(_) => value.children().is_empty(),
    }
}

/// Whether two values differ at most in null against zero. An unknown is like nothing.
pub(crate) fn alike(a: &Value, b: &Value) -> bool {
    a.is_wholly_known() && b.is_wholly_known() && (a == b || zero_as_null(a) == zero_as_null(b))
}

/// The value with null in place of each zero value.
pub(crate) fn zero_as_null(value: &Value) -> Value {
    value.transform(&mut |_, part| match is_zero(&part) {
        true => Value::null(part.ty().clone()),
        false => part,
    })
}

/// Whether a read gave back nothing but what it was given, its id aside.
pub(crate) fn echoes(given: &Value, read: &Value) -> bool {
    let mut attributes = read.entries().into_iter().flatten();
    attributes
        .all(|(name, value)| &**name == ID || given.get(name).is_some_and(|g| alike(g, value)))
}

/// `planned` with each unknown replaced by what `prior` has there, or else by null.
pub(crate) fn known_from(planned: &Value, prior: &Value) -> Value {
    planned.transform(&mut |path, part| {
        if part.is_known() {
            return part;
        }
        let before = prior.at(path).filter(|before| before.ty() == part.ty());
        before.unwrap_or_else(|| part.unknown_as_null())
    })
}

/// Stands for a wholly known value, and for those that are [`alike`].
pub(crate) fn checksum(value: &Value) -> Option<u32> {
    let text = json::encode_plain(&zero_as_null(value)).ok()?;
    Some(crc32fast::hash(text.as_bytes()))
}
