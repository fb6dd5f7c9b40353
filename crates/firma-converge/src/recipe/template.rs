//! Text with attributes filled in: `{vpc_endpoint_id}/{route_table_id}`.

use std::str::FromStr;

use serde::Deserialize;

use crate::values::id::ID;

/// Text with attribute paths in braces. `{{` and `}}` stand for the braces themselves.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Literal(char),
    Attribute(Vec<String>),
}

impl Template {
    /// `{id}`.
    pub(super) fn id() -> Self {
        Self(vec![Part::Attribute(vec![ID.into()])])
    }

    /// The paths that it refers to. A step is an attribute, a map key or a list index.
    pub fn attributes(&self) -> impl Iterator<Item = &[String]> {
        self.0.iter().filter_map(|part| match part {
            Part::Attribute(path) => Some(path.as_slice()),
            Part::Literal(_) => None,
        })
    }

    /// The text, or `None` if `attribute` has nothing for one of its paths.
    pub fn render(&self, attribute: impl Fn(&[String]) -> Option<String>) -> Option<String> {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Literal(c) => text.push(*c),
                Part::Attribute(path) => text += &attribute(path)?,
            }
        }
        Some(text)
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            let rest = chars.as_str();
            match c {
                '{' | '}' if rest.starts_with(c) => {
                    chars.next();
                    parts.push(Part::Literal(c));
                }
                '{' => {
                    let (path, after) = rest
                        .split_once('}')
                        .ok_or("invalid template: a `{` is never closed")?;
                    parts.push(Part::Attribute(parse_path(path)?));
                    chars = after.chars();
                }
                '}' => return Err("invalid template: a `}` closes nothing; write `}}`".into()),
                _ => parts.push(Part::Literal(c)),
            }
        }
        if parts.is_empty() {
            return Err("invalid template: it is empty".into());
        }
        Ok(Self(parts))
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

fn parse_path(path: &str) -> Result<Vec<String>, String> {
    let is_step = |step: &str| {
        !step.is_empty()
            && step
                .chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    if !path.split('.').all(is_step) {
        return Err(format!(
            "invalid template: `{{{path}}}` is not an attribute such as `{{name}}` or \
             `{{spec.0.name}}`"
        ));
    }
    Ok(path.split('.').map(String::from).collect())
}
