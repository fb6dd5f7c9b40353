//! A saved plan: one JSON document with the plan, the configuration that it was made from, and
//! what identifies the state and the providers that it was made with.

mod format;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use firma_config::address::ProviderSource;
use firma_config::{Config, Version};
use firma_encryption::{Cipher, Form};
use firma_engine::Plan;
use firma_environment::Environment;
use firma_journal::Notes;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use sha2::{Digest, Sha256};

use self::format::{Basis, Choice, Document, FORMAT, Header, OLDEST_FORMAT};
use crate::precious::Precious;
use crate::project::{Project, Source};

const REPLAN: &str = "Make a new plan with \"firma plan -out=FILE\".";

/// A plan that another run can apply. It holds sensitive values.
pub struct SavedPlan(Document);

/// The version of each provider, by canonical name.
type Versions = BTreeMap<ProviderSource, Version>;

fn digest(state: &State) -> String {
    format!("{:x}", Sha256::digest(state.to_text()))
}

impl SavedPlan {
    pub(crate) fn new(
        (source, project): (&Source, &Project),
        (state, versions, pins): (&State, &Versions, Option<String>),
        plan: Plan,
        notes: Notes,
    ) -> Self {
        let versions = (versions.iter()).map(|(source, it)| (source.clone(), it.to_string()));
        let basis = Basis {
            choice: Choice {
                backend: source.backend.clone(),
                workspace: project.workspace.clone(),
            },
            revision: state.revision(),
            state_digest: digest(state),
            provider_versions: versions.collect(),
            pins,
            encrypts_state: project.encryption.state.encrypts(),
        };
        Self(Document {
            firma_plan: FORMAT,
            basis,
            configuration: source.snapshot.clone(),
            plan,
            notes,
        })
    }

    /// The changes.
    pub fn plan(&self) -> &Plan {
        &self.0.plan
    }

    /// What was locked when it was made, for installing the same providers elsewhere.
    pub fn pins(&self) -> Option<&str> {
        self.0.basis.pins.as_deref()
    }

    /// The configuration that they were planned from.
    pub fn config(&self) -> Result<Config, Diagnostics> {
        self.0.configuration.load()
    }

    /// All the files of its configuration, as one text.
    pub(crate) fn configuration_text(&self) -> String {
        serde_json::to_string(&self.0.configuration).unwrap_or_default()
    }

    pub(crate) fn into_parts(self) -> (Plan, Notes) {
        (self.0.plan, self.0.notes)
    }

