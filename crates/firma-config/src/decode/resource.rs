//! `resource` and `data` blocks.

use firma_syntax::{Block, Body, Content, Diagnostics, Expected, Span};

use super::{enabled, escape, lifecycle, meta, only_block, provider, provisioner};
use crate::address::{Mode, Resource};
use crate::{LocalProvider, ProviderReference, ResourceBlock};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &["count", "for_each", "provider", "depends_on"],
    blocks: &[("lifecycle", &[])],
};

pub(super) fn decode(mode: Mode, block: &Block, diagnostics: &mut Diagnostics) -> ResourceBlock {
    let (type_kind, name_kind) = match mode {
        Mode::Managed => ("resource type", "resource"),
        Mode::Data => ("data source", "data resource"),
        Mode::Ephemeral | Mode::Action | Mode::List => (mode.type_noun(), mode.type_noun()),
    };
    let type_name = meta::label(block, 0, type_kind, diagnostics);
    let address = Resource::new(
        mode,
        type_name,
        meta::label(block, 1, name_kind, diagnostics),
    );
    let type_span = block.labels[0].span.clone();
    let (content, body) = block.body.partial_content(&EXPECTED, diagnostics);
    let (provisioning, body) = match mode {
        Mode::Managed => provisioner::extract(&body, diagnostics),
        _ => (Default::default(), body),
    };
    let provider = content
        .attribute("provider")
        .and_then(|argument| provider::selection(&argument.expr, diagnostics))
        .unwrap_or_else(|| implied_provider(&address, &type_span));
    let (repetition, lifecycle) = enabled::repetition(&content, diagnostics);
    let lifecycle = lifecycle.map(|it| lifecycle::decode(mode, &it, diagnostics));
    ResourceBlock {
        address,
        repetition,
        provider,
        depends_on: meta::depends_on(&content, diagnostics),
        lifecycle: lifecycle.unwrap_or_default(),
        provisioning,
        body: escape::unescape(&body, diagnostics).rest_after(&EXPECTED),
        check: None,
        list_options: Default::default(),
        type_span,
        span: block.span.clone(),
    }
}

/// A block whose body is its `config` block. `content` is that block and the meta-arguments.
pub(super) fn around_config(
    mode: Mode,
    block: &Block,
    mut content: Content,
    diagnostics: &mut Diagnostics,
) -> ResourceBlock {
    let config = only_block(&content, "config", "Duplicate config block", diagnostics);
    let body = config.map_or_else(|| Body::empty(block.span.clone()), |it| it.body.clone());
    content.blocks.clear();
    let meta_arguments = Block {
        body: Body::from_content(content, block.body.span().clone()),
        ..block.clone()
    };
    ResourceBlock {
        body,
        ..decode(mode, &meta_arguments, diagnostics)
    }
}

fn implied_provider(address: &Resource, type_span: &Span) -> ProviderReference {
    let local = LocalProvider {
        name: address.implied_provider().into(),
        alias: None,
    };
    ProviderReference {
        local,
        key: None,
        span: type_span.clone(),
    }
}
