//! Giving a body its value under a schema.

mod inspect;
mod layout;
mod nesting;

use std::sync::Arc;

use firma_syntax::{Attribute, Body, Diagnostic, Diagnostics, Expr};
use firma_value::schema::{self, Member};
use firma_value::{Marks, Type, Value, convert};

use crate::eval::{Evaluation, elements};
pub use inspect::{BodyPart, body_expressions, body_parts, body_traversals, locate};
use layout::{Form, Generator, Layout, Written, nested_schema};
use nesting::Instance;

/// What the `dynamic` block that makes a body passes on to it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    /// Those of its `for_each`, which every attribute takes on.
    marks: Marks,
    /// Its `for_each` is unknown: the body is checked, and all that it sets is unknown.
    is_unknown: bool,
}

impl Evaluation<'_> {
    pub(crate) fn decode(&mut self, body: &Body, schema: &schema::Block) -> Value {
        let layout = self.layout(body, schema);
        self.block(&layout, body, schema, Inherited::default())
    }

    fn layout(&mut self, body: &Body, schema: &schema::Block) -> Layout {
        let mut errors = Diagnostics::new();
        let layout = Layout::read(body, schema, &mut errors);
        if !errors.is_empty() {
            self.fail_with(errors);
        }
        layout
    }

    fn block(
        &mut self,
        layout: &Layout,
        body: &Body,
        schema: &schema::Block,
        inherited: Inherited,
    ) -> Value {
        let items = schema.members().map(|(name, member)| {
            let blocks = layout.blocks_of(name);
            match (member, layout.attribute(name)) {
                (Member::Attribute(attribute), Some(written)) => {
                    self.setting(written, attribute, inherited)
                }
                (Member::Attribute(attribute), None) if blocks.is_empty() => {
                    Value::null(attribute.ty.clone())
                }
                (Member::Attribute(_), None) => {
                    self.attribute_from_blocks(&blocks, schema, inherited)
                }
                (Member::Block(nested), _) => {
                    let instances = self.instances(&blocks, &nested.block, inherited);
                    nesting::gather(name, nested, instances, body).unwrap_or_else(|error| {
                        self.fail_with([error]);
                        Value::unknown(nested.implied_type())
                    })
                }
            }
        });
        schema.object(items.collect())
    }

    /// Whether the attribute may be set at all is for its provider to say. Modules rely on that: they
    /// give a read-only attribute a variable that is null, and so unknown during validation.
    fn setting(
        &mut self,
        written: &Attribute,
        schema: &schema::Attribute,
        inherited: Inherited,
    ) -> Value {
        let value = if inherited.is_unknown {
            Value::dynamic()
        } else {
            self.value(&written.expr)
        };
        convert(&value.with_marks(inherited.marks), &schema.constraint()).unwrap_or_else(|error| {
            let problem = self.conversion_problem(&error);
            let detail = format!(
                "Inappropriate value for attribute {:?}: {problem}.",
                written.name
            );
            self.fail(
                &written.expr,
                Diagnostic::error("Incorrect attribute value type", detail),
            );
            Value::unknown(schema.ty.clone())
        })
    }

    /// As in Terraform, an unknown `for_each` here gives one element with unknown attributes.
    fn attribute_from_blocks(
        &mut self,
        blocks: &[&Written],
        schema: &schema::Block,
        inherited: Inherited,
    ) -> Value {
        let Some(nested) = blocks
            .first()
            .and_then(|first| nested_schema(schema, &first.name))
        else {
            return Value::dynamic();
        };
        let instances = self.instances(blocks, &nested.block, inherited);
        let element = nested.block.implied_type().clone();
        let items = instances.into_iter().map(|instance| instance.value);
        match nested.nesting {
            _ if items.len() == 0 => Value::null(nested.implied_type()),
            schema::Nesting::Set => Value::set(element, items),
            _ => Value::list(element, items),
        }
    }

    /// The blocks that the written ones stand for.
    fn instances<'w>(
        &mut self,
        blocks: &[&'w Written],
        schema: &schema::Block,
        inherited: Inherited,
    ) -> Vec<Instance<'w>> {
        let mut instances = Vec::new();
        for written in blocks {
            // As in Terraform, the content of a `dynamic` block that makes no block may be anything.
            let mut layout = None;
            let mut add = |this: &mut Self, label, inherited: Inherited| {
                let layout = layout.get_or_insert_with(|| this.layout(&written.body, schema));
                let value = this.block(layout, &written.body, schema, inherited);
                let (span, is_unknown) = (&written.span, inherited.is_unknown);
                instances.push(Instance {
                    label,
                    value,
                    span,
                    is_unknown,
                });
            };
            match &written.form {
                // As in Terraform, the marks of a `for_each` do not reach blocks further in.
                Form::Static { label } => add(
                    self,
                    label.clone(),
                    Inherited {
                        marks: Marks::NONE,
                        ..inherited
                    },
                ),
                Form::Dynamic(_) if inherited.is_unknown => add(self, None, inherited),
                Form::Dynamic(generator) => self.generate(generator, add),
            }
        }
        instances
    }

    /// Calls `add` for each element of `for_each`, or once if that is unknown.
    fn generate(
        &mut self,
        generator: &Generator,
        mut add: impl FnMut(&mut Self, Option<Arc<str>>, Inherited),
    ) {
        let collection = self.for_each(&generator.for_each);
        let (marks, is_unknown) = (collection.marks(), collection.is_unknown());
        let inherited = Inherited { marks, is_unknown };
        if is_unknown {
            return add(self, None, inherited);
        }
        if !collection.children().is_empty()
            && let Err(mistakes) = self.scope.admit_content(&generator.for_each.span)
        {
            self.fail_with(mistakes);
            let is_unknown = true;
            return add(self, None, Inherited { marks, is_unknown });
        }
        self.repeat(
            elements(&collection),
            marks,
            &generator.for_each.span,
            |this, (key, value)| {
                let iterator = Value::object([("key", key), ("value", value)]);
                this.bound(&generator.iterator, iterator, |this| {
                    match generator.label.as_ref().map(|label| this.label(label)) {
                        Some(None) => {}
                        label => add(this, label.flatten(), inherited),
                    }
                });
            },
        );
    }

    /// A container, or an unknown.
    fn for_each(&mut self, expr: &Expr) -> Value {
        let collection = self.value(expr);
        let (problem, hint) = if collection.is_null() {
            (
                "null".to_owned(),
                "For no blocks, give an empty collection, such as coalesce(x, []).",
            )
        } else if collection.ty().is_primitive() {
            (
                format!("a {}", collection.ty()),
                "For a single block, write [x].",
            )
        } else {
            return collection;
        };
        let detail = format!("for_each must be a collection, and this is {problem}.");
        self.fail(
            expr,
            Diagnostic::error("Invalid dynamic for_each value", detail).hint(hint),
        )
    }

    fn label(&mut self, expr: &Expr) -> Option<Arc<str>> {
        let (value, failed) = self.attempt(|this| this.value(expr));
        let problem = match convert(&value, &Type::String) {
            _ if failed => return None,
            Err(error) => error.message,
            Ok(label) if label.is_null() => "it is null".to_owned(),
            Ok(label) if label.is_unknown() => "it is known only after apply".to_owned(),
            Ok(label) if label.is_marked() => "it is sensitive or ephemeral".to_owned(),
            Ok(label) => return label.as_shared_str().cloned(),
        };
        let detail = format!("This value cannot be a label: {problem}.");
        self.fail(
            expr,
            Diagnostic::error("Invalid dynamic block label", detail),
        );
        None
    }
}
