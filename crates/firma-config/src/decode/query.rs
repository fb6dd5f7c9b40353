//! Query files, and their `list` blocks.

use firma_syntax::{Block, Body, Diagnostic, Diagnostics, Expected};

use super::{Decoder, resource};
use crate::address::Mode;
use crate::{ListOptions, ResourceBlock};

const FILE: Expected<'_> = Expected {
    blocks: &[
        ("list", &["type", "name"]),
        ("provider", &["name"]),
        ("variable", &["name"]),
        ("locals", &[]),
    ],
    ..Expected::NOTHING
};

const LIST: Expected<'_> = Expected {
    required: &[],
    optional: &["provider", "count", "for_each", "include_resource", "limit"],
    blocks: &[("config", &[])],
};

impl Decoder {
    /// Adds the blocks of a query file to the module. No override applies to them.
    pub(crate) fn query_file(&mut self, file: &Body) {
        for block in file.content(&FILE, &mut self.diagnostics).blocks {
            self.block(&block);
        }
    }
}

pub(super) fn list(block: &Block, diagnostics: &mut Diagnostics) -> ResourceBlock {
    let content = block.body.content(&LIST, diagnostics);
    let expr = |name| content.attribute(name).map(|it| it.expr.clone());
    let list_options = ListOptions {
        include_resource: expr("include_resource"),
        limit: expr("limit"),
        has_config: content.blocks_of("config").next().is_some(),
    };
    let names_provider = expr("provider").is_some();
    let list = resource::around_config(Mode::List, block, content, diagnostics);
    if !names_provider {
        let detail = "A list block must name its provider.";
        diagnostics.push(
            Diagnostic::error("Missing \"provider\" attribute", detail)
                .at(&block.span)
                .hint(format!("Add provider = {}.", list.provider.local)),
        );
    }
    ResourceBlock {
        list_options,
        ..list
    }
}
