//! `_` blocks, whose contents are never taken for meta-arguments.

use std::collections::HashMap;

use firma_syntax::{Body, Diagnostic, Diagnostics, Expected};

use super::only_block;

const ESCAPE: Expected<'_> = Expected {
    blocks: &[("_", &[])],
    ..Expected::NOTHING
};

/// `body`, whose meta-arguments have been taken out, with the contents of its `_` block in place
/// of that block.
pub(super) fn unescape(body: &Body, diagnostics: &mut Diagnostics) -> Body {
    let (content, rest) = body.partial_content(&ESCAPE, diagnostics);
    let Some(first) = only_block(&content, "_", "Duplicate escaping block", diagnostics) else {
        return rest;
    };
    check_distinct(&rest, &first.body, diagnostics);
    match (rest.as_native(), first.body.as_native()) {
        (Some(outer), Some(inner)) if !diagnostics.has_errors() => {
            let mut both = outer.clone();
            both.attributes.extend_from_slice(&inner.attributes);
            both.blocks.extend_from_slice(&inner.blocks);
            Body::from_content(both, rest.span().clone())
        }
        _ => rest.overridden_by(&first.body),
    }
}

fn check_distinct(outer: &Body, inner: &Body, diagnostics: &mut Diagnostics) {
    let [outer, inner] = [outer, inner].map(|it| it.just_attributes(&mut Diagnostics::new()));
    let outer: HashMap<_, _> = outer.iter().map(|it| (&it.name, it)).collect();
    for second in &inner {
        if let Some(first) = outer.get(&second.name) {
            let detail = format!("{:?} is already set at {}.", first.name, first.name_span);
            diagnostics.push(
                Diagnostic::error("Duplicate argument", detail)
                    .at(&second.name_span)
                    .hint("Keep one of the two."),
            );
        }
    }
}
