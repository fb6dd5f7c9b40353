//! Finding one type that several convert to.

use crate::Type;
use crate::convert::can_convert;

/// The type that values of all `types` can be converted to, as for the arms of a conditional.
/// Converting a given value may still fail, as `"a"` does to a number.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    let mut types: Vec<&Type> = types.into_iter().collect();
    types.dedup();
    if let [only] = types[..] {
        return Some(only.clone());
    }
    let has = |kind: &str| types.iter().any(|ty| ty.keyword() == kind);
    let only = |kinds: &[&str]| {
        (types.iter()).all(|ty| **ty == Type::Dynamic || kinds.contains(&ty.keyword()))
    };
    let first = *types.iter().find(|ty| ***ty != Type::Dynamic)?;
    if !first.is_primitive() && only(&[first.keyword()]) {
        // What the dynamic one turns out to be decides the result.
        return if has("dynamic") {
            Some(Type::Dynamic)
        } else {
            one_kind(&types)
        };
    }
    if has("object") && has("tuple") {
        return None;
    }
    let gathered = if only(&["map", "object"]) {
        gather(&types, "object", Type::map)
    } else if only(&["list", "tuple"]) {
        gather(&types, "tuple", Type::list)
    } else {
        None
    };
    gathered.or_else(|| most_general(&types))
}

/// Unifies collections or structures of the same kind.
fn one_kind(types: &[&Type]) -> Option<Type> {
    let first = types[0];
    let column = |at: usize| unify(types.iter().map(|ty| &ty.children()[at]));
    if first.is_collection() {
        return accept(types, first.with_element(column(0)?));
    }
    if types.iter().all(|ty| ty.same_shape(first)) {
        let columns = (0..first.children().len())
            .map(column)
            .collect::<Option<Vec<_>>>()?;
        let unified = match first {
            Type::Object(object) => object.with_types(columns),
            _ => Type::tuple(columns),
        };
        if let Some(unified) = accept(types, unified) {
            return Some(unified);
        }
    }
    flatten(
        types,
        if first.as_object().is_some() {
            Type::map
        } else {
            Type::list
        },
    )
}

/// The collection that holds every member of every one of the structures.
fn flatten(types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
    let element = unify(types.iter().flat_map(|ty| ty.children()))?;
    accept(types, collection(element))
}

/// Unifies collections with the structures of kind `structure`, taken as one more collection.
fn gather(types: &[&Type], structure: &str, kind: fn(Type) -> Type) -> Option<Type> {
    let (structures, mut rest): (Vec<&Type>, Vec<&Type>) =
        types.iter().partition(|ty| ty.keyword() == structure);
    let flattened = flatten(&structures, kind)?;
    rest.push(&flattened);
    unify(rest).filter(Type::is_collection)
}

/// The most general of the types themselves that all the others convert to.
fn most_general(types: &[&Type]) -> Option<Type> {
    let mut seen = std::collections::HashSet::new();
    let mut candidates: Vec<&Type> = types
        .iter()
        .copied()
        .filter(|ty| seen.insert(*ty))
        .collect();
    candidates.sort_by_cached_key(|ty| preference(ty));
    let accepts_all = |target: &&Type| candidates.iter().all(|ty| can_convert(ty, target));
    candidates.iter().copied().find(accepts_all).cloned()
}

fn accept(types: &[&Type], target: Type) -> Option<Type> {
    types
        .iter()
        .all(|ty| can_convert(ty, &target))
        .then_some(target)
}

/// Sorts the types that lose least to the front, and the dynamic one, which tells nothing, last.
fn preference(ty: &Type) -> Vec<u8> {
    let rank = match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Number | Type::Bool | Type::Tuple(_) | Type::Object(_) => 1,
        Type::Set(_) => 2,
        Type::Dynamic => 3,
    };
    std::iter::once(rank)
        .chain(ty.children().iter().flat_map(preference))
        .collect()
}
