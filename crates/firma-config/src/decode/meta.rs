//! What several kinds of block share: names, `count`, `for_each`, `depends_on` and conditions.

use std::sync::Arc;

use firma_syntax::{
    Block, Content, Diagnostic, Diagnostics, Expected, Expr, ExprKind, Span, Traversal,
    is_identifier,
};

use super::constant;
use crate::{Condition, Deprecation, Reference, Repetition, Subject};

/// Label number `index` of a block that was read as having it, checked to be a name.
pub(super) fn label(
    block: &Block,
    index: usize,
    kind: &str,
    diagnostics: &mut Diagnostics,
) -> Arc<str> {
    let label = &block.labels[index];
    check_name(kind, &label.text, &label.span, diagnostics);
    label.text.clone()
}

pub(super) fn check_name(kind: &str, name: &str, span: &Span, diagnostics: &mut Diagnostics) {
    if !is_identifier(name) {
        let detail = format!("{name:?} could not be written in a reference.");
        diagnostics.push(Diagnostic::error(format!("Invalid {kind} name"), detail).at(span).hint(
            "Start with a letter or an underscore, and go on with those, digits and dashes.",
        ));
    }
}

pub(super) fn repetition(content: &Content, diagnostics: &mut Diagnostics) -> Repetition {
    match (content.attribute("count"), content.attribute("for_each")) {
        (None, None) => Repetition::Single,
        (Some(count), None) => Repetition::Count(count.expr.clone()),
        (count, Some(for_each)) => {
            if count.is_some() {
                let summary = "Invalid combination of \"count\" and \"for_each\"";
                diagnostics.push(
                    Diagnostic::error(summary, "A block is repeated in one way or the other.")
                        .at(&for_each.name_span)
                        .hint("Remove one of the two."),
                );
            }
            Repetition::ForEach(for_each.expr.clone())
        }
    }
}

/// The elements of the argument `name`, which must be written as a list.
pub(super) fn list<'a>(
    content: &'a Content,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> &'a [Expr] {
    let Some(argument) = content.attribute(name) else {
        return &[];
    };
    argument.expr.as_list().unwrap_or_else(|| {
        let detail = format!("{name:?} is read before evaluation, so it cannot be computed.");
        diagnostics.push(
            Diagnostic::error("Invalid expression", detail)
                .at(&argument.expr.span)
                .hint("Write a list, in square brackets."),
        );
        &[]
    })
}

/// An expression that is read by its form. In JSON a string holds its text.
pub(super) fn native(written: &Expr) -> Result<Expr, Diagnostics> {
    match written.kind() {
        ExprKind::JsonString(string) => string.expression(),
        _ => Ok(written.clone()),
    }
}

/// The traversal that `expr` is, bare or in the quotes of Terraform 0.11. `example` is a valid one.
pub(super) fn traversal(
    expr: &Expr,
    example: &str,
    diagnostics: &mut Diagnostics,
) -> Option<Traversal> {
    let Some((traversal, quoted)) = expr.as_legacy_traversal() else {
        let detail = "Only a name with attributes and literal keys is allowed here.";
        diagnostics.push(
            Diagnostic::error("Invalid expression", detail)
                .at(&expr.span)
                .hint(format!("Write something like {example}.")),
        );
        return None;
    };
    if quoted {
        let detail = "A reference has needed no quotes since Terraform 0.12.";
        diagnostics.push(
            Diagnostic::warning("Quoted references are deprecated", detail)
                .at(&expr.span)
                .hint("Remove the quotes."),
        );
    }
    Some(traversal)
}

pub(super) fn depends_on(content: &Content, diagnostics: &mut Diagnostics) -> Vec<Reference> {
    let elements = list(content, "depends_on", diagnostics);
    let read = |expr| {
        let traversal = traversal(expr, "aws_vpc.main or module.network", diagnostics)?;
        diagnostics.take(whole_object(&traversal))
    };
    elements.iter().filter_map(read).collect()
}

fn whole_object(traversal: &Traversal) -> Result<Reference, Diagnostic> {
    let reference = Reference::parse(traversal)?;
    let selectors = match &reference.subject {
        Subject::Resource { key, .. } => usize::from(key.is_some()),
        Subject::Module { key, output, .. } => {
            usize::from(key.is_some()) + usize::from(output.is_some())
        }
        _ => 0,
    };
    if traversal.steps.len() > reference.used + selectors {
        let detail = "A block depends on whole objects, not on their attributes.";
        return Err(Diagnostic::error("Invalid depends_on reference", detail)
            .at(&traversal.span)
            .hint(format!("Write {}.", reference.subject)));
    }
    Ok(reference)
}

pub(super) fn deprecation(content: &Content, diagnostics: &mut Diagnostics) -> Option<Deprecation> {
    Some(Deprecation {
        message: constant::optional_string(content, "deprecated", diagnostics)?,
        span: content.attribute("deprecated")?.span.clone(),
    })
}

/// The blocks of type `kind`: `validation`, `precondition`, `postcondition` or `assert`.
pub(super) fn conditions(
    content: &Content,
    kind: &str,
    diagnostics: &mut Diagnostics,
) -> Vec<Condition> {
    content
        .blocks_of(kind)
        .filter_map(|block| condition(block, diagnostics))
        .collect()
}

fn condition(block: &Block, diagnostics: &mut Diagnostics) -> Option<Condition> {
    let expected = Expected {
        required: &["condition", "error_message"],
        ..Expected::NOTHING
    };
    let content = block.body.content(&expected, diagnostics);
    let condition = content.attribute("condition")?.expr.clone();
    if condition.traversals().is_empty() {
        let detail = "This condition refers to nothing, so its result never changes.";
        diagnostics.push(
            Diagnostic::error(format!("Invalid {} expression", block.type_name), detail)
                .at(&condition.span)
                .hint("Refer to the value that it should check."),
        );
        return None;
    }
    let error_message = content.attribute("error_message")?.expr.clone();
    Some(Condition {
        condition,
        error_message,
        span: block.span.clone(),
    })
}
