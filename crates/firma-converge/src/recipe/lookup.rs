//! Reads of data sources that lead to an object: one that finds it, and one that lists it.

use std::collections::BTreeMap;

use firma_value::Value;
use serde::Deserialize;

use super::Template;
use crate::values::parts::text_at;

/// A read of a data source.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    /// The data source; by default the one named as the resource type is.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Its arguments, from the resource's planned values.
    #[serde(default)]
    pub arguments: Arguments,
    /// The resource's id, from the data source's attributes. `self` is the planned resource.
    #[serde(default = "Template::id")]
    pub id: Template,
}

/// A list of the objects among which a new one would be.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    /// The data source; by default the one named as the resource type is.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Whether the provider's `ListResource` is asked, in place of a data source.
    #[serde(default)]
    pub list_resource: bool,
    /// Its arguments, from the resource's planned values.
    #[serde(default)]
    pub arguments: Arguments,
    /// The path of the collection that it gives. With none, it is itself the only member.
    pub members: Option<String>,
    /// A member's id, from `member` and `self`. By default the member itself, or its `id`.
    pub id: Option<Template>,
    /// Whether it has each object from its first write on, and so can show that there is none.
    #[serde(default)]
    pub complete: bool,
    /// Arguments that tie an object to another. Unless the configuration sets one, a member that
    /// has one came with that other object.
    #[serde(default)]
    pub attached_by: Vec<String>,
}

/// The arguments of a data source or of one of its blocks.
#[derive(Debug, Default, Deserialize)]
pub struct Arguments(pub BTreeMap<String, Argument>);

/// The value of an argument or a block.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a template, a boolean, an array or a table")]
pub enum Argument {
    /// Text, which converts to a number where one is needed.
    Text(Template),
    /// A boolean.
    Flag(bool),
    /// A list, a set or several blocks.
    List(Vec<Argument>),
    /// A map or a block.
    Table(Arguments),
}

impl Arguments {
    /// An object with the templates filled in, unless `resource` lacks an attribute of one.
    pub(crate) fn render(&self, resource: &Value) -> Option<Value> {
        let entries = self.0.iter();
        let entries = entries.map(|(name, it)| Some((name.as_str(), it.render(resource)?)));
        Some(Value::object(entries.collect::<Option<Vec<_>>>()?))
    }

    /// Its templates, at any depth.
    pub fn templates(&self) -> Vec<&Template> {
        self.0.values().flat_map(Argument::templates).collect()
    }
}

impl Argument {
    fn render(&self, resource: &Value) -> Option<Value> {
        match self {
            Self::Text(text) => text.render(|it| text_at(resource, it)).map(Value::string),
            Self::Flag(flag) => Some(Value::bool(*flag)),
            Self::List(items) => {
                let items = items.iter().map(|it| it.render(resource));
                Some(Value::tuple(items.collect::<Option<Vec<_>>>()?))
            }
            Self::Table(table) => table.render(resource),
        }
    }

    fn templates(&self) -> Vec<&Template> {
        match self {
            Self::Text(text) => vec![text],
            Self::Flag(_) => Vec::new(),
            Self::List(items) => items.iter().flat_map(Self::templates).collect(),
            Self::Table(table) => table.templates(),
        }
    }
}
