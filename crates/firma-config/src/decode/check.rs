//! `check` blocks.

use std::sync::Arc;

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Span};

use super::{Declaration, Decoder, declare, meta, repeated, resource};
use crate::address::Mode;
use crate::{Check, ResourceBlock};

const EXPECTED: Expected<'_> = Expected {
    blocks: &[("data", &["type", "name"]), ("assert", &[])],
    ..Expected::NOTHING
};

impl Decoder {
    pub(super) fn check(&mut self, block: &Block) {
        let diagnostics = &mut self.diagnostics;
        let name = meta::label(block, 0, "check block", diagnostics);
        let content = block.body.content(&EXPECTED, diagnostics);
        let asserts = meta::conditions(&content, "assert", diagnostics);
        if asserts.is_empty() {
            let detail = "A check block needs at least one valid assert block.";
            diagnostics.push(Diagnostic::error("Zero assert blocks", detail).at(&block.span));
        }
        let mut nested = content.blocks_of("data");
        let data = nested.next().map(|first| {
            let error = |other| repeated("Multiple data resource blocks", other, &first.span);
            let errors = nested.map(|other| error(other).hint("Give each a check of its own."));
            diagnostics.extend(errors);
            let found = scoped_data(&name, first, diagnostics);
            let address = found.address.clone();
            let resources = &mut self.module.resources;
            declare(resources, address.clone(), found.into(), diagnostics);
            address
        });
        let check = Check {
            name: name.clone(),
            data,
            asserts,
            span: block.span.clone(),
        };
        declare(&mut self.module.checks, name, check.into(), diagnostics);
    }
}

fn scoped_data(check: &Arc<str>, block: &Block, diagnostics: &mut Diagnostics) -> ResourceBlock {
    let forbidden = Expected {
        optional: &["count", "for_each"],
        blocks: &[("lifecycle", &[])],
        ..Expected::NOTHING
    };
    let (found, body) = block.body.partial_content(&forbidden, diagnostics);
    diagnostics.extend(found.attributes.iter().map(|argument| {
        let summary = format!("Invalid {:?} attribute", argument.name);
        let detail = "The data source of a check block has exactly one instance.";
        Diagnostic::error(summary, detail).at(&argument.name_span)
    }));
    diagnostics.extend(found.blocks.iter().map(|lifecycle| {
        let detail = "The conditions on the data source of a check block are its assert blocks.";
        Diagnostic::error("Invalid lifecycle block", detail).at(&lifecycle.span)
    }));
    let rest = Block {
        body,
        ..block.clone()
    };
    ResourceBlock {
        check: Some(check.clone()),
        ..resource::decode(Mode::Data, &rest, diagnostics)
    }
}

impl Declaration for Arc<Check> {
    fn kind(&self) -> String {
        format!("check {:?} configuration", self.name)
    }

    fn span(&self) -> &Span {
        &self.span
    }
}
