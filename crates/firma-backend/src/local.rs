//! The backend `local`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use firma_environment::Environment;
use firma_value::Type;

use crate::DEFAULT_WORKSPACE;
use crate::arguments::Arguments;
use crate::backend::Holder;
use crate::kind::{Kind, block, optional};

const FILE: &str = "terraform.tfstate";
const FOLDER: &str = "terraform.tfstate.d";

pub(crate) const KIND: Kind = Kind {
    name: "local",
    schema: || block([optional(Type::String, "path workspace_dir")]),
    names_state: "path",
    of_opentofu: &[],
    prepare: |arguments, _| Ok(Holder::Local(Local::new(arguments))),
};

/// The default workspace is a file, and each other one a folder, which need not hold a state yet.
pub(crate) struct Local {
    path: PathBuf,
    folders: PathBuf,
}

impl Local {
    pub(crate) fn new(arguments: Arguments<'_>) -> Self {
        let path = |name, default: &str| arguments.text(name).unwrap_or(default.into()).into();
        Self {
            path: path("path", FILE),
            folders: path("workspace_dir", FOLDER),
        }
    }

    pub(crate) fn file(&self, workspace: &str) -> PathBuf {
        match workspace {
            DEFAULT_WORKSPACE => self.path.clone(),
            _ => self.folder(workspace).join(FILE),
        }
    }

    pub(crate) fn folder(&self, workspace: &str) -> PathBuf {
        self.folders.join(workspace)
    }

    pub(crate) fn workspaces(&self, environment: &Environment) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(environment.path(&self.folders)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        let folders = entries.iter().filter(|entry| entry.path().is_dir());
        Ok(folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect())
    }
}
