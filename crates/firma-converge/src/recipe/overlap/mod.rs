//! The `[[overlap]]` entries of a recipe file.

mod case;
mod field;

use std::collections::BTreeMap;

use firma_config::{Constraints, Version};
use serde::Deserialize;

use super::entry::{Basis, Scope};
use super::pattern::Pattern;
use case::{Case, IgnoreCase};
pub(crate) use field::leaves;
pub use field::{Field, Source};

/// A collection that blocks of several kinds, or several blocks of one kind, can manage.
#[derive(Debug)]
pub struct OverlapRecipe {
    /// Its versions, source and line. The types are in the sides.
    pub scope: Scope,
    /// `TYPE.COLLECTION`, or the type alone, after the owner's first type.
    pub name: String,
    /// How the blocks come to overlap.
    pub class: Class,
    /// The types that manage the whole collection.
    pub owner: Side,
    /// The owner's attribute or block that holds it. A singleton has none.
    pub collection: Option<String>,
    /// The types that put members into it. Of those that fit an instance, the first counts.
    pub siblings: Vec<Side>,
    /// What the owner's provider sends.
    pub writes: Writes,
    /// Whether a create succeeds when its member is already there.
    pub repeatable: bool,
    /// Whether a roster makes the members that it lists and that are missing.
    pub makes_members: bool,
    /// Whether a key means the same under every configuration of the provider.
    pub global: bool,
    pub(crate) case: Case,
    /// Other spellings of the parts of a member, and what each stands for.
    pub aliases: BTreeMap<String, String>,
    /// The attributes that `*` leaves out.
    pub except: Vec<String>,
    /// How to write the configuration instead.
    pub rewrite: String,
}

/// How blocks come to overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The owner is only a set of members, and removes them when it is deleted.
    Additive,
    /// The owner is the object that holds the collection.
    Inline,
    /// The owner lists members that others make, and removes the rest.
    Roster,
    /// The owner is a setting of which an object has one.
    Singleton,
}

/// What an owner's provider sends in a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Writes {
    /// The members by which the plan differs from the prior state.
    Changes,
    /// The whole collection.
    #[default]
    Whole,
}

/// How instances of some types name a collection and its members.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Side {
    /// Resource types. A `*` in one stands for the same text on every side.
    pub types: Vec<String>,
    /// What tells one collection from another.
    pub key: Vec<Field>,
    /// What tells one member from another: in an owner's element, or in a sibling.
    #[serde(default)]
    pub member: Vec<Field>,
    /// Attributes, each with the values of which it must have one.
    #[serde(default)]
    pub when: BTreeMap<String, Vec<String>>,
}

impl Side {
    /// If it lists the type: the text that its `*` stands for, or else `""`.
    pub fn family<'a>(&self, type_name: &'a str) -> Option<&'a str> {
        (self.types.iter()).find_map(|listed| match listed.split_once('*') {
            Some((start, end)) => type_name.strip_prefix(start)?.strip_suffix(end),
            None => (listed == type_name).then_some(""),
        })
    }

    fn check(&self, owner: &Side) -> Result<(), &'static str> {
        let is_type = |name: &String| {
            let letters = name.replacen('*', "", 1);
            !letters.is_empty() && (letters.chars()).all(|c| c.is_alphanumeric() || c == '_')
        };
        let mut member_sources = self.member.iter().flat_map(Field::sources);
        if self.types.is_empty() || !self.types.iter().all(is_type) {
            Err("`types` must name resource types, each with at most one `*`")
        } else if self.key.is_empty() {
            Err("`key` needs at least one part")
        } else if (self.key.len(), self.member.len()) != (owner.key.len(), owner.member.len()) {
            Err("a sibling's `key` and `member` must have as many parts as the owner's")
        } else if member_sources.any(|source| *source == Source::Rest) {
            Err("`*` goes in `key`, not in `member`")
        } else {
            Ok(())
        }
    }
}

impl OverlapRecipe {
    /// Whether members can be told apart. If not, the entry only warns.
    pub fn merges(&self) -> bool {
        !self.owner.member.is_empty()
    }

    /// Whether the entry holds for this version. An unknown version is in every range.
    pub fn applies_to(&self, version: Option<&Version>) -> bool {
        self.scope.covers(version, "")
    }
}

/// An entry as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WrittenOverlap {
    class: Class,
    types: Vec<String>,
    key: Vec<Field>,
    collection: Option<String>,
    #[serde(default)]
    member: Vec<Field>,
    #[serde(default)]
    siblings: Vec<Side>,
    #[serde(default)]
    writes: Writes,
    #[serde(default)]
    repeatable: bool,
    #[serde(default)]
    makes_members: bool,
    #[serde(default)]
    global: bool,
    #[serde(default)]
    ignore_case: IgnoreCase,
    keep_case: Option<Pattern>,
    #[serde(default)]
    aliases: BTreeMap<String, String>,
    #[serde(default)]
    except: Vec<String>,
    rewrite: String,
    versions: Option<String>,
    source: Option<String>,
    #[serde(default)]
    basis: Basis,
}

impl WrittenOverlap {
    /// The entry that starts at `line`, or what is wrong with it.
    pub(crate) fn check(self, line: usize) -> Result<OverlapRecipe, String> {
        self.check_class()?;
        let owner = Side {
            types: self.types,
            key: self.key,
            member: self.member,
            when: BTreeMap::new(),
        };
        for side in [&owner].into_iter().chain(&self.siblings) {
            side.check(&owner)?;
        }
        let versions = self.versions.as_deref().map(str::parse::<Constraints>);
        let versions = versions.transpose().map_err(|error| error.to_string())?;
        let name = owner.types.iter().take(1).chain(&self.collection);
        Ok(OverlapRecipe {
            scope: Scope {
                types: Vec::new(),
                versions: versions.unwrap_or_default(),
                source: self.source,
                basis: self.basis,
                line,
            },
            name: name.cloned().collect::<Vec<_>>().join("."),
            class: self.class,
            owner,
            collection: self.collection,
            siblings: self.siblings,
            writes: self.writes,
            repeatable: self.repeatable,
            makes_members: self.makes_members,
            global: self.global,
            case: Case::new(self.ignore_case, self.keep_case)?,
            aliases: self.aliases,
            except: self.except,
            rewrite: self.rewrite,
        })
    }

    fn check_class(&self) -> Result<(), &'static str> {
        let is_nested = |it: &String| it.contains('.');
        match self.class {
            class if self.makes_members && class != Class::Roster => {
                Err("`makes_members` is for a roster")
            }
            Class::Singleton if self.collection.is_some() || !self.member.is_empty() => {
                Err("a singleton has no `collection` and no `member`")
            }
            Class::Singleton => Ok(()),
            _ if self.collection.is_none() => Err("name the owner's `collection`"),
            _ if self.collection.iter().any(is_nested) && !self.member.is_empty() => {
                Err("a nested `collection` cannot be merged: leave out `member`")
            }
            Class::Inline | Class::Roster if self.siblings.is_empty() => {
                Err("name the `siblings` that add to the collection")
            }
            _ => Ok(()),
        }
    }
}
