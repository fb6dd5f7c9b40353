//! Functions that look through values for one that passes a test.

use std::collections::HashSet;

use firma_value::{Type, Value, unify};

use super::call::{Call, convert_to, failed};
use super::signature::{Function, Outcome, any, list};

pub(super) fn functions() -> Vec<Function> {
    let candidates = || any("vals").or_null().or_unknown();

    let keyed =
        ["values", "keys", "searchset"].map(|name| list(name, Type::Dynamic).wholly_known());
    vec![
        Function::new("alltrue", [list("list", Type::Bool)], Type::Bool, alltrue),
        Function::new("anytrue", [list("list", Type::Bool)], Type::Bool, anytrue),
        Function::new("coalesce", [], Type::Dynamic, coalesce).and_many(candidates()),
        Function::new("coalescelist", [], Type::Dynamic, coalescelist).and_many(candidates()),
        Function::new(
            "contains",
            [any("list"), any("value").or_null()],
            Type::Dynamic,
            contains,
        )
        .typed_by(|_| Ok(Type::Bool)),
        Function::new("index", [any("list"), any("value")], Type::Dynamic, index)
            .typed_by(|_| Ok(Type::Number)),
        Function::new("matchkeys", keyed, Type::list(Type::Dynamic), matchkeys)
            .typed_by(|call| Ok(call[0].ty().clone())),
    ]
}

/// As in Terraform, an unknown hides a false that comes after it.
fn alltrue(call: &Call) -> Outcome {
    Ok(
        match call[0]
            .children()
            .iter()
            .find(|item| item.as_bool() != Some(true))
        {
            Some(item) if item.is_unknown() => Value::unknown(Type::Bool),
            other => other.is_none().into(),
        },
    )
}

fn anytrue(call: &Call) -> Outcome {
    let answers = call[0].children().iter();
    Ok(any_of(answers.map(|item| {
        item.is_known().then(|| item.as_bool() == Some(true))
    })))
}

/// True if an answer is, and otherwise unknown if an answer is missing.
fn any_of(answers: impl Iterator<Item = Option<bool>>) -> Value {
    let mut result = Value::bool(false);
    for answer in answers {
        match answer {
            Some(true) => return Value::bool(true),
            Some(false) => {}
            None => result = Value::unknown(Type::Bool),
        }
    }
    result
}

fn coalesce(call: &Call) -> Outcome {
    let ty = unify(call.iter().map(Value::ty));
    let ty =
        ty.ok_or_else(|| failed("there must be arguments, and they must convert to one type"))?;
    // Terraform passes over an argument that does not convert.
    for candidate in call.iter().filter_map(|it| convert_to(it, &ty).ok()) {
        if candidate.is_unknown() {
            return Ok(Value::unknown(ty));
        }
        if !candidate.is_null() && candidate.as_str() != Some("") {
            return Ok(candidate);
        }
    }
    Err(failed("every argument is null or an empty string"))
}

fn coalescelist(call: &Call) -> Outcome {
    let mut known = call.iter().take_while(|candidate| candidate.is_known());
    if !known.all(|candidate| matches!(candidate.ty(), Type::List(_) | Type::Tuple(_))) {
        return Err(failed("every argument must be a list or a tuple"));
    }
    match call
        .iter()
        .find(|list| list.is_unknown() || !list.children().is_empty())
    {
        Some(list) if list.is_unknown() => Ok(Value::dynamic()),
        Some(list) => Ok(list.clone()),
        None => Err(failed("no argument is a list with elements")),
    }
}

fn contains(call: &Call) -> Outcome {
    let items = call[0].elements();
    let items = items.ok_or_else(|| failed("the first argument must be a list, set or tuple"))?;
    Ok(any_of(items.iter().map(|item| item.known_equal(&call[1]))))
}

fn index(call: &Call) -> Outcome {
    if !matches!(call[0].ty(), Type::List(_) | Type::Tuple(_)) {
        return Err(failed("the first argument must be a list or a tuple"));
    }
    for (position, item) in call[0].children().iter().enumerate() {
        match item.known_equal(&call[1]) {
            Some(true) => return Ok(position.into()),
            Some(false) => {}
            None => return Ok(Value::unknown(Type::Number)),
        }
    }
    Err(failed("the value is not in the list"))
}

fn matchkeys(call: &Call) -> Outcome {
    let ty = unify([call[1].ty(), call[2].ty()]);
    let ty = ty.ok_or_else(|| failed("the keys and the search set must convert to one type"))?;
    let (keys, wanted) = (convert_to(&call[1], &ty)?, convert_to(&call[2], &ty)?);
    if keys.children().len() != call[0].children().len() {
        return Err(failed("there must be as many keys as values"));
    }
    let wanted: HashSet<&Value> = wanted.children().iter().collect();
    let pairs = keys.children().iter().zip(call[0].children());
    let found = pairs.filter(|(key, _)| wanted.contains(key));
    Ok(Value::list(
        call.element_type(0),
        found.map(|(_, value)| value.clone()),
    ))
}
