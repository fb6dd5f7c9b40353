//! `module` blocks.

use std::collections::HashSet;

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr};

use super::{constant, meta, provider};
use crate::unsupported::{self, Place};
use crate::{ModuleCall, ModuleSource, PassedProvider};

const EXPECTED: Expected<'_> = Expected {
    required: &["source"],
    optional: &["version", "count", "for_each", "depends_on", "providers"],
    blocks: &[],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<ModuleCall> {
    let name = meta::label(block, 0, "module instance", diagnostics);
    let body = unsupported::refuse_in(Place::Call, &block.body, diagnostics);
    let (content, rest) = body.partial_content(&EXPECTED, diagnostics);
    let arguments = rest.just_attributes(diagnostics);
    let repetition = meta::repetition(&content, diagnostics);
    let depends_on = meta::depends_on(&content, diagnostics);
    let providers = content.attribute("providers");
    let providers = providers.map(|argument| passed_providers(&argument.expr, diagnostics));
    let source_expr = &content.attribute("source")?.expr;
    let source = diagnostics.take(source(source_expr))?;
    if let (ModuleSource::Local(_), Some(version)) = (&source, content.attribute("version")) {
        let detail = "Only a module from a registry has versions, and this source is a folder.";
        diagnostics.push(
            Diagnostic::error("Invalid registry module source address", detail)
                .at(&version.name_span)
                .hint("Remove \"version\"."),
        );
    }
    Some(ModuleCall {
        name,
        source,
        source_span: source_expr.span.clone(),
        repetition,
        depends_on,
        providers: providers.unwrap_or_default(),
        arguments: arguments
            .into_iter()
            .map(|found| (found.name.clone(), found))
            .collect(),
        span: block.span.clone(),
    })
}

fn source(expr: &Expr) -> Result<ModuleSource, Diagnostics> {
    if !expr.traversals().is_empty() {
        return Err(unsupported::refusal("Module sources that use variables", &expr.span).into());
    }
    let text = constant::string("source", expr)?;
    let path = text.replace('\\', "/");
    if path.starts_with("./") || path.starts_with("../") {
        return Ok(ModuleSource::Local(path.into()));
    }
    // The shortest remote forms are `namespace/name/system` and `scheme:...`.
    let is_remote = text.contains(':') || text.starts_with('/') || text.matches('/').count() >= 2;
    let error = if is_remote {
        unsupported::refusal(
            "Modules from registries, URLs and absolute paths",
            &expr.span,
        )
        .hint("Copy the module near this one, and give a path that starts with ./ or ../.")
    } else {
        let detail = "The path of a local module starts with ./ or ../.";
        Diagnostic::error("Invalid module source address", detail)
            .at(&expr.span)
            .hint(format!("Did you mean \"./{path}\"?"))
    };
    Err(error.into())
}

fn passed_providers(expr: &Expr, diagnostics: &mut Diagnostics) -> Vec<PassedProvider> {
    let Some(items) = expr.as_map() else {
        let detail = "\"providers\" is read before evaluation, so it cannot be computed.";
        diagnostics.push(
            Diagnostic::error("Invalid expression", detail)
                .at(&expr.span)
                .hint("Write a map such as { aws = aws.west }."),
        );
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let mut passed = Vec::new();
    for item in items {
        let in_child = provider::reference(&item.key, diagnostics);
        let in_parent = provider::reference(&item.value, diagnostics);
        let (Some(in_child), Some(in_parent)) = (in_child, in_parent) else {
            continue;
        };
        if seen.insert(in_child.local.clone()) {
            passed.push(PassedProvider {
                in_child,
                in_parent,
            });
        } else {
            let detail = format!("This map already has an entry for {}.", in_child.local);
            diagnostics.push(
                Diagnostic::error("Duplicate provider address", detail)
                    .at(&in_child.span)
                    .hint("Keep one of the two."),
            );
        }
    }
    passed
}
