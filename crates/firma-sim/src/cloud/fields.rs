//! The arguments of an object, as the cloud holds them and as a provider gives them.

use std::fmt;

use firma_value::{Type, Value};

use super::kind::{Kind, Naming, RESOURCE};

/// The parent of an association that has no other. It always exists.
pub(crate) const ROOT: &str = "root";

/// An argument that is not set is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fields {
    /// Cannot be changed.
    pub(crate) name: String,
    pub(crate) note: String,
    /// The id of an object that must outlive this one. Cannot be changed.
    pub(crate) parent: String,
    /// The id of an object that this one uses.
    pub(crate) link: String,
}

pub(crate) const ARGUMENTS: [&str; 4] = ["name", "note", "parent", "link"];

/// An attribute's text; empty if it is null or unknown.
pub(crate) fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value.get(name).and_then(Value::as_str).unwrap_or_default()
}

impl Fields {
    pub(crate) fn of(value: &Value) -> Self {
        let [name, note, parent, link] = ARGUMENTS.map(|name| text(value, name).to_owned());
        Self {
            name,
            note,
            parent,
            link,
        }
    }

    /// The legacy SDK gives an empty string for what is not set.
    pub(crate) fn to_value(&self, kind: Kind, id: &str, legacy: bool) -> Value {
        let string = |text: &str| match text.is_empty() && !legacy {
            true => Value::null(Type::String),
            false => Value::string(text),
        };
        let arn = match kind.naming() {
            Naming::Digest => String::new(),
            Naming::Name | Naming::Server => format!("arn:{id}"),
        };
        let attributes = [&arn, id, &self.link, &self.name, &self.note, &self.parent];
        RESOURCE.object(attributes.map(string).into())
    }

    /// The id of an object whose kind has [`Naming::Digest`].
    pub(crate) fn digest(&self) -> String {
        let key = format!("{}/{}", self.name, self.parent);
        format!("rel-{:08x}", crc32fast::hash(key.as_bytes()))
    }

    /// The ids of the objects that it refers to.
    pub(crate) fn references(&self) -> impl Iterator<Item = &str> {
        let ids = [self.parent.as_str(), self.link.as_str()];
        ids.into_iter().filter(|id| !["", ROOT].contains(id))
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{{{}", self.name)?;
        let others = [&self.note, &self.parent, &self.link];
        for (name, text) in ARGUMENTS[1..].iter().zip(others) {
            if !text.is_empty() {
                write!(formatter, " {name}={text}")?;
            }
        }
        write!(formatter, "}}")
    }
}
