//! `.terraform/terraform.tfstate`, in which `init`, of firma or of Terraform, records the backend.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use firma_environment::Saved;
use firma_state::TERRAFORM_VERSION;
use firma_syntax::Diagnostic;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::Settings;

const FORMAT: u32 = 3;

/// The backend that a working directory was initialized with.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The block's settings, with those of `-backend-config` over them.
    #[serde(flatten)]
    pub settings: Settings,
    /// The [checksum](Settings::checksum) of the block alone.
    #[serde(default)]
    pub hash: u64,
}

#[derive(Serialize, Deserialize)]
struct Document {
    #[serde(default)]
    version: u32,
    #[serde(skip_deserializing)]
    terraform_version: &'static str,
    backend: Option<Record>,
}

impl Record {
    /// The record in `data_dir`, if there is one.
    pub fn read(data_dir: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = path(data_dir);
        let read = || -> io::Result<Document> {
            let text = fs::read_to_string(&path)?;
            Ok(serde_json::from_str(text.without_bom())?)
        };
        match read() {
            Ok(document) => Ok(document.backend),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => {
                let detail = format!("Cannot use {}: {error}.", path.display());
                let error = Diagnostic::error("Failed to read the recorded backend", detail);
                Err(error.hint("To start afresh, run \"firma init -reconfigure\"."))
            }
        }
    }

    /// Replaces the record in `data_dir`, or removes it. Only its owner can read the file.
    pub fn write(data_dir: &Path, record: Option<Self>) -> Result<(), Diagnostic> {
        let path = path(data_dir);
        let write = || -> io::Result<()> {
            if record.is_none() {
                return fs::remove_file(&path).or_else(|error| match error.kind() {
                    ErrorKind::NotFound => Ok(()),
                    _ => Err(error),
                });
            }
            let document = Document {
                version: FORMAT,
                terraform_version: TERRAFORM_VERSION,
                backend: record,
            };
            fs::create_dir_all(data_dir)?;
            let mut file = NamedTempFile::new_in(data_dir)?;
            writeln!(file, "{}", serde_json::to_string_pretty(&document)?)?;
            file.persist(&path)?.sync_all()
        };
        write().map_err(|error| {
            let detail = format!("Cannot write {}: {error}.", path.display());
            Diagnostic::error("Failed to record the backend", detail)
        })
    }

    /// Whether it was made from a `backend` block that says this.
    pub fn stands_for(&self, block: &Settings) -> bool {
        self.hash == block.checksum() || self.settings == *block
    }
}

fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("terraform.tfstate")
}
