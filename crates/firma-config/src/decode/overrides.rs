//! Override files, whose blocks are laid over those of the same name in the other files.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Block, Body, Content, Diagnostic, Diagnostics, Expected};

use super::Decoder;
use crate::encryption;

/// Whether the file at `path` is `override.tf`, `*_override.tf` or another form of either.
pub(super) fn is_override(path: &str) -> bool {
    let path = path.strip_suffix(".json").unwrap_or(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

/// The blocks of a module's override files, in the order of those files.
#[derive(Default)]
pub(super) struct Overrides {
    /// Those that have not met their base yet, by type, labels and alias.
    labelled: BTreeMap<Vec<Arc<str>>, Vec<Block>>,
    /// `locals` and `terraform` blocks.
    others: Vec<Block>,
    sets_version: bool,
}

impl Overrides {
    pub(super) fn add(&mut self, block: Block, diagnostics: &mut Diagnostics) {
        if block.labels.is_empty() {
            self.sets_version |= &*block.type_name == "terraform"
                && !split(&block.body, &VERSION).0.attributes.is_empty();
            self.others.push(block);
        } else if &*block.type_name == "check" {
            let detail = "They belong in ordinary files.";
            let error = Diagnostic::error("Can't override check blocks", detail);
            diagnostics.push(error.at(&block.span));
        } else {
            refuse_additions(&block.body, diagnostics);
            self.labelled.entry(key(&block)).or_default().push(block);
        }
    }

    /// `base` with all that overrides it.
    pub(super) fn apply(&mut self, mut base: Block) -> Block {
        if self.sets_version && &*base.type_name == "terraform" {
            base.body = split(&base.body, &VERSION).1;
        }
        if !self.labelled.is_empty() {
            for later in self.labelled.remove(&key(&base)).unwrap_or_default() {
                base.body = merge(&base.body, &later.body);
            }
        }
        base
    }
}

impl Decoder {
    /// Deals with the overrides that are left once every other file has been read.
    pub(super) fn finish_overrides(&mut self, mut overrides: Overrides) {
        for block in std::mem::take(&mut overrides.others) {
            match &*block.type_name {
                "terraform" => self.override_settings(&block),
                "locals" => self.override_locals(&block),
                other => {
                    let summary = format!("Cannot override '{other}' blocks");
                    let error = Diagnostic::error(summary, "They belong in ordinary files.");
                    self.diagnostics.push(error.at(&block.span));
                }
            }
        }
        let firsts = overrides.labelled.values().filter_map(|all| all.first());
        for block in firsts.cloned().collect::<Vec<_>>() {
            match missing_base(&block) {
                Some(error) => self.diagnostics.push(error),
                None => self.block(&overrides.apply(block)),
            }
        }
    }

    /// A backend replaces the one before, and a required provider that of the same name.
    fn override_settings(&mut self, block: &Block) {
        let backend = self.module.backend.take();
        let encryption = self.module.encryption.take();
        self.required_providers = None;
        self.settings(block);
        self.module.encryption = encryption::merge(encryption, self.module.encryption.take());
        self.module.backend = self.module.backend.take().or(backend);
    }

    fn override_locals(&mut self, block: &Block) {
        for local in block.body.just_attributes(&mut self.diagnostics) {
            match self.module.locals.get_mut(&local.name) {
                Some(base) => *base = local,
                None => {
                    let summary = "Missing base local value definition to override";
                    let error = Diagnostic::error(summary, NO_BASE).at(&local.name_span);
                    self.diagnostics.push(error);
                }
            }
        }
    }
}

const NO_BASE: &str = "An override file can only change what another file of its folder declares.";

const VERSION: Expected<'_> = Expected {
    optional: &["required_version"],
    ..Expected::NOTHING
};

const LIFECYCLE: Expected<'_> = Expected {
    blocks: &[("lifecycle", &[])],
    ..Expected::NOTHING
};

/// Mistakes in `body` are left for its decoding to report.
fn split(body: &Body, expected: &Expected<'_>) -> (Content, Body) {
    body.partial_content(expected, &mut Diagnostics::new())
}

fn key(block: &Block) -> Vec<Arc<str>> {
    let labels = block.labels.iter().map(|label| label.text.clone());
    let mut key = Vec::from_iter([block.type_name.clone()].into_iter().chain(labels));
    key.extend(alias(block));
    key
}

fn alias(block: &Block) -> Option<Arc<str>> {
    let expected = Expected {
        optional: &["alias"],
        ..Expected::NOTHING
    };
    let provider = Some(block).filter(|it| &*it.type_name == "provider")?;
    let (content, _) = split(&provider.body, &expected);
    content.attribute("alias")?.expr.as_str().cloned()
}

/// Nested blocks replace all those of their type, but `lifecycle` is merged argument by argument.
fn merge(base: &Body, later: &Body) -> Body {
    let merged = base.overridden_by(later);
    let [ours, mut theirs] = [base, later].map(|body| split(body, &LIFECYCLE).0);
    let ([ours], [lifecycle]) = (&ours.blocks[..], &mut theirs.blocks[..]) else {
        return merged;
    };
    lifecycle.body = ours.body.overridden_by(&lifecycle.body);
    merged.overridden_by(&Body::from_content(theirs, later.span().clone()))
}

/// Replacing a dependency or a condition would quietly drop the base's.
fn refuse_additions(body: &Body, diagnostics: &mut Diagnostics) {
    let expected = Expected {
        optional: &["depends_on"],
        blocks: &[
            ("lifecycle", &[]),
            ("precondition", &[]),
            ("postcondition", &[]),
            ("validation", &[]),
        ],
        ..Expected::NOTHING
    };
    let detail = "This can be set only in the block that is overridden.";
    let (content, _) = split(body, &expected);
    for argument in &content.attributes {
        let error = Diagnostic::error("Unsupported override", detail);
        diagnostics.push(error.at(&argument.expr.span));
    }
    for block in &content.blocks {
        match &*block.type_name {
            "lifecycle" => refuse_additions(&block.body, diagnostics),
            other => {
                let summary = format!("Can't override {other} blocks");
                diagnostics.push(Diagnostic::error(summary, detail).at(&block.span));
            }
        }
    }
}

/// A provider's default configuration always exists, and so needs no base.
fn missing_base(block: &Block) -> Option<Diagnostic> {
    let summary = match &*block.type_name {
        "provider" => alias(block).and(Some("Missing base provider configuration for override"))?,
        "variable" => "Missing base variable declaration to override",
        "output" => "Missing base output definition to override",
        "module" => "Missing module call to override",
        "data" => "Missing data resource to override",
        _ => "Missing resource to override",
    };
    Some(Diagnostic::error(summary, NO_BASE).at(&block.span))
}
