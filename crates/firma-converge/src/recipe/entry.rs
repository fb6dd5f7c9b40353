//! The entries of a recipe file.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firma_config::{Constraints, Version};
use regex::Regex;
use serde::Deserialize;

use super::Template;

/// What an entry applies to, and why it is believed.
#[derive(Debug)]
pub struct Scope {
    /// Resource types; a name that ends in `*` is a prefix. Empty for every type.
    pub types: Vec<String>,
    /// The provider's versions. Empty for every version.
    pub versions: Constraints,
    /// The public report, documentation or code that shows it.
    pub source: Option<String>,
    /// How far it has been tried.
    pub basis: Basis,
    /// The line at which the entry starts.
    pub line: usize,
}

impl Scope {
    /// Whether the entry applies to this type. An unknown version is in every range.
    pub fn covers(&self, version: Option<&Version>, type_name: &str) -> bool {
        lists(&self.types, type_name)
            && (self.versions.is_empty() || version.is_none_or(|v| self.versions.allows(v)))
    }
}

/// Whether `types` is empty, or has the type or a prefix of it.
fn lists(types: &[String], type_name: &str) -> bool {
    let names = |listed: &String| match listed.strip_suffix('*') {
        Some(prefix) => type_name.starts_with(prefix),
        None => listed == type_name,
    };
    types.is_empty() || types.iter().any(names)
}

/// How far an entry has been tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Run with the real provider against a mock cloud.
    Mock,
    /// Rests on its source alone.
    #[default]
    Report,
}

/// Ways to find the id of an object whose create lost it.
#[derive(Debug)]
pub struct IdRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// The id itself, from the planned values.
    pub template: Option<Template>,
    /// A data source that tells the id.
    pub data_source: Option<Lookup>,
    /// A line of the provider's log, with the id in the group `id`.
    pub log: Option<Pattern>,
    /// Whether a read finds the object by its arguments, whatever id it is given.
    pub placeholder: bool,
    /// The id to import, from the planned values. The import tells the true id.
    pub import: Option<Template>,
}

/// A read of a data source.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    /// The data source; by default the one named as the resource type is.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Its arguments, from the resource's planned values.
    #[serde(default)]
    pub arguments: BTreeMap<String, Template>,
    /// The resource's id, from the data source's attributes. `self` is the planned resource.
    #[serde(default = "Template::id")]
    pub id: Template,
}

/// An error that means "not yet", or "perhaps".
#[derive(Debug)]
pub struct ErrorRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// What the error means.
    pub kind: ErrorKind,
    /// Matched against `SUMMARY: DETAIL`.
    pub pattern: Pattern,
    /// An error that also matches this one is real.
    pub unless: Option<Pattern>,
    /// Whether the error must also hold the id of the object that is not visible yet.
    pub names_id: bool,
    /// The types of which the dependency that was just written must be one. Empty for any.
    pub after: Vec<String>,
    /// How long to wait, in place of the kind's default.
    pub budget: Option<Duration>,
}

impl ErrorRecipe {
    /// Whether `text` is this error, leaving [`Self::names_id`] aside.
    pub fn matches(&self, text: &str) -> bool {
        self.pattern.is_match(text) && !self.excludes(text)
    }

    /// Whether a fresh dependency of this type can explain the error.
    pub fn follows(&self, type_name: &str) -> bool {
        lists(&self.after, type_name)
    }

    /// Whether `unless` says that `text` is a real error.
    pub fn excludes(&self, text: &str) -> bool {
        self.unless.as_ref().is_some_and(|p| p.is_match(text))
    }
}

/// What an error means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The write happened, and the read after it did not see the object.
    ReadBack,
    /// The write was refused and had no effect: something that it needs is not visible yet.
    Dependency,
    /// The delete was refused: something still uses the object.
    DeleteBlocked,
    /// The create returned no object, but may have happened.
    Unconfirmed,
}

/// A regular expression. Its syntax is checked on loading; it is compiled when first used, as
/// most never are.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: Arc<str>,
    has_id: bool,
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Pattern {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// What the group `id` takes in each match.
    pub fn ids<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let matches = self.regex().into_iter().flat_map(|r| r.captures_iter(text));
        matches
            .filter_map(|groups| Some(groups.name("id")?.as_str()))
            .collect()
    }

    /// Whether it compiles: one with good syntax can still be too large.
    pub fn compiles(&self) -> bool {
        self.regex().is_some()
    }

    pub(super) fn has_id(&self) -> bool {
        self.has_id
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = || Regex::new(&self.text).ok();
        self.compiled.get_or_init(compile).as_ref()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() {
            return Err("an empty pattern would match every text".into());
        }
        regex_syntax::ast::parse::Parser::new()
            .parse(&text)
            .map_err(|error| format!("invalid pattern: {}", error.kind()))?;
        Ok(Self {
            has_id: text.contains("(?<id>") || text.contains("(?P<id>"),
            text: text.into(),
            compiled: Arc::default(),
        })
    }
}
