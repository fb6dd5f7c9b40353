//! OpenTofu's `language` blocks, and what they share with the `terraform` block.

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr};

use super::constant;
use crate::{Constraints, Version, unsupported};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &["edition", "experiments"],
    blocks: &[("compatible_with", &[])],
};

/// The other arguments of a `compatible_with` block are for other programs.
const COMPATIBLE_WITH: Expected<'_> = Expected {
    optional: &["opentofu"],
    ..Expected::NOTHING
};

/// Such a block only says which programs can read the module, so nothing of it is kept.
pub(super) fn check(block: &Block, diagnostics: &mut Diagnostics) {
    let content = block.body.content(&EXPECTED, diagnostics);
    if let Some(argument) = content.attribute("edition") {
        diagnostics.take(check_edition(&argument.expr, "tofu2024"));
    }
    diagnostics.extend(
        content
            .attribute("experiments")
            .and_then(unsupported::experiments),
    );
    for block in content.blocks_of("compatible_with") {
        let (content, _) = block.body.partial_content(&COMPATIBLE_WITH, diagnostics);
        if let Some(argument) = content.attribute("opentofu") {
            let peer = ("OpenTofu", &Version::OPENTOFU);
            check_version(&argument.name, &argument.expr, peer, diagnostics);
        }
    }
}

pub(super) fn check_edition(expr: &Expr, only: &str) -> Result<(), Diagnostic> {
    let summary = match expr.as_keyword() {
        Some(edition) if *edition == *only => return Ok(()),
        Some(_) => "Unsupported language edition",
        None => "Invalid language edition",
    };
    let detail = format!("The only edition is {only}, without quotes.");
    Err(Diagnostic::error(summary, detail).at(&expr.span))
}

/// Needing a newer language is an error. Pinning an older one is common in configurations that
/// still mean the same, and is only a warning.
pub(super) fn check_version(
    argument: &str,
    expr: &Expr,
    (peer, ours): (&str, &Version),
    diagnostics: &mut Diagnostics,
) -> Constraints {
    let constraints = constant::constraints(argument, expr, Constraints::for_language);
    let Some(constraints) = diagnostics.take(constraints) else {
        return Constraints::default();
    };
    let detail =
        format!("firma implements the language of {peer} {ours}, and this asks for {constraints}.");
    if constraints.need_newer_than(ours) {
        diagnostics.push(
            Diagnostic::error(format!("Unsupported {peer} Core version"), detail)
                .at(&expr.span)
                .hint("Use a newer firma, or lower the constraint if nothing newer is needed."),
        );
    } else if !constraints.allows(ours) {
        diagnostics.push(
            Diagnostic::warning(
                format!("Configuration pins an older {peer} version"),
                detail,
            )
            .at(&expr.span)
            .hint(match constraints.locks_out_of_states() {
                true => "firma writes no state while this pin stands.",
                false => "firma goes on, and writes a state that the pinned version reads.",
            }),
        );
    }
    constraints
}
