//! Functions on maps and objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_value::{Marks, Type, Value};

use super::call::{Call, convert_to, failed, invalid};
use super::signature::{Function, Outcome, any, list, string, typed};

const NOT_A_MAP: &str = "a map or an object is required";

pub(super) fn functions() -> Vec<Function> {
    let map = || any("inputMap").or_typed_unknown().inner_marks();
    let groups = || Type::map(Type::list(Type::String));
    let columns = [
        list("keys", Type::String).marked(),
        any("values").inner_marks(),
    ];
    vec![
        Function::new("keys", [map()], Type::Dynamic, keys),
        Function::new(
            "lookup",
            [map(), string("key").or_unknown().inner_marks()],
            Type::Dynamic,
            lookup,
        )
        .and_many(any("default").or_null().or_unknown().marked())
        .nullable(),
        Function::new("merge", [], Type::Dynamic, merge)
            .and_many(any("maps").or_null().or_unknown().marked()),
        Function::new(
            "transpose",
            [typed("values", groups()).wholly_known()],
            groups(),
            transpose,
        ),
        Function::new(
            "values",
            [any("mapping").inner_marks()],
            Type::Dynamic,
            values,
        )
        .typed_by(values_type),
        Function::new("zipmap", columns, Type::Dynamic, zipmap).typed_by(zipmap_type),
    ]
}

fn keys(call: &Call) -> Outcome {
    let strings = |keys: &[Arc<str>]| keys.iter().cloned().map(Value::string).collect::<Vec<_>>();
    match (call[0].ty(), call[0].entries()) {
        (Type::Object(object), _) => Ok(Value::tuple(strings(object.names()))),
        (Type::Map(_), Some(entries)) => Ok(Value::list(Type::String, strings(entries.keys()))),
        (Type::Map(_), None) => Ok(Value::unknown(Type::list(Type::String))),
        _ => Err(invalid(0, NOT_A_MAP)),
    }
}

fn lookup(call: &Call) -> Outcome {
    if call.len() > 3 {
        return Err(failed("there can be only one default"));
    }
    let (map, key) = (&call[0], call[1].as_str());
    let (found, default) = match (map.ty(), key) {
        (Type::Map(element), _) => {
            let default = call.get(2).map(|default| convert_to(default, element));
            let default = default.transpose().map_err(|failure| failure.blaming(2))?;
            match key.filter(|_| map.is_known()) {
                Some(key) => (map.get(key).cloned(), default),
                None => return Ok(Value::unknown(Type::clone(element))),
            }
        }
        (Type::Object(object), Some(key)) if map.is_unknown() => {
            let ty = object.get(key).or(call.get(2).map(Value::ty));
            (ty.cloned().map(Value::unknown), None)
        }
        (Type::Object(_), Some(key)) => (map.get(key).cloned(), call.get(2).cloned()),
        (Type::Object(_), None) => return Ok(Value::dynamic()),
        _ => return Err(invalid(0, NOT_A_MAP)),
    };
    found.or(default).ok_or_else(|| {
        let failure = failed("no default is given, and there is no such key").quoting(call.text(1));
        if map.ty().is_collection() {
            failure
        } else {
            failure.blaming(0)
        }
    })
}

/// Checks the arguments of `merge`, and gives their type if all are maps of one type.
fn shared_map_type<'a>(call: &'a Call) -> Outcome<Option<&'a Type>> {
    let mut after_bare_null = false;
    for (index, argument) in call.iter().enumerate() {
        // Terraform stops checking at a bare null, and then trips only over elements.
        let is_empty = argument.is_null() || argument.elements().is_some_and(<[_]>::is_empty);
        match argument.ty() {
            Type::Map(_) | Type::Object(_) => {}
            Type::Dynamic if argument.is_unknown() => return Ok(None),
            Type::Dynamic => after_bare_null = true,
            _ if after_bare_null && is_empty => {}
            other => {
                let (position, kind) = (index + 1, other.keyword());
                return Err(failed(format!(
                    "{NOT_A_MAP} as argument {position}, not this {kind}"
                )));
            }
        }
    }
    let first = call.first().map(Value::ty).filter(|ty| ty.is_collection());
    Ok(first.filter(|first| call.iter().all(|argument| argument.ty() == *first)))
}

