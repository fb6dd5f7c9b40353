//! What one instance has to do with one collection.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_value::Value;
use serde::{Deserialize, Serialize};

use super::members::Members;
use super::party::Role;
use super::{Class, Origins, Party};

/// One collection in the cloud: a recipe's name and a key. It may hold sensitive text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CollectionId(pub(super) Arc<str>);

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
pub struct Standing<'a> {
    /// What becomes of it.
    pub fate: Fate,
    /// Its object as the last run left it, unless it is gone.
    pub stored: Option<&'a Value>,
    /// Its object as it was last read.
    pub live: Option<&'a Value>,
    /// Its block, if that could be evaluated.
    pub config: Option<&'a Value>,
    /// Its object as it will be.
    pub planned: Option<&'a Value>,
}

/// How strong a claim on a member is, strongest first. The strongest claimant answers for the
/// member, and the other blocks do not see it unless they declare it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Rank {
    /// A block declares it, and will not remove it in this run.
    Declared,
    /// A block declares it, and is being replaced.
    Redeclared,
    /// A block that is being destroyed declares it.
    Retiring,
    /// A separate resource, or an owner that is being deleted, had it in its state.
    Held,
    /// An owner had it in its state, perhaps only because a read put it there.
    Seen,
    /// An owner has removed it in this run.
    Removed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Claim {
    /// Each member with its rank, and its last part as it was written.
    pub(super) members: BTreeMap<Arc<str>, (Rank, Arc<str>)>,
    pub(super) is_owner: bool,
    /// What the block declares, if it is here to stay. Only planning needs it.
    #[serde(skip)]
    pub(super) declaration: Option<Declaration>,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) recipe: Arc<super::OverlapRecipe>,
    pub(super) members: BTreeSet<Arc<str>>,
}

pub(super) type Claims = BTreeMap<CollectionId, Claim>;

impl Claim {
    pub(super) fn add(&mut self, members: &Members, rank: Rank) {
        for (member, spelled) in members {
            let entry = self.members.entry(member.clone());
            let (had, _) = entry.or_insert_with(|| (rank, spelled.clone()));
            *had = rank.min(*had);
        }
    }
}

impl Party {
    pub(super) fn claims(&self, origins: &Origins, standing: Standing<'_>) -> Claims {
        let mut claims = Claims::new();
        let is_active = |role: &&Role| standing.config.is_none_or(|it| role.is_active(it));
        for role in self.roles.iter().filter(is_active) {
            self.claim_held(&mut claims, role, origins, standing);
            self.claim_declared(&mut claims, role, origins, standing);
        }
        claims
    }

    fn claim_held(&self, claims: &mut Claims, role: &Role, origins: &Origins, standing: Standing) {
        let Some(stored) = standing.stored.filter(|_| role.mirrored.is_none()) else {
            return;
        };
        let mut members = role.members(origins, stored);
        if let Some(live) = standing.live.filter(|_| role.is_owner) {
            let live = role.members(origins, live);
            members.retain(|member, _| live.contains_key(member));
        }
        let is_leaving = standing.fate == Fate::Leaves && role.recipe.class == Class::Additive;
        let rank = match role.is_owner && !is_leaving {
            true => Rank::Seen,
            false => Rank::Held,
        };
        for id in self.collections(role, origins, standing.live.unwrap_or(stored)) {
            let claim = claims.entry(id).or_default();
            claim.is_owner = role.is_owner;
            claim.add(&members, rank);
        }
    }

    fn claim_declared(
        &self,
        claims: &mut Claims,
        role: &Role,
        origins: &Origins,
        standing: Standing,
    ) {
        let Some(config) = standing.config else {
            return;
        };
        // The configuration has the references and the user's spelling; the plan has what the
        // provider fills in. A sibling may be known by either.
        let planned = standing.planned.map(|it| self.as_configured(it, config));
        let forms = || planned.iter().chain([config]);
        let members: Members = forms().flat_map(|it| role.members(origins, it)).collect();
        let is_told = role.is_configured(config) || role.recipe.class == Class::Additive;
        let declaration = (is_told && standing.fate != Fate::Leaves).then(|| Declaration {
            recipe: role.recipe.clone(),
            members: members.keys().cloned().collect(),
        });
        let ids = forms().flat_map(|it| self.collections(role, origins, it));
        for id in ids.collect::<BTreeSet<_>>() {
            let claim = claims.entry(id).or_default();
            claim.is_owner = role.is_owner;
            claim.declaration.clone_from(&declaration);
            if let Some(rank) = rank_of_declared(role, standing.fate) {
                claim.add(&members, rank);
            }
        }
    }
}

fn rank_of_declared(role: &Role, fate: Fate) -> Option<Rank> {
    match fate {
        // A roster makes no member, so its list keeps none alive.
        _ if role.is_owner && role.recipe.class == Class::Roster => None,
        Fate::Stays => Some(Rank::Declared),
        Fate::Leaves => {
            (role.is_owner && role.recipe.class == Class::Additive).then_some(Rank::Retiring)
        }
        // Its create would be refused, so whoever has the member now must let go of it first.
        Fate::Arrives | Fate::Replaced if !role.recipe.repeatable => None,
        Fate::Arrives => Some(Rank::Declared),
        Fate::Replaced => Some(Rank::Redeclared),
    }
}
