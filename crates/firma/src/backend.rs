//! Which state a working directory uses: the backend that `init` recorded, and the workspace.
//!
//! Planning against the wrong state would create everything a second time. So a `backend` block
//! that differs from the one that the last `init`, of firma or of Terraform, saw is refused.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use firma_backend::{Backend, DEFAULT_WORKSPACE, Place, Record, Settings, check_workspace_name};
use firma_syntax::{Diagnostic, Diagnostics};
use serde::{Deserialize, Serialize};

use crate::arguments::variable;
use crate::context::Context;

/// A backend, and one workspace of it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub(crate) backend: Settings,
    pub(crate) workspace: String,
}

impl Choice {
    /// What the working directory uses, given the root module's `backend` block.
    pub(crate) fn current(
        context: &Context,
        block: Option<&firma_config::Backend>,
    ) -> Result<Self, Diagnostics> {
        Ok(Self {
            backend: initialized(context, block)?,
            workspace: workspace(context)?,
        })
    }

    pub(crate) fn place(&self, context: &Context) -> Result<Place, Diagnostic> {
        connect(context, &self.backend)?.place(&self.workspace)
    }
}

/// The working directory's backend, for a command that does not load the whole configuration.
pub(crate) fn current(context: &Context) -> Result<Backend, Diagnostics> {
    let block = firma_config::load_backend(&context.files)?;
    Ok(connect(context, &initialized(context, block.as_ref())?)?)
}

pub(crate) fn connect(context: &Context, settings: &Settings) -> Result<Backend, Diagnostic> {
    Backend::new(settings, &context.locations.data_dir)
}

fn initialized(
    context: &Context,
    block: Option<&firma_config::Backend>,
) -> Result<Settings, Diagnostics> {
    let configured = block.map(Settings::of_block).transpose()?;
    let (detail, hint) = match (configured, Record::read(&context.locations.data_dir)?) {
        (None, None) => return Ok(Settings::default()),
        (Some(configured), Some(record)) if record.stands_for(&configured) => {
            return Ok(record.settings);
        }
        (Some(configured), None) => (
            format!(
                "The backend {:?} has not been initialized in this folder.",
                configured.type_name()
            ),
            "Run \"firma init\".",
        ),
        (Some(_), Some(_)) => (
            "The backend block has changed since the last init.".into(),
            MIGRATE_OR_RECONFIGURE,
        ),
        (None, Some(record)) => (
            format!(
                "The last init chose the backend {:?}, and the configuration now has none.",
                record.settings.type_name()
            ),
            MIGRATE_OR_RECONFIGURE,
        ),
    };
    // Wrappers look for these words, and then run init.
    let summary = "Backend initialization required, please run \"firma init\"";
    Err(Diagnostic::error(summary, detail).hint(hint).into())
}

pub(crate) const MIGRATE_OR_RECONFIGURE: &str = "Run \"firma init -migrate-state\" to take the \
    state along, or \"firma init -reconfigure\" to leave it where it is.";

/// The workspace that the environment imposes.
pub(crate) fn imposed_workspace() -> Option<String> {
    variable("TF_WORKSPACE")
}

/// The current workspace, which need not exist.
pub(crate) fn workspace(context: &Context) -> Result<String, Diagnostic> {
    let path = selection(context);
    let name = match imposed_workspace().map_or_else(|| fs::read_to_string(&path), Ok) {
        Ok(text) => text.trim_start_matches('\u{feff}').trim().to_owned(),
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error) => {
            let detail = format!("Cannot read {}: {error}.", path.display());
            return Err(Diagnostic::error("Failed to read the workspace", detail));
        }
    };
    if name.is_empty() {
        return Ok(DEFAULT_WORKSPACE.into());
    }
    check_workspace_name(&name).map(|()| name)
}

pub(crate) fn select_workspace(context: &Context, name: &str) -> Result<(), Diagnostic> {
    let path = selection(context);
    fs::create_dir_all(&context.locations.data_dir)
        .and_then(|()| fs::write(&path, name))
        .map_err(|error| {
            let detail = format!("Cannot write {}: {error}.", path.display());
            Diagnostic::error("Failed to select the workspace", detail)
        })
}

fn selection(context: &Context) -> PathBuf {
    context.locations.data_dir.join("environment")
}
