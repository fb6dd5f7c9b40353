//! Finding the elements of a set that a partly given element may stand for, without trying all.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use firma_value::{Value, View};

/// The positions of elements, by each known primitive in them and its place.
pub(super) struct LeafIndex {
    by_leaf: HashMap<u64, Vec<usize>>,
    all: Vec<usize>,
}

impl LeafIndex {
    pub(super) fn new(elements: &[Value]) -> Self {
        let mut by_leaf: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, element) in elements.iter().enumerate() {
            for_each_leaf(element, 0, &mut |leaf| {
                let holders = by_leaf.entry(leaf).or_default();
                if holders.last() != Some(&at) {
                    holders.push(at);
                }
            });
        }
        Self {
            by_leaf,
            all: (0..elements.len()).collect(),
        }
    }

    /// Ascending positions, among them all of the elements that have every known primitive of
    /// `pattern` in the same place. They are the holders of its rarest one.
    pub(super) fn candidates(&self, pattern: &Value) -> &[usize] {
        let mut fewest = &self.all[..];
        for_each_leaf(pattern, 0, &mut |leaf| {
            let holders = self.by_leaf.get(&leaf).map_or(&[][..], Vec::as_slice);
            if holders.len() < fewest.len() {
                fewest = holders;
            }
        });
        fewest
    }
}

/// Visits a hash of each known primitive with its place. The elements of a set share one place.
fn for_each_leaf(value: &Value, place: u64, visit: &mut impl FnMut(u64)) {
    match value.view() {
        View::Null | View::Unknown(_) => {}
        View::Bool(_) | View::Number(_) | View::String(_) => visit(mix(place, value)),
        View::Set(items) => items
            .iter()
            .for_each(|item| for_each_leaf(item, place, visit)),
        View::List(items) | View::Tuple(items) => {
            for (at, item) in items.iter().enumerate() {
                for_each_leaf(item, mix(place, at), visit);
            }
        }
        View::Map(entries) | View::Object(entries) => {
            for (key, item) in entries {
                for_each_leaf(item, mix(place, key), visit);
            }
        }
    }
}

fn mix(place: u64, part: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (place, part).hash(&mut hasher);
    hasher.finish()
}
