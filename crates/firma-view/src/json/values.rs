//! A value as JSON, and the two masks of its shape that say what is unknown and what is sensitive.

use firma_value::{Path, Step, Type, Value, View, json};

use super::document::{Json, Object};

/// What is known of `value`, sensitive or not. An unknown is left out of an object, and is null
/// elsewhere.
pub(super) fn known(value: &Value) -> Json {
    match value.view() {
        View::Null | View::Unknown(_) => None::<Json>.into(),
        View::Bool(flag) => flag.into(),
        View::Number(number) if number.is_infinite() => Json::text(number),
        View::Number(number) => Json(number.to_string()),
        View::String(text) => text.into(),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            Json::array(items.iter().map(known))
        }
        View::Map(entries) | View::Object(entries) => {
            let entries = entries.iter().filter(|(_, part)| part.is_known());
            Object::from_iter(entries.map(|(key, part)| (key, known(part)))).into()
        }
    }
}

pub(super) fn type_of(value: &Value) -> Json {
    Json(json::encode_type(value.ty()))
}

pub(super) fn unknown_mask(value: &Value) -> Json {
    mask(value, Value::is_unknown).unwrap_or(false.into())
}

pub(super) fn sensitive_mask(value: &Value) -> Json {
    mask(value, Value::is_sensitive).unwrap_or(false.into())
}

/// `true` for each part that `picks`. `None` stands for `false`, which objects leave out.
fn mask(value: &Value, picks: fn(&Value) -> bool) -> Option<Json> {
    if picks(value) {
        return Some(true.into());
    }
    if value.is_null() || value.ty().is_primitive() || *value.ty() == Type::Dynamic {
        return None;
    }
    Some(match value.ty() {
        Type::Map(_) | Type::Object(_) => {
            let entries = value.entries().unwrap_or_default().iter();
            Object::from_iter(entries.filter_map(|(key, part)| Some((key, mask(part, picks)?))))
                .into()
        }
        _ => {
            let parts = value.children().iter();
            Json::array(parts.map(|part| mask(part, picks).unwrap_or(false.into())))
        }
    })
}

pub(super) fn path(path: &Path) -> Json {
    Json::array(path.steps().iter().map(|step| match step {
        Step::Attribute(name) | Step::Key(name) => Json::text(name),
        Step::Index(index) => (*index).into(),
        Step::Element(element) => known(element),
    }))
}
