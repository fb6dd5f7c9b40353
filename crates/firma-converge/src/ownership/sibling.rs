//! What the write of a separate resource spares. One such resource may stand for several members,
//! in several collections, and each is judged by itself.

use std::collections::BTreeSet;
use std::slice;

use firma_config::address::ResourceInstance;
use firma_value::Value;

use super::collection::Membership;
use super::kept::Kept;
use super::ledger::Ledger;
use super::members::retain;
use super::origins::Origins;
use super::participant::Participant;
use super::role::Role;

impl Ledger {
    /// Whether an update of `live` to `planned` would take away a member that another block keeps,
    /// in a way that [`Self::spare`] cannot prevent. A replacement would leave it in place.
    pub(super) fn must_replace(
        &self,
        participant: &Participant,
        live: &Value,
        planned: &Value,
    ) -> bool {
        let origins = Origins::default();
        let before = self.spare_as_sibling(participant, live, planned);
        participant.sibling_roles().any(|role| {
            let [before, after] =
                [&before, planned].map(|it| participant.memberships(role, &origins, it));
            let mut lost = before.difference(&after);
            lost.any(|it| self.keeper_of(participant, it).is_some())
        })
    }

    /// The sibling's part of [`Self::spare`]. Only lists can be shortened for an update.
    pub(super) fn spare_as_sibling(
        &self,
        participant: &Participant,
        prior: &Value,
        config: &Value,
    ) -> Value {
        participant
            .sibling_roles()
            .fold(prior.clone(), |prior, role| {
                let declared = participant.memberships(role, &Origins::default(), config);
                let spares = |it: &Membership| {
                    self.has_gone(it)
                        || (!declared.contains(it) && self.keeper_of(participant, it).is_some())
                };
                participant.without(role, &prior, &spares, |part| part.elements().is_some())
            })
    }

    /// The part of a sibling or a singleton that no other block keeps, or `None` if no deletion is
    /// left to send.
    pub(super) fn left_to_delete(
        &self,
        participant: &Participant,
        role: &Role,
        object: &Value,
        kept: &mut Kept,
    ) -> Option<Value> {
        let origins = Origins::default();
        let spares =
            |it: &Membership| self.has_gone(it) || self.keeper_of(participant, it).is_some();
        let all = participant.memberships(role, &origins, object);
        let rest = (all.is_empty() || !all.iter().all(spares))
            .then(|| participant.without(role, object, &spares, |_| true));
        let left = rest
            .iter()
            .flat_map(|it| participant.memberships(role, &origins, it));
        for membership in all.difference(&left.collect()) {
            if let Some(keeper) = self.keeper_of(participant, membership) {
                kept.keep(&membership.0, &membership.1, keeper);
            }
        }
        rest
    }

    fn has_gone(&self, (id, member): &Membership) -> bool {
        self.is_removed(slice::from_ref(id), member)
    }

    fn keeper_of<'a>(
        &'a self,
        participant: &Participant,
        it: &'a Membership,
    ) -> Option<&'a ResourceInstance> {
        self.keeper(participant, slice::from_ref(&it.0), &it.1)
    }
}

impl Participant {
    fn sibling_roles(&self) -> impl Iterator<Item = &Role> {
        (self.roles.iter()).filter(|role| !role.is_owner && role.mirrored.is_none())
    }

    /// `object` without each value whose absence costs it only memberships that `drops` picks, in
    /// the attributes that `may_change`.
    fn without(
        &self,
        role: &Role,
        object: &Value,
        drops: &dyn Fn(&Membership) -> bool,
        may_change: fn(&Value) -> bool,
    ) -> Value {
        let memberships = |it: &Value| self.memberships(role, &Origins::default(), it);
        let (mut rest, mut left): (_, BTreeSet<_>) = (object.clone(), memberships(object));
        if !left.iter().any(drops) {
            return rest;
        }
        let attributes = object.entries().into_iter().flatten();
        for (name, part) in attributes.filter(|(name, it)| role.reads(name) && may_change(it)) {
            for value in part.elements().unwrap_or(slice::from_ref(part)) {
                let shorter = rest.get(name).map(|it| retain(it, |other| other != value));
                let Some(smaller) = shorter.and_then(|it| rest.with_attribute(name, it)) else {
                    continue;
                };
                let fewer = memberships(&smaller);
                let is_less = fewer.len() < left.len() && fewer.is_subset(&left);
                if is_less && left.difference(&fewer).all(drops) {
                    (rest, left) = (smaller, fewer);
                }
            }
        }
        rest
    }
}
