//! Reading a body in native syntax.

use super::{Attribute, Block, Content, Expected};
use crate::{Diagnostic, Diagnostics};

/// What is expected, and the rest.
pub(super) fn split(
    all: &Content,
    expected: &Expected<'_>,
    diagnostics: &mut Diagnostics,
) -> (Content, Content) {
    let (mut found, mut rest) = (Content::default(), Content::default());
    for attribute in &all.attributes {
        if expected.has_attribute(&attribute.name) {
            found.attributes.push(attribute.clone());
        } else {
            rest.attributes.push(attribute.clone());
        }
    }
    for block in &all.blocks {
        match expected.labels_of(&block.type_name) {
            Some(labels) if labels.len() == block.labels.len() => found.blocks.push(block.clone()),
            Some(labels) => diagnostics.push(wrong_labels(block, labels)),
            None => rest.blocks.push(block.clone()),
        }
    }
    (found, rest)
}

fn wrong_labels(block: &Block, names: &[&str]) -> Diagnostic {
    let type_name = &block.type_name;
    let detail = match names {
        [] => format!("A {type_name} block takes no label."),
        [name] => format!("A {type_name} block takes one label: its {name}."),
        _ => format!(
            "A {type_name} block takes {} labels: {}.",
            names.len(),
            names.join(", ")
        ),
    };
    let error = match (block.labels.get(names.len()), names.get(block.labels.len())) {
        (Some(extra), _) => {
            Diagnostic::error(format!("Extraneous label for {type_name}"), detail).at(&extra.span)
        }
        (None, missing) => {
            let summary = format!("Missing {} for {type_name}", missing.unwrap_or(&"label"));
            Diagnostic::error(summary, detail).at(&block.body.start_span())
        }
    };
    let labels: String = names.iter().map(|name| format!(" \"<{name}>\"")).collect();
    error.hint(format!("Start the block with: {type_name}{labels} {{"))
}

pub(super) fn reject_all(
    rest: &Content,
    [expected, taken]: [&Expected<'_>; 2],
    diagnostics: &mut Diagnostics,
) {
    for Attribute {
        name, name_span, ..
    } in &rest.attributes
    {
        let detail = format!("There is no argument named {name:?} here.");
        let error = Diagnostic::error("Unsupported argument", detail).at(name_span);
        diagnostics.push(match expected.labels_of(name).or(taken.labels_of(name)) {
            Some(_) => error.hint(format!("{name:?} is a block: write it without \"=\".")),
            None => error.suggesting(
                name,
                expected.attribute_names().chain(taken.attribute_names()),
            ),
        });
    }
    for block in &rest.blocks {
        let name = &block.type_name;
        let detail = format!("There is no block of type {name:?} here.");
        let error = Diagnostic::error("Unsupported block type", detail).at(&block.type_span);
        diagnostics.push(if expected.has_attribute(name) {
            error.hint(format!("{name:?} is an argument: write \"=\" after it."))
        } else {
            error.suggesting(name, expected.block_types().chain(taken.block_types()))
        });
    }
}

pub(super) fn just_attributes(all: &Content, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
    diagnostics.extend(all.blocks.iter().map(|block| {
        let name = &block.type_name;
        Diagnostic::error(
            format!("Unexpected {name:?} block"),
            "Only arguments are allowed here.",
        )
        .at(&block.type_span)
        .hint(format!("To set an object, write \"{name} = {{\"."))
    }));
    all.attributes.clone()
}
