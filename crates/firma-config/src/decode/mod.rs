//! Turns the bodies of a folder's files into a [`Module`].
//!
//! Each kind of block has a file here. A block with errors is kept as far as it can be read, so
//! that one run reports as much as it can.

mod action;
mod call;
mod check;
pub(crate) mod constant;
mod enabled;
pub(crate) mod encryption;
mod escape;
mod import;
mod language;
mod lifecycle;
mod meta;
mod moved;
mod output;
mod overrides;
mod provider;
mod provisioner;
mod query;
mod removed;
mod resource;
mod settings;
pub(crate) mod testing;
mod variable;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Display;
use std::sync::Arc;

use firma_syntax::{
    Attribute, Block, Body, Content, Diagnostic, Diagnostics, Expected, SourceFile, Span,
};

use self::overrides::{Overrides, is_override};
use crate::address::Mode;
use crate::{Module, ModuleCall, Output, ProviderBlock, ProviderMeta, ResourceBlock, Variable};

const FILE: Expected<'_> = Expected {
    blocks: &[
        ("terraform", &[]),
        ("language", &[]),
        ("provider", &["name"]),
        ("variable", &["name"]),
        ("locals", &[]),
        ("output", &["name"]),
        ("module", &["name"]),
        ("resource", &["type", "name"]),
        ("data", &["type", "name"]),
        ("ephemeral", &["type", "name"]),
        ("action", &["type", "name"]),
        ("check", &["name"]),
        ("moved", &[]),
        ("import", &[]),
        ("removed", &[]),
    ],
    ..Expected::NOTHING
};

/// Gathers a module from its files.
pub(crate) struct Decoder {
    module: Module,
    /// The module's one `required_providers` block.
    required_providers: Option<Span>,
    pub(crate) diagnostics: Diagnostics,
}

impl Decoder {
    pub(crate) fn new(dir: &str) -> Self {
        Self {
            module: Module {
                dir: dir.into(),
                ..Module::default()
            },
            required_providers: None,
            diagnostics: Diagnostics::new(),
        }
    }

    /// Reads all the files of the folder, which are in the order of their names.
    pub(crate) fn files(&mut self, files: &[(Arc<SourceFile>, Body)]) {
        self.module.files = files.iter().map(|(file, _)| file.name().into()).collect();
        // The base of an override may be in a file that could not be read.
        let has_all_files = !self.diagnostics.has_errors();
        let mut overrides = Overrides::default();
        for (_, body) in files.iter().filter(|(file, _)| is_override(file.name())) {
            for block in self.blocks_of(body) {
                overrides.add(block, &mut self.diagnostics);
            }
        }
        for (_, body) in files.iter().filter(|(file, _)| !is_override(file.name())) {
            let first = self.diagnostics.len();
            for block in self.blocks_of(body) {
                self.block(&overrides.apply(block));
            }
            self.diagnostics[first..].sort_by_key(|it| it.span.as_ref().map(|span| span.start));
        }
        if has_all_files {
            self.finish_overrides(overrides);
        }
    }

    fn blocks_of(&mut self, file: &Body) -> Vec<Block> {
        file.content(&FILE, &mut self.diagnostics).blocks
    }

    pub(crate) fn finish(mut self) -> (Module, Diagnostics) {
        provider::check_distinct(&self.module, &mut self.diagnostics);
        (self.module, self.diagnostics)
    }

