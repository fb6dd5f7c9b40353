//! An owner's view of one collection: who answers for each member in it.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_value::{Type, Value};

use super::claim::Rank;
use super::collection::CollectionId;
use super::kept::Kept;
use super::ledger::{Claimant, Collection, Ledger};
use super::members::Members;
use super::origins::Origins;
use super::participant::Participant;
use super::role::Role;
use crate::recipe::overlap::Class;

/// One role of an owner, in the collection that one object names.
pub(super) struct OwnerView<'a> {
    ledger: &'a Ledger,
    participant: &'a Participant,
    pub(super) role: &'a Role,
    /// The collection may go by several keys.
    ids: Vec<CollectionId>,
    declared: Members,
}

impl<'a> OwnerView<'a> {
    pub(super) fn new(
        ledger: &'a Ledger,
        participant: &'a Participant,
        role: &'a Role,
        object: &Value,
        config: Option<&Value>,
    ) -> Self {
        let origins = Origins::default();
        let mut ids = participant.collections(role, &origins, object);
        if let Some(config) = config.filter(|_| ids.is_empty() || !object.is_wholly_known()) {
            ids.extend(participant.collections(role, &origins, config));
        }
        let configured = config.map(|config| participant.as_configured(object, config));
        let declared = configured.map(|it| role.members(&origins, &it));
        Self {
            ledger,
            participant,
            role,
            ids,
            declared: declared.unwrap_or_default(),
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        let collections = (self.ids.iter()).filter_map(|id| self.ledger.collections.get(id));
        let mut participants = collections.flat_map(|it| &it.participants);
        participants.any(|it| self.participant.is_other(it))
    }

    /// The other block that answers for `member`, unless this one declares it or nobody does.
    pub(super) fn answering<'s>(&'s self, member: &'s str) -> Option<&'s Claimant> {
        let claimants = self.ledger.claimants(&self.ids, member);
        let strongest = claimants.filter_map(|it| it.first()).min()?;
        let is_foreign =
            self.participant.is_other(&strongest.1) && !self.declared.contains_key(member);
        (is_foreign && strongest.0 != Rank::Awaited).then_some(strongest)
    }

    /// Whether the last run, or this one, has left `member` in this owner's state.
    pub(super) fn has_stored(&self, member: &str) -> bool {
        let claims = self.ledger.claims.get(&self.participant.address);
        let own = self.ids.iter().filter_map(|id| claims?.get(id));
        let mut ranks = own.filter_map(|claim| claim.members.get(member));
        ranks.any(|(rank, _)| rank.is_stored())
    }

    /// Whether a write must not ask for the removal of `member`, or take it to be there.
    pub(super) fn is_spared(&self, member: &str) -> bool {
        self.ledger.is_removed(&self.ids, member)
            || (!self.declared.contains_key(member) && self.keeper(member).is_some())
    }

    /// `object` without the members that `drops` picks.
    pub(super) fn without(&self, object: &Value, drops: &dyn Fn(&str) -> bool) -> Value {
        let narrowed = self.role.owned().and_then(|name| {
            let collection = object.get(name).filter(|it| it.elements().is_some())?;
            object.with_attribute(name, collection.with_children(self.elements(object, drops)))
        });
        narrowed.unwrap_or_else(|| object.clone())
    }

    /// `object` with only the members that its deletion is to remove.
    pub(super) fn unspared(&self, object: &Value, kept: &mut Kept) -> Value {
        for member in self.role.members(&Origins::default(), object).keys() {
            if let Some(keeper) = self.keeper(member) {
                self.keep(kept, member, keeper);
            }
        }
        self.without(object, &|member| self.is_spared(member))
    }

    /// Notes each member that another block keeps, and that `object` does not have.
    pub(super) fn note_lacking(&self, object: &Value, kept: &mut Kept) {
        let present = self.role.members(&Origins::default(), object);
        let collections = (self.ids.iter()).filter_map(|id| self.ledger.collections.get(id));
        let claimed = collections.flat_map(|it| it.claimants.keys());
        for member in claimed.filter(|it| !present.contains_key(*it)) {
            if let Some(keeper) = self.keeper(member) {
                self.keep(kept, member, keeper);
            }
        }
    }

    /// Carries the members of `object` that another block answers for with a claim that `counts`.
    pub(super) fn carry_from(
        &self,
        object: &Value,
        kept: &mut Kept,
        counts: impl Fn(&str, Rank) -> bool,
    ) {
        let origins = Origins::default();
        let mut theirs = self.role.members(&origins, object);
        theirs.retain(|member, _| {
            let claimant = self.answering(member).filter(|it| counts(member, it.0));
            let claimant = claimant.inspect(|(_, address)| self.keep(kept, member, address));
            claimant.is_some()
        });
        let collection = self.role.owned().and_then(|name| object.get(name));
        let Some((collection, reader)) = collection.zip(self.role.reader(&origins, object)) else {
            return;
        };
        let elements = self.elements(object, &|member| !theirs.contains_key(member));
        let elements = (elements.into_iter()).filter(|it| !reader.members(it).is_empty());
        let marked = elements.map(|it| it.with_marks(collection.marks()));
        kept.carry(self.role, marked.collect());
    }

    /// For a create: carries the members that other objects have stored. One that a block has yet
    /// to make is left to that block, or it would be in the cloud and in no state.
    pub(super) fn carry_stored(&self, planned: &Value, kept: &mut Kept) {
        // Elsewhere the collection comes into being with its owner, and has no members yet.
        if self.role.recipe.class != Class::Inline {
            self.carry_unread(planned, kept, |_, _| true);
        }
    }

    /// Carries the members that other blocks have just written, and that `live` does not show yet.
    pub(super) fn carry_lagging(&self, live: &Value, kept: &mut Kept) {
        let present = self.role.members(&Origins::default(), live);
        self.carry_unread(live, kept, |collection, member| {
            collection.written.contains(member)
                && !present.contains_key(member)
                && self.keeper(member).is_some()
        });
    }

    /// Carries the stored members that `picks`. Without a read, only plain strings can be.
    fn carry_unread(
        &self,
        object: &Value,
        kept: &mut Kept,
        picks: impl Fn(&Collection, &str) -> bool,
    ) {
        let collection = self.role.owned().and_then(|name| object.get(name));
        if collection.is_none_or(|it| it.ty().element() != Some(&Type::String)) {
            return;
        }
        let mut theirs = BTreeMap::new();
        let collections = self.ids.iter();
        for (id, collection) in collections.flat_map(|it| self.ledger.collections.get_key_value(it))
        {
            for (member, claimants) in &collection.claimants {
                if self.declared.contains_key(member)
                    || self.ledger.is_removed(&self.ids, member)
                    || !picks(collection, member)
                {
                    continue;
                }
                let others = claimants
                    .iter()
                    .filter(|it| self.participant.is_other(&it.1));
                let mut holders =
                    others.filter_map(|(_, it)| Some((it, self.as_stored_by(it, id, member)?)));
                if let Some((holder, spelled)) = holders.next() {
                    theirs.insert(member, Value::string(spelled));
                    self.keep(kept, member, holder);
                }
            }
        }
        kept.carry(self.role, theirs.into_values().collect());
    }

    /// How a claimant's state spells `member`, if it has it. The stored key has the parts that the
    /// provider fills in, which that of a new owner lacks.
    fn as_stored_by(
        &self,
        claimant: &ResourceInstance,
        id: &CollectionId,
        member: &str,
    ) -> Option<&'a str> {
        let claims = self.ledger.claims.get(claimant)?.iter();
        let alike = claims.filter(|(it, _)| it.roughly(member) == id.roughly(member));
        let mut found = alike.filter_map(|(_, claim)| claim.members.get(member));
        found.find(|it| it.0.is_stored()).map(|it| &*it.1)
    }

    /// The elements of the collection in `object`, without the members that `drops` picks.
    fn elements(&self, object: &Value, drops: &dyn Fn(&str) -> bool) -> Vec<Value> {
        let origins = Origins::default();
        let collection = self.role.owned().and_then(|name| object.get(name));
        let Some((collection, reader)) = collection.zip(self.role.reader(&origins, object)) else {
            return Vec::new();
        };
        let elements = collection.children().iter();
        elements
            .filter_map(|it| reader.without(it, drops))
            .collect()
    }

    fn keeper<'s>(&'s self, member: &'s str) -> Option<&'s ResourceInstance> {
        self.ledger.keeper(self.participant, &self.ids, member)
    }

    fn keep(&self, kept: &mut Kept, member: &str, claimant: &ResourceInstance) {
        if let Some(id) = self.ids.first() {
            kept.keep(id, member, claimant);
        }
    }
}
