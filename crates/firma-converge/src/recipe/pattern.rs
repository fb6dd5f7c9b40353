//! The regular expressions of recipes.

use std::sync::{Arc, OnceLock};

use regex::{Captures, Regex};
use serde::Deserialize;

/// A regular expression. Its syntax is checked on loading; it is compiled when first used, as
/// most never are.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: Arc<str>,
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

    /// What the group `id` takes in each match whose group `name`, if it has one, is among `names`.
    pub fn ids<'t>(&self, text: &'t str, names: &[&str]) -> Vec<&'t str> {
        let matches = self.regex().into_iter().flat_map(|r| r.captures_iter(text));
        matches
            .filter(|groups| (groups.name("name")).is_none_or(|it| names.contains(&it.as_str())))
            .filter_map(|groups| Some(groups.name("id")?.as_str()))
            .collect()
    }

    /// Whether it compiles: one with good syntax can still be too large.
    pub fn compiles(&self) -> bool {
        self.regex().is_some()
    }

    pub(crate) fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.regex()?.captures(text)
    }

    pub(crate) fn has_group(&self, name: &str) -> bool {
        ["(?<", "(?P<"]
            .iter()
            .any(|start| self.text.contains(&format!("{start}{name}>")))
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
            text: text.into(),
            compiled: Arc::default(),
        })
    }
}
