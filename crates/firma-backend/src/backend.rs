//! A backend that is ready for use, and its workspaces.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use firma_environment::Environment;
use firma_install::Locations;
use firma_syntax::Diagnostic;

use crate::local::Local;
use crate::remote::{Remote, Service, Worker};
use crate::settings::invalid;
use crate::{Opened, Place, Settings};

/// The workspace that is current until another is selected.
pub const DEFAULT_WORKSPACE: &str = "default";

/// Holds one state for each workspace.
pub struct Backend {
    holder: Holder,
    environment: Environment,
    data_dir: PathBuf,
}

pub(crate) enum Holder {
    Local(Local),
    Remote(Arc<dyn Service>),
}

impl Backend {
    /// Checks the settings, but reaches no server yet. A journal for which the backend has no room
    /// is kept in the data folder.
    pub fn new(locations: &Locations, settings: &Settings) -> Result<Self, Diagnostic> {
        let name = settings.type_name();
        let unusable = |error| invalid(format!("Cannot use the backend {name:?}: {error}."));
        Ok(Self {
            holder: settings.prepare(locations).map_err(unusable)?,
            environment: locations.environment.clone(),
            data_dir: locations.data_dir.clone(),
        })
    }

    /// Whether it can hold more than one workspace.
    pub fn has_workspaces(&self) -> bool {
        match &self.holder {
            Holder::Local(_) => true,
            Holder::Remote(service) => service.has_workspaces(),
        }
    }

    /// The workspace that nobody has to create. In HCP Terraform there may be none, or it may have
    /// another name than the default.
    pub fn given_workspace(&self) -> Option<&str> {
        match &self.holder {
            Holder::Local(_) => Some(DEFAULT_WORKSPACE),
            Holder::Remote(service) => service.given_workspace(),
        }
    }

    /// What this backend calls the `workspace` of `other`, when that is copied to it.
    pub fn name_for(&self, other: &Self, workspace: &str) -> String {
        let name = match (&self.holder, &other.holder) {
            _ if !self.has_workspaces() => self.given_workspace().map(String::from),
            (Holder::Remote(ours), Holder::Remote(theirs)) => {
                (theirs.full_name(workspace)).and_then(|it| ours.short_name(&it))
            }
            _ => None,
        };
        name.unwrap_or(workspace.into())
    }

    /// Makes a workspace that is missing, on a server where one exists apart from its state.
    pub async fn establish(&self, workspace: &str) -> Result<(), Diagnostic> {
        let Holder::Remote(service) = &self.holder else {
            return Ok(());
        };
        let (worker, name) = (Worker::new(service.clone()), workspace.to_owned());
        worker
            .run(move |it| it.establish(&name))
            .await
            .map_err(|error| {
                let detail = format!("Cannot use {}: {error}.", service.location(workspace));
                Diagnostic::error("Failed to set up the workspace", detail)
            })
    }

    /// The [given workspace](Self::given_workspace), and then the others by name.
    pub async fn workspaces(&self) -> Result<Vec<String>, Diagnostic> {
        let names = match &self.holder {
            Holder::Local(local) => local.workspaces(&self.environment),
            Holder::Remote(service) => Worker::new(service.clone()).run(|it| it.workspaces()).await,
        };
        let mut names = names.map_err(|error| {
            let detail = format!("Cannot look into the backend: {error}.");
            Diagnostic::error("Failed to get existing workspaces", detail)
        })?;
        names.retain(|name| name != DEFAULT_WORKSPACE && check_workspace_name(name).is_ok());
        names.sort();
        names.dedup();
        names.splice(..0, self.given_workspace().map(String::from));
        Ok(names)
    }

    /// Where the state of a workspace is, or will be.
    pub fn place(&self, workspace: &str) -> Result<Place, Diagnostic> {
        check_workspace_name(workspace)?;
        let given = self.given_workspace();
        if given.is_none() && workspace == DEFAULT_WORKSPACE {
            let detail = "This backend has no default workspace.";
            return Err(Diagnostic::error("No workspace is selected", detail)
                .hint("Set TF_WORKSPACE, or run \"firma workspace select -or-create NAME\"."));
        }
        if given != Some(workspace) && !self.has_workspaces() {
            let detail = format!("This backend holds one state, and so has no {workspace:?}.");
            return Err(Diagnostic::error("Workspaces not supported", detail));
        }
        Ok(match &self.holder {
            Holder::Local(local) => Place::local(&self.environment, local.file(workspace)),
            Holder::Remote(service) => Place::of_remote(Remote {
                environment: self.environment.clone(),
                service: service.clone(),
                workspace: workspace.into(),
                data_dir: self.data_dir.clone(),
            }),
        })
    }

    /// Removes a workspace other than the default, with its state and its journal. `held` is
    /// its state, whose lock the caller may hold.
    pub async fn delete(&self, workspace: &str, held: &Opened) -> Result<(), Diagnostic> {
        let deleted = match (&self.holder, &held.remote) {
            (Holder::Local(local), _) => {
                fs::remove_dir_all(self.environment.path(local.folder(workspace)))
            }
            (Holder::Remote(_), Some(journal)) => journal.delete_with_state().await,
            (Holder::Remote(_), None) => Err(std::io::ErrorKind::InvalidInput.into()),
        };
        deleted.map_err(|error| {
            let detail = format!("Cannot delete {}: {error}.", held.store.location());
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

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use firma_journal::Part;

    use super::*;

    #[tokio::test]
    async fn a_local_workspace_is_in_the_folder_of_the_environment() {
        let folder = tempfile::tempdir().unwrap();
        let locations = Locations::within(folder.path());
        let backend = Backend::new(&locations, &Settings::default()).unwrap();
        let place = backend.place("far").unwrap();
        let opened = place.open(Rc::new(drop), &Default::default());
        opened
            .storage
            .replace(Part::Log, b"log".into())
            .await
            .unwrap();
        let shown = "terraform.tfstate.d/far/terraform.tfstate.journal";
        assert_eq!(opened.journal_location, shown);
        assert_eq!(fs::read(folder.path().join(shown)).unwrap(), b"log");
        assert_eq!(backend.workspaces().await.unwrap(), ["default", "far"]);
        backend.delete("far", &opened).await.unwrap();
        assert!(!folder.path().join(shown).exists());
    }
}
