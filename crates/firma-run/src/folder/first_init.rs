//! Taking the `backend` block as it stands, in a folder that has never had an `init`.

use std::fs;
use std::path::PathBuf;

use firma_backend::{DEFAULT_WORKSPACE, Record, Settings};
use firma_syntax::Diagnostic;

use super::Folder;
use crate::state::Opener;

/// The way on from a backend that firma will not choose by itself.
pub const WITH_OPTIONS: &str =
    "Run \"firma init\", with -backend-config if that is how you set it up.";

impl Folder {
    /// Selecting a workspace is no `init`, and a download that fails leaves empty folders.
    pub fn was_initialized(&self) -> bool {
        let data_dir = &self.locations.data_dir;
        let has_entries =
            |name| fs::read_dir(data_dir.join(name)).is_ok_and(|mut it| it.next().is_some());
        let has = |name| data_dir.join(name).exists();
        let has_installed =
            ["providers", "plugins"].into_iter().any(has_entries) || has("modules/modules.json");
        has("terraform.tfstate")
            || has("plugin_path")
            || (has_installed && !self.unfinished_note().exists())
    }

    /// Fails if the user might mean another state. Planning against the wrong one would create
    /// everything a second time.
    pub async fn check_state_is_certain(
        &self,
        settings: &Settings,
        reader: &Opener,
    ) -> Result<(), Diagnostic> {
        let stop = |reason: String, hint: &str| Err(self.undecided(settings, &reason).hint(hint));
        let missing = settings.missing();
        if let Some(name) = missing.first().map(|it| &**it).or(settings.unnamed_state()) {
            return stop(format!("its block does not set {name:?}"), WITH_OPTIONS);
        }
        let entries = fs::read_dir(self.environment.folder()).into_iter();
        let names = (entries.flatten().flatten()).map(|it| it.file_name().display().to_string());
        if let Some(name) = names.filter(|it| it.ends_with(".tfbackend")).min() {
            return stop(format!("{name:?} may be meant for it"), WITH_OPTIONS);
        }
        let (chosen, local) = (self.connect(settings)?, self.connect(&Settings::default())?);
        for workspace in local.workspaces().await? {
            let place = local.place(&workspace)?;
            if (chosen.place(&workspace)).is_ok_and(|it| it.file() == place.file()) {
                continue;
            }
            let open = self.keyed_for(&workspace, reader).look(&place).await?;
            if !open.state().is_empty() || !open.loose_ends().is_empty() {
                let hint = "Run \"firma init\", which offers to copy it.";
                return stop(format!("there is a state in {place}"), hint);
            }
        }
        self.select_named_workspace(&chosen)?;
        let (all, current) = (chosen.workspaces().await?, self.workspace()?);
        let is_selected = self.selection().exists();
        let hint = "Set TF_WORKSPACE, or run \"firma init\" and \"firma workspace select NAME\".";
        match self.imposed_workspace() {
            Some(_) => Ok(()),
            None if is_selected && all.contains(&current) => Ok(()),
            None if is_selected => stop(format!("it has no workspace {current:?}"), hint),
            None if all == [DEFAULT_WORKSPACE] => Ok(()),
            None => stop(
                format!("it has {} workspaces to choose from", all.len()),
                hint,
            ),
        }
    }

    /// The error for a backend that is not taken as it stands, for this `reason`.
    pub fn undecided(&self, settings: &Settings, reason: &str) -> Diagnostic {
        let name = settings.type_name();
        self.needs_init(format!(
            "The backend {name:?} has not been initialized in this folder, and {reason}."
        ))
    }

    /// Has the projects of this value, and no later command, use the backend.
    pub fn assume_backend(&self, settings: Settings) {
        // Without the note, the next run only asks for an init.
        _ = fs::create_dir_all(&self.locations.data_dir)
            .and_then(|()| fs::write(self.unfinished_note(), ""));
        let hash = settings.checksum();
        (self.assumed_backend).get_or_init(|| Record { settings, hash });
    }

    /// The backend that has been assumed.
    pub fn assumed_backend(&self) -> Option<&Settings> {
        self.assumed_backend.get().map(|it| &it.settings)
    }

    /// Records the backend that has been assumed, if any, now that a person has approved of it.
    pub fn confirm_backend(&self) -> Result<(), Diagnostic> {
        if let Some(record) = self.assumed_backend.get() {
            Record::write(&self.locations.data_dir, Some(record.clone()))?;
            _ = fs::remove_file(self.unfinished_note());
        }
        Ok(())
    }

    /// This file says that what is installed comes from a run which left the backend open.
    fn unfinished_note(&self) -> PathBuf {
        self.locations.data_dir.join("backend-undecided")
    }
}
