//! A condition on one argument: `name`, `spec.0.type=LoadBalancer` or `version=MYSQL*`.

use firma_value::Value;
use serde::Deserialize;

use crate::values::likeness::is_zero;
use crate::values::parts::{part_at, text_at};

/// An argument that must be set, or have some value.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Condition {
    path: Vec<String>,
    /// One that ends in `*` is a prefix.
    value: Option<String>,
}

impl Condition {
    /// The top-level attribute or block that it is about.
    pub fn argument(&self) -> &str {
        self.path.first().map_or("", String::as_str)
    }

    pub(crate) fn holds_for(&self, object: &Value) -> bool {
        let Some(wanted) = &self.value else {
            return part_at(object, &self.path).is_some_and(|it| !is_zero(it));
        };
        text_at(object, &self.path).is_some_and(|text| match wanted.strip_suffix('*') {
            Some(prefix) => text.starts_with(prefix),
            None => text == *wanted,
        })
    }
}

impl From<String> for Condition {
    fn from(text: String) -> Self {
        let parts = text.split_once('=');
        let path = parts.map_or(&*text, |(path, _)| path);
        Self {
            path: path.trim().split('.').map(String::from).collect(),
            value: parts.map(|(_, value)| value.trim().to_owned()),
        }
    }
}
