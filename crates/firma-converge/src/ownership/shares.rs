//! Which part of an object is its block's own, and what a write must carry or spare.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::ResourceInstance;
use firma_value::{Type, Value};

use super::claim::Rank;
use super::members::Members;
use super::origins::UNKNOWN;
use super::party::Role;
use super::{Class, CollectionId, Ledger, Origins, Party, Writes};

/// Members that a write leaves in place for other blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kept {
    /// For each member, a block that claims it.
    members: BTreeMap<(String, Arc<str>), ResourceInstance>,
    /// For a write of whole collections: the elements to add to each, by its name.
    carried: BTreeMap<String, Vec<Value>>,
}

/// How to delete an object whose members others may declare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// Delete it, as if it were this.
    Delete(Value),
    /// Update it to this, which has only the members of others, and then drop it from the state.
    Shrink(Value),
    /// Send nothing, and drop it from the state.
    Forget,
}

impl Kept {
    /// How many members there are, and the first of the blocks that claim them.
    pub fn summary(&self) -> Option<(usize, &ResourceInstance)> {
        Some((self.members.len(), self.members.values().min()?))
    }

    /// `object` with the elements that its write must carry.
    pub fn added_to(&self, object: &Value) -> Value {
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
            object.with_attribute(name, whole).unwrap_or(object)
        })
    }
}

/// One role of one party, in the collections that one object names.
struct Seat<'a> {
    ledger: &'a Ledger,
    role: &'a Role,
    /// Whose claims are its own. A deposed object has none.
    address: Option<&'a ResourceInstance>,
    ids: Vec<CollectionId>,
    declared: Members,
}

impl Ledger {
    /// `object` without the members that other blocks answer for. With no `config`, it is about to
    /// be deleted. Marks are kept.
    pub fn own_part(&self, party: &Party, object: &Value, config: Option<&Value>) -> Value {
        let seats = self.owner_seats(party, object, config);
        seats.fold(object.clone(), |object, seat| {
            seat.without(&object, &|member| seat.answering(member).is_some())
        })
    }

    /// `prior` without the members that an update from it must not remove, because since the plan
    /// another block has declared or removed them.
    pub fn spare(&self, party: &Party, prior: &Value, config: &Value) -> Value {
        let seats = self.owner_seats(party, prior, Some(config));
        seats.fold(prior.clone(), |prior, seat| {
            seat.without(&prior, &|member| seat.is_spared(member))
        })
    }

    /// Whether a write of `object` sends a whole collection that it shares, so that it must know
    /// what is there now.
    pub fn must_carry(&self, party: &Party, object: &Value, config: Option<&Value>) -> bool {
        let mut seats = self.owner_seats(party, object, config);
        seats.any(|seat| seat.role.recipe.writes == Writes::Whole)
    }

    /// What a write of whole collections must carry for others. `live` is what a read has just
    /// found. A create has no such read, and carries the members that are plain strings.
    pub fn carry(
        &self,
        party: &Party,
        planned: &Value,
        config: &Value,
        live: Option<&Value>,
    ) -> Kept {
        let mut kept = Kept::default();
        let seats = self.owner_seats(party, live.unwrap_or(planned), Some(config));
        for seat in seats.filter(|seat| seat.role.recipe.writes == Writes::Whole) {
            match live {
                Some(live) => seat.carry_live(live, &mut kept),
                None => seat.carry_claimed(planned, &mut kept),
            }
        }
        kept
    }

