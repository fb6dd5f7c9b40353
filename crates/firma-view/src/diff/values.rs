//! Comparing values that have no schema.

use firma_syntax::is_identifier;
use firma_value::{Type, Value, View};

use super::align::{self, Align};
use super::{Collection, Diff, Member, Pair, Shape, strings};
use crate::text::quote;

/// How much of a value's type is taken into account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// All of it.
    Typed,
    /// All of it, and an empty string is null: the legacy SDK returns either for an unset one.
    Legacy,
    /// No more than JSON has: objects, lists and primitives.
    Untyped,
}

pub(crate) fn value(pair: Pair<'_>, reading: Reading) -> Diff {
    if pair.is_sensitive() {
        return pair.conceal(&pair.unmarked(|open| value(open, reading)), false);
    }
    if pair.becomes_unknown() {
        return pair.unknown(|was| value(was, reading));
    }
    let mut kinds = pair.without_nulls().sides().map(|side| kind(side, reading));
    match (kinds.next().flatten(), kinds.next()) {
        (first, Some(second)) if first != second => pair.swap(|side| value(side, reading)),
        (None, _) => primitive(pair, reading),
        _ if pair.turns_null_or_back() => pair.swap(|side| value(side, reading)),
        (Some(Collection::Map), _) => {
            let member = |key: &str| Member {
                name: quote(key),
                diff: value(pair.get(key), reading),
            };
            pair.collection(
                Collection::Map,
                pair.keys().iter().map(|key| member(key)).collect(),
            )
        }
        (Some(Collection::Object), _) => object(pair, reading),
        (Some(kind), _) => {
            let is_tuple = pair.sides().any(|side| matches!(side.ty(), Type::Tuple(_)));
            let align: Align = match kind {
                Collection::Set => align::by_equality,
                _ if is_tuple && reading != Reading::Untyped => align::by_position,
                _ => align::as_list,
            };
            let elements = pair.aligned(align).map(|element| value(element, reading));
            pair.collection(kind, elements.map(unnamed).collect())
        }
    }
}

/// The comparison of an attribute, unless it is null on both sides.
pub(super) fn attribute(pair: Pair<'_>, reading: Reading) -> Option<Diff> {
    let pair = pair.without_nulls();
    let set = pair.filter(|side| !is_legacy_null(side, reading));
    match (pair.is_absent(), set.is_absent() && pair.is_sensitive()) {
        (true, _) => None,
        // That a secret is empty is not told.
        (_, true) => Some(value(pair, Reading::Typed)),
        _ => Some(value(set, reading)),
    }
}

pub(super) fn named(name: &str, diff: Diff) -> Member {
    let name = if is_identifier(name) {
        name.to_owned()
    } else {
        quote(name)
    };
    Member { name, diff }
}

pub(super) fn unnamed(diff: Diff) -> Member {
    let name = String::new();
    Member { name, diff }
}

fn kind(value: &Value, reading: Reading) -> Option<Collection> {
    match value.view() {
        View::Set(_) if reading != Reading::Untyped => Some(Collection::Set),
        View::Map(_) if reading != Reading::Untyped => Some(Collection::Map),
        View::List(_) | View::Tuple(_) | View::Set(_) => Some(Collection::List),
        View::Object(_) | View::Map(_) => Some(Collection::Object),
        _ => None,
    }
}

fn is_legacy_null(value: &Value, reading: Reading) -> bool {
    reading == Reading::Legacy && value.as_str() == Some("")
}

fn object(pair: Pair<'_>, reading: Reading) -> Diff {
    let members = pair.keys().into_iter().filter_map(|key| {
        let diff = match reading {
            Reading::Untyped => value(pair.get(key), reading),
            Reading::Typed | Reading::Legacy => attribute(pair.get(key), reading)?,
        };
        Some(named(key, diff))
    });
    pair.collection(Collection::Object, members.collect())
}

fn primitive(pair: Pair<'_>, reading: Reading) -> Diff {
    let set = pair
        .without_nulls()
        .filter(|side| !is_legacy_null(side, reading));
    let differs = set.before != set.after;
    let is_edited = differs && pair.sides().count() == 2;
    if (!is_edited || set.sides().count() == 2)
        && let Some(shape) = strings::structured(set)
    {
        return pair.diff(differs, shape);
    }
    if is_edited {
        return pair.swap(|side| primitive(side, reading));
    }
    let text = match set.sides().next().map(Value::view) {
        Some(View::Bool(bool)) => bool.to_string(),
        Some(View::Number(number)) => number.without_minus_zero().to_string(),
        Some(View::String(text)) => quote(text),
        _ => return pair.diff(false, Shape::Null),
    };
    pair.diff(false, Shape::Scalar(text))
}
