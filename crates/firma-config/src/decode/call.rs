//! `module` blocks.

use std::collections::HashSet;

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr};

use super::{constant, enabled, escape, meta, provider};
use crate::{ModuleCall, PassedProvider};

const EXPECTED: Expected<'_> = Expected {
    required: &["source"],
    optional: &[
        "version",
        "count",
        "for_each",
        "depends_on",
        "providers",
        "ignore_nested_deprecations",
    ],
    blocks: &[("lifecycle", &[])],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<ModuleCall> {
    let name = meta::label(block, 0, "module instance", diagnostics);
    let (content, rest) = block.body.partial_content(&EXPECTED, diagnostics);
    let arguments = escape::unescape(&rest, diagnostics).just_attributes(diagnostics);
    let (repetition, lifecycle) = enabled::repetition(&content, diagnostics);
    if let Some(rest) = lifecycle {
        rest.body.content(&Expected::NOTHING, diagnostics);
    }
    let depends_on = meta::depends_on(&content, diagnostics);
    let providers = content.attribute("providers");
    let providers = providers.map(|argument| passed_providers(&argument.expr, diagnostics));
    Some(ModuleCall {
        name,
        source: content.attribute("source")?.expr.clone(),
        version: content.attribute("version").map(|it| it.expr.clone()),
        repetition,
        depends_on,
        ignore_nested_deprecations: constant::optional_bool(
            &content,
            "ignore_nested_deprecations",
            diagnostics,
        )
        .unwrap_or(false),
        providers: providers.unwrap_or_default(),
        arguments: arguments
            .into_iter()
            .map(|found| (found.name.clone(), found))
            .collect(),
        span: block.span.clone(),
    })
}

pub(super) fn passed_providers(expr: &Expr, diagnostics: &mut Diagnostics) -> Vec<PassedProvider> {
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
        let in_parent = provider::selection(&item.value, diagnostics);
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