    /// How to delete `prior`. `live` is what a read has just found, if [`Self::must_carry`].
    pub fn deletion(
        &self,
        party: &Party,
        prior: &Value,
        live: Option<&Value>,
        is_deposed: bool,
    ) -> (Deletion, Kept) {
        let (mut rest, mut kept) = (prior.clone(), Kept::default());
        for role in party.roles.iter().filter(|role| role.mirrored.is_none()) {
            let mut seat = self.seat(party, role, prior, None);
            seat.address = seat.address.filter(|_| !is_deposed);
            let left = match (role.is_owner, role.recipe.class, role.recipe.writes, live) {
                (true, Class::Inline | Class::Roster, ..) => continue,
                (true, Class::Additive, Writes::Whole, Some(live)) => {
                    seat.carry_live(live, &mut kept);
                    continue;
                }
                _ => seat.undeclared(&rest, &mut kept),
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
            false => (Deletion::Shrink(shrunk), kept),
        }
    }

    /// Notes that a write of `party` has taken its collections from `before` to `after`, which is
    /// null after a deletion, so that no other block removes the same members again.
    pub fn note_removed(&mut self, party: &Party, before: &Value, after: &Value) {
        let origins = Origins::default();
        let mut claims = self.claims.get(&party.address).cloned().unwrap_or_default();
        for role in party.roles.iter().filter(|role| role.owned().is_some()) {
            let (mut removed, left) = (
                role.members(&origins, before),
                role.members(&origins, after),
            );
            removed.retain(|member, _| !left.contains_key(member));
            for id in party.collections(role, &origins, before) {
                if !removed.is_empty() && role.recipe.class == Class::Additive {
                    claims.entry(id).or_default().add(&removed, Rank::Removed);
                }
            }
        }
        self.replace(&party.address, claims);
    }

    /// The roles in which `party` would remove members from a collection that it shares.
    fn owner_seats<'a>(
        &'a self,
        party: &'a Party,
        object: &'a Value,
        config: Option<&'a Value>,
    ) -> impl Iterator<Item = Seat<'a>> {
        let removes = move |role: &&Role| match config {
            _ if role.owned().is_none() => false,
            Some(config) => role.is_active(config),
            // Deleting the object that holds a collection is not about single members.
            None => role.recipe.class == Class::Additive,
        };
        let roles = party.roles.iter().filter(removes);
        let seats = roles.map(move |role| self.seat(party, role, object, config));
        seats.filter(Seat::is_shared)
    }

    fn seat<'a>(
        &'a self,
        party: &'a Party,
        role: &'a Role,
        object: &Value,
        config: Option<&Value>,
    ) -> Seat<'a> {
        let origins = Origins::default();
        let mut ids = party.collections(role, &origins, object);
        if ids.is_empty() || !object.is_wholly_known() {
            ids.extend(
                config
                    .iter()
                    .flat_map(|it| party.collections(role, &origins, it)),
            );
        }
        let configured = config.map(|config| party.as_configured(object, config));
        Seat {
            ledger: self,
            role,
            address: Some(&party.address),
            ids,
            declared: configured
                .map(|it| role.members(&origins, &it))
                .unwrap_or_default(),
        }
    }
}

