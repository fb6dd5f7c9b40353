//! `.terraform/modules/modules.json`, which tells Terraform and linters where each module is.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use firma_config::address::ModulePath;
use firma_config::{Package, PackageSource, Version};
use firma_syntax::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::remote::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};
use crate::{Locations, errors, files};

/// One call of a module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Record {
    /// The names of the calls that lead to it, joined by dots: `network.subnets`.
    pub(super) key: String,
    /// The call's `source`, in its normal form.
    pub(super) source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) version: Option<String>,
    /// Its folder, from the root module's.
    pub(super) dir: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    modules: Vec<Record>,
}

/// The records, by key.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Manifest(pub(super) BTreeMap<String, Record>);

/// Why a record does not stand for a call.
pub(super) enum Unfit {
    Missing,
    Source,
    Version(String),
}

pub(super) fn key(prefix: &str, path: &ModulePath) -> String {
    let names = path.names().iter().map(|name| &**name);
    let parts = [prefix].into_iter().chain(names);
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    parts.join(".")
}

fn path(locations: &Locations) -> PathBuf {
    locations.data_dir.join("modules/modules.json")
}

impl Manifest {
    /// The file is derived from the configuration, so one that cannot be read counts as empty.
    pub(super) fn read(locations: &Locations) -> Self {
        let read =
            || io::Result::<Document>::Ok(serde_json::from_slice(&fs::read(path(locations))?)?);
        let records = read().into_iter().flat_map(|document| document.modules);
        let calls = records.filter(|record| !record.key.is_empty());
        Self(calls.map(|record| (record.key.clone(), record)).collect())
    }

    pub(super) fn write(&self, locations: &Locations) -> Result<(), Diagnostic> {
        let root = Record::local(String::new(), String::new(), ".");
        let modules = [root].into_iter().chain(self.0.values().cloned()).collect();
        let path = path(locations);
        let write = || files::replace(&path, &serde_json::to_string(&Document { modules })?);
        write().map_err(|error| errors::cannot("write", &path, &error))
    }

    /// Forgets the module at `key`, and all that it calls.
    pub(super) fn forget(&mut self, key: &str) {
        let below = self.0.range(format!("{key}.")..format!("{key}/"));
        let below: Vec<String> = below.map(|(key, _)| key.clone()).collect();
        for key in below.iter().map(String::as_str).chain([key]) {
            self.0.remove(key);
        }
    }

    /// The record at `key`, if it is what `source` asks for and its folder is there.
    pub(super) fn find(
        &self,
        locations: &Locations,
        key: &str,
        source: &PackageSource,
    ) -> Result<&Record, Unfit> {
        let record = self.0.get(key).ok_or(Unfit::Missing)?;
        if !record.has_source(source) {
            return Err(Unfit::Source);
        }
        if let Package::Registry { .. } = source.package {
            let version = record.version.as_ref().ok_or(Unfit::Missing)?;
            if !version
                .parse::<Version>()
                .is_ok_and(|it| source.allows(&it))
            {
                return Err(Unfit::Version(version.clone()));
            }
        }
        let is_there = locations.working_dir.join(&record.dir).is_dir();
        is_there.then_some(record).ok_or(Unfit::Missing)
    }
}

impl Record {
    pub(super) fn local(key: String, source: String, dir: &str) -> Self {
        Self {
            key,
            source,
            version: None,
            dir: clean(dir),
        }
    }

    pub(super) fn has_source(&self, source: &PackageSource) -> bool {
        let canonical = |source: &PackageSource| {
            let text = source.normal_form();
            match text.strip_prefix(&format!("{OPENTOFU_REGISTRY}/")) {
                Some(rest) => format!("{TERRAFORM_REGISTRY}/{rest}"),
                None => text,
            }
        };
        (self.source.parse()).is_ok_and(|own| canonical(&own) == canonical(source))
    }
}

/// The shortest spelling of a path, found without looking at the disk.
pub(super) fn clean(path: &str) -> String {
    let path = path_clean::clean(path.replace('\\', "/"));
    path.display().to_string()
}
