//! Which state a working directory uses: the backend that `init` recorded, and the workspace.
//!
//! Planning against the wrong state would create everything a second time. So a `backend` block
//! that differs from the one that the last `init`, of firma or of Terraform, saw is refused.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use firma_backend::{Backend, DEFAULT_WORKSPACE, Place, Record, Settings, check_workspace_name};
use firma_config::Module;
use firma_config::inputs::Argument;
use firma_environment::Saved;
use firma_syntax::{Diagnostic, Diagnostics, SourceFile};

use super::Folder;

/// The ways on from a backend that has changed.
pub const MIGRATE_OR_RECONFIGURE: &str = "Run \"firma init -migrate-state\" to take the state \
    along, or \"firma init -reconfigure\" to leave it where it is.";

impl Folder {
    /// What the `backend` block of `root` says.
    pub fn configured_backend(
        &self,
        root: &Module,
        arguments: &[Argument],
    ) -> Result<Option<Settings>, Diagnostics> {
        let Some(block) = &root.backend else {
            return Ok(None);
        };
        let computed = root.evaluate_backend(&self.files, &self.load_options(arguments))?;
        Settings::of_block(block, &computed).map(Some)
    }

    /// Sets what each `-backend-config` says: `NAME=VALUE`, or the name of a file.
    pub fn add_to_backend(
        &self,
        settings: &mut Settings,
        words: &[String],
    ) -> Result<(), Diagnostics> {
        // An empty one only drops those of the last init.
        for word in words.iter().filter(|it| !it.is_empty()) {
            if let Some((name, text)) = word.split_once('=') {
                settings.set_text(name.trim(), text)?;
                continue;
            }
            let bytes = fs::read(self.environment.path(word)).map_err(|error| {
                let detail = format!("Cannot read {word}, given by -backend-config: {error}.");
                Diagnostic::error("Failed to read file", detail)
            })?;
            let (body, found) = firma_syntax::parse_file(&SourceFile::from_bytes(&**word, bytes)?);
            settings.set_all(&found.into_result(body)?)?;
        }
        Ok(())
    }

    /// The backend that is used, which must be what `root` asks for with these `arguments`.
    pub fn backend_for(
        &self,
        root: &Module,
        arguments: &[Argument],
    ) -> Result<Settings, Diagnostics> {
        let configured = self.configured_backend(root, arguments)?;
        let record = Record::read(&self.locations.data_dir)?;
        self.initialized(configured, record.or(self.assumed_backend.get().cloned()))
    }

    /// The backend, for a caller that has no variables and does not load the whole configuration.
    /// Computed arguments stay as they were at the last `init`.
    pub fn backend(&self) -> Result<Backend, Diagnostics> {
        let block = firma_config::load_settings(&self.files)?.backend;
        let record = Record::read(&self.locations.data_dir)?;
        let recorded = record.clone().map(|it| it.settings).unwrap_or_default();
        let configured = block.map(|it| Settings::of_block(&it, &recorded.values_for(&it)));
        Ok(self.connect(&self.initialized(configured.transpose()?, record)?)?)
    }

    /// The backend with these settings. No server is reached yet.
    pub fn connect(&self, settings: &Settings) -> Result<Backend, Diagnostic> {
        Backend::new(&self.locations, settings)
    }

    /// The state in this `file`, or else the current workspace's in [`Self::backend`].
    pub fn place(&self, file: Option<&Path>) -> Result<Place, Diagnostics> {
        match file {
            Some(path) => Ok(Place::local(&self.environment, path)),
            None => Ok(self.backend()?.place(&self.workspace()?)?),
        }
    }

    /// The current workspace's state in the backend with these settings.
    pub fn current_place(&self, settings: &Settings) -> Result<Place, Diagnostic> {
        self.connect(settings)?.place(&self.workspace()?)
    }

    fn initialized(
        &self,
        configured: Option<Settings>,
        record: Option<Record>,
    ) -> Result<Settings, Diagnostics> {
        let (detail, hint) = match (configured, record) {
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
                "The backend block, or a variable in it, has changed since the last init.".into(),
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
        Err(self.needs_init(detail).hint(hint).into())
    }

    pub(super) fn needs_init(&self, detail: String) -> Diagnostic {
        // Wrappers look for these words, and then run init.
        let program = &self.program;
        let summary = format!("Backend initialization required, please run \"{program} init\"");
        Diagnostic::error(summary, detail)
    }

    /// The workspace that the environment imposes.
    pub fn imposed_workspace(&self) -> Option<String> {
        let name = self.environment.variable_os("TF_WORKSPACE")?;
        Some(name.to_string_lossy().into_owned())
    }

    /// The current workspace, which need not exist.
    pub fn workspace(&self) -> Result<String, Diagnostic> {
        let path = self.selection();
        let name = match (self.imposed_workspace()).map_or_else(|| fs::read_to_string(&path), Ok) {
            Ok(text) => text.without_bom().trim().to_owned(),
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

    /// Makes `name` the current workspace, unless the environment imposes one.
    pub fn select_workspace(&self, name: &str) -> Result<(), Diagnostic> {
        let path = self.selection();
        fs::create_dir_all(&self.locations.data_dir)
            .and_then(|()| fs::write(&path, name))
            .map_err(|error| {
                let detail = format!("Cannot write {}: {error}.", path.display());
                Diagnostic::error("Failed to select the workspace", detail)
            })
    }

    /// Selects the workspace that a `cloud` block names, for a caller that stands in for `init`.
    pub fn select_named_workspace(&self, backend: &Backend) -> Result<(), Diagnostic> {
        match backend.given_workspace() {
            Some(name) if name != DEFAULT_WORKSPACE => self.select_workspace(name),
            _ => Ok(()),
        }
    }

    pub(super) fn selection(&self) -> PathBuf {
        self.locations.data_dir.join("environment")
    }
}
