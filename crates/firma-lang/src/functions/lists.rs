//! Functions that take lists apart and put them together.

use std::collections::HashSet;

use firma_value::{Bound, Marks, Refinements, Type, Value, View, unify};
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, convert_to, failed, invalid};
use super::signature::{Function, Outcome, any, list, number};

pub(super) fn functions() -> Vec<Function> {
    let sequence = || any("list").inner_marks();
    let strings = || Type::list(Type::String);
    let anything = || Type::list(Type::Dynamic);
    let chunks = [
        list("list", Type::Dynamic).inner_marks(),
        number("size").inner_marks(),
    ];
    let range = [sequence(), number("start_index"), number("end_index")];
    vec![
        Function::new("chunklist", chunks, Type::list(anything()), chunklist)
            .typed_by(|call| Ok(Type::list(call[0].ty().clone()))),
        Function::new(
            "compact",
            [list("list", Type::String).wholly_known()],
            strings(),
            compact,
        ),
        Function::new("concat", [], Type::Dynamic, concat)
            .and_many(any("seqs").inner_marks())
            .typed_by(concat_type),
        Function::new(
            "distinct",
            [list("list", Type::Dynamic).wholly_known()],
            anything(),
            distinct,
        )
        .typed_by(|call| Ok(call[0].ty().clone())),
        Function::new(
            "element",
            [sequence(), number("index")],
            Type::Dynamic,
            element,
        )
        .typed_by(element_type)
        .nullable(),
        Function::new("flatten", [any("list").marked()], Type::Dynamic, flatten),
        Function::new(
            "length",
            [any("value").or_unknown().inner_marks()],
            Type::Number,
            length,
        ),
        Function::new("one", [any("list")], Type::Dynamic, one)
            .typed_by(one_type)
            .nullable(),
        Function::new("reverse", [sequence()], Type::Dynamic, reverse).typed_by(reverse_type),
        Function::new("slice", range, Type::Dynamic, slice).typed_by(slice_type),
        Function::new(
            "sort",
            [list("list", Type::String).or_unknown()],
            strings(),
            sort,
        ),
    ]
}

/// A tuple if `model` is one, and otherwise a list of its element type.
fn sequence_like(model: &Value, items: impl IntoIterator<Item = Value>) -> Value {
    match model.ty().element() {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    }
}

fn chunklist(call: &Call) -> Outcome {
    let items = call[0].children();
    let size = match usize::try_from(call.integer(1)?) {
        Ok(0) => items.len().max(1),
        Ok(size) => size,
        Err(_) => return Err(failed("the size must not be negative")),
    };
    let chunks = items
        .chunks(size)
        .map(|chunk| sequence_like(&call[0], chunk.to_vec()));
    Ok(Value::list(call[0].ty().clone(), chunks))
}

fn compact(call: &Call) -> Outcome {
    let items = call[0].children().iter();
    let kept = items.filter(|item| item.as_str().is_some_and(|text| !text.is_empty()));
    Ok(Value::list(Type::String, kept.cloned()))
}

/// The list type that the arguments of `concat` share, unless they make a tuple.
fn shared_list_type(call: &Call) -> Outcome<Option<Type>> {
    if call.is_empty() {
        return Err(failed("at least one list is required"));
    }
    let types = || call.iter().map(Value::ty);
    if let Some(index) = types().position(|ty| !matches!(ty, Type::List(_) | Type::Tuple(_))) {
        let kind = call[index].ty().keyword();
        return Err(invalid(
            index,
            format!("a list or tuple is required, not this {kind}"),
        ));
    }
    let all_lists = types().all(|ty| matches!(ty, Type::List(_)));
    Ok(all_lists.then(|| unify(types())).flatten())
}

