//! What a body holds under a schema, before anything is evaluated.

use std::sync::Arc;

use firma_syntax::{Attribute, Block, Body, Diagnostic, Diagnostics, Expected, Expr, Span};
use firma_value::Type;
use firma_value::schema::{self, NestedBlock, Nesting};

const DYNAMIC: &str = "dynamic";

/// The attributes and blocks of a body, in source order.
pub(super) struct Layout {
    pub(super) attributes: Vec<Attribute>,
    pub(super) blocks: Vec<Written>,
}

/// A nested block as it is written.
pub(super) struct Written {
    /// The type of block that it stands for.
    pub(super) name: Arc<str>,
    /// For a `dynamic` block, its `content`.
    pub(super) body: Body,
    pub(super) span: Span,
    pub(super) form: Form,
}

pub(super) enum Form {
    Static { label: Option<Arc<str>> },
    Dynamic(Generator),
}

/// The arguments of a `dynamic` block.
pub(super) struct Generator {
    pub(super) for_each: Expr,
    pub(super) iterator: Arc<str>,
    pub(super) label: Option<Expr>,
}

impl Layout {
    pub(super) fn read(body: &Body, schema: &schema::Block, errors: &mut Diagnostics) -> Self {
        let (mut required, mut optional) = (Vec::new(), Vec::new());
        let mut blocks: Vec<(&str, &[&str])> = Vec::new();
        for (name, attribute) in schema.attributes() {
            if holds_objects(attribute) && body.has_block(name) {
                blocks.push((name, &[]));
            } else if attribute.required {
                required.push(&**name);
            } else {
                optional.push(&**name);
            }
        }
        for (name, nested) in schema.blocks() {
            let is_map = nested.nesting == Nesting::Map;
            blocks.push((name, if is_map { &["key"] } else { &[] }));
        }
        let can_generate = !schema.blocks().contains_key(DYNAMIC);
        if can_generate {
            blocks.push((DYNAMIC, &["type"]));
        }
        let expected = Expected {
            required: &required,
            optional: &optional,
            blocks: &blocks,
        };
        let content = body.content(&expected, errors);
        let written = content.blocks.into_iter().filter_map(|block| {
            if can_generate && &*block.type_name == DYNAMIC {
                errors.take(Written::dynamic(&block, &blocks[..blocks.len() - 1]))
            } else {
                Some(Written::fixed(block))
            }
        });
        Self {
            blocks: written.collect(),
            attributes: content.attributes,
        }
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|found| &*found.name == name)
    }

    pub(super) fn blocks_of(&self, name: &str) -> Vec<&Written> {
        let blocks = self.blocks.iter();
        blocks.filter(|block| &*block.name == name).collect()
    }
}

impl Written {
    fn fixed(block: Block) -> Self {
        let label = block.labels.first().map(|label| label.text.clone());
        Self {
            name: block.type_name,
            body: block.body,
            span: block.span,
            form: Form::Static { label },
        }
    }

    /// Reads a `dynamic` block, which may make blocks of the given `types`.
    fn dynamic(block: &Block, types: &[(&str, &[&str])]) -> Result<Self, Diagnostics> {
        let name = block
            .labels
            .first()
            .map(|label| label.text.clone())
            .unwrap_or_default();
        let Some((_, labels)) = types.iter().find(|(known, _)| **known == *name) else {
            let detail = format!("There are no blocks of type {name:?} here.");
            let error = Diagnostic::error("Unsupported block type", detail).at(&block.span);
            return Err(error
                .suggesting(&name, types.iter().map(|(known, _)| known))
                .into());
        };
        let expected = Expected {
            required: if labels.is_empty() {
                &["for_each"]
            } else {
                &["for_each", "labels"]
            },
            optional: &["iterator"],
            blocks: &[("content", &[])],
        };
        let mut errors = Diagnostics::new();
        let content = block.body.content(&expected, &mut errors);
        let argument = |name| content.attribute(name).map(|found| &found.expr);
        let iterator = argument("iterator").and_then(|expr| errors.take(iterator_name(expr)));
        let label = argument("labels").and_then(|expr| errors.take(only_label(expr)));
        let body = errors.take(only_content(&content.blocks, block));
        let (Some(for_each), Some(body), false) = (argument("for_each"), body, errors.has_errors())
        else {
            return Err(errors);
        };
        let generator = Generator {
            for_each: for_each.clone(),
            iterator: iterator.unwrap_or_else(|| name.clone()),
            label,
        };
        Ok(Self {
            name,
            body,
            span: block.span.clone(),
            form: Form::Dynamic(generator),
        })
    }
}

fn iterator_name(expr: &Expr) -> Result<Arc<str>, Diagnostic> {
    expr.as_keyword().ok_or_else(|| {
        let detail = "The iterator is a single name, without quotes.";
        Diagnostic::error("Invalid dynamic iterator name", detail).at(&expr.span)
    })
}

fn only_label(labels: &Expr) -> Result<Expr, Diagnostic> {
    let summary = match labels.as_list() {
        Some([label]) => return Ok(label.clone()),
        Some([]) => "Insufficient dynamic block labels",
        Some(_) => "Extraneous dynamic block label",
        None => "Invalid expression",
    };
    let error = Diagnostic::error(summary, "Blocks of this type have one label.");
    Err(error.at(&labels.span).hint("Write labels = [KEY]."))
}

fn only_content(contents: &[Block], dynamic: &Block) -> Result<Body, Diagnostic> {
    let (summary, span) = match contents {
        [content] => return Ok(content.body.clone()),
        [] => ("Missing dynamic content block", &dynamic.span),
        [_, second, ..] => ("Extraneous dynamic content block", &second.span),
    };
    let detail = "A dynamic block has one content block: the body of each block that it makes.";
    Err(Diagnostic::error(summary, detail).at(span))
}

/// Whether an attribute may be written as blocks, as those of older providers were meant to be.
fn holds_objects(attribute: &schema::Attribute) -> bool {
    let is_sequence = matches!(attribute.ty, Type::List(_) | Type::Set(_));
    let element = attribute.ty.element().and_then(Type::as_object);
    attribute.nested.is_none() && is_sequence && element.is_some() && !attribute.ty.has_dynamic()
}

/// The schema of the blocks called `name`, which may stand for the elements of an attribute.
pub(super) fn nested_schema(schema: &schema::Block, name: &str) -> Option<NestedBlock> {
    if let Some(nested) = schema.blocks().get(name) {
        return Some(nested.clone());
    }
    let ty = &schema.attributes().get(name)?.ty;
    let members = ty.element()?.as_object()?.iter();
    let optional =
        members.map(|(name, ty)| (name.clone(), schema::Attribute::optional(ty.clone())));
    let block = schema::Block::new(optional.collect(), Default::default());
    let nesting = if matches!(ty, Type::Set(_)) {
        Nesting::Set
    } else {
        Nesting::List
    };
    Some(NestedBlock::new(nesting, block))
}
