//! Which part of an object is its block's own, and what a write must carry or spare.

use firma_value::Value;

use super::kept::Kept;
use super::ledger::Ledger;
use super::owner::OwnerView;
use super::participant::Participant;
use super::role::Role;
use crate::recipe::overlap::{Class, Writes};

/// How to delete an object whose members others may declare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// Delete it, as if it were this.
    Delete(Value),
    /// Update it, and then drop it from the state.
    Shrink {
        /// What it is now.
        from: Value,
        /// The same with only the members of others.
        to: Value,
    },
    /// Send nothing, and drop it from the state.
    Forget,
}

impl Ledger {
    /// `object` without the members that other blocks answer for. With no `config`, it is about to
    /// be deleted. Marks are kept.
    pub(super) fn own_part(
        &self,
        participant: &Participant,
        object: &Value,
        config: Option<&Value>,
    ) -> Value {
        let views = self.shared_views(participant, object, config);
        views.fold(object.clone(), |object, view| {
            view.without(&object, &|member| view.answering(member).is_some())
        })
    }

    /// The members of `object` that are not in its own part, but stay in its state, because the
    /// blocks that take them over have not stored them yet.
    pub(super) fn in_trust(
        &self,
        participant: &Participant,
        object: &Value,
        config: Option<&Value>,
    ) -> Kept {
        let mut kept = Kept::default();
        for view in self.shared_views(participant, object, config) {
            view.carry_from(object, &mut kept, |member, rank| {
                !rank.is_stored() && view.has_stored(member)
            });
        }
        kept
    }

    /// What an update starts from: `prior` without the members that another block keeps, and
    /// without those that this apply has removed, so that they are made again if it declares them.
    pub(super) fn spare(&self, participant: &Participant, prior: &Value, config: &Value) -> Value {
        let views = self.owner_views(participant, prior, Some(config));
        let prior = views.fold(prior.clone(), |prior, view| {
            view.without(&prior, &|member| view.is_spared(member))
        });
        self.spare_as_sibling(participant, &prior, config)
    }

    /// Whether a write of `object` sends a whole collection that it shares, so that it must know
    /// what is there now.
    pub(super) fn must_carry(
        &self,
        participant: &Participant,
        object: &Value,
        config: Option<&Value>,
    ) -> bool {
        let mut views = self.shared_views(participant, object, config);
        views.any(|view| view.role.recipe.writes == Writes::Whole)
    }

    /// What a write of whole collections must carry for others. `live` is what a read has just
    /// found. A create has no such read, and carries the stored members that are plain strings.
    pub(super) fn carry(
        &self,
        participant: &Participant,
        planned: &Value,
        config: &Value,
        live: Option<&Value>,
    ) -> Kept {
        let mut kept = Kept::default();
        let views = self.shared_views(participant, live.unwrap_or(planned), Some(config));
        for view in views.filter(|view| view.role.recipe.writes == Writes::Whole) {
            match live {
                Some(live) => {
                    view.carry_from(live, &mut kept, |_, _| true);
                    view.carry_lagging(live, &mut kept);
                }
                None => view.carry_stored(planned, &mut kept),
            }
        }
        kept
    }

    /// The members that other blocks keep in the collections of `object`, and that it lacks.
    pub(super) fn lacking(
        &self,
        participant: &Participant,
        object: &Value,
        config: &Value,
    ) -> Kept {
        let mut kept = Kept::default();
        for view in self.shared_views(participant, object, Some(config)) {
            view.note_lacking(object, &mut kept);
        }
        kept
    }

    /// How to delete `prior`. `live` is what a read has just found, if [`Self::must_carry`].
    pub(super) fn deletion(
        &self,
        participant: &Participant,
        prior: &Value,
        live: Option<&Value>,
    ) -> (Deletion, Kept) {
        let (mut rest, mut kept) = (prior.clone(), Kept::default());
        for role in participant
            .roles
            .iter()
            .filter(|role| role.mirrored.is_none())
        {
            let left = match (role.is_owner, role.recipe.class, role.recipe.writes, live) {
                (false, ..) | (true, Class::Singleton, ..) => {
                    self.left_to_delete(participant, role, &rest, &mut kept)
                }
                (true, Class::Inline | Class::Roster, ..) => continue,
                (true, Class::Additive, Writes::Whole, Some(live)) => {
                    let view = OwnerView::new(self, participant, role, prior, None);
                    view.carry_from(live, &mut kept, |_, rank| rank.is_stored());
                    view.carry_lagging(live, &mut kept);
                    continue;
                }
                (true, Class::Additive, ..) => Some(
                    OwnerView::new(self, participant, role, prior, None).unspared(&rest, &mut kept),
                ),
            };
            match left {
                Some(left) => rest = left,
                None => return (Deletion::Forget, kept),
            }
        }
        let Some(live) = live.filter(|_| !kept.carried.is_empty()) else {
            return (Deletion::Delete(rest), kept);
        };
        let shrunk = (kept.carried.iter()).fold(live.clone(), |object, (name, carried)| {
            let theirs = live.get(name).map(|it| it.with_children(carried.clone()));
            (theirs.and_then(|it| object.with_attribute(name, it))).unwrap_or(object)
        });
        match shrunk == *live {
            true => (Deletion::Forget, kept),
            false => (
                Deletion::Shrink {
                    from: live.clone(),
                    to: shrunk,
                },
                kept,
            ),
        }
    }

    /// The roles in which `participant` would remove members from a collection that it owns.
    fn owner_views<'a>(
        &'a self,
        participant: &'a Participant,
        object: &'a Value,
        config: Option<&'a Value>,
    ) -> impl Iterator<Item = OwnerView<'a>> {
        let removes = move |role: &&Role| match config {
            _ if role.owned().is_none() => false,
            Some(config) => role.is_active(config),
            // Deleting the object that holds a collection is not about single members.
            None => role.recipe.class == Class::Additive,
        };
        let roles = participant.roles.iter().filter(removes);
        roles.map(move |role| OwnerView::new(self, participant, role, object, config))
    }

    /// Those of them in which another participant takes part.
    fn shared_views<'a>(
        &'a self,
        participant: &'a Participant,
        object: &'a Value,
        config: Option<&'a Value>,
    ) -> impl Iterator<Item = OwnerView<'a>> {
        let views = self.owner_views(participant, object, config);
        views.filter(OwnerView::is_shared)
    }
}
