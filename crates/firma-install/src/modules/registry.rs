//! The module registry protocol.

use firma_config::{Package, PackageSource, Version};
use firma_syntax::Diagnostic;
use serde::Deserialize;

use super::web;
use crate::remote::{Remote, json};

const SERVICE: &str = "modules.v1";

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    versions: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

/// OpenTofu's registry gives this in place of a header.
#[derive(Deserialize)]
struct Location {
    location: String,
}

/// The newest version that `source` allows, or `None` if it is not in a registry.
pub(super) fn choose(
    remote: &Remote<'_>,
    source: &PackageSource,
) -> Result<Option<Version>, Diagnostic> {
    let Package::Registry { host, name } = &source.package else {
        return Ok(None);
    };
    let host = remote.registry_for(host);
    let versions = versions(remote, host, name).map_err(|reason| {
        let detail = format!("The versions of {name} in {host} cannot be listed: {reason}.");
        Diagnostic::error("Error accessing remote module registry", detail)
    })?;
    if let Some(version) = versions.iter().filter(|it| source.allows(it)).max() {
        return Ok(Some(version.clone()));
    }
    Err(match versions.iter().max() {
        None => Diagnostic::error("Module not found", format!("{host} has no module {name}."))
            .hint("Check the source. The path of a local module starts with ./ or ../."),
        Some(newest) => {
            let wanted = match &source.written_version {
                Some(constraints) => format!("version that meets {constraints:?}"),
                None => "release".to_owned(),
            };
            let detail = format!("{name} has no {wanted}. The newest in {host} is {newest}.");
            Diagnostic::error("Unresolvable module version constraint", detail)
        }
    })
}

fn versions(remote: &Remote<'_>, host: &str, name: &str) -> Result<Vec<Version>, String> {
    let path = format!("{name}/versions");
    let Some(response) = remote.ask(&remote.endpoint(host, SERVICE)?, &path)? else {
        return Ok(Vec::new());
    };
    // Any further modules in the answer are ones that the first depends on.
    let module = json::<Listing>(&response)?.modules.into_iter().next();
    let listed = module
        .and_then(|module| module.versions)
        .unwrap_or_default();
    let parse = |it: &Listed| it.version.trim_start_matches('v').parse().ok();
    Ok(listed.iter().filter_map(parse).collect())
}

/// Where the package of a version is.
pub(super) fn locate(
    remote: &Remote<'_>,
    host: &str,
    name: &str,
    version: &Version,
) -> Result<PackageSource, String> {
    let host = remote.registry_for(host);
    let path = format!("{name}/{version}/download");
    let response = remote.ask(&remote.endpoint(host, SERVICE)?, &path)?;
    let response = response.ok_or(format!("{host} lists {version}, but has no package for it"))?;
    let location = match response.header(web::HEADER) {
        Some(location) => location.to_owned(),
        None => json::<Location>(&response)?.location,
    };
    web::follow(&response.url, &location)
}
