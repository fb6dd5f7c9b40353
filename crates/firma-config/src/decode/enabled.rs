//! OpenTofu's `enabled`, which stands in a `lifecycle` block.

use firma_syntax::{Block, Content, Diagnostic, Diagnostics, Expected};

use super::{meta, repeated};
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
    let mut blocks = content.blocks_of("lifecycle");
    let Some(mut lifecycle) = blocks.next().cloned() else {
        return (repetition, None);
    };
    diagnostics.extend(blocks.map(|it| repeated("Duplicate lifecycle block", it, &lifecycle.span)));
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
