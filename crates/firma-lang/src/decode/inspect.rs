//! Questions about a body that need no values. Mistakes in the body are left for decoding to find.

use firma_syntax::{Body, Diagnostics, Expr, ExprKind, Span, Traversal};
use firma_value::schema::{self, Nesting};
use firma_value::{Path, Step};

use super::layout::{Form, Layout, Written, nested_schema};

/// A part of a body that is evaluated as a whole or not at all.
#[derive(Default)]
pub struct BodyPart {
    /// The `for_each` of the `dynamic` block whose content it is; none for what always counts.
    pub for_each: Option<Span>,
    /// Its references, less those to loop variables and iterators.
    pub traversals: Vec<Traversal>,
    /// Where it does not fit the schema.
    pub misfits: Diagnostics,
}

/// The part of a body that always counts, and then the content of each `dynamic` block in it.
pub fn body_parts(body: &Body, schema: &schema::Block) -> Vec<BodyPart> {
    let mut own = BodyPart::default();
    let layout = Layout::read(body, schema, &mut own.misfits);
    let free = |expr: &Expr| expr.traversals().into_iter().cloned().collect::<Vec<_>>();
    (own.traversals).extend(layout.attributes.iter().flat_map(|it| free(&it.expr)));
    let mut contents = Vec::new();
    for block in &layout.blocks {
        let Some(nested) = nested_schema(schema, &block.name) else {
            continue;
        };
        let mut inside = body_parts(&block.body, &nested.block);
        if let Form::Dynamic(generator) = &block.form {
            own.traversals.extend(free(&generator.for_each));
            inside[0].for_each = Some(generator.for_each.span.clone());
            (inside[0].traversals).extend(generator.label.iter().flat_map(free));
            for part in &mut inside {
                part.traversals.retain(|it| it.root != generator.iterator);
            }
        } else {
            let fixed = inside.remove(0);
            own.traversals.extend(fixed.traversals);
            own.misfits.extend(fixed.misfits);
        }
        contents.append(&mut inside);
    }
    contents.insert(0, own);
    contents
}

/// The references in a body, at any depth, less those to loop variables and iterators.
pub fn body_traversals(body: &Body, schema: &schema::Block) -> Vec<Traversal> {
    let parts = body_parts(body, schema).into_iter();
    parts.flat_map(|it| it.traversals).collect()
}

/// Every expression that goes into the argument or block type `name`, or into the whole body.
pub fn body_expressions(body: &Body, schema: &schema::Block, name: Option<&str>) -> Vec<Expr> {
    let layout = Layout::read(body, schema, &mut Diagnostics::new());
    let is_wanted = |written: &str| name.is_none_or(|name| name == written);
    let attributes = layout.attributes.iter().filter(|it| is_wanted(&it.name));
    let mut found: Vec<_> = attributes.map(|it| it.expr.clone()).collect();
    for block in layout.blocks.iter().filter(|it| is_wanted(&it.name)) {
        if let Form::Dynamic(generator) = &block.form {
            found.push(generator.for_each.clone());
        }
        if let Some(nested) = nested_schema(schema, &block.name) {
            found.extend(body_expressions(&block.body, &nested.block, None));
        }
    }
    found
}

/// The text that gives the part at `path` its value, or the nearest that is written around it.
/// None if the body does not set the first step.
pub fn locate(body: &Body, schema: &schema::Block, path: &Path) -> Option<Span> {
    in_body(body, schema, path.steps())
}

fn in_body(body: &Body, schema: &schema::Block, steps: &[Step]) -> Option<Span> {
    let (Step::Attribute(name) | Step::Key(name), steps) = steps.split_first()? else {
        return None;
    };
    let layout = Layout::read(body, schema, &mut Diagnostics::new());
    if let Some(attribute) = layout.attribute(name) {
        return Some(in_expression(&attribute.expr, steps).span.clone());
    }
    let (blocks, nested) = (layout.blocks_of(name), nested_schema(schema, name)?);
    let first = *blocks.first()?;
    let (block, steps) = match steps.split_first() {
        _ if nested.nesting.is_single() => (Some(first), steps),
        // Some providers leave out the index of a block that can occur only once.
        Some((Step::Attribute(_), _)) if nested.nesting != Nesting::Map => (only(&blocks), steps),
        Some((step, rest)) => (pick(&blocks, nested.nesting, step), rest),
        None => (None, steps),
    };
    let inside = block.and_then(|block| in_body(&block.body, &nested.block, steps));
    inside.or_else(|| Some(block.unwrap_or(first).span.clone()))
}

fn only<'w>(blocks: &[&'w Written]) -> Option<&'w Written> {
    blocks.first().copied().filter(|_| blocks.len() == 1)
}

/// The block that made the element at `step`, if that can be told without evaluating.
fn pick<'w>(blocks: &[&'w Written], nesting: Nesting, step: &Step) -> Option<&'w Written> {
    let is_dynamic = |block: &&Written| matches!(block.form, Form::Dynamic(_));
    let exact = match (nesting, step) {
        (Nesting::List, Step::Index(index)) => {
            let fixed = blocks.iter().take_while(|block| !is_dynamic(block)).count();
            let only_generator = only(&blocks[fixed..]);
            blocks[..fixed].get(*index).copied().or(only_generator)
        }
        (Nesting::Map, Step::Key(key) | Step::Attribute(key)) => blocks.iter().copied().find(
            |block| matches!(&block.form, Form::Static { label: Some(label) } if label == key),
        ),
        _ => None,
    };
    exact.or_else(|| only(blocks))
}

fn in_expression<'e>(expr: &'e Expr, steps: &[Step]) -> &'e Expr {
    let Some((step, rest)) = steps.split_first() else {
        return expr;
    };
    let part = match (expr.kind(), step) {
        (ExprKind::Tuple(items), Step::Index(index)) => items.get(*index),
        (ExprKind::Object(items), Step::Attribute(name) | Step::Key(name)) => {
            let item = items.iter().rfind(|item| item.key.as_str() == Some(name));
            item.map(|item| &item.value)
        }
        _ => None,
    };
    part.map_or(expr, |part| in_expression(part, rest))
}
