//! OpenTofu's `enabled`, which stands in a `lifecycle` block.

use firma_syntax::{Block, Content, Diagnostic, Diagnostics, Expected};

use super::{meta, only_block};
use crate::Repetition;

const ENABLED: Expected<'_> = Expected {
    optional: &["enabled"],
    ..Expected::NOTHING
};

/// How many instances the block with `content` has, and the rest of its `lifecycle` block.
pub(super) fn repetition(
    content: &Content,
    diagnostics: &mut Diagnostics,
) -> (Repetition, Option<Block>) {
    let repetition = meta::repetition(content, diagnostics);
    let lifecycle = only_block(
        content,
        "lifecycle",
        "Duplicate lifecycle block",
        diagnostics,
    );
    let Some(mut lifecycle) = lifecycle.cloned() else {
        return (repetition, None);
    };
    let found;
    (found, lifecycle.body) = lifecycle.body.partial_content(&ENABLED, diagnostics);
    let Some(enabled) = found.attribute("enabled") else {
        return (repetition, Some(lifecycle));
    };
    for (name, both) in [
        ("count", r#""count" and "enabled""#),
        ("for_each", r#""enabled" and "for_each""#),
    ] {
        diagnostics.extend(content.attribute(name).map(|other| {
            let detail = "Only a block with a single instance can be switched off.";
            Diagnostic::error(format!("Invalid combination of {both}"), detail)
                .at(&other.name_span)
                .hint("Remove one of the two.")
        }));
    }
    (Repetition::Enabled(enabled.expr.clone()), Some(lifecycle))
}
