//! Converting a value to a type.

use std::sync::Arc;

use crate::{Number, ObjectType, Path, PathError, Refinements, Step, Type, Value, View, unify};

/// Converts a value to a type or a constraint, keeping its marks.
///
/// Where `to` is dynamic the value keeps its own type; the elements of a collection are then
/// brought to a common one. An object loses the attributes that `to` lacks, and gets null for the
/// optional ones that it lacks itself.
pub fn convert(value: &Value, to: &Type) -> Result<Value, PathError> {
    if *to == Type::Dynamic || value.ty() == to {
        return Ok(value.clone());
    }
    check(value.ty(), to)
        .map_err(|error| conceal(error, value))
        .and_then(|()| apply(value, to))
}

/// Whether some value of type `from` converts to `to`.
pub(crate) fn can_convert(from: &Type, to: &Type) -> bool {
    check(from, to).is_ok()
}

/// Cuts an error's path at the first marked value, whose keys may be secret.
fn conceal(mut error: PathError, value: &Value) -> PathError {
    let mut outer = Some(value);
    let open = error.path.steps().iter().take_while(|step| {
        let marked = outer.is_some_and(Value::is_marked);
        outer = outer.and_then(|outer| outer.child(step));
        !marked
    });
    error.path = open.cloned().collect();
    error
}

/// Decides by the types alone whether a conversion exists.
fn check(from: &Type, to: &Type) -> Result<(), PathError> {
    match (from, to) {
        _ if from == to => Ok(()),
        (_, Type::Dynamic) | (Type::Bool | Type::Number, Type::String) => Ok(()),
        (Type::Dynamic, _) | (Type::String, Type::Bool | Type::Number) => Ok(()),
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => check(a, b).map_err(|error| in_elements(error, to)),
        (Type::Tuple(_), Type::List(element) | Type::Set(element))
        | (Type::Object(_), Type::Map(element)) => {
            let element = common_element(from, element).ok_or_else(|| {
                PathError::new(format!(
                    "all {} elements must have the same type",
                    to.keyword()
                ))
            })?;
            check_members(from, |_| &element)
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => check_members(from, |at| &b[at]),
        (Type::Tuple(a), Type::Tuple(b)) => Err(PathError::new(format!(
            "a tuple of length {} is required, but this one has length {}",
            b.len(),
            a.len()
        ))),
        (Type::Object(a), Type::Object(b)) => {
            require_attributes(b, |name| a.get(name).is_some())?;
            check_attributes(b, |name| a.get(name))
        }
        (Type::Map(element), Type::Object(b)) => {
            // An optional attribute of another type is no obstacle while the map lacks it.
            check_attributes(b, |name| (!b.is_optional(name)).then_some(element))
        }
        _ => Err(mismatch(from, to)),
    }
}

/// An error in the elements' type, as one in that of the `collection`. The path becomes part of the
/// message, where nothing can conceal it, so it stops at a key: that comes from the value.
fn in_elements(mut error: PathError, collection: &Type) -> PathError {
    let steps = error.path.steps().iter().cloned();
    error.path = steps
        .take_while(|step| !matches!(step, Step::Key(_)))
        .collect();
    let kind = collection.keyword();
    PathError::new(format!("incorrect {kind} element type: {error}"))
}

fn mismatch(from: &Type, to: &Type) -> PathError {
    PathError::new(format!(
        "{} required, but have {from}",
        to.constraint_name()
    ))
}

/// The type that the members of a structure get as elements of a collection of `element`.
fn common_element(structure: &Type, element: &Type) -> Option<Type> {
    let members = structure.children();
    if *element != Type::Dynamic || members.is_empty() {
        return Some(element.clone());
    }
    let unified = unify(members)?;
    // A list cannot hold both an element of no type and one of some type. A map gets that far.
    let undecided = unified == Type::Dynamic && members.iter().any(|ty| *ty != Type::Dynamic);
    (!undecided || structure.as_object().is_some()).then_some(unified)
}

fn check_members<'a>(from: &Type, target: impl Fn(usize) -> &'a Type) -> Result<(), PathError> {
    from.children()
        .iter()
        .enumerate()
        .try_for_each(|(at, member)| {
            check(member, target(at)).map_err(|error| match from.as_object() {
                Some(object) => error.within(Step::Key(object.names()[at].clone())),
                None => error.within(Step::Index(at)),
            })
        })
}

fn check_attributes<'a>(
    to: &ObjectType,
    source: impl Fn(&str) -> Option<&'a Type>,
) -> Result<(), PathError> {
    to.iter().try_for_each(|(name, ty)| match source(name) {
        Some(from) => check(from, ty).map_err(|e| e.within(Step::Attribute(name.clone()))),
        None => Ok(()),
    })
}

fn require_attributes(to: &ObjectType, has: impl Fn(&str) -> bool) -> Result<(), PathError> {
    let missing: Vec<_> = (to.names().iter())
        .filter(|name| !has(name) && !to.is_optional(name))
        .map(|name| format!("{name:?}"))
        .collect();
    let message = match &missing[..] {
        [] => return Ok(()),
        [name] => format!("attribute {name} is required"),
        [first, last] => format!("attributes {first} and {last} are required"),
        [most @ .., last] => format!("attributes {}, and {last} are required", most.join(", ")),
    };
    Err(PathError::new(message))
}

