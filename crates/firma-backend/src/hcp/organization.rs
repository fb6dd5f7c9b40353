//! An organization's workspaces: finding, making and tagging them, and what they allow.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError};

use firma_cloud::encode;
use firma_config::{Constraints, Version};
use firma_state::TERRAFORM_VERSION;
use serde_json::{Value, json};

use super::api::{Api, document, id, successful, text};
use super::selection::Selection;
use crate::arguments::wrong;

/// It knows workspaces by the server's names.
pub(super) struct Organization {
    pub(super) api: Api,
    pub(super) name: String,
    pub(super) selection: Selection,
    pub(super) project: Option<String>,
    /// The workspace that `TF_WORKSPACE` gives a `cloud` block. It is never made or tagged.
    pub(super) imposed: Option<String>,
    /// Whether plans run here even if a workspace asks for HCP Terraform's machines.
    pub(super) is_forced_local: bool,
    /// The run of HCP Terraform's that this process is a part of.
    pub(super) run: Option<String>,
    /// Workspaces as they were first read, for what does not change during a command.
    pub(super) seen: Mutex<BTreeMap<String, Value>>,
}

impl Organization {
    fn path(&self, rest: &str) -> String {
        format!("organizations/{}/{rest}", encode(&self.name))
    }

    fn unknown(&self) -> io::Error {
        let (host, name) = (&self.api.host, &self.name);
        wrong(format!(
            "{host} has no organization {name:?} that this token may see"
        ))
    }

    pub(super) fn absent(&self, name: &str) -> io::Error {
        let organization = &self.name;
        wrong(format!(
            "{organization} has no workspace {name:?} that this token may see"
        ))
    }

    fn entitlements(&self) -> io::Result<Value> {
        let found = self.api.object(&self.path("entitlement-set"))?;
        found.ok_or_else(|| self.unknown())
    }

    /// The workspace as it is now.
    pub(super) fn read(&self, name: &str) -> io::Result<Option<Value>> {
        (self.api).object(&self.path(&format!("workspaces/{}", encode(name))))
    }

