//! `output` blocks.

use firma_syntax::{Block, Diagnostics, Expected};

use super::{constant, meta, variable};
use crate::Output;

const EXPECTED: Expected<'_> = Expected {
    required: &["value"],
    optional: &[
        "description",
        "sensitive",
        "depends_on",
        "type",
        "ephemeral",
        "deprecated",
    ],
    blocks: &[("precondition", &[])],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<Output> {
    let content = block.body.content(&EXPECTED, diagnostics);
    Some(Output {
        name: meta::label(block, 0, "output", diagnostics),
        description: constant::optional_string(&content, "description", diagnostics),
        constraint: (content.attribute("type"))
            .and_then(|ty| diagnostics.take(variable::constraint(&ty.expr))),
        sensitive: constant::optional_bool(&content, "sensitive", diagnostics).unwrap_or(false),
        ephemeral: constant::optional_bool(&content, "ephemeral", diagnostics).unwrap_or(false),
        deprecated: meta::deprecation(&content, diagnostics),
        depends_on: meta::depends_on(&content, diagnostics),
        preconditions: meta::conditions(&content, "precondition", diagnostics),
        expr: content.attribute("value")?.expr.clone(),
        span: block.span.clone(),
    })
}
