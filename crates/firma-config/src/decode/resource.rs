//! `resource` and `data` blocks.

use firma_syntax::{Block, Diagnostics, Expected, Span};

use super::{escape, lifecycle, meta, provider, repeated};
use crate::address::{Mode, Resource};
use crate::unsupported::{self, Place};
use crate::{Lifecycle, LocalProvider, ProviderReference, ResourceBlock};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &["count", "for_each", "provider", "depends_on"],
    blocks: &[("lifecycle", &[])],
};

pub(super) fn decode(mode: Mode, block: &Block, diagnostics: &mut Diagnostics) -> ResourceBlock {
    let (place, type_kind, name_kind) = match mode {
        Mode::Managed => (Place::Resource, "resource type", "resource"),
        Mode::Data => (Place::Data, "data source", "data resource"),
        Mode::Ephemeral | Mode::Action => (Place::Data, mode.type_noun(), mode.type_noun()),
    };
    let type_name = meta::label(block, 0, type_kind, diagnostics);
    let address = Resource::new(
        mode,
        type_name,
        meta::label(block, 1, name_kind, diagnostics),
    );
    let type_span = block.labels[0].span.clone();
    let body = unsupported::refuse_in(place, &block.body, diagnostics);
    let (content, body) = body.partial_content(&EXPECTED, diagnostics);
    let provider = content
        .attribute("provider")
        .and_then(|argument| provider::reference(&argument.expr, diagnostics))
        .unwrap_or_else(|| implied_provider(&address, &type_span));
    let lifecycle = match &content.blocks[..] {
        [] => Lifecycle::default(),
        [first, others @ ..] => {
            let error = |other| repeated("Duplicate lifecycle block", other, &first.span);
            diagnostics.extend(others.iter().map(error));
            lifecycle::decode(mode, first, diagnostics)
        }
    };
    ResourceBlock {
        address,
        repetition: meta::repetition(&content, diagnostics),
        provider,
        depends_on: meta::depends_on(&content, diagnostics),
        lifecycle,
        body: escape::unescape(&body, diagnostics),
        check: None,
        type_span,
        span: block.span.clone(),
    }
}

fn implied_provider(address: &Resource, type_span: &Span) -> ProviderReference {
    let local = LocalProvider {
        name: address.implied_provider().into(),
        alias: None,
    };
    ProviderReference {
        local,
        span: type_span.clone(),
    }
}
