//! `.terraform/modules/modules.json`, which tells Terraform and linters where each module is.

use std::collections::BTreeSet;
use std::fs;

use firma_syntax::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::{Locations, errors, files};

/// A call of a module in a local folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct LocalModule {
    /// The names of the calls that lead to it, joined by dots: `network.subnets`.
    pub key: String,
    /// The call's `source`.
    pub source: String,
    /// Its folder, from the root module's.
    pub dir: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: BTreeSet<LocalModule>,
}

/// Records every call below the root module, and returns those that are new or have changed.
pub fn record_modules(
    locations: &Locations,
    calls: impl IntoIterator<Item = LocalModule>,
) -> Result<Vec<LocalModule>, Diagnostic> {
    let path = locations.data_dir.join("modules/modules.json");
    let mut modules: BTreeSet<_> = calls.into_iter().map(normalize).collect();
    if modules.is_empty() && !path.exists() {
        return Ok(Vec::new());
    }
    // The file is derived from the configuration, so one that cannot be read is simply replaced.
    let earlier: Manifest = (fs::read(&path).ok())
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let changed = modules.difference(&earlier.modules).cloned().collect();
    modules.insert(LocalModule {
        key: String::new(),
        source: String::new(),
        dir: ".".into(),
    });
    if modules != earlier.modules {
        let write = || files::replace(&path, &serde_json::to_string(&Manifest { modules })?);
        write().map_err(|error| errors::cannot("write", &path, &error))?;
    }
    Ok(changed)
}

/// Terraform compares the recorded source with its own normal form of the configured one.
fn normalize(module: LocalModule) -> LocalModule {
    let source = match clean(&module.source) {
        path if path.starts_with("../") || path.starts_with('/') => path,
        path => format!("./{path}"),
    };
    LocalModule {
        source,
        dir: clean(&module.dir),
        ..module
    }
}

/// The shortest spelling of a path, found without looking at the disk.
fn clean(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if path.starts_with('/') => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}
