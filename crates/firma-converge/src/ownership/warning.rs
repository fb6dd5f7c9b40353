//! The warnings about blocks that overlap.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{ConfigResource, ResourceInstance};
use firma_syntax::Diagnostic;

use super::claim::Declaration;
use super::collection::CollectionId;
use super::ledger::{Collection, Ledger};
use crate::recipe::overlap::{Class, OverlapRecipe};

/// The most instances that a warning lists.
const MAX_LISTED: usize = 10;

/// Blocks that manage one collection, in one or more of their instances.
pub struct Overlap {
    recipe: Arc<OverlapRecipe>,
    /// The participants to the first such collection. An owner comes first.
    participants: Vec<ResourceInstance>,
    /// How many members its first owner declares.
    size: usize,
    /// The first owner of each such collection.
    owners: BTreeSet<ResourceInstance>,
}

impl Ledger {
    /// One overlap for each set of blocks, however many instances they have.
    pub fn overlaps(&self) -> Vec<Overlap> {
        let shared = self
            .collections
            .iter()
            .filter(|(_, it)| it.participants.len() > 1);
        let mut found: Vec<_> = shared.filter_map(|(id, it)| self.overlap(id, it)).collect();
        // Of the collections of one owner, the fullest is the one to name.
        found.sort_by_cached_key(|it| {
            (
                it.participants.clone(),
                Reverse(it.size),
                it.recipe.name.clone(),
            )
        });
        let mut by_blocks = BTreeMap::<BTreeSet<ConfigResource>, Overlap>::new();
        for overlap in found {
            let blocks = overlap
                .participants
                .iter()
                .map(ResourceInstance::config)
                .collect();
            let owner = overlap.owner().clone();
            by_blocks
                .entry(blocks)
                .or_insert(overlap)
                .owners
                .insert(owner);
        }
        by_blocks.into_values().collect()
    }

    fn overlap(&self, id: &CollectionId, collection: &Collection) -> Option<Overlap> {
        let declared = collection.participants.iter().filter_map(|address| {
            let claim = self.claims.get(address)?.get(id)?;
            Some((address, claim.is_owner, claim.declaration.as_ref()?))
        });
        let (owners, mut siblings): (Vec<_>, Vec<_>) = declared.partition(|it| it.1);
        let (_, _, first) = owners.first()?;
        if first.recipe.class == Class::Roster {
            // Listing its siblings is how a roster is meant to be used.
            let is_listed = |it: &Declaration| it.members.is_subset(&first.members);
            siblings.retain(|(_, _, declaration)| !is_listed(declaration));
        }
        let participants: Vec<_> = owners
            .iter()
            .chain(&siblings)
            .map(|it| it.0.clone())
            .collect();
        (participants.len() > 1).then(|| Overlap {
            recipe: first.recipe.clone(),
            participants,
            size: first.members.len(),
            owners: BTreeSet::new(),
        })
    }
}

impl Overlap {
    /// An instance that manages the whole collection.
    pub fn owner(&self) -> &ResourceInstance {
        &self.participants[0]
    }

    /// The warning. It holds no attribute's value, and does not point at a block yet.
    pub fn warning(&self) -> Diagnostic {
        let (owner, other) = (self.owner(), &self.participants[1]);
        let summary = format!("{owner} and {other} manage the same {}", self.subject());
        let paragraphs = [self.conflict(), self.others(), self.outcome().into()];
        let paragraphs: Vec<_> = paragraphs.into_iter().filter(|it| !it.is_empty()).collect();
        let warning = Diagnostic::warning(summary, paragraphs.join("\n\n"));
        warning.hint(&self.recipe.rewrite).about(owner)
    }

    fn subject(&self) -> &'static str {
        match self.recipe.class {
            Class::Singleton => "setting",
            _ => "collection",
        }
    }

    fn conflict(&self) -> String {
        let (owner, other) = (self.owner(), &self.participants[1]);
        let mut text = match &self.recipe.collection {
            Some(name) => format!(
                "The provider takes \"{name}\" of {owner} for the complete list, and removes what \
                 {other} adds to it."
            ),
            None => format!(
                "There is one such setting for each object, so {owner} and {other} overwrite each \
                 other."
            ),
        };
        if self.owners.len() > 1 {
            text += &format!(" These blocks overlap in {} places.", self.owners.len());
        }
        text
    }

    /// The further participants, each block before a second instance of any.
    fn others(&self) -> String {
        let mut blocks: BTreeSet<_> = self.participants[..2]
            .iter()
            .map(|it| it.config())
            .collect();
        let (first, again): (Vec<_>, Vec<_>) =
            (self.participants[2..].iter()).partition(|it| blocks.insert(it.config()));
        let listed = first.iter().chain(&again).take(MAX_LISTED);
        let mut lines: Vec<_> = listed.map(|address| format!("  {address}")).collect();
        match self.participants.len() - 2 - lines.len() {
            _ if lines.is_empty() => return String::new(),
            0 => {}
            more => lines.push(format!("  and {more} more")),
        }
        format!("These take part too:\n{}", lines.join("\n"))
    }

    fn outcome(&self) -> &'static str {
        match self.recipe.merges() {
            true => "firma keeps what each block declares. Terraform would not.",
            false => "firma cannot merge them: each apply may undo the last.",
        }
    }
}
