//! Finding one type that several convert to.

use crate::{Type, can_convert, can_convert_safely};

/// The type that values of all `types` can be converted to, as for the arms of a conditional.
/// Converting a given value may still fail, as `"a"` does to a number.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    Unifier { safe: false }.unify(types)
}

/// Like [`unify`], but no conversion to the result can fail.
pub fn unify_safely<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    Unifier { safe: true }.unify(types)
}

#[derive(Clone, Copy)]
pub(crate) struct Unifier {
    pub(crate) safe: bool,
}

impl Unifier {
    pub(crate) fn unify<'a>(self, types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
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
                self.one_kind(&types)
            };
        }
        if has("object") && has("tuple") {
            return None;
        }
        let gathered = if only(&["map", "object"]) {
            self.gather(&types, "object", Type::map)
        } else if only(&["list", "tuple"]) {
            self.gather(&types, "tuple", Type::list)
        } else {
            None
        };
        gathered.or_else(|| self.most_general(&types))
    }

    /// Unifies collections or structures of the same kind.
    fn one_kind(self, types: &[&Type]) -> Option<Type> {
        let first = types[0];
        let column = |at: usize| self.unify(types.iter().map(|ty| &ty.children()[at]));
        if first.is_collection() {
            return self.accept(types, first.with_element(column(0)?));
        }
        if types.iter().all(|ty| ty.same_shape(first)) {
            let columns = (0..first.children().len())
                .map(column)
                .collect::<Option<Vec<_>>>()?;
            let unified = match first {
                Type::Object(object) => object.with_types(columns),
                _ => Type::tuple(columns),
            };
            if let Some(unified) = self.accept(types, unified) {
                return Some(unified);
            }
        }
        self.flatten(
            types,
            if first.as_object().is_some() {
                Type::map
            } else {
                Type::list
            },
        )
    }

    /// The collection that holds every member of every one of the structures.
    fn flatten(self, types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
        let element = self.unify(types.iter().flat_map(|ty| ty.children()))?;
        self.accept(types, collection(element))
    }

    /// Unifies collections with the structures of kind `structure`, taken as one more collection.
    fn gather(self, types: &[&Type], structure: &str, kind: fn(Type) -> Type) -> Option<Type> {
        let (structures, mut rest): (Vec<&Type>, Vec<&Type>) =
            types.iter().partition(|ty| ty.keyword() == structure);
        let flattened = self.flatten(&structures, kind)?;
        rest.push(&flattened);
        self.unify(rest).filter(Type::is_collection)
    }

    /// The most general of the types themselves that all the others convert to.
    fn most_general(self, types: &[&Type]) -> Option<Type> {
        let mut seen = std::collections::HashSet::new();
        let mut candidates: Vec<&Type> = types
            .iter()
            .copied()
            .filter(|ty| seen.insert(*ty))
            .collect();
        candidates.sort_by_cached_key(|ty| preference(ty));
        let accepts_all = |target: &&Type| candidates.iter().all(|ty| self.converts(ty, target));
        candidates.iter().copied().find(accepts_all).cloned()
    }

    fn accept(self, types: &[&Type], target: Type) -> Option<Type> {
        types
            .iter()
            .all(|ty| self.converts(ty, &target))
            .then_some(target)
    }

    fn converts(self, from: &Type, to: &Type) -> bool {
        if self.safe {
            can_convert_safely(from, to)
        } else {
            can_convert(from, to)
        }
    }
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
