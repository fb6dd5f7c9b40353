//! Where a call's `source` and `version` say that the module is.

use std::sync::Arc;

use firma_syntax::Diagnostic;

use super::computed::Text;
use crate::{Constraints, ModuleSource, Package, PackageSource};

pub(super) fn parse(source: &Text, version: Option<&Text>) -> Result<ModuleSource, Diagnostic> {
    let Text { text, span } = source;
    let path = text.replace('\\', "/");
    if path.starts_with("./") || path.starts_with("../") {
        return match version {
            None => Ok(ModuleSource::Local(path.into())),
            Some(version) => Err(has_no_versions(version, "a folder")),
        };
    }
    let mut package: PackageSource = text.parse().map_err(|reason| {
        let detail = format!("This source cannot be used: {reason}.");
        let error = Diagnostic::error("Invalid module source address", detail).at(span);
        match path.contains([':', '?']) {
            true => error,
            false => error.hint(format!("Did you mean \"./{path}\"?")),
        }
    })?;
    if let Some(version) = version {
        if let Package::Url(_) = package.package {
            return Err(has_no_versions(version, "a URL"));
        }
        package.constraints = Constraints::for_language(&version.text).map_err(|error| {
            Diagnostic::error("Invalid version constraint", format!("{error}.")).at(&version.span)
        })?;
        package.written_version = Some(version.text.clone());
    }
    Ok(ModuleSource::Package(Arc::new(package)))
}

fn has_no_versions(version: &Text, what: &str) -> Diagnostic {
    let detail = format!("Only a module from a registry has versions, and this source is {what}.");
    Diagnostic::error("Invalid registry module source address", detail)
        .at(&version.span)
        .hint("Remove \"version\".")
}
