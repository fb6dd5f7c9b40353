//! `terraform` blocks.

use std::sync::Arc;

use firma_syntax::{Block, Body, Diagnostic, Diagnostics, Expected, SourceFile};

use super::language::{check_edition, check_version};
use super::overrides::{Overrides, is_override};
use super::{Decoder, declare, provider, repeated};
use crate::{Backend, ProviderMeta, Version, unsupported};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &["required_version", "language"],
    blocks: &[
        ("required_providers", &[]),
        ("encryption", &[]),
        ("provider_meta", &["provider"]),
        ("backend", &["type"]),
        ("cloud", &[]),
    ],
};

impl Decoder {
    /// Reads the `terraform` blocks of a folder's files, and nothing else in them.
    pub(crate) fn settings_of_files(&mut self, files: &[(Arc<SourceFile>, Body)]) {
        let expected = Expected {
            blocks: &[("terraform", &[])],
            ..Expected::NOTHING
        };
        let (mut overrides, mut bases) = (Overrides::default(), Vec::new());
        for (file, body) in files {
            let (content, _) = body.partial_content(&expected, &mut self.diagnostics);
            for block in content.blocks {
                match is_override(file.name()) {
                    true => overrides.add(block, &mut self.diagnostics),
                    false => bases.push(block),
                }
            }
        }
        for block in bases {
            self.settings(&overrides.apply(block));
        }
        self.finish_overrides(overrides);
    }

    pub(super) fn settings(&mut self, block: &Block) {
        let body = match &*self.module.dir {
            "." => block.body.clone(),
            _ => without_root_settings(&block.body, &mut self.diagnostics),
        };
        let body = unsupported::refuse_settings(&body, &mut self.diagnostics);
        let content = body.content(&EXPECTED, &mut self.diagnostics);
        if let Some(argument) = content.attribute("required_version") {
            let peer = ("Terraform", &Version::LANGUAGE);
            let constraints =
                check_version(&argument.name, &argument.expr, peer, &mut self.diagnostics);
            self.module.required_version.merge(&constraints);
        }
        if let Some(argument) = content.attribute("language") {
            self.diagnostics
                .take(check_edition(&argument.expr, "TF2021"));
        }
        content
            .blocks_of("required_providers")
            .for_each(|block| self.required_providers(block));
        content
            .blocks_of("encryption")
            .for_each(|block| self.encryption(block));
        content
            .blocks_of("provider_meta")
            .for_each(|block| self.provider_meta(block));
        content
            .blocks_of("backend")
            .chain(content.blocks_of("cloud"))
            .for_each(|block| self.backend(block));
    }

    fn required_providers(&mut self, block: &Block) {
        if let Some(first) = &self.required_providers {
            let summary = "Duplicate required providers configuration";
            self.diagnostics.push(repeated(summary, block, first));
            return;
        }
        self.required_providers = Some(block.span.clone());
        for entry in block.body.just_attributes(&mut self.diagnostics) {
            let required = provider::requirement(&entry, &mut self.diagnostics);
            self.module.required_providers.insert(entry.name, required);
        }
    }

    fn provider_meta(&mut self, block: &Block) {
        let label = &block.labels[0];
        self.diagnostics
            .take(provider::check_local_name(&label.text, &label.span));
        let meta = ProviderMeta {
            body: block.body.clone(),
            span: block.span.clone(),
        };
        declare(
            &mut self.module.provider_metas,
            label.text.clone(),
            meta,
            &mut self.diagnostics,
        );
    }

    fn backend(&mut self, block: &Block) {
        let diagnostics = &mut self.diagnostics;
        if let Some(first) = &self.module.backend {
            diagnostics.push(repeated(
                "Duplicate backend configuration",
                block,
                &first.span,
            ));
            return;
        }
        let label = block.labels.first();
        if let Some(label) = label.filter(|it| &*it.text == Backend::CLOUD) {
            let detail = "There is no backend of type \"cloud\".";
            let error = Diagnostic::error("Unsupported backend type", detail).at(&label.span);
            diagnostics.push(error.hint("Write a \"cloud\" block in its place."));
            return;
        }
        self.module.backend = Some(Backend {
            type_name: label.map_or(Backend::CLOUD.into(), |it| it.text.clone()),
            body: block.body.clone(),
            span: block.span.clone(),
        });
    }
}

/// Takes out, with a warning, the blocks that count only in the root module.
fn without_root_settings(body: &Body, diagnostics: &mut Diagnostics) -> Body {
    let expected = Expected {
        blocks: &[("cloud", &[]), ("encryption", &[])],
        ..Expected::NOTHING
    };
    let (found, rest) = body.partial_content(&expected, diagnostics);
    diagnostics.extend(found.blocks.iter().map(|block| {
        let summary = format!(
            "The {} block of a called module is ignored",
            block.type_name
        );
        let detail = "Only the root module says where and how the state is kept.";
        Diagnostic::warning(summary, detail).at(&block.span)
    }));
    rest
}
