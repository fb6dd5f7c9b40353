//! The part that a resource type plays in one recipe: the owner's, or a sibling's.

use std::sync::Arc;

use firma_value::schema::Block;
use firma_value::{Type, Value};

use super::members::{Members, Reader};
use super::origins::Origins;
use crate::recipe::overlap::{Class, Field, OverlapRecipe, Side, leaves};

/// The part that a type plays in one recipe.
#[derive(Clone)]
pub(super) struct Role {
    pub(super) recipe: Arc<OverlapRecipe>,
    pub(super) is_owner: bool,
    /// The collection that the sibling's members are in, if it owns that under another recipe. Its
    /// state then shows what others declare too, so only its configuration counts.
    pub(super) mirrored: Option<String>,
    /// The sides that list the type.
    sides: Vec<usize>,
    pub(super) family: String,
    /// Whether leaving the collection out of the owner's block empties it.
    clears: bool,
    /// Whether the collection is written as blocks, of which there may be none.
    is_block: bool,
}

impl Role {
    pub(super) fn all<'a>(
        recipes: impl Iterator<Item = &'a Arc<OverlapRecipe>>,
        type_name: &str,
        schema: &Block,
    ) -> Vec<Self> {
        let roles = recipes.filter_map(|recipe| Self::new(recipe, type_name, schema));
        let mut roles: Vec<_> = roles.collect();
        let owned: Vec<_> = roles
            .iter()
            .filter_map(Self::owned)
            .map(String::from)
            .collect();
        for role in roles.iter_mut().filter(|role| !role.is_owner) {
            role.mirrored = owned.iter().find(|name| role.reads(name)).cloned();
        }
        roles
    }

    fn new(recipe: &Arc<OverlapRecipe>, type_name: &str, schema: &Block) -> Option<Self> {
        let as_owner = recipe.owner.family(type_name);
        let families = recipe.siblings.iter().map(|side| side.family(type_name));
        let sides = families
            .clone()
            .enumerate()
            .filter_map(|(at, it)| it.and(Some(at)));
        let family = match as_owner.or(families.clone().flatten().next())? {
            // An entry may list several settings, each of which is a singleton of its own.
            _ if recipe.class == Class::Singleton && recipe.siblings.is_empty() => type_name,
            family => family,
        };
        let name = recipe.collection.as_deref().unwrap_or_default();
        let attribute = schema.attributes().get(name);
        Some(Self {
            recipe: recipe.clone(),
            is_owner: as_owner.is_some(),
            mirrored: None,
            sides: sides.collect(),
            family: family.into(),
            clears: attribute.is_some_and(|it| !it.computed),
            is_block: attribute.is_none(),
        })
    }

    fn sides(&self) -> impl Iterator<Item = &Side> {
        self.sides.iter().map(|at| &self.recipe.siblings[*at])
    }

    /// Whether a sibling's key or member comes from its attribute `name`.
    pub(super) fn reads(&self, name: &str) -> bool {
        let mut fields = self.sides().flat_map(|it| it.key.iter().chain(&it.member));
        fields.any(|field| field.reads(name))
    }

    /// Whether it is a sibling whose attribute `name` names its members.
    pub(super) fn names_members_in(&self, name: &str) -> bool {
        let mut last = self.sides().filter_map(|it| it.member.last());
        !self.is_owner && self.mirrored.is_none() && last.any(|it: &Field| it.reads(name))
    }

    /// The collection that it owns, if its members can be told apart.
    pub(super) fn owned(&self) -> Option<&str> {
        let name = self.recipe.collection.as_deref();
        name.filter(|_| self.is_owner && self.recipe.merges())
    }

    /// Whether an owner's block says anything about its collection.
    pub(super) fn is_configured(&self, config: &Value) -> bool {
        let Some(name) = self.recipe.collection.as_ref().filter(|_| self.is_owner) else {
            return true;
        };
        if self.is_block {
            let path: Vec<_> = name.split('.').map(String::from).collect();
            return leaves(config, &path).iter().any(|it| !it.is_null());
        }
        config.get(name).is_some_and(|it| !it.is_null())
    }

    /// Whether an owner with this block removes members that it does not declare.
    pub(super) fn is_active(&self, config: &Value) -> bool {
        self.clears || self.is_configured(config)
    }

    pub(super) fn reader<'a>(&'a self, origins: &'a Origins, object: &Value) -> Option<Reader<'a>> {
        let side = match self.is_owner {
            true => &self.recipe.owner,
            false => self.sides().find(|side| fits(side, object))?,
        };
        Some(Reader::new(&self.recipe, side, origins, object))
    }

    /// All members of `object`. A singleton is its own only member.
    pub(super) fn members(&self, origins: &Origins, object: &Value) -> Members {
        let Some(reader) = self.reader(origins, object) else {
            return Members::new();
        };
        match (self.is_owner, &self.recipe.collection) {
            (false, _) => reader.members(object),
            (true, None) => Members::from([Default::default()]),
            (true, Some(name)) => {
                let elements = object.get(name).map_or(&[][..], Value::children);
                elements.iter().flat_map(|it| reader.members(it)).collect()
            }
        }
    }
}

fn fits(side: &Side, object: &Value) -> bool {
    side.when.iter().all(|(name, allowed)| {
        let text = object.get(name).and_then(|value| match value.as_bool() {
            Some(true) => Some("true"),
            // The legacy SDK takes an absent flag for false.
            _ if *value.ty() == Type::Bool && value.is_known() => Some("false"),
            _ => value.as_str(),
        });
        text.is_some_and(|text| allowed.iter().any(|it| it.eq_ignore_ascii_case(text)))
    })
}
