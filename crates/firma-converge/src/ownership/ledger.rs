//! All claims of a run, indexed so that a question about one member takes no scan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::ResourceInstance;
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize, Serializer};

use super::claim::{Claims, Facts, Rank};
use super::collection::{CollectionId, Membership};
use super::origins::Origins;
use super::participant::Participant;
use crate::recipe::overlap::Class;

/// Who claims which member of which collection. A plan carries it to the apply.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<ResourceInstance, Claims>")]
pub struct Ledger {
    pub(super) claims: BTreeMap<ResourceInstance, Claims>,
    pub(super) collections: FxHashMap<CollectionId, Collection>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Collection {
    pub(super) participants: BTreeSet<ResourceInstance>,
    pub(super) claimants: FxHashMap<Arc<str>, BTreeSet<Claimant>>,
    /// The members that this apply has removed, and not made again.
    removed: FxHashSet<Arc<str>>,
    /// The members that this apply has written, which a read may not show yet.
    pub(super) written: FxHashSet<Arc<str>>,
}

/// A create or an update that has succeeded. Each value is the whole resource.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    /// What the provider was told to start from.
    pub(super) before: &'a Value,
    /// Its block.
    pub(super) config: &'a Value,
    /// Its final plan.
    pub(super) planned: &'a Value,
    /// What the state gets.
    pub(super) stored: &'a Value,
}

/// The strongest claim sorts first, and the address breaks a tie.
pub(super) type Claimant = (Rank, ResourceInstance);

impl Ledger {
    /// All that it holds, from which [`From`] makes it again.
    pub fn claims(&self) -> &BTreeMap<ResourceInstance, Claims> {
        &self.claims
    }

    /// Replaces all that `participant` claims.
    pub(super) fn record(
        &mut self,
        participant: &Participant,
        origins: &Origins,
        facts: Facts<'_>,
    ) {
        self.replace(&participant.address, participant.claims(origins, facts));
    }

    /// Drops all that `participant` claims.
    pub(super) fn release(&mut self, participant: &Participant) {
        self.replace(&participant.address, Claims::new());
    }

    /// Whether some collection has an owner and another participant.
    pub fn is_contested(&self) -> bool {
        let mut claims = self.claims.values().flatten();
        claims.any(|(id, claim)| claim.is_owner && self.is_shared(id))
    }

    /// Whether the entries that `participant` goes by find `object` in the shared collections in
    /// which the plan found it. If not, the plan was made with other entries.
    pub(super) fn recognises(&self, participant: &Participant, object: &Value) -> bool {
        let claims = self.claims.get(&participant.address).into_iter().flatten();
        let mut relied_on =
            (claims.clone()).filter(|(id, claim)| self.is_shared(id) && !claim.members.is_empty());
        let is_claimed = |id: &CollectionId| claims.clone().any(|(it, _)| it == id);
        relied_on.all(|(id, _)| {
            let mut roles = participant.roles.iter().filter(|it| id.is_of(&it.recipe));
            roles.any(|role| {
                let ids = participant.collections(role, &Origins::default(), object);
                let has_members = role.recipe.merges() || role.recipe.class == Class::Singleton;
                has_members
                    && (role.mirrored.is_some() || ids.is_empty() || ids.iter().any(is_claimed))
            })
        })
    }

    /// Notes that the state of an owner keeps only the members of `held`, so that no write leaves
    /// another in place for it.
    pub(super) fn note_narrowed(&mut self, participant: &Participant, held: &Value) {
        let mut claims = self.claims_of(participant);
        for role in participant
            .roles
            .iter()
            .filter(|role| role.owned().is_some())
        {
            let members = role.members(&Origins::default(), held);
            for (_, claim) in claims.iter_mut().filter(|(id, _)| id.is_of(&role.recipe)) {
                (claim.members)
                    .retain(|it, (rank, _)| !rank.is_stored() || members.contains_key(it));
            }
        }
        self.replace(&participant.address, claims);
    }