    /// The workspace as it has been at some time during this command.
    pub(super) fn find(&self, name: &str) -> io::Result<Option<Value>> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if !seen.contains_key(name) {
            match self.read(name)? {
                Some(found) => seen.insert(name.into(), found),
                // A wrong organization gives the same answer, and must not pass for an empty state.
                None => return self.entitlements().map(|_| None),
            };
        }
        Ok(seen.get(name).cloned())
    }

    /// The names of those that the selection's query finds, and whose names hold `part`.
    pub(super) fn list(&self, part: Option<&str>) -> io::Result<Vec<String>> {
        let mut query = self.selection.query();
        query.extend(part.map(|it| ("search[name]".into(), it.into())));
        if part.is_none() {
            query.extend(
                self.find_project()?
                    .map(|id| ("filter[project][id]".into(), id)),
            );
        }
        let found = self.api.list(&self.path("workspaces"), &query)?;
        let found = found.ok_or_else(|| self.unknown())?;
        Ok(found
            .iter()
            .filter_map(|it| text(it, "name"))
            .map(String::from)
            .collect())
    }

    /// The workspace, which is made if it is missing, and given the tags that it lacks.
    pub(super) fn provide(&self, name: &str) -> io::Result<Value> {
        let is_imposed = self.imposed.as_deref() == Some(name);
        let workspace = match self.find(name)? {
            Some(workspace) => workspace,
            None if is_imposed => return Err(self.absent(name)),
            None => self.create(name)?,
        };
        let carries = |tag: &String| {
            let names = workspace["attributes"]["tag-names"].as_array();
            names.is_some_and(|it| it.contains(&json!(tag)))
        };
        let (method, path, tags) = match &self.selection {
            Selection::Tags(tags) if !tags.iter().all(carries) => {
                let tag = |name| json!({"type": "tags", "attributes": {"name": name}});
                (
                    "POST",
                    "relationships/tags",
                    Value::from_iter(tags.iter().map(tag)),
                )
            }
            Selection::Pairs(pairs) => {
                let tags = pairs.iter().map(|(key, value)| {
                    json!({"type": "tag-bindings", "attributes": {"key": key, "value": value}})
                });
                ("PATCH", "tag-bindings", tags.collect())
            }
            _ => return Ok(workspace),
        };
        if self.list(Some(name))?.iter().any(|it| it == name) {
            return Ok(workspace);
        }
        if is_imposed {
            return Err(wrong(format!(
                "the workspace {name:?} of TF_WORKSPACE lacks the block's tags"
            )));
        }
        let path = format!("workspaces/{}/{path}", id(&workspace)?);
        successful(&self.api.write(method, &path, &json!({"data": tags}))?)?;
        Ok(workspace)
    }

    /// The organization's default is mostly remote execution, under which firma could not plan.
    fn create(&self, name: &str) -> io::Result<Value> {
        let attributes = json!({"name": name, "execution-mode": "local"});
        let mut data = json!({"type": "workspaces", "attributes": attributes});
        if let Some(id) = self.provide_project()? {
            data["relationships"]["project"]["data"] = json!({"type": "projects", "id": id});
        }
        let response =
            (self.api).write("POST", &self.path("workspaces"), &json!({"data": data}))?;
        // Another run may have come first, or this one's request been repeated.
        match self.find(name)? {
            Some(workspace) => Ok(workspace),
            None => successful(&response).and(Err(self.absent(name))),
        }
    }

    /// The ID of the project that the settings name, if it exists.
    fn find_project(&self) -> io::Result<Option<String>> {
        let Some(name) = &self.project else {
            return Ok(None);
        };
        let query = [("filter[names]".into(), name.clone())];
        let found = self
            .api
            .list(&self.path("projects"), &query)?
            .unwrap_or_default();
        let found = found.iter().find(|it| text(it, "name") == Some(name));
        found.map(|it| id(it).map(String::from)).transpose()
    }

    fn provide_project(&self) -> io::Result<Option<String>> {
        let found = self.find_project()?;
        let (Some(name), None) = (&self.project, &found) else {
            return Ok(found);
        };
        let body = json!({"data": {"type": "projects", "attributes": {"name": name}}});
        let response = self.api.write("POST", &self.path("projects"), &body)?;
        match document(&response) {
            Ok(made) => Ok(Some(id(&made["data"])?.into())),
            Err(error) => self.find_project()?.map(Some).ok_or(error),
        }
    }

    /// The execution mode, if Terraform would hand this workspace's plans to the server.
    pub(super) fn remote_mode<'a>(&self, workspace: &'a Value) -> io::Result<Option<&'a str>> {
        // Old servers have only this switch.
        let is_off = workspace["attributes"]["operations"] == false;
        let mode =
            text(workspace, "execution-mode").unwrap_or(if is_off { "local" } else { "remote" });
        let is_local = mode == "local"
            || self.is_forced_local
            || self.entitlements()?["attributes"]["operations"] == false;
        Ok((!is_local).then_some(mode))
    }
}

/// Whether the Terraform that a workspace asks for is of the minor version that firma's states
/// name, or of the one whose language it reads.
pub(super) fn takes_our_states(asked: &str) -> bool {
    let fits = |ours: Version| match asked.parse::<Version>() {
        Ok(theirs) => (theirs.major, theirs.minor) == (ours.major, ours.minor),
        Err(_) => Constraints::for_language(asked).is_ok_and(|it| it.allows(&ours)),
    };
    asked == "latest" || fits(Version::LANGUAGE) || TERRAFORM_VERSION.parse().is_ok_and(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_takes_the_states_of_its_own_minor_version() {
        for asked in ["1.15.0", "1.16.0", "latest", "~> 1.15.0", ">= 1.2"] {
            assert!(takes_our_states(asked), "{asked}");
        }
        for asked in ["1.14.9", "1.17.0", "~> 1.9.0", "newest"] {
            assert!(!takes_our_states(asked), "{asked}");
        }
    }
}
