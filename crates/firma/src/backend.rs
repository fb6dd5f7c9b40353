//! Which state a working directory uses.
//!
//! Planning against the wrong state would create everything a second time. So a workspace other
//! than the default is refused, and so is a backend other than the one that the last `init`, of
//! firma or of Terraform, recorded.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use firma_config::{Backend, BackendKind, Version};
use firma_install::Locations;
use firma_syntax::Diagnostic;
use serde_json::{Value, json};

use crate::arguments::{refusal, variable};

pub(crate) const WORKSPACE: &str = "default";
const DEFAULT_PATH: &str = "terraform.tfstate";

/// The state file to use: that of `-state`, or else the backend's.
pub(crate) fn state_path(
    locations: &Locations,
    backend: Option<&Backend>,
    option: Option<&Path>,
) -> Result<PathBuf, Diagnostic> {
    check_workspace(locations)?;
    if let Some(path) = option {
        return Ok(path.to_owned());
    }
    check_unchanged(locations, configured_path(backend))?;
    Ok(configured_path(backend).to_owned())
}

/// Records the backend in the form that Terraform reads, and returns its state file.
pub(crate) fn initialize(
    locations: &Locations,
    backend: Option<&Backend>,
    reconfigure: bool,
) -> Result<PathBuf, Diagnostic> {
    check_workspace(locations)?;
    let path = configured_path(backend);
    if !reconfigure {
        check_unchanged(locations, path)?;
    }
    write_record(locations, backend).map_err(|error| {
        let detail = format!(
            "Cannot write {}: {error}.",
            record_path(locations).display()
        );
        Diagnostic::error("Failed to record the backend", detail)
    })?;
    Ok(path.to_owned())
}

fn configured_path(backend: Option<&Backend>) -> &Path {
    let path = backend.and_then(
        |Backend {
             kind: BackendKind::Local { path },
             ..
         }| path.as_deref(),
    );
    Path::new(path.unwrap_or(DEFAULT_PATH))
}

fn check_workspace(locations: &Locations) -> Result<(), Diagnostic> {
    let selected = || fs::read_to_string(locations.data_dir.join("environment")).ok();
    match variable("TF_WORKSPACE")
        .or_else(selected)
        .as_deref()
        .map(str::trim)
    {
        None | Some("" | WORKSPACE) => Ok(()),
        Some(name) => Err(refusal(&format!(
            "A workspace other than the default, here {name:?},"
        ))),
    }
}

fn check_unchanged(locations: &Locations, path: &Path) -> Result<(), Diagnostic> {
    let holds_state = |path: &Path| fs::metadata(path).is_ok_and(|file| file.len() > 0);
    let record = read_record(locations)?;
    let earlier = match record["type"].as_str() {
        None if holds_state(path) => return Ok(()),
        None | Some("local") => {
            let earlier = Path::new(record["config"]["path"].as_str().unwrap_or(DEFAULT_PATH));
            if !holds_state(earlier) || earlier.canonicalize().ok() == path.canonicalize().ok() {
                return Ok(());
            }
            earlier.display().to_string()
        }
        Some(other) => format!("a backend of type {other:?}"),
    };
    let path = path.display();
    let detail = format!("The state has been kept in {earlier}, but is now expected in {path}.");
    Err(
        Diagnostic::error("Backend configuration changed", detail).hint(format!(
            "Move the state to {path} if you still need it, then run \"firma init -reconfigure\"."
        )),
    )
}

fn record_path(locations: &Locations) -> PathBuf {
    locations.data_dir.join(DEFAULT_PATH)
}

/// The recorded backend, or null.
fn read_record(locations: &Locations) -> Result<Value, Diagnostic> {
    let path = record_path(locations);
    let read = || -> io::Result<Value> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
    match read() {
        Ok(record) => Ok(record["backend"].clone()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => {
            let detail = format!("Cannot read {}: {error}.", path.display());
            Err(
                Diagnostic::error("Failed to read the recorded backend", detail)
                    .hint("Run \"firma init -reconfigure\"."),
            )
        }
    }
}

fn write_record(locations: &Locations, backend: Option<&Backend>) -> io::Result<()> {
    let Some(Backend {
        kind: BackendKind::Local { path },
        ..
    }) = backend
    else {
        return match fs::remove_file(record_path(locations)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        };
    };
    let record = json!({
        "version": 3,
        "terraform_version": Version::LANGUAGE.to_string(),
        "backend": {"type": "local", "config": {"path": path, "workspace_dir": null}, "hash": 0},
    });
    fs::create_dir_all(&locations.data_dir)?;
    fs::write(record_path(locations), format!("{record:#}\n"))
}
