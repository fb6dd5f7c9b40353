//! Bodies, and reading them.
//!
//! JSON does not say whether a property is an attribute or a block, so a body of either syntax
//! is read through a list of what is [`Expected`] in it.

mod json;
mod native;

use std::collections::HashSet;
use std::sync::Arc;

use crate::{Diagnostic, Diagnostics, Expr, ObjectItem, Span};

/// The contents of a file or a block. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Body {
    items: Items,
    span: Span,
    /// What an earlier reading has taken out of it, and a stray name may also be a slip for.
    taken: &'static Expected<'static>,
}

#[derive(Clone, Debug)]
enum Items {
    Native(Arc<Content>),
    Json(Arc<[ObjectItem]>),
    /// A body followed by its overrides, in order.
    Layers(Arc<[Body]>),
}

impl Items {
    /// Bodies last as long as the run, and most have fewer items than a vector reserves room for.
    fn native(mut content: Content) -> Self {
        content.attributes.shrink_to_fit();
        content.blocks.shrink_to_fit();
        Self::Native(Arc::new(content))
    }
}

/// `name = expr`.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The name.
    pub name: Arc<str>,
    /// The value.
    pub expr: Expr,
    /// Where the name is.
    pub name_span: Span,
    /// From the name to the end of the value.
    pub span: Span,
}

/// `type "label" { body }`.
#[derive(Clone, Debug)]
pub struct Block {
    /// The first word.
    pub type_name: Arc<str>,
    /// As many labels as were expected.
    pub labels: Arc<[Label]>,
    /// What is between the braces.
    pub body: Body,
    /// Where the first word is.
    pub type_span: Span,
    /// The header: where a message about the whole block points.
    pub span: Span,
}

/// One label of a block.
#[derive(Clone, Debug)]
pub struct Label {
    /// Its text, without quotes.
    pub text: Arc<str>,
    /// Where it is.
    pub span: Span,
}

/// What a body may hold. Fill in the rest with `..Expected::NOTHING`.
#[derive(Clone, Copy, Debug)]
pub struct Expected<'a> {
    /// Attributes that must be there.
    pub required: &'a [&'a str],
    /// Attributes that may be there.
    pub optional: &'a [&'a str],
    /// Types of block, each with the names of its labels: `("resource", &["type", "name"])`.
    pub blocks: &'a [(&'a str, &'a [&'a str])],
}

impl<'a> Expected<'a> {
    /// No attribute and no block.
    pub const NOTHING: Expected<'static> = Expected {
        required: &[],
        optional: &[],
        blocks: &[],
    };

    fn has_attribute(&self, name: &str) -> bool {
        self.required.contains(&name) || self.optional.contains(&name)
    }

    fn labels_of(&self, type_name: &str) -> Option<&'a [&'a str]> {
        let (_, labels) = self.blocks.iter().find(|(name, _)| *name == type_name)?;
        Some(labels)
    }

    fn attribute_names(&self) -> impl Iterator<Item = &'a str> {
        self.required.iter().chain(self.optional).copied()
    }

    fn block_types(&self) -> impl Iterator<Item = &'a str> {
        self.blocks.iter().map(|(name, _)| *name)
    }
}

/// What was found in a body, in source order.
#[derive(Clone, Debug, Default)]
pub struct Content {
    /// The attributes; no two have the same name.
    pub attributes: Vec<Attribute>,
    /// The blocks.
    pub blocks: Vec<Block>,
}

impl Content {
    /// The attribute called `name`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|found| &*found.name == name)
    }

    /// The blocks of one type.
    pub fn blocks_of<'a>(&'a self, type_name: &'a str) -> impl Iterator<Item = &'a Block> {
        let is_wanted = move |block: &&Block| &*block.type_name == type_name;
        self.blocks.iter().filter(is_wanted)
    }

    /// An attribute replaces that of the same name; blocks replace all those of their type.
    fn override_with(&mut self, later: Content) {
        let names: HashSet<_> = later.attributes.iter().map(|found| &found.name).collect();
        self.attributes.retain(|found| !names.contains(&found.name));
        let types: HashSet<_> = later.blocks.iter().map(Block::generated_type).collect();
        self.blocks
            .retain(|block| !types.contains(block.generated_type()));
        self.attributes.extend(later.attributes);
        self.blocks.extend(later.blocks);
    }
}

impl Block {
    /// The type of block that this stands for: `a` for `dynamic "a"`.
    fn generated_type(&self) -> &str {
        match (&*self.type_name, self.labels.first()) {
            ("dynamic", Some(label)) => &label.text,
            (type_name, _) => type_name,
        }
    }
}

impl Body {
    /// A body with nothing in it. Messages about what it lacks point at `span`.
    pub fn empty(span: Span) -> Self {
        Self::from_content(Content::default(), span)
    }

    /// A body that holds `content`, as native syntax would.
    pub fn from_content(content: Content, span: Span) -> Self {
        Self {
            items: Items::native(content),
            span,
            taken: &Expected::NOTHING,
        }
    }

    pub(crate) fn from_json(properties: Vec<ObjectItem>, span: Span) -> Self {
        Self {
            items: Items::Json(properties.into()),
            span,
            taken: &Expected::NOTHING,
        }
    }

