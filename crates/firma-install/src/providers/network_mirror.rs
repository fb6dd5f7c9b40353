//! The provider network mirror protocol.

use std::collections::BTreeMap;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_http::Url;
use serde::{Deserialize, Serialize};

use super::offer::Release;
use crate::event::Trust;
use crate::remote::{Endpoint, Remote, json, resolve};

/// `index.json`.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Index {
    pub(super) versions: BTreeMap<String, serde_json::Map<String, serde_json::Value>>,
}

/// `VERSION.json`.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Archives {
    /// By platform.
    pub(super) archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Archive {
    pub(super) hashes: Option<Vec<String>>,
    pub(super) url: String,
}

pub(super) fn versions(
    remote: &Remote<'_>,
    mirror: &Url,
    source: &ProviderSource,
) -> Result<Vec<Version>, String> {
    // Without the dot, a host with a port would read as a scheme.
    let path = format!("./{source}/index.json");
    let response = remote.ask(&Endpoint::new(mirror.clone()), &path)?;
    let index: Index = response.as_ref().map(json).transpose()?.unwrap_or_default();
    Ok(index.versions.keys().flat_map(|it| it.parse()).collect())
}

/// The package for `platform`, or `None` if there is none. Nothing signs a mirror's checksums, so
/// those of the other platforms count only if the user `trusts_all`.
pub(super) fn release(
    remote: &Remote<'_>,
    mirror: &Url,
    source: &ProviderSource,
    version: &Version,
    platform: &str,
    trusts_all: bool,
) -> Result<Option<Release>, String> {
    let path = format!("./{source}/{version}.json");
    let Some(response) = remote.ask(&Endpoint::new(mirror.clone()), &path)? else {
        return Ok(None);
    };
    let Archives { mut archives } = json(&response)?;
    let all = archives.values().flat_map(|it| it.hashes.iter().flatten());
    let siblings = all
        .filter(|it| trusts_all && is_checksum(it))
        .cloned()
        .collect();
    let Some(archive) = archives.remove(platform) else {
        return Ok(None);
    };
    let expected = archive.hashes.unwrap_or_default();
    Ok(Some(Release {
        url: resolve(&response.url, &archive.url)?,
        trust: match expected.is_empty() {
            true => Trust::Unauthenticated,
            false => Trust::Checksum,
        },
        expected,
        siblings,
    }))
}

/// Whether `text` can stand in a lock file as it is.
fn is_checksum(text: &str) -> bool {
    let digits = text.strip_prefix("h1:").or(text.strip_prefix("zh:"));
    digits.is_some_and(|it| {
        it.chars()
            .all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c))
    })
}
