//! Which objects rest on which, by the ids in their attributes.

use firma_converge::recipe::Habits;
use firma_value::{Path, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::schedule::StepId;

/// A deletion, with its object.
type Deletion = (StepId, Value);

/// Deletions, with the habits of their provider.
type Side<'a> = (&'a [Deletion], &'a Habits);

/// The pairs, one from each side, in which the first object names the second. Two objects that name
/// each other tell nothing, since one of the names only points back.
pub(super) fn among(some: Side<'_>, others: Side<'_>) -> Vec<(StepId, StepId)> {
    let mut pairs = naming(some.0, others);
    pairs.extend(naming(others.0, some));
    let all: FxHashSet<_> = pairs.iter().copied().collect();
    pairs.retain(|(user, used)| !all.contains(&(*used, *user)));
    pairs
}

fn naming(users: &[Deletion], (used, habits): Side<'_>) -> Vec<(StepId, StepId)> {
    let owners: FxHashMap<_, _> = used
        .iter()
        .flat_map(|(step, object)| habits.references(object).map(|name| (name, *step)))
        .collect();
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

/// The strings anywhere in a value. Empty ones tell nothing.
pub(crate) fn strings(value: &Value) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    value.unmarked().walk(&mut |_: &Path, part: &Value| {
        if part.as_str().is_some_and(|text| !text.is_empty()) {
            found.insert(part.clone());
        }
        true
    });
    found
}
