//! What one instance has to do with one collection.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_value::Value;
use serde::{Deserialize, Serialize};

use super::collection::CollectionId;
use super::members::Members;
use super::origins::Origins;
use super::participant::Participant;
use super::role::Role;
use crate::recipe::overlap::{Class, OverlapRecipe};

/// What becomes of an instance's object in this run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// It is left alone, or updated in place.
    #[default]
    Stays,
    /// It has yet to be created.
    Arrives,
    /// It is deleted and created.
    Replaced,
    /// It is deleted.
    Leaves,
}

/// What is known of an instance. Each value is the whole resource.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts<'a> {
    /// What becomes of it.
    pub(super) fate: Fate,
    /// Its object as the last run left it, unless it is gone.
    pub(super) stored: Option<&'a Value>,
    /// Its object as it was last read.
    pub(super) live: Option<&'a Value>,
    /// Its block, if that could be evaluated.
    pub(super) config: Option<&'a Value>,
    /// Its object as it will be.
    pub(super) planned: Option<&'a Value>,
}

/// How strong a claim on a member is, strongest first. The strongest claimant answers for the
/// member, and the other blocks do not see it unless they declare it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rank {
    /// A block declares it, and has it in a stored object that stays. Only this lets another block
    /// drop the member from its state without removing it.
    Declared,
    /// A block declares it, and has yet to store it. Its write succeeds if the member is there.
    #[serde(alias = "Redeclared")]
    Promised,
    /// A block that is being destroyed declares it, and its object has it.
    Retiring,
    /// An object that is only its members has it in its state.
    Held,
    /// An owner had it in its state, perhaps only because a read put it there.
    Seen,
    /// A block declares it, and can make it only once it is gone.
    Awaited,
}

impl Rank {
    /// Whether the claimant has the member in a stored object.
    pub(super) fn is_stored(self) -> bool {
        !matches!(self, Self::Promised | Self::Awaited)
    }
}

/// What one instance has to do with one collection.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Claim {
    /// Each member with its rank, and its last part as it was written.
    pub members: BTreeMap<Arc<str>, (Rank, Arc<str>)>,
    /// Whether it manages the whole collection.
    pub is_owner: bool,
    /// What the block declares, if it is here to stay. Only planning needs it.
    #[serde(skip)]
    pub(super) declaration: Option<Declaration>,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) recipe: Arc<OverlapRecipe>,
    pub(super) members: BTreeSet<Arc<str>>,
}

/// All claims of one instance.
pub type Claims = BTreeMap<CollectionId, Claim>;

impl Claim {
    fn add(&mut self, members: &Members, rank: impl Fn(&Arc<str>) -> Option<Rank>) {
        for (member, spelled) in members {
            if let Some(rank) = rank(member) {
                let entry = self.members.entry(member.clone());
                let (had, _) = entry.or_insert_with(|| (rank, spelled.clone()));
                *had = rank.min(*had);
            }
        }
    }
}

impl<'a> Facts<'a> {
    /// The object that the state has, or will have when the apply starts.
    fn object(&self) -> Option<&'a Value> {
        self.live.or(self.stored).filter(|it| !it.is_null())
    }
}

impl Participant {
    pub(super) fn claims(&self, origins: &Origins, facts: Facts<'_>) -> Claims {
        let mut claims = Claims::new();
        let is_active = |role: &&Role| facts.config.is_none_or(|it| role.is_active(it));
        for role in self.roles.iter().filter(is_active) {
            self.claim_held(&mut claims, role, origins, facts);
            self.claim_declared(&mut claims, role, origins, facts);
        }
        claims
    }

    fn claim_held(&self, claims: &mut Claims, role: &Role, origins: &Origins, facts: Facts) {
        let Some(object) = facts.object().filter(|_| role.mirrored.is_none()) else {
            return;
        };
        let mut members = role.members(origins, object);
        if role.is_owner && facts.live.is_some() {
            // A read shows an owner the members of all.
            let stored = facts.stored.map(|it| role.members(origins, it));
            members.retain(|member, _| stored.as_ref().is_some_and(|it| it.contains_key(member)));
        }
        let rank = rank_of_held(role, facts);
        for id in self.collections(role, origins, object) {
            let claim = claims.entry(id).or_default();
            claim.is_owner = role.is_owner;
            claim.add(&members, |_| Some(rank));
        }
    }

    fn claim_declared(&self, claims: &mut Claims, role: &Role, origins: &Origins, facts: Facts) {
        let Some(config) = facts.config else {
            return;
        };
        // The configuration has the references and the user's spelling; the plan has what the
        // provider fills in. A sibling may be known by either.
        let planned = facts.planned.map(|it| self.as_configured(it, config));
        let forms = || planned.iter().chain([config]);
        let members: Members = forms().flat_map(|it| role.members(origins, it)).collect();
        let is_told = role.is_configured(config) || role.recipe.class == Class::Additive;
        let declaration = (is_told && facts.fate != Fate::Leaves).then(|| Declaration {
            recipe: role.recipe.clone(),
            members: members.keys().cloned().collect(),
        });
        let is_last = matches!(facts.fate, Fate::Stays | Fate::Leaves);
        let last = facts.object().filter(|_| is_last);
        let held = last.map(|it| self.memberships(role, origins, it));
        let held = held.unwrap_or_default();
        let ids = forms().flat_map(|it| self.collections(role, origins, it));
        for id in ids.collect::<BTreeSet<_>>() {
            let claim = claims.entry(id.clone()).or_default();
            claim.is_owner = role.is_owner;
            claim.declaration.clone_from(&declaration);
            claim.add(&members, |member| {
                let is_held = held.contains(&(id.clone(), member.clone()));
                rank_of_declared(role, facts.fate, is_held)
            });
        }
    }
}

fn rank_of_held(role: &Role, facts: Facts<'_>) -> Rank {
    let is_single = !role.is_owner || role.recipe.class == Class::Singleton;
    match facts.fate {
        // Its block has not been evaluated, so its state speaks for it.
        Fate::Stays if is_single && facts.config.is_none() => Rank::Declared,
        _ if is_single => Rank::Held,
        Fate::Leaves | Fate::Replaced if role.recipe.class == Class::Additive => Rank::Held,
        _ => Rank::Seen,
    }
}

fn rank_of_declared(role: &Role, fate: Fate, is_held: bool) -> Option<Rank> {
    match fate {
        // A list of what others make keeps no member alive.
        _ if role.is_owner && role.recipe.class == Class::Roster && !role.recipe.makes_members => {
            None
        }
        // Its delete removes only what its object has, whatever its block has come to say.
        Fate::Leaves => {
            let is_additive = role.is_owner && role.recipe.class == Class::Additive;
            (is_held && is_additive).then_some(Rank::Retiring)
        }
        _ if is_held => Some(Rank::Declared),
        _ if role.recipe.repeatable => Some(Rank::Promised),
        _ => Some(Rank::Awaited),
    }
}
