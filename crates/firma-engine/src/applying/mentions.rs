//! Which objects rest on which, by the ids in their attributes.

use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::schedule::StepId;

/// A deletion, with its object.
type Deletion = (StepId, Value);

/// The pairs, one from each side, in which the first object names the second. Two objects that name
/// each other tell nothing, since one of the names only points back.
pub(super) fn among(some: &[Deletion], others: &[Deletion]) -> Vec<(StepId, StepId)> {
    let mut pairs = naming(some, others);
    pairs.extend(naming(others, some));
    let all: FxHashSet<_> = pairs.iter().copied().collect();
    pairs.retain(|(user, used)| !all.contains(&(*used, *user)));
    pairs
}

fn naming(users: &[Deletion], used: &[Deletion]) -> Vec<(StepId, StepId)> {
    let names = used.iter().flat_map(|(step, object)| {
        let names = ["id", "arn"].map(|name| object.get(name).and_then(Value::as_str));
        names.into_iter().flatten().map(|name| (name, *step))
    });
    let owners: FxHashMap<_, _> = names.filter(|(name, _)| !name.is_empty()).collect();
    let mut pairs = Vec::new();
    for (user, object) in users {
        let mut parts = vec![object];
        while let Some(part) = parts.pop() {
            let owner = part.as_str().and_then(|text| owners.get(text));
            pairs.extend(owner.map(|used| (*user, *used)));
            parts.extend(part.children());
        }
    }
    pairs
}
