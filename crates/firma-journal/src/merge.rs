//! Adding a journal's outcomes to a state that someone else has written since.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::Mode;
use firma_state::{InstanceState, State, StoredObject};
use rustc_hash::FxHashSet;

use crate::duplicate::{FullNames, are_distinct, likeness};
use crate::holdings::{Holdings, id_of, ids_at, objects};
use crate::prior_objects::{self, may_have_two_labels};
use crate::recent::ObjectKey;
use crate::record::Outcome;
use crate::replay::Replayed;
use crate::{Duplicate, Remark};

/// Adds the objects that the journal's run created and that a newer state knows nothing of.
/// Updates and deletes are left out: they may be the older news, and a refresh finds both.
pub(crate) fn merge(replayed: &mut Replayed, state: &mut State, full_names: FullNames) {
    let outcomes = std::mem::take(&mut replayed.unsaved);
    let newer = NewerState::of(state, &outcomes, &replayed.prior_objects);
    for outcome in outcomes {
        let (address, provider) = (&outcome.address, &outcome.provider);
        let stored = state.instance(address).cloned().unwrap_or_default();
        let mut instance = stored.clone();
        let made = objects(&outcome.instance).filter(|it| !newer.knows(it, &outcome, &stored));
        for object in made {
            let current = stored.current.as_ref();
            match newer.role_of(object, &outcome, current, full_names) {
                Role::Current => {
                    instance.depose();
                    instance.current = Some(object.clone());
                }
                Role::Successor => instance.current = Some(object.clone()),
                Role::Deposed => {
                    instance.add_deposed(object.clone());
                    let remark = current.map(|_| Remark::Duplicate(address.clone()));
                    replayed.remarks.extend(remark);
                }
                Role::Aside => replayed.duplicates.push(Duplicate {
                    address: address.clone(),
                    provider: provider.clone(),
                    object: Some(StoredObject::clone(object)),
                }),
            }
        }
        if instance != stored {
            let before = ids_at(state, address);
            state.set_instance(address, provider, instance.clone());
            replayed.unsaved.push(Outcome {
                instance,
                before,
                ..outcome
            });
        }
    }
}

/// What becomes of an object that only the journal has.
enum Role {
    /// The state's current object, if there is one, is deposed.
    Current,
    /// It takes the place of an object that the journal's run has deleted.
    Successor,
    /// The next apply deletes it.
    Deposed,
    /// It may be the same remote thing as one of the state's.
    Aside,
}

/// The objects of the newer state.
struct NewerState {
    holdings: Holdings,
    /// The types and likenesses of those that it has got from another run.
    likenesses: FxHashSet<(Arc<str>, String)>,
}

impl NewerState {
    fn of(
        state: &State,
        outcomes: &[Outcome],
        prior_objects: &BTreeMap<String, FxHashSet<ObjectKey>>,
    ) -> Self {
        let (mut ours, mut types) = (FxHashSet::default(), FxHashSet::default());
        for outcome in outcomes {
            let (address, provider) = (&outcome.address, &outcome.provider);
            let ids = objects(&outcome.instance).map(|it| id_of(it));
            let ids = ids.chain(outcome.before.iter().cloned());
            ours.extend(ids.map(|id| prior_objects::key(address, provider, &id)));
            types.insert(&address.resource.type_name);
        }
        let blocks = outcomes.iter().map(|it| it.address.config());
        let blocks: FxHashSet<_> = blocks.collect();
        let mut likenesses = FxHashSet::default();
        for (address, provider, instance) in state.instances() {
            let type_name = &address.resource.type_name;
            if address.resource.mode == Mode::Managed && types.contains(type_name) {
                let is_old = |key: ObjectKey| match prior_objects.get(&**type_name) {
                    _ if ours.contains(&key) => true,
                    Some(keys) => keys.contains(&key),
                    // A journal of format 1 lists none. Siblings are the ones most likely old.
                    None => blocks.contains(&address.config()),
                };
                let new = objects(instance)
                    .filter(|it| !is_old(prior_objects::key(&address, provider, &id_of(it))));
                let typed = |it| (type_name.clone(), it);
                likenesses.extend(new.filter_map(|it| likeness(it)).map(typed));
            }
        }
        let holdings = Holdings::of(state);
        Self {
            holdings,
            likenesses,
        }
    }

    /// Whether the state has the object, or had it before the journal's run.
    fn knows(&self, object: &StoredObject, outcome: &Outcome, stored: &InstanceState) -> bool {
        let (address, id) = (&outcome.address, id_of(object));
        let is_same = |it: &Arc<StoredObject>| match id.is_empty() {
            true => it.attributes == object.attributes,
            false => id_of(it) == id,
        };
        outcome.before.contains(&id)
            || (address.resource.mode != Mode::Managed && !stored.is_empty())
            || objects(stored).any(is_same)
            || (self.holdings.holder(address, &outcome.provider, &id)).is_some()
    }

    /// `current` is what the state has at the object's address.
    fn role_of(
        &self,
        object: &Arc<StoredObject>,
        outcome: &Outcome,
        current: Option<&Arc<StoredObject>>,
        full_names: FullNames,
    ) -> Role {
        let is_current = outcome.instance.current.as_ref() == Some(object);
        let its_own = match is_current {
            true => Role::Current,
            false => Role::Deposed,
        };
        let resource = &outcome.address.resource;
        let Some(current) = current else {
            // The other run may have had the block under another name, and then this one's object
            // would be deleted as a leftover.
            let key = likeness(object).map(|it| (resource.type_name.clone(), it));
            let may_be_theirs = may_have_two_labels(outcome)
                && key.is_some_and(|key| self.likenesses.contains(&key));
            return if may_be_theirs { Role::Aside } else { its_own };
        };
        let id = id_of(current);
        let is_deposed = outcome.instance.deposed.values().any(|it| id_of(it) == id);
        let is_distinct = are_distinct(&outcome.provider, [object, current], full_names);
        match (outcome.before.contains(&id), is_distinct) {
            // The journal's run was about to delete it anyway.
            (true, _) if is_deposed => its_own,
            // It has deleted it. Another run may have made it again under the same name, which a
            // refresh finds out. A delete is then safe only if it cannot hit the successor.
            (true, true) if may_have_two_labels(outcome) => its_own,
            (true, _) if is_current => Role::Successor,
            (true, true) => its_own,
            // Whatever refers to the instance was built on the state's object, so that one stays.
            (false, true) => Role::Deposed,
            (_, false) => Role::Aside,
        }
    }
}
