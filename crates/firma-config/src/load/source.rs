//! Where a call's `source` and `version` say that the module is.

use firma_syntax::Diagnostic;

use super::computed::Text;
use crate::{ModuleSource, unsupported};

pub(super) fn parse(source: &Text, version: Option<&Text>) -> Result<ModuleSource, Diagnostic> {
    let Text { text, span } = source;
    let path = text.replace('\\', "/");
    if path.starts_with("./") || path.starts_with("../") {
        let Some(version) = version else {
            return Ok(ModuleSource::Local(path.into()));
        };
        let detail = "Only a module from a registry has versions, and this source is a folder.";
        return Err(
            Diagnostic::error("Invalid registry module source address", detail)
                .at(&version.span)
                .hint("Remove \"version\"."),
        );
    }
    // The shortest remote forms are `namespace/name/system` and `scheme:...`.
    let is_remote = text.contains(':') || text.starts_with('/') || text.matches('/').count() >= 2;
    Err(if is_remote {
        unsupported::refusal("Modules from registries, URLs and absolute paths", span)
            .hint("Copy the module near this one, and give a path that starts with ./ or ../.")
    } else {
        let detail = "The path of a local module starts with ./ or ../.";
        Diagnostic::error("Invalid module source address", detail)
            .at(span)
            .hint(format!("Did you mean \"./{path}\"?"))
    })
}