    /// Notes what a write has removed, and what its participant holds from now on.
    pub(super) fn note_written(&mut self, participant: &Participant, written: Written<'_>) {
        let held = participant.all_memberships(written.stored);
        let mut removed = participant.all_memberships(written.before);
        let planned = participant.all_memberships(written.planned);
        removed.retain(|it| !planned.contains(it) && !held.contains(it));
        self.note_removed(removed);
        for (id, member) in held {
            let collection = self.collections.entry(id).or_default();
            collection.removed.remove(&member);
            collection.written.insert(member);
        }
        let facts = Facts {
            stored: Some(written.stored),
            config: Some(written.config),
            planned: Some(written.stored),
            ..Facts::default()
        };
        self.record(participant, &Origins::default(), facts);
    }

    /// Notes that a deletion has taken the members of `participant` from `before` to `after`. What
    /// a replacement is going to make stays claimed.
    pub(super) fn note_deleted(
        &mut self,
        participant: &Participant,
        before: &Value,
        after: &Value,
    ) {
        let origins = Origins::default();
        let roles = participant
            .roles
            .iter()
            .filter(|_| !participant.is_holder());
        for role in roles.filter(|it| !it.is_owner || it.recipe.class != Class::Roster) {
            let [before, after] =
                [before, after].map(|it| participant.memberships(role, &origins, it));
            self.note_removed(&before - &after);
        }
        if !participant.is_deposed {
            let mut claims = self.claims_of(participant);
            claims.retain(|_, claim| {
                claim.members.retain(|_, (rank, _)| !rank.is_stored());
                !claim.members.is_empty()
            });
            self.replace(&participant.address, claims);
        }
    }

    fn claims_of(&self, participant: &Participant) -> Claims {
        let claims = self.claims.get(&participant.address);
        claims.cloned().unwrap_or_default()
    }

    fn is_shared(&self, id: &CollectionId) -> bool {
        (self.collections.get(id)).is_some_and(|it| it.participants.len() > 1)
    }

    fn note_removed(&mut self, removed: BTreeSet<Membership>) {
        for (id, member) in removed {
            let collection = self.collections.entry(id).or_default();
            collection.removed.insert(member);
        }
    }

    /// Whether this apply has removed `member` from one of the collections `ids`.
    pub(super) fn is_removed(&self, ids: &[CollectionId], member: &str) -> bool {
        let mut collections = ids.iter().filter_map(|id| self.collections.get(id));
        collections.any(|it| it.removed.contains(member))
    }

    /// A block other than `participant` that declares `member`, and has it in an object that stays.
    pub(super) fn keeper<'a>(
        &'a self,
        participant: &Participant,
        ids: &'a [CollectionId],
        member: &'a str,
    ) -> Option<&'a ResourceInstance> {
        let declared = |all: &'a BTreeSet<Claimant>| {
            all.iter().take_while(|(rank, _)| *rank == Rank::Declared)
        };
        let claimants = self.claimants(ids, member).flat_map(declared);
        claimants
            .map(|it| &it.1)
            .find(|it| participant.is_other(it))
    }

    pub(super) fn replace(&mut self, address: &ResourceInstance, claims: Claims) {
        for (id, claim) in self.claims.remove(address).unwrap_or_default() {
            let collection = self.collections.entry(id).or_default();
            collection.participants.remove(address);
            for (member, (rank, _)) in claim.members {
                let claimants = collection.claimants.entry(member).or_default();
                claimants.remove(&(rank, address.clone()));
            }
        }
        for (id, claim) in &claims {
            let collection = self.collections.entry(id.clone()).or_default();
            collection.participants.insert(address.clone());
            for (member, (rank, _)) in &claim.members {
                let claimants = collection.claimants.entry(member.clone()).or_default();
                claimants.insert((*rank, address.clone()));
            }
        }
        if !claims.is_empty() {
            self.claims.insert(address.clone(), claims);
        }
    }

    /// The claims on `member` in each of the collections `ids`, which may be one under two keys.
    pub(super) fn claimants<'a>(
        &'a self,
        ids: &'a [CollectionId],
        member: &'a str,
    ) -> impl Iterator<Item = &'a BTreeSet<Claimant>> {
        (ids.iter()).filter_map(move |id| self.collections.get(id)?.claimants.get(member))
    }
}

impl From<BTreeMap<ResourceInstance, Claims>> for Ledger {
    fn from(all: BTreeMap<ResourceInstance, Claims>) -> Self {
        let mut ledger = Self::default();
        for (address, claims) in all {
            ledger.replace(&address, claims);
        }
        ledger
    }
}

impl Serialize for Ledger {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.claims.serialize(serializer)
    }
}
