//! All claims of a run, indexed so that a question about one member takes no scan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::ResourceInstance;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

use super::claim::{Claims, Rank};
use super::{CollectionId, Origins, Party, Standing};

/// Who claims which member of which collection. A plan carries it to the apply.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<ResourceInstance, Claims>")]
pub struct Ledger {
    pub(super) claims: BTreeMap<ResourceInstance, Claims>,
    pub(super) collections: FxHashMap<CollectionId, Collection>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Collection {
    pub(super) parties: BTreeSet<ResourceInstance>,
    pub(super) claimants: FxHashMap<Arc<str>, BTreeSet<Claimant>>,
}

/// The strongest claim sorts first, and the address breaks a tie.
pub(super) type Claimant = (Rank, ResourceInstance);

impl Ledger {
    /// Replaces all that `party` claims.
    pub fn record(&mut self, party: &Party, origins: &Origins, standing: Standing<'_>) {
        self.replace(&party.address, party.claims(origins, standing));
    }

    /// Drops all that `party` claims.
    pub fn release(&mut self, party: &Party) {
        self.replace(&party.address, Claims::new());
    }

    /// Whether some collection has an owner and another party.
    pub fn is_contested(&self) -> bool {
        let claims = self.claims.values().flatten();
        let mut owned = claims.filter(|(_, claim)| claim.is_owner);
        owned.any(|(id, _)| {
            self.collections
                .get(id)
                .is_some_and(|it| it.parties.len() > 1)
        })
    }

    /// The collections that `party` takes part in, sorted, and whether it owns each.
    pub fn collections_of(&self, party: &Party) -> Vec<(CollectionId, bool)> {
        let claims = self.claims.get(&party.address).into_iter().flatten();
        claims.map(|(id, it)| (id.clone(), it.is_owner)).collect()
    }

    pub(super) fn replace(&mut self, address: &ResourceInstance, claims: Claims) {
        for (id, claim) in self.claims.remove(address).unwrap_or_default() {
            let collection = self.collections.entry(id).or_default();
            collection.parties.remove(address);
            for (member, (rank, _)) in claim.members {
                let claimants = collection.claimants.entry(member).or_default();
                claimants.remove(&(rank, address.clone()));
            }
        }
        for (id, claim) in &claims {
            let collection = self.collections.entry(id.clone()).or_default();
            collection.parties.insert(address.clone());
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