impl Seat<'_> {
    fn is_other(&self, address: &ResourceInstance) -> bool {
        self.address != Some(address)
    }

    fn is_shared(&self) -> bool {
        let collections = self
            .ids
            .iter()
            .filter_map(|id| self.ledger.collections.get(id));
        collections
            .flat_map(|it| &it.parties)
            .any(|it| self.is_other(it))
    }

    /// The other block that answers for `member`, unless this one declares it or nobody does.
    fn answering(&self, member: &str) -> Option<ResourceInstance> {
        let claimants = self.ledger.claimants(&self.ids, member);
        let (rank, address) = claimants.filter_map(|it| it.first()).min()?;
        let is_foreign = self.is_other(address) && !self.declared.contains_key(member);
        (is_foreign && *rank != Rank::Removed).then(|| address.clone())
    }

    /// Another block that declares `member` and will not remove it.
    fn declarer(&self, member: &str) -> Option<ResourceInstance> {
        let claimants = self.ledger.claimants(&self.ids, member);
        let mut declarers =
            claimants.flat_map(|all| all.iter().take_while(|it| it.0 == Rank::Declared));
        let (_, address) = declarers.find(|(_, address)| self.is_other(address))?;
        Some(address.clone())
    }

    fn is_removed(&self, member: &str) -> bool {
        let mut claimants = self.ledger.claimants(&self.ids, member);
        claimants.any(|all| all.last().is_some_and(|(rank, _)| *rank == Rank::Removed))
    }

    fn is_spared(&self, member: &str) -> bool {
        !self.declared.contains_key(member)
            && (self.declarer(member).is_some() || self.is_removed(member))
    }

    /// The elements of the owner's collection in `object`, without the members that `drops` picks.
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

    fn without(&self, object: &Value, drops: &dyn Fn(&str) -> bool) -> Value {
        let narrowed = self.role.owned().and_then(|name| {
            let collection = object.get(name).filter(|it| it.elements().is_some())?;
            object.with_attribute(name, collection.with_children(self.elements(object, drops)))
        });
        narrowed.unwrap_or_else(|| object.clone())
    }

    fn keep(&self, kept: &mut Kept, member: &str, claimant: ResourceInstance) {
        let key = (self.role.recipe.name.clone(), member.into());
        kept.members.insert(key, claimant);
    }

    /// The part of `object` that nobody else declares, or `None` if no deletion is left to send.
    fn undeclared(&self, object: &Value, kept: &mut Kept) -> Option<Value> {
        let (origins, kept) = (Origins::default(), RefCell::new(kept));
        let spares = |member: &str| match self.declarer(member) {
            Some(declarer) => {
                self.keep(&mut kept.borrow_mut(), member, declarer);
                true
            }
            None => self.is_removed(member),
        };
        match (self.role.is_owner, self.role.recipe.class) {
            (true, Class::Singleton) => (!spares("")).then(|| object.clone()),
            (true, _) => Some(self.without(object, &spares)),
            (false, _) => match self.role.reader(&origins, object) {
                Some(reader) => reader.without(object, &spares),
                None => Some(object.clone()),
            },
        }
    }

    fn carry_live(&self, live: &Value, kept: &mut Kept) {
        let origins = Origins::default();
        for member in self.role.members(&origins, live).keys() {
            if let Some(claimant) = self.answering(member) {
                self.keep(kept, member, claimant);
            }
        }
        let Some(reader) = self.role.reader(&origins, live) else {
            return;
        };
        let mut theirs = self.elements(live, &|member| self.answering(member).is_none());
        theirs.retain(|element| !reader.members(element).is_empty());
        self.carry(kept, theirs);
    }

    fn carry_claimed(&self, planned: &Value, kept: &mut Kept) {
        let collection = self.role.owned().and_then(|name| planned.get(name));
        let has_strings = collection.is_some_and(|it| it.ty().element() == Some(&Type::String));
        // Elsewhere the collection comes into being with its owner, and has no members yet.
        if !has_strings || self.role.recipe.class == Class::Inline {
            return;
        }
        let mut theirs = BTreeMap::new();
        for (id, collection) in self
            .ids
            .iter()
            .flat_map(|id| self.ledger.collections.get_key_value(id))
        {
            for member in collection
                .claimants
                .keys()
                .filter(|it| !it.contains(UNKNOWN))
            {
                if let Some(claimant) = self.answering(member)
                    && let Some(claim) = self.ledger.claims.get(&claimant).and_then(|it| it.get(id))
                    && let Some((_, spelled)) = claim.members.get(member)
                {
                    theirs.insert(member, Value::string(spelled.clone()));
                    self.keep(kept, member, claimant);
                }
            }
        }
        self.carry(kept, theirs.into_values().collect());
    }

    fn carry(&self, kept: &mut Kept, elements: Vec<Value>) {
        if let Some(name) = self.role.owned().filter(|_| !elements.is_empty()) {
            kept.carried
                .entry(name.into())
                .or_default()
                .extend(elements);
        }
    }
}
