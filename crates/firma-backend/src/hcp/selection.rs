//! Which of an organization's workspaces a configuration uses, and what it calls them.

use std::io;

use firma_value::Value;

use crate::DEFAULT_WORKSPACE;
use crate::arguments::{Arguments, either, wrong};

pub(super) enum Selection {
    /// One workspace, by the server's name and by ours.
    One { name: String, known_as: String },
    /// Those whose names start with this, which ours leave out.
    Prefix(String),
    /// Those that have all these tags.
    Tags(Vec<String>),
    /// Those whose tags have all these values.
    Pairs(Vec<(String, String)>),
}

impl Selection {
    pub(super) fn of_remote(arguments: Arguments<'_>) -> io::Result<Self> {
        let text = |name| arguments.nested("workspaces")?.text(name);
        let one = text("name").map(|name| Self::One {
            name,
            known_as: DEFAULT_WORKSPACE.into(),
        });
        let chosen = either(("name", one), ("prefix", text("prefix").map(Self::Prefix)))?;
        chosen.ok_or_else(|| wrong("its workspaces block needs a name or a prefix"))
    }

    pub(super) fn of_cloud(arguments: Arguments<'_>) -> io::Result<Self> {
        let block = arguments.nested("workspaces");
        let one = |name: String| Self::One {
            known_as: name.clone(),
            name,
        };
        let (name, imposed) = (
            block.and_then(|it| it.text("name")),
            arguments.variable("TF_WORKSPACE"),
        );
        if let Some((name, imposed)) = name.as_ref().zip(imposed.as_ref())
            && name != imposed
        {
            return Err(wrong(format!(
                "its workspace is {name:?}, but TF_WORKSPACE is {imposed:?}"
            )));
        }
        let tags = block.map(Self::of_tags).transpose()?.flatten();
        let chosen = either(("name", name.map(one)), ("tags", tags))?.or(imposed.map(one));
        chosen.ok_or_else(|| {
            wrong("it needs a workspaces block with a name or tags, or TF_WORKSPACE")
        })
    }

    fn of_tags(block: Arguments<'_>) -> io::Result<Option<Self>> {
        let Some(Arguments { values: tags, .. }) = block.nested("tags") else {
            return Ok(None);
        };
        let is_text = |it: &Value| it.as_str().is_some();
        if tags.ty().is_primitive() || !tags.children().iter().all(is_text) {
            return Err(wrong("tags must be a list or a map of strings"));
        }
        let (mut names, pairs) = (block.texts("tags"), block.pairs("tags"));
        names.retain(|it| !it.is_empty());
        Ok(match (names.is_empty(), pairs.is_empty()) {
            (false, _) => Some(Self::Tags(names)),
            (_, false) => Some(Self::Pairs(pairs)),
            _ => None,
        })
    }

    /// What the server calls a workspace.
    pub(super) fn full_name(&self, workspace: &str) -> String {
        match self {
            Self::One { name, .. } => name.clone(),
            // Terraform does not put the prefix before a name that has it.
            Self::Prefix(prefix) if !workspace.starts_with(prefix) => prefix.clone() + workspace,
            _ => workspace.into(),
        }
    }

    /// What we call a workspace of the server's, if its name allows it to be ours.
    pub(super) fn short_name(&self, full_name: &str) -> Option<String> {
        match self {
            Self::One { name, known_as } => (name == full_name).then(|| known_as.clone()),
            Self::Prefix(prefix) => full_name.strip_prefix(prefix).map(String::from),
            Self::Tags(_) | Self::Pairs(_) => Some(full_name.into()),
        }
    }

    /// The query that lists them. A search by name also finds it in the middle of another.
    pub(super) fn query(&self) -> Vec<(String, String)> {
        match self {
            Self::One { name, .. } | Self::Prefix(name) => {
                vec![("search[name]".into(), name.clone())]
            }
            Self::Tags(tags) => vec![("search[tags]".into(), tags.join(","))],
            Self::Pairs(pairs) => {
                let keys = Vec::from_iter(pairs.iter().map(|(key, _)| key.as_str()));
                // A server that knows no values would otherwise list every workspace.
                let mut query = vec![("search[tags]".into(), keys.join(","))];
                for (at, (key, value)) in pairs.iter().enumerate() {
                    query.push((format!("filter[tagged][{at}][key]"), key.clone()));
                    query.push((format!("filter[tagged][{at}][value]"), value.clone()));
                }
                query
            }
        }
    }
}