    fn block(&mut self, block: &Block) {
        let Self {
            module,
            diagnostics,
            ..
        } = self;
        match &*block.type_name {
            "terraform" => self.settings(block),
            "language" => language::check(block, diagnostics),
            "provider" => {
                if let Some(found) = provider::decode(block, diagnostics) {
                    declare(
                        &mut module.providers,
                        found.local.clone(),
                        found.into(),
                        diagnostics,
                    );
                }
            }
            "variable" => {
                let found = variable::decode(block, diagnostics);
                declare(
                    &mut module.variables,
                    found.name.clone(),
                    found.into(),
                    diagnostics,
                );
            }
            "locals" => {
                for found in block.body.just_attributes(diagnostics) {
                    meta::check_name("local value", &found.name, &found.name_span, diagnostics);
                    declare(&mut module.locals, found.name.clone(), found, diagnostics);
                }
            }
            "output" => {
                if let Some(found) = output::decode(block, diagnostics) {
                    declare(
                        &mut module.outputs,
                        found.name.clone(),
                        found.into(),
                        diagnostics,
                    );
                }
            }
            "module" => {
                if let Some(found) = call::decode(block, diagnostics) {
                    declare(
                        &mut module.calls,
                        found.name.clone(),
                        found.into(),
                        diagnostics,
                    );
                }
            }
            "moved" => module.moved.extend(moved::decode(block, diagnostics)),
            "import" => module.imports.extend(import::decode(block, diagnostics)),
            "removed" => module.removed.extend(removed::decode(block, diagnostics)),
            "check" => self.check(block),
            keyword => {
                let found = match Mode::of_keyword(keyword).unwrap_or(Mode::Managed) {
                    Mode::Action => action::decode(block, diagnostics),
                    Mode::List => query::list(block, diagnostics),
                    mode => resource::decode(mode, block, diagnostics),
                };
                declare(
                    &mut module.resources,
                    found.address.clone(),
                    found.into(),
                    diagnostics,
                );
            }
        }
    }
}

/// Something that a module has only one of under each name.
trait Declaration {
    /// What follows "Duplicate" in the error.
    fn kind(&self) -> String;

    fn span(&self) -> &Span;
}

macro_rules! declarations {
    ($($name:ty => $kind:literal,)*) => {$(
        impl Declaration for $name {
            fn kind(&self) -> String {
                $kind.to_owned()
            }

            fn span(&self) -> &Span {
                &self.span
            }
        }
    )*};
}

declarations! {
    Arc<ProviderBlock> => "provider configuration",
    Arc<Variable> => "variable declaration",
    Attribute => "local value definition",
    Arc<Output> => "output definition",
    Arc<ModuleCall> => "module call",
    ProviderMeta => "provider_meta block",
}

impl Declaration for Arc<ResourceBlock> {
    fn kind(&self) -> String {
        let keyword = self.address.mode.keyword();
        format!("{keyword} {:?} configuration", self.address.type_name)
    }

    fn span(&self) -> &Span {
        &self.span
    }
}

fn declare<K: Ord + Display, V: Declaration>(
    declared: &mut BTreeMap<K, V>,
    name: K,
    value: V,
    diagnostics: &mut Diagnostics,
) {
    match declared.entry(name) {
        Entry::Vacant(entry) => drop(entry.insert(value)),
        Entry::Occupied(first) => {
            let detail = format!(
                "\"{}\" is already declared at {}.",
                first.key(),
                first.get().span()
            );
            diagnostics.push(
                Diagnostic::error(format!("Duplicate {}", value.kind()), detail)
                    .at(value.span())
                    .hint("Remove one of the two, or give it a name of its own."),
            );
        }
    }
}

/// The first block of a type of which there may be only one. `summary` is the error for any other.
fn only_block<'a>(
    content: &'a Content,
    type_name: &'a str,
    summary: &str,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Block> {
    let mut blocks = content.blocks_of(type_name);
    let first = blocks.next()?;
    diagnostics.extend(blocks.map(|other| repeated(summary, other, &first.span)));
    Some(first)
}

/// The error for a second block where only one is allowed.
fn repeated(summary: &str, block: &Block, first: &Span) -> Diagnostic {
    let detail = format!("There is already a {} block at {first}.", block.type_name);
    Diagnostic::error(summary, detail)
        .at(&block.span)
        .hint("Merge the two into one.")
}
