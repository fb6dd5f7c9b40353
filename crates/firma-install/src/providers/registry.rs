//! The provider registry protocol.

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;
use serde::Deserialize;

use super::offer::Release;
use super::signature::{Signer, signer};
use crate::event::Trust;
use crate::remote::{OPENTOFU_REGISTRY, Remote, json, printable, resolve};

const SERVICE: &str = "providers.v1";
const SIGNATURES: &str = "OPENTOFU_ENFORCE_GPG_VALIDATION";
const EXPIRY: &str = "OPENTOFU_ENFORCE_GPG_EXPIRATION";

// Registries written in Go give an empty list as null.
#[derive(Deserialize)]
struct Listing {
    versions: Option<Vec<Listed>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: Option<String>,
    signing_keys: Option<Keys>,
}

#[derive(Deserialize)]
struct Keys {
    gpg_public_keys: Option<Vec<Key>>,
}

#[derive(Deserialize)]
struct Key {
    ascii_armor: String,
}

/// The versions of `source` at `host`, for any platform.
pub(super) fn versions(
    remote: &Remote<'_>,
    host: &str,
    source: &ProviderSource,
) -> Result<Vec<Version>, String> {
    let path = format!("{}/{}/versions", source.namespace, source.name);
    let Some(response) = remote.ask(&remote.endpoint(host, SERVICE)?, &path)? else {
        return Ok(Vec::new());
    };
    let Listing { versions, warnings } = json(&response)?;
    for warning in warnings.iter().flatten() {
        let detail = format!("{host} says of {}: {}", source.short(), printable(warning));
        remote.warn(Diagnostic::warning(
            "Notice from a provider registry",
            detail,
        ));
    }
    let versions = versions.into_iter().flatten();
    Ok(versions.flat_map(|it| it.version.parse()).collect())
}

/// The package for `platform`, once its checksum is found to be signed. `None` if there is none.
pub(super) fn release(
    remote: &Remote<'_>,
    host: &str,
    source: &ProviderSource,
    version: &Version,
    platform: &str,
) -> Result<Option<Release>, String> {
    let (namespace, name) = (&source.namespace, &source.name);
    let path = format!(
        "{namespace}/{name}/{version}/download/{}",
        platform.replace('_', "/")
    );
    let Some(response) = remote.ask(&remote.endpoint(host, SERVICE)?, &path)? else {
        return Ok(None);
    };
    let download: Download = json(&response)?;
    check_fit(&download, platform)?;
    let read = |link: &str| remote.read(resolve(&response.url, link)?);
    let list = read(&download.shasums_url)?;
    let keys = download
        .signing_keys
        .iter()
        .flat_map(|it| &it.gpg_public_keys);
    let keys: Vec<&str> = keys.flatten().map(|key| &*key.ascii_armor).collect();
    let enforces = |name| {
        let value = remote.locations.environment.variable(name);
        value.is_some_and(|it| it.eq_ignore_ascii_case("true") || it == "1")
    };
    let trust = match &download.shasums_signature_url {
        // That registry has no key for many older providers, and pins their checksums instead.
        _ if keys.is_empty() && host == OPENTOFU_REGISTRY => {
            if enforces(SIGNATURES) {
                return Err(format!(
                    "the registry has no signing key for it, and {SIGNATURES} is set"
                ));
            }
            let detail = format!(
                "{host} has no signing key for {}, so only its checksum was verified.",
                source.short()
            );
            remote.warn(Diagnostic::warning("Provider is not signed", detail));
            Trust::Checksum
        }
        Some(link) if !keys.is_empty() => {
            let Signer { id, has_expired } = signer(&list.body, &read(link)?.body, &keys)?;
            if has_expired && enforces(EXPIRY) {
                return Err(format!(
                    "its signing key {id} has expired, and {EXPIRY} is set"
                ));
            }
            Trust::Signed(id)
        }
        _ => return Err("the registry names no signature or no signing key for it".into()),
    };
    let (text, own) = (
        list.text(),
        format!("zh:{}", download.shasum.to_lowercase()),
    );
    let listed: Vec<(String, &str)> = text.lines().filter_map(checksum_line).collect();
    if !listed.contains(&(own.clone(), &download.filename)) {
        return Err("the registry gives a checksum that is not in the publisher's list".into());
    }
    Ok(Some(Release {
        url: resolve(&response.url, &download.download_url)?,
        expected: vec![own],
        siblings: listed.into_iter().map(|(checksum, _)| checksum).collect(),
        trust,
    }))
}

fn check_fit(download: &Download, platform: &str) -> Result<(), String> {
    if format!("{}_{}", download.os, download.arch) != platform {
        return Err(format!(
            "the registry gave a package that is not for {platform}"
        ));
    }
    let protocols = download.protocols.as_deref().unwrap_or_default();
    let is_spoken = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
    if protocols.is_empty() || protocols.iter().any(is_spoken) {
        return Ok(());
    }
    Err(format!(
        "it speaks plugin protocol {}, and firma speaks 5 and 6, so choose another version",
        printable(&protocols.join(" and "))
    ))
}

/// The `zh:` checksum and the file's name in a line from `sha256sum`.
fn checksum_line(line: &str) -> Option<(String, &str)> {
    let (digest, name) = line.trim().split_once(char::is_whitespace)?;
    let is_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = name.trim_start().trim_start_matches('*');
    is_digest.then(|| (format!("zh:{}", digest.to_lowercase()), name))
}
