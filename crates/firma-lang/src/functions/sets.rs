//! Functions on sets.

use std::collections::HashSet;

use firma_value::{Refinements, Type, Value, unify};

use super::call::{Call, convert_to, failed, invalid};
use super::lists::has_known_length;
use super::room;
use super::signature::{Function, Outcome, any, typed};

/// The most combinations that `setproduct` makes.
const MAX_COMBINATIONS: usize = 1_000_000;

pub(super) fn functions() -> Vec<Function> {
    let anything = || Type::set(Type::Dynamic);
    let set = |name| typed(name, anything());
    let known = |name| set(name).wholly_known();
    vec![
        Function::new(
            "setintersection",
            [known("first_set")],
            anything(),
            setintersection,
        )
        .and_many(known("other_sets"))
        .typed_by(shared_type),
        Function::new("setproduct", [], Type::Dynamic, setproduct)
            .and_many(any("sets").or_typed_unknown().inner_marks()),
        Function::new(
            "setsubtract",
            [known("a"), known("b")],
            anything(),
            setsubtract,
        )
        .typed_by(shared_type),
        Function::new("setunion", [set("first_set")], anything(), setunion)
            .and_many(set("other_sets"))
            .typed_by(shared_type),
    ]
}

fn shared_element_type(call: &Call) -> Outcome<Type> {
    // An empty set with no element type has no say.
    let says = |set: &&Value| *set != &Value::set(Type::Dynamic, []);
    let types: Vec<&Type> = call
        .iter()
        .filter(says)
        .filter_map(|set| set.ty().element())
        .collect();
    if types.is_empty() {
        return Ok(Type::Dynamic);
    }
    unify(types).ok_or_else(|| failed("the elements of all the sets must convert to one type"))
}

fn shared_type(call: &Call) -> Outcome<Type> {
    shared_element_type(call).map(Type::set)
}

/// Converts the arguments to one type, and folds the elements of each into those of the first.
fn combine(call: &Call, fold: impl Fn(&mut Vec<Value>, &[Value])) -> Outcome {
    let element = shared_element_type(call)?;
    let ty = Type::set(element.clone());
    let converted = |index| convert_to(&call[index], &ty).map_err(|failure| failure.blaming(index));
    let mut items = converted(0)?.children().to_vec();
    for index in 1..call.len() {
        fold(&mut items, converted(index)?.children());
    }
    Ok(Value::set(element, items))
}

fn setunion(call: &Call) -> Outcome {
    combine(call, Vec::extend_from_slice)
}

fn setintersection(call: &Call) -> Outcome {
    combine(call, |items, others| {
        let others: HashSet<&Value> = others.iter().collect();
        items.retain(|item| others.contains(item));
    })
}

fn setsubtract(call: &Call) -> Outcome {
    combine(call, |items, others| {
        let others: HashSet<&Value> = others.iter().collect();
        items.retain(|item| !others.contains(item));
    })
}

/// The element type of each argument of `setproduct`.
fn factor_types(call: &Call) -> Outcome<Vec<Type>> {
    if call.len() < 2 {
        return Err(failed("at least two arguments are required"));
    }
    let element = |(index, factor): (usize, &Value)| match factor.ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(element)),
        Type::Tuple(types) if types.is_empty() => Ok(Type::Dynamic),
        Type::Tuple(types) => unify(types.iter())
            .ok_or_else(|| invalid(index, "its elements must convert to one type")),
        _ => Err(invalid(index, "a list, set or tuple is required")),
    };
    call.iter().enumerate().map(element).collect()
}

fn product_type(call: &Call) -> Outcome<Type> {
    let combination = Type::tuple(factor_types(call)?);
    let ordered = !call
        .iter()
        .any(|factor| matches!(factor.ty(), Type::Set(_)));
    Ok(if ordered {
        Type::list(combination)
    } else {
        Type::set(combination)
    })
}

/// Terraform bounds the length only while it is small, and not for a set with unknown elements.
fn product_length(factors: &[Value]) -> Refinements {
    if factors
        .iter()
        .any(|it| it.is_known() && !has_known_length(it))
    {
        return Refinements::default();
    }
    let bounds = || factors.iter().map(Value::length_bounds);
    let max_length = bounds().try_fold(1, |product, (_, most)| {
        Some(product * most.filter(|most| *most <= 1024)?).filter(|product| *product <= 2048)
    });
    let is_filled = max_length.is_some() && bounds().all(|(least, _)| least > 0);
    Refinements {
        min_length: usize::from(is_filled),
        max_length,
        ..Refinements::default()
    }
}

fn setproduct(call: &Call) -> Outcome {
    let (ty, types) = (product_type(call)?, factor_types(call)?);
    if !call.iter().all(|it| it.is_known() && has_known_length(it)) {
        return Ok(Value::unknown(ty).refine(product_length(call)));
    }
    let count = call
        .iter()
        .map(|factor| factor.children().len())
        .fold(1, usize::saturating_mul);
    if count > MAX_COMBINATIONS {
        return Err(failed(format!(
            "the result would have more than {MAX_COMBINATIONS} elements"
        )));
    }
    room::for_elements(count * call.len())?;
    let mut factors = Vec::new();
    for (index, (factor, element)) in call.iter().zip(&types).enumerate().filter(|_| count > 0) {
        let list = convert_to(factor, &Type::list(element.clone()));
        factors.push(list.map_err(|failure| failure.blaming(index))?);
    }
    let combinations = (0..count).map(|number| {
        // The last factor changes fastest.
        let mut period = count;
        Value::tuple(factors.iter().map(Value::children).map(|items| {
            period /= items.len();
            items[number / period % items.len()].clone()
        }))
    });
    Ok(match ty {
        Type::List(_) => Value::list(Type::tuple(types), combinations),
        _ => Value::set(Type::tuple(types), combinations),
    })
}