fn merge(call: &Call) -> Outcome {
    if call.iter().any(Value::is_unknown) {
        return merge_type(call).map(Value::unknown);
    }
    let entries = call.iter().filter_map(Value::entries).flatten();
    let entries = entries.map(|(key, value)| (key.clone(), value.clone()));
    let merged = match shared_map_type(call)? {
        Some(_) => Value::map(call.element_type(0), entries),
        None => Value::object(entries),
    };
    let present = call.iter().filter(|argument| !argument.is_null());
    Ok(merged.with_marks(present.map(Value::marks).collect()))
}

fn merge_type(call: &Call) -> Outcome<Type> {
    if let Some(ty) = shared_map_type(call)? {
        return Ok(ty.clone());
    }
    let mut attributes = Vec::new();
    for argument in call.iter() {
        match (argument.ty(), argument.entries()) {
            (Type::Map(_) | Type::Object(_), _) if argument.is_null() => {}
            (Type::Object(object), _) => attributes.extend(object.iter()),
            (_, Some(entries)) => {
                attributes.extend(entries.iter().map(|(key, value)| (key, value.ty())))
            }
            (_, None) => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(
        attributes
            .into_iter()
            .map(|(name, ty)| (name.clone(), ty.clone())),
    ))
}

fn transpose(call: &Call) -> Outcome {
    let mut groups: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (key, list) in call[0].entries().unwrap_or_default() {
        let refusal = || failed("a list is null or holds a null").quoting(key);
        for member in list.elements().ok_or_else(refusal)? {
            let member = member.as_str().ok_or_else(refusal)?;
            groups.entry(member).or_default().push(key.clone().into());
        }
    }
    let lists = groups
        .into_iter()
        .map(|(key, keys)| (key, Value::list(Type::String, keys)));
    Ok(Value::map(Type::list(Type::String), lists))
}

fn values(call: &Call) -> Outcome {
    let items = call[0].children().iter().cloned();
    Ok(match values_type(call)? {
        Type::List(_) => Value::list(call.element_type(0), items),
        _ => Value::tuple(items),
    })
}

fn values_type(call: &Call) -> Outcome<Type> {
    match call[0].ty() {
        Type::Map(element) => Ok(Type::List(element.clone())),
        Type::Object(object) => Ok(Type::tuple(object.types().to_vec())),
        _ => Err(failed(NOT_A_MAP)),
    }
}

fn zipmap(call: &Call) -> Outcome {
    if !call[0].is_wholly_known() {
        return Ok(Value::unknown(zipmap_type(call)?));
    }
    let entries = keyed(call, call[1].children())?;
    let marks: Marks = call[0].deep_marks();
    let zipped = match call[1].ty() {
        Type::Tuple(_) => Value::object(entries),
        Type::List(element) => Value::map(Type::clone(element), entries),
        _ => return Err(failed(NOT_VALUES)),
    };
    Ok(zipped.with_marks(marks))
}

const NOT_VALUES: &str = "the values must be a list or a tuple";

fn zipmap_type(call: &Call) -> Outcome<Type> {
    match call[1].ty() {
        Type::List(element) => Ok(Type::Map(element.clone())),
        Type::Tuple(types) if call[0].is_wholly_known() => Ok(Type::object(keyed(call, types)?)),
        Type::Tuple(_) => Ok(Type::Dynamic),
        _ => Err(failed(NOT_VALUES)),
    }
}

/// Pairs the keys of a `zipmap` call with `items`.
fn keyed<T: Clone>(call: &Call, items: &[T]) -> Outcome<Vec<(Arc<str>, T)>> {
    let keys = call[0].children();
    if keys.len() != items.len() {
        let counts = format!("{} and {}", keys.len(), items.len());
        return Err(failed("there must be as many keys as values").because(counts));
    }
    let pairs = keys.iter().zip(items);
    let pairs = pairs.map(|(key, item)| Some((key.as_shared_str()?.clone(), item.clone())));
    pairs
        .collect::<Option<_>>()
        .ok_or_else(|| failed("a key must not be null"))
}
