//! One part of a key or of a member, as a recipe writes it: `"cidr_block | ipv6_cidr_block"`.

use std::str::FromStr;

use firma_value::Value;
use serde::Deserialize;

/// The places that one part of a key or member may come from. All that have a value count.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Field(Vec<Source>);

/// One alternative of a [`Field`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Attribute names and indexes. With no step, written `.`, it is the value itself.
    Path(Vec<String>),
    /// Text in single quotes.
    Literal(String),
    /// `*`: every string attribute that the recipe does not except.
    Rest,
}

impl Field {
    /// Its alternatives.
    pub fn sources(&self) -> &[Source] {
        &self.0
    }

    /// Whether it reads the top-level attribute `name`.
    pub(crate) fn reads(&self, name: &str) -> bool {
        let starts = |path: &[String]| path.first().is_some_and(|first| first == name);
        (self.0.iter()).any(|source| matches!(source, Source::Path(path) if starts(path)))
    }
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let sources = text.split('|').map(|source| source.trim().parse());
        sources.collect::<Result<_, _>>().map(Self)
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_step =
            |step: &str| !step.is_empty() && step.chars().all(|c| c.is_alphanumeric() || c == '_');
        let literal = text.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
        match (text, literal) {
            (_, Some(literal)) => Ok(Self::Literal(literal.into())),
            (".", _) => Ok(Self::Path(Vec::new())),
            ("*", _) => Ok(Self::Rest),
            _ if text.split('.').all(is_step) => {
                Ok(Self::Path(text.split('.').map(String::from).collect()))
            }
            _ => Err(format!(
                "`{text}` is not an attribute such as `name` or `spec.0.name`, nor `'text'`, `.` or `*`"
            )),
        }
    }
}

/// The single values at `path`. A list or set on the way stands for each of its elements, unless
/// the next step is an index.
pub(crate) fn leaves<'a>(value: &'a Value, path: &[String]) -> Vec<&'a Value> {
    let index = path.first().and_then(|step| step.parse::<usize>().ok());
    let next = match (value.elements(), index, path.first()) {
        (Some(items), None, _) => return items.iter().flat_map(|it| leaves(it, path)).collect(),
        (Some(items), Some(index), _) => items.get(index),
        (None, _, Some(name)) if value.is_known() => value.get(name),
        (None, ..) => return vec![value],
    };
    next.map_or_else(Vec::new, |next| leaves(next, &path[1..]))
}
