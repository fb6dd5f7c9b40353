//! Members that a write leaves in place for other blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::ResourceInstance;
use firma_value::{Type, Value};

use super::collection::CollectionId;
use super::role::Role;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Kept {
    /// For each member, a block that claims it.
    members: BTreeMap<(CollectionId, Arc<str>), ResourceInstance>,
    /// For a write of whole collections: the elements to add to each, by its name.
    pub(super) carried: BTreeMap<String, Vec<Value>>,
}

impl Kept {
    /// How many members there are, and the first of the blocks that claim them.
    pub(super) fn summary(&self) -> Option<(usize, &ResourceInstance)> {
        Some((self.members.len(), self.members.values().min()?))
    }

    /// `object` with the elements that its write must carry.
    pub(super) fn added_to(&self, object: &Value) -> Value {
        (self.carried.iter()).fold(object.clone(), |object, (name, carried)| {
            let Some(own) = object.get(name) else {
                return object;
            };
            let items = own.children().iter().chain(carried).cloned();
            let whole = match own.ty() {
                Type::Set(element) => Value::set((**element).clone(), items),
                Type::List(element) => Value::list((**element).clone(), items),
                _ => return object,
            };
            let whole = whole.with_marks(own.marks());
            object.with_attribute(name, whole).unwrap_or(object)
        })
    }

    /// The `result` of the write without those elements. They are not its own, even if the object
    /// that they were carried for has been deposed meanwhile.
    pub(super) fn taken_from(&self, result: &Value) -> Value {
        (self.carried.iter()).fold(result.clone(), |result, (name, carried)| {
            let own = result.get(name).map(|whole| {
                let is_own =
                    |item: &&Value| !carried.iter().any(|it| it.unmarked() == item.unmarked());
                whole.with_children(whole.children().iter().filter(is_own).cloned().collect())
            });
            (own.and_then(|it| result.with_attribute(name, it))).unwrap_or(result)
        })
    }

    pub(super) fn keep(&mut self, id: &CollectionId, member: &str, claimant: &ResourceInstance) {
        let key = (id.clone(), member.into());
        self.members.insert(key, claimant.clone());
    }

    pub(super) fn carry(&mut self, role: &Role, elements: Vec<Value>) {
        if let Some(name) = role.owned().filter(|_| !elements.is_empty()) {
            let carried = self.carried.entry(name.into()).or_default();
            carried.extend(elements);
        }
    }
}
