//! A backend that is ready for use, and its workspaces.

use std::fs;
use std::path::Path;

use firma_syntax::Diagnostic;

use crate::local::Local;
use crate::{Place, Settings};

/// The workspace that every backend has.
pub const DEFAULT_WORKSPACE: &str = "default";

/// Holds one state for each workspace.
pub struct Backend {
    local: Local,
}

impl Backend {
    /// Checks the settings, but reaches no server yet. A journal for which the backend has no room
    /// is kept in `data_dir`.
    pub fn new(settings: &Settings, _data_dir: &Path) -> Result<Self, Diagnostic> {
        Ok(Self {
            local: Local::new(settings.arguments()),
        })
    }

    /// Whether it can hold more than the default workspace.
    pub fn has_workspaces(&self) -> bool {
        true
    }

    /// The default workspace, and then the others by name.
    pub async fn workspaces(&self) -> Result<Vec<String>, Diagnostic> {
        let mut names = self.local.workspaces().map_err(|error| {
            Diagnostic::error("Failed to list the workspaces", format!("{error}."))
        })?;
        names.retain(|name| name != DEFAULT_WORKSPACE && check_workspace_name(name).is_ok());
        names.sort();
        names.insert(0, DEFAULT_WORKSPACE.into());
        Ok(names)
    }

    /// Where the state of a workspace is, or will be.
    pub fn place(&self, workspace: &str) -> Result<Place, Diagnostic> {
        check_workspace_name(workspace)?;
        Ok(Place::of_file(self.local.file(workspace)))
    }

    /// Removes a workspace other than the default, with its state and its journal. `place` is
    /// the workspace's, through which the caller may hold its lock.
    pub async fn delete(&self, workspace: &str, place: &Place) -> Result<(), Diagnostic> {
        fs::remove_dir_all(self.local.folder(workspace)).map_err(|error| {
            let detail = format!("Cannot delete {place}: {error}.");
            Diagnostic::error("Failed to delete the workspace", detail)
        })
    }
}

/// A workspace's name becomes one segment of a path or a URL, so it must need no escape there.
pub fn check_workspace_name(name: &str) -> Result<(), Diagnostic> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c);
    if name.chars().all(is_plain) && !matches!(name, "" | "." | "..") {
        return Ok(());
    }
    let detail = format!("{name:?} cannot name a workspace.");
    Err(Diagnostic::error("Invalid workspace name", detail)
        .hint("Use ASCII letters, digits, dashes and underscores."))
}