    /// This body as the rest of one that could also hold `taken`, which is then suggested too.
    #[must_use]
    pub fn rest_after(self, taken: &'static Expected<'static>) -> Self {
        Self { taken, ..self }
    }

    /// The whole body, with its braces.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// The opening brace: where a message about something missing points.
    pub fn start_span(&self) -> Span {
        let brace = usize::from(self.span.text().starts_with('{'));
        Span::new(&self.span.file, self.span.start..self.span.start + brace)
    }

    /// Reads what is expected, and reports all else.
    pub fn content(&self, expected: &Expected<'_>, diagnostics: &mut Diagnostics) -> Content {
        let (content, rest) = self.partial_content(expected, diagnostics);
        rest.reject_all([expected, self.taken], diagnostics);
        content
    }

    /// Reads what is expected, and returns all else as a body to be read later.
    pub fn partial_content(
        &self,
        expected: &Expected<'_>,
        diagnostics: &mut Diagnostics,
    ) -> (Content, Body) {
        let (content, rest) = self.split(expected, diagnostics);
        for name in expected.required {
            if content.attribute(name).is_none() {
                let detail = format!("The argument {name:?} is required, but is not set.");
                diagnostics.push(
                    Diagnostic::error("Missing required argument", detail)
                        .at(&self.start_span())
                        .hint(format!("Add a line \"{name} = ...\".")),
                );
            }
        }
        (content, rest)
    }

    /// Reads a body whose attributes have any names, such as `locals`, and reports blocks.
    pub fn just_attributes(&self, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
        match &self.items {
            Items::Native(content) => native::just_attributes(content, diagnostics),
            Items::Json(properties) => json::just_attributes(properties, diagnostics),
            Items::Layers(layers) => {
                let mut merged = Content::default();
                for layer in layers.iter() {
                    merged.override_with(Content {
                        attributes: layer.just_attributes(diagnostics),
                        blocks: Vec::new(),
                    });
                }
                merged.attributes
            }
        }
    }

    /// Whether native syntax writes a block of this type here, directly or with `dynamic`.
    pub fn has_block(&self, type_name: &str) -> bool {
        match &self.items {
            Items::Native(content) => {
                let mut blocks = content.blocks.iter();
                blocks.any(|block| block.generated_type() == type_name)
            }
            Items::Json(properties) => json::has_dynamic_block(properties, type_name),
            Items::Layers(layers) => layers.iter().any(|layer| layer.has_block(type_name)),
        }
    }

    /// Everything in the body, if it is in native syntax and so needs no [`Expected`].
    pub fn as_native(&self) -> Option<&Content> {
        match &self.items {
            Items::Native(content) => Some(content),
            Items::Json(_) | Items::Layers(_) => None,
        }
    }

    /// Whether the body holds nothing.
    pub fn is_empty(&self) -> bool {
        match &self.items {
            Items::Native(content) => content.attributes.is_empty() && content.blocks.is_empty(),
            Items::Json(properties) => properties.is_empty(),
            Items::Layers(layers) => layers.iter().all(Body::is_empty),
        }
    }

    /// This body as an override file changes it: each attribute of `later` replaces that of the
    /// same name, and its blocks replace all those of their type.
    pub fn overridden_by(&self, later: &Body) -> Body {
        let earlier = match &self.items {
            Items::Layers(layers) => layers,
            _ => std::slice::from_ref(self),
        };
        Body {
            items: Items::Layers(earlier.iter().chain([later]).cloned().collect()),
            span: self.span.clone(),
            taken: self.taken,
        }
    }

    fn split(&self, expected: &Expected<'_>, diagnostics: &mut Diagnostics) -> (Content, Body) {
        let (content, items) = match &self.items {
            Items::Native(all) => {
                let (content, rest) = native::split(all, expected, diagnostics);
                (content, Items::native(rest))
            }
            Items::Json(properties) => {
                let (content, rest) = json::split(properties, expected, diagnostics);
                (content, Items::Json(rest.into()))
            }
            Items::Layers(layers) => {
                let mut merged = Content::default();
                let rests = layers.iter().map(|layer| {
                    let (content, rest) = layer.split(expected, diagnostics);
                    merged.override_with(content);
                    rest
                });
                let items = Items::Layers(rests.collect());
                (merged, items)
            }
        };
        let (span, taken) = (self.span.clone(), self.taken);
        (content, Body { items, span, taken })
    }

    fn reject_all(&self, expected: [&Expected<'_>; 2], diagnostics: &mut Diagnostics) {
        match &self.items {
            Items::Native(content) => native::reject_all(content, expected, diagnostics),
            Items::Json(properties) => json::reject_all(properties, expected, diagnostics),
            Items::Layers(layers) => {
                for layer in layers.iter() {
                    layer.reject_all(expected, diagnostics);
                }
            }
        }
    }
}

/// The error for a name that is set twice.
pub(crate) fn duplicate(summary: &str, name: &str, first: &Span, second: &Span) -> Diagnostic {
    let detail = format!("{name:?} is already set on line {}.", first.line());
    Diagnostic::error(summary, detail)
        .at(second)
        .hint("Keep one of the two.")
}