fn concat(call: &Call) -> Outcome {
    let Some(ty) = shared_list_type(call)? else {
        return Ok(Value::tuple(call.iter().flat_map(Value::children).cloned()));
    };
    let mut items = Vec::new();
    for (index, list) in call.iter().enumerate() {
        let list = convert_to(list, &ty).map_err(|failure| failure.blaming(index))?;
        items.extend_from_slice(list.children());
    }
    Ok(Value::list(
        ty.element().cloned().unwrap_or(Type::Dynamic),
        items,
    ))
}

fn concat_type(call: &Call) -> Outcome<Type> {
    // As in Terraform, a list of unknown length puts off the check of the arguments after it.
    let is_sequence = |it: &&Value| matches!(it.ty(), Type::List(_) | Type::Tuple(_));
    let is_open = |it: &Value| it.is_unknown() && it.ty().is_collection();
    if !call.iter().all(|it| is_sequence(&it)) && call.iter().take_while(is_sequence).any(is_open) {
        return Ok(Type::Dynamic);
    }
    if let Some(ty) = shared_list_type(call)? {
        return Ok(ty);
    }
    let mut types = Vec::new();
    for sequence in call.iter() {
        match (sequence.ty(), sequence.elements()) {
            (Type::Tuple(elements), _) => types.extend_from_slice(elements),
            (_, Some(items)) => types.extend(items.iter().map(|item| item.ty().clone())),
            (_, None) => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::tuple(types))
}

fn distinct(call: &Call) -> Outcome {
    let mut seen = HashSet::new();
    let firsts = call[0].children().iter().filter(|item| seen.insert(*item));
    Ok(sequence_like(&call[0], firsts.cloned()))
}

/// The item at the index of an `element` call, which wraps around in both directions.
fn wrapped<'a, T>(call: &Call, items: &'a [T]) -> Outcome<&'a T> {
    let position = call.integer(1)?.checked_rem_euclid(items.len() as i64);
    let position =
        position.ok_or_else(|| failed("the list is empty, so it has no element to give"))?;
    Ok(&items[position as usize])
}

fn element(call: &Call) -> Outcome {
    element_type(call)?;
    wrapped(call, call[0].children()).cloned()
}

fn element_type(call: &Call) -> Outcome<Type> {
    match call[0].ty() {
        Type::List(element) => Ok(Type::clone(element)),
        Type::Tuple(_) if call[1].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(types) => wrapped(call, types).cloned(),
        other => Err(failed(format!(
            "a list or tuple is required, not this {}",
            other.keyword()
        ))),
    }
}

fn flatten(call: &Call) -> Outcome {
    if call[0].elements().is_none() {
        return Err(failed("a list, set or tuple is required"));
    }
    let (mut leaves, mut marks, mut counted) = (Vec::new(), Marks::NONE, true);
    let mut pending = vec![&call[0]];
    while let Some(value) = pending.pop() {
        let nests = matches!(
            value.ty(),
            Type::List(_) | Type::Set(_) | Type::Tuple(_) | Type::Dynamic
        );
        if nests && !value.is_null() {
            marks |= value.marks();
            counted &= value.is_known() && has_known_length(value);
            pending.extend(value.children().iter().rev());
        } else {
            leaves.push(value.clone());
        }
    }
    let result = if counted {
        Value::tuple(leaves)
    } else {
        Value::dynamic()
    };
    Ok(result.with_marks(marks))
}

/// False for a set with unknown elements too, since they may prove equal.
pub(super) fn has_known_length(container: &Value) -> bool {
    let (least, most) = container.length_bounds();
    most == Some(least)
}

fn length(call: &Call) -> Outcome {
    let bound = |number: i64| {
        Some(Bound {
            number: number.into(),
            inclusive: true,
        })
    };
    match (call[0].view(), call[0].ty()) {
        (View::String(text), _) => Ok(text.graphemes(true).count().into()),
        (_, Type::Dynamic) => Ok(Value::unknown(Type::Number)),
        (_, Type::String) => {
            let prefix = call[0]
                .refinements()
                .and_then(|known| known.prefix.as_deref());
            let least = prefix.unwrap_or_default().graphemes(true).count();
            Ok(Value::unknown(Type::Number).refine(Refinements {
                lower: i64::try_from(least).ok().and_then(bound),
                ..Refinements::default()
            }))
        }
        (_, Type::Bool | Type::Number) => Err(failed(
            "only a string, a collection, a tuple or an object has a length",
        )),
        _ if has_known_length(&call[0]) => Ok(call[0].length_bounds().0.into()),
        _ => Ok(call[0].length().refine(Refinements {
            upper: bound(i64::MAX),
            ..Refinements::default()
        })),
    }
}