    /// What a file holds, unless it is encrypted.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self.0)?)
    }

    /// The plan in `bytes`, or `None` if they are some other kind of file. An error is a clause.
    pub fn from_bytes(bytes: &[u8]) -> Result<Option<Self>, &'static str> {
        let is_known = |format| (OLDEST_FORMAT..=FORMAT).contains(&format);
        match serde_json::from_slice::<Document>(bytes) {
            Ok(document) if is_known(document.firma_plan) => Ok(Some(Self(document))),
            _ if bytes.starts_with(b"PK") => Err("it is an archive, as the plans of Terraform are"),
            // The parser's own message could quote a sensitive value.
            _ => match serde_json::from_slice(bytes) {
                Ok(Header { firma_plan }) if is_known(firma_plan) => Err("it is damaged"),
                Ok(Header { .. }) => Err("another version of firma made it"),
                Err(_) => Ok(None),
            },
        }
    }

    /// A new file is for its owner alone.
    pub fn write(
        &self,
        environment: &Environment,
        cipher: &Cipher,
        path: &Path,
    ) -> Result<(), Diagnostic> {
        let write = || -> io::Result<()> {
            if Precious::at(&environment.path(path)) == Some(Precious::State) {
                return Err(Precious::State.refusal());
            }
            let bytes = cipher.encrypt(self.to_bytes()?)?;
            let mut options = OpenOptions::new();
            options.write(true).create(true).truncate(true).mode(0o600);
            options.open(environment.path(path))?.write_all(&bytes)
        };
        write().map_err(|error| {
            let detail = format!("Cannot write {}: {error}.", path.display());
            Diagnostic::error("Failed to write plan file", detail)
        })
    }

    /// The plan at `path`, or `None` if that is some other kind of file.
    pub fn read(
        environment: &Environment,
        cipher: &Cipher,
        path: &Path,
    ) -> Result<Option<Self>, Diagnostic> {
        let unusable = |reason: &str| {
            let detail = format!("Cannot use {}: {reason}.", path.display());
            Diagnostic::error("Failed to read plan file", detail)
        };
        let bytes = fs::read(environment.path(path)).map_err(|it| unusable(&it.to_string()))?;
        let parse = |bytes: &[u8]| Self::from_bytes(bytes).map_err(|it| unusable(it).hint(REPLAN));
        let undecrypted = |error: io::Error| unusable(&error.to_string());
        match parse(&bytes)? {
            Some(plan) => cipher
                .admit_clear()
                .map(|()| Some(plan))
                .map_err(undecrypted),
            None if Form::of(&bytes) == Form::EncryptedFile => {
                parse(&cipher.decrypt(bytes).map_err(undecrypted)?.bytes)
            }
            None => Ok(None),
        }
    }

    /// The backend that the plan is for, if its workspace is the `selected` one.
    pub(crate) fn backend(&self, selected: &str) -> Result<&firma_backend::Settings, Diagnostic> {
        let planned = &self.0.basis.choice.workspace;
        if planned == selected {
            return Ok(&self.0.basis.choice.backend);
        }
        let detail =
            format!("The plan is for the workspace {planned:?}, and this is {selected:?}.");
        Err(
            Diagnostic::error("Saved plan is for another workspace", detail)
                .hint(format!("Run \"firma workspace select {planned}\" first.")),
        )
    }

    pub(crate) fn source(&self) -> Source {
        Source {
            snapshot: self.0.configuration.clone(),
            backend: self.0.basis.choice.backend.clone(),
        }
    }

    /// Checks that the project, its state and its providers are those that the plan was made with.
    pub(crate) fn check(
        &self,
        project: &Project,
        state: &State,
        versions: &Versions,
    ) -> Result<(), Diagnostic> {
        self.plan().check_reviewed()?;
        let (then, backend) = (&self.0.basis, self.backend(&project.workspace)?);
        let is_same = |it: &Source| it.backend == *backend && it.snapshot == self.0.configuration;
        if !project.source.as_deref().is_some_and(is_same) {
            let detail = "It was made from other files, or for another backend.";
            return Err(Diagnostic::error(
                "Saved plan is for another project",
                detail,
            ));
        }
        if then.encrypts_state && !project.encryption.state.encrypts() {
            let detail =
                "It was made for an encrypted state, and this run would write one in clear.";
            let error = Diagnostic::error("Saved plan needs encryption", detail);
            return Err(error.hint("Apply it with the same encryption block and TF_ENCRYPTION."));
        }
        let lineages = [&then.revision.lineage, &state.lineage];
        let error = if lineages[0] != lineages[1] && lineages.iter().all(|it| !it.is_empty()) {
            let summary = "Saved plan does not match the given state";
            Diagnostic::error(
                summary,
                "The plan was made from a state of another lineage.",
            )
        } else if then.revision != state.revision() || then.state_digest != digest(state) {
            Diagnostic::error(
                "Saved plan is stale",
                "The state has changed since it was made.",
            )
        } else if let Some((source, version)) =
            (then.provider_versions.iter()).find(|(source, version)| {
                versions
                    .get(source)
                    .is_none_or(|it| it.to_string() != **version)
            })
        {
            let detail = format!("The plan was made with {} {version}.", source.short());
            Diagnostic::error("Inconsistent dependency lock file", detail)
        } else {
            return Ok(());
        };
        Err(error.hint(REPLAN))
    }
}
