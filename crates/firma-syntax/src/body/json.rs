//! Reading a JSON object as a body.
//!
//! A block is a property named after its type. Each label is one more level of object, and at
//! every level an array of objects stands for several.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Attribute, Block, Body, Content, Expected, Label, duplicate};
use crate::{Diagnostic, Diagnostics, Expr, ExprKind, ObjectItem, Span};

/// The name of a property that is a comment.
const COMMENT: &str = "//";

/// The properties that are not comments, with their names.
fn named(properties: &[ObjectItem]) -> impl Iterator<Item = (&Arc<str>, &ObjectItem)> {
    properties
        .iter()
        .filter_map(|property| Some((property.key.as_str()?, property)))
        .filter(|(name, _)| &***name != COMMENT)
}

/// What is expected, and the rest.
pub(super) fn split(
    properties: &[ObjectItem],
    expected: &Expected<'_>,
    diagnostics: &mut Diagnostics,
) -> (Content, Vec<ObjectItem>) {
    let (mut attributes, mut blocks, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for (name, property) in named(properties) {
        if expected.has_attribute(name) {
            attributes.push(property.clone());
        } else if let Some(label_names) = expected.labels_of(name) {
            let mut unpacker = Unpacker {
                type_name: name,
                type_span: &property.key.span,
                labels: Vec::new(),
                blocks: &mut blocks,
                diagnostics,
            };
            unpacker.unpack(&property.value, label_names);
        } else {
            rest.push(property.clone());
        }
    }
    let attributes = just_attributes(&attributes, diagnostics);
    (Content { attributes, blocks }, rest)
}

pub(super) fn just_attributes(
    properties: &[ObjectItem],
    diagnostics: &mut Diagnostics,
) -> Vec<Attribute> {
    let mut seen: HashMap<&str, &Span> = HashMap::new();
    let mut attributes = Vec::new();
    for (name, ObjectItem { key, value }) in named(properties) {
        if let Some(first) = seen.insert(name, &key.span) {
            diagnostics.push(duplicate("Duplicate argument", name, first, &key.span));
            continue;
        }
        reject_duplicate_keys(value, diagnostics);
        attributes.push(Attribute {
            name: name.clone(),
            expr: value.clone(),
            name_span: key.span.clone(),
            span: key.span.to(&value.span),
        });
    }
    attributes
}

/// Equal keys are fine where they name blocks, so only a value is known to be wrong with them.
fn reject_duplicate_keys(value: &Expr, diagnostics: &mut Diagnostics) {
    let mut seen: HashMap<&str, &Span> = HashMap::new();
    for ObjectItem { key, value } in value.as_map().unwrap_or_default() {
        if let Some(name) = key.as_str()
            && let Some(first) = seen.insert(name, &key.span)
        {
            diagnostics.push(duplicate(
                "Duplicate object attribute",
                name,
                first,
                &key.span,
            ));
        }
        reject_duplicate_keys(value, diagnostics);
    }
    for element in value.as_list().unwrap_or_default() {
        reject_duplicate_keys(element, diagnostics);
    }
}

pub(super) fn reject_all(
    rest: &[ObjectItem],
    expected: [&Expected<'_>; 2],
    diagnostics: &mut Diagnostics,
) {
    diagnostics.extend(named(rest).map(|(name, property)| {
        let detail = format!("There is no argument or block type named {name:?} here.");
        let known = (expected.iter()).flat_map(|it| it.attribute_names().chain(it.block_types()));
        Diagnostic::error("Extraneous JSON object property", detail)
            .at(&property.key.span)
            .suggesting(name, known)
    }));
}

pub(super) fn has_dynamic_block(properties: &[ObjectItem], type_name: &str) -> bool {
    named(properties)
        .filter(|(name, _)| &***name == "dynamic")
        .flat_map(|(_, property)| alternatives(&property.value))
        .filter_map(Expr::as_map)
        .flat_map(named)
        .any(|(label, _)| &**label == type_name)
}

/// The elements of an array, nothing for `null`, or else the value itself.
fn alternatives(value: &Expr) -> &[Expr] {
    match value.kind() {
        ExprKind::Null => &[],
        ExprKind::Tuple(elements) => elements,
        _ => std::slice::from_ref(value),
    }
}

/// Finds the blocks in one property.
struct Unpacker<'a> {
    type_name: &'a Arc<str>,
    type_span: &'a Span,
    labels: Vec<Label>,
    blocks: &'a mut Vec<Block>,
    diagnostics: &'a mut Diagnostics,
}

impl Unpacker<'_> {
    fn unpack(&mut self, value: &Expr, label_names: &[&str]) {
        for object in alternatives(value) {
            match (object.as_map(), label_names) {
                (None, _) => self.not_an_object(object, label_names),
                (Some(properties), []) => self.add_block(properties, &object.span),
                (Some([]), [label_name, ..]) => self.missing_label(object, label_name),
                (Some(properties), [_, later_names @ ..]) => {
                    for (text, property) in named(properties) {
                        self.labels.push(Label {
                            text: text.clone(),
                            span: property.key.span.clone(),
                        });
                        self.unpack(&property.value, later_names);
                        self.labels.pop();
                    }
                }
            }
        }
    }

    fn add_block(&mut self, properties: &[ObjectItem], span: &Span) {
        let properties = named(properties).map(|(_, property)| property.clone());
        let body = Body::from_json(properties.collect(), span.clone());
        self.blocks.push(Block {
            type_name: self.type_name.clone(),
            labels: self.labels.as_slice().into(),
            type_span: self.type_span.clone(),
            span: body.start_span(),
            body,
        });
    }

    fn not_an_object(&mut self, value: &Expr, label_names: &[&str]) {
        let type_name = self.type_name;
        let detail = match label_names.first() {
            Some(label) => format!("This must give the {label} of each {type_name} block."),
            None => format!("This must give the contents of a {type_name} block."),
        };
        self.diagnostics.push(
            Diagnostic::error("Incorrect JSON value type", detail)
                .at(&value.span)
                .hint("Write an object, or an array of objects."),
        );
    }

    fn missing_label(&mut self, object: &Expr, label_name: &str) {
        let detail = format!("This object names no {} block.", self.type_name);
        self.diagnostics.push(
            Diagnostic::error("Missing block label", detail)
                .at(&object.span)
                .hint(format!(
                    "Add a property whose name is the block's {label_name}, or remove the object."
                )),
        );
    }
}