/// Converts a value whose type passed [`check`].
fn apply(value: &Value, to: &Type) -> Result<Value, PathError> {
    if *to == Type::Dynamic || value.ty() == to {
        return Ok(value.clone());
    }
    let converted = match (value.view(), to) {
        (View::Null, _) => Ok(Value::null(resolve(value.ty(), to))),
        (View::Unknown(_), _) => Ok(to_unknown(value, to)),
        (View::Bool(bool), Type::String) => Ok(Value::string(bool.to_string())),
        (View::Number(number), Type::String) => Ok(Value::string(number.written().to_string())),
        (View::String(text), Type::Number) => match text.parse::<Number>() {
            Ok(number) => Ok(Value::number(number)),
            Err(error) => Err(PathError::new(error.to_string())),
        },
        (View::String(text), Type::Bool) => to_bool(text, value.is_marked()),
        (View::Set(_), Type::List(_)) if value.length().is_unknown() => {
            Ok(Value::unknown(resolve(value.ty(), to)))
        }
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
            to_collection(value, to, element)
        }
        (_, Type::Tuple(types)) => to_tuple(value, types),
        (_, Type::Object(object)) => to_object(value, object),
        _ => Err(mismatch(value.ty(), to)),
    };
    match converted {
        Ok(converted) => Ok(converted.with_marks(value.marks())),
        Err(error) if value.is_marked() => Err(PathError {
            path: Path::new(),
            ..error
        }),
        Err(error) => Err(error),
    }
}

fn to_bool(text: &str, secret: bool) -> Result<Value, PathError> {
    match text {
        "true" | "1" => Ok(Value::bool(true)),
        "false" | "0" => Ok(Value::bool(false)),
        _ if !secret
            && ["true", "false"]
                .iter()
                .any(|word| text.eq_ignore_ascii_case(word)) =>
        {
            Err(PathError::new("a bool is required; write it in lower case"))
        }
        _ => Err(PathError::new("a bool is required")),
    }
}

/// Carries over what a conversion cannot change: being not null, and bounds on the length.
fn to_unknown(value: &Value, to: &Type) -> Value {
    let mut facts = Refinements {
        not_null: value.is_never_null(),
        ..Refinements::default()
    };
    if *value.ty() != Type::Dynamic {
        (facts.min_length, facts.max_length) = value.length_bounds();
    }
    if matches!(to, Type::Set(_)) {
        facts.min_length = facts.min_length.min(1);
    }
    Value::unknown(resolve(value.ty(), to)).refine(facts)
}

/// The type `to`, with what `from` tells in place of its dynamic parts.
fn resolve(from: &Type, to: &Type) -> Type {
    if *from == Type::Dynamic || !to.has_dynamic() {
        return to.clone();
    }
    match to {
        Type::Object(object) => {
            let types = object.iter().map(|(name, ty)| {
                let source = from.attribute(name).or(from.element());
                resolve(source.unwrap_or(&Type::Dynamic), ty).without_optional()
            });
            object.with_types(types.collect())
        }
        Type::Tuple(types) if from.same_shape(to) => Type::tuple(
            from.children()
                .iter()
                .zip(types.iter())
                .map(|(a, b)| resolve(a, b)),
        ),
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            let source = unify(from.children()).unwrap_or(Type::Dynamic);
            to.with_element(resolve(&source, element))
        }
        Type::Dynamic => from.clone(),
        _ => to.clone(),
    }
}

fn to_tuple(value: &Value, types: &[Type]) -> Result<Value, PathError> {
    let pairs = value.children().iter().zip(types).enumerate();
    let items =
        pairs.map(|(at, (item, ty))| apply(item, ty).map_err(|e| e.within(Step::Index(at))));
    items.collect::<Result<Vec<_>, _>>().map(Value::tuple)
}

fn to_collection(value: &Value, to: &Type, element: &Type) -> Result<Value, PathError> {
    if value.children().is_empty() {
        let known = if *element == Type::Dynamic {
            resolve(value.ty(), to)
        } else {
            to.clone()
        };
        return Value::checked_collection(&known, value.shared_keys(), Vec::new());
    }
    // The path names the parts as the collection will.
    let place = |error: PathError, at| match value.step_to(at) {
        Step::Attribute(key) => error.within(Step::Key(key)),
        step => error.within(step),
    };
    let convert_all = |items: &[Value], ty: &Type| -> Result<Vec<_>, _> {
        let items = items.iter().enumerate();
        items
            .map(|(at, item)| convert(item, ty).map_err(|error| place(error, at)))
            .collect()
    };
    let element = match value.ty() {
        Type::Tuple(_) | Type::Object(_) => common_element(value.ty(), element),
        _ => None,
    }
    .unwrap_or_else(|| element.clone());
    let mut items = convert_all(value.children(), &element)?;
    // Dynamic parts may have come out differently. Terraform reconciles them only in these cases.
    let reconciles = match (value.ty(), to) {
        (Type::Tuple(_), Type::List(_)) => true,
        (_, Type::Map(_)) => element.is_collection() || element.as_object().is_some(),
        _ => false,
    };
    if reconciles
        && element.has_dynamic()
        && let Some(common) = unify(items.iter().map(Value::ty))
    {
        items = convert_all(&items, &common)?;
    }
    Value::checked_collection(to, value.shared_keys(), items)
}

fn to_object(value: &Value, to: &Arc<ObjectType>) -> Result<Value, PathError> {
    require_attributes(to, |name| value.get(name).is_some())?;
    // The elements of a map have not been checked against optional attributes.
    let convert_part = if value.ty().is_collection() {
        convert
    } else {
        apply
    };
    let items = to.iter().map(|(name, ty)| match value.get(name) {
        Some(part) => convert_part(part, ty).map_err(|e| e.within(Step::Attribute(name.clone()))),
        None => Ok(Value::null(ty.clone())),
    });
    Ok(Value::object_of(to, items.collect::<Result<_, _>>()?))
}