const NOT_ONE: &str = "a list, set or tuple with no more than one element is required";

fn one(call: &Call) -> Outcome {
    let ty = one_type(call)?;
    match call[0].children() {
        [] => Ok(Value::null(ty)),
        [only] => Ok(only.clone()),
        _ if !has_known_length(&call[0]) => Ok(Value::unknown(ty)),
        _ => Err(invalid(0, NOT_ONE)),
    }
}

fn one_type(call: &Call) -> Outcome<Type> {
    match call[0].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(element)),
        Type::Tuple(types) if types.len() < 2 => {
            Ok(types.first().cloned().unwrap_or(Type::Dynamic))
        }
        _ => Err(invalid(0, NOT_ONE)),
    }
}

fn reverse(call: &Call) -> Outcome {
    reverse_type(call)?;
    Ok(sequence_like(
        &call[0],
        call[0].children().iter().rev().cloned(),
    ))
}

fn reverse_type(call: &Call) -> Outcome<Type> {
    match call[0].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::List(element.clone())),
        Type::Tuple(types) => Ok(Type::tuple(types.iter().rev().cloned())),
        _ => Err(invalid(0, "a list, set or tuple is required")),
    }
}

/// The items between the indexes of a `slice` call.
fn between<'a, T>(call: &Call, items: &'a [T]) -> Outcome<&'a [T]> {
    let bound = |index: usize| {
        let within = call
            .number(index)
            .to_usize()
            .filter(|bound| *bound <= items.len());
        within.ok_or_else(|| {
            invalid(
                index,
                "it must be a whole number from 0 to the length of the list",
            )
            .because(format_args!(
                "it is {}, and the length {}",
                call.number(index),
                items.len()
            ))
        })
    };
    let slice = items.get(bound(1)?..bound(2)?);
    slice.ok_or_else(|| invalid(1, "it must not be greater than the end index"))
}

fn slice(call: &Call) -> Outcome {
    slice_type(call)?;
    Ok(sequence_like(
        &call[0],
        between(call, call[0].children())?.to_vec(),
    ))
}

fn slice_type(call: &Call) -> Outcome<Type> {
    match call[0].ty() {
        Type::List(_) => {
            let is_no_index = |at: &usize| {
                call[0].is_unknown()
                    && call[*at]
                        .as_number()
                        .is_some_and(|n| n.to_usize().is_none())
            };
            match [1, 2].into_iter().find(is_no_index) {
                Some(at) => Err(invalid(
                    at,
                    "it must be a whole number from 0 to the length of the list",
                )),
                None => Ok(call[0].ty().clone()),
            }
        }
        Type::Tuple(_) if call[1].is_unknown() || call[2].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(Type::tuple(between(call, types)?.to_vec())),
        Type::Set(_) => Err(invalid(
            0,
            "a set has no indexes; pass it through tolist first",
        )),
        _ => Err(invalid(0, "a list or tuple is required")),
    }
}

fn sort(call: &Call) -> Outcome {
    if !call[0].is_wholly_known() {
        let (min_length, max_length) = call[0].length_bounds();
        let facts = Refinements {
            min_length,
            max_length,
            ..Refinements::default()
        };
        return Ok(Value::unknown(Type::list(Type::String)).refine(facts));
    }
    let mut items = call[0].children().to_vec();
    if items.iter().any(Value::is_null) {
        return Err(failed("a null cannot be sorted; take it out with compact"));
    }
    items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(Value::list(Type::String, items))
}
