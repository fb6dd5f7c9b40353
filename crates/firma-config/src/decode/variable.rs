//! `variable` blocks.

use firma_lang::{TypeConstraint, evaluate_constant};
use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr, ExprKind};
use firma_value::Value;

use super::{constant, meta};
use crate::{Condition, Variable};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &[
        "description",
        "type",
        "default",
        "sensitive",
        "nullable",
        "const",
        "ephemeral",
        "deprecated",
    ],
    blocks: &[("validation", &[])],
};

/// Words that a `module` block keeps for itself, so that no call could set such a variable.
const RESERVED: &[&str] = &[
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "depends_on",
    "lifecycle",
    "locals",
    "provider",
    "_",
];

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Variable {
    let name = meta::label(block, 0, "variable", diagnostics);
    if RESERVED.contains(&&*name) {
        let detail = format!("{name:?} has a meaning of its own in a module block.");
        diagnostics.push(
            Diagnostic::error("Invalid variable name", detail)
                .at(&block.span)
                .hint("Choose another name."),
        );
    }
    let content = block.body.content(&EXPECTED, diagnostics);
    let written_type = content.attribute("type");
    let mut variable = Variable {
        name,
        description: constant::optional_string(&content, "description", diagnostics),
        constraint: written_type.and_then(|ty| diagnostics.take(constraint(&ty.expr))),
        default: None,
        sensitive: constant::optional_bool(&content, "sensitive", diagnostics).unwrap_or(false),
        ephemeral: constant::optional_bool(&content, "ephemeral", diagnostics).unwrap_or(false),
        deprecated: meta::deprecation(&content, diagnostics),
        nullable: constant::optional_bool(&content, "nullable", diagnostics).unwrap_or(true),
        constant: constant::optional_bool(&content, "const", diagnostics).unwrap_or(false),
        validations: meta::conditions(&content, "validation", diagnostics),
        span: block.span.clone(),
    };
    if let Some(argument) = content.attribute("default") {
        variable.default = diagnostics.take(default(&variable, &argument.expr));
    }
    if variable.constant && variable.is_secret() {
        let kind = if variable.sensitive {
            "sensitive"
        } else {
            "ephemeral"
        };
        let detail = "What is used while loading is shown and stored, so it cannot be a secret.";
        let error = Diagnostic::error(format!("Const variable cannot be {kind}"), detail);
        diagnostics.push(error.at(&block.span));
    }
    for validation in &variable.validations {
        check_validation(&variable.name, validation, diagnostics);
    }
    variable
}

pub(super) fn constraint(expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
    if let ExprKind::String(text) = expr.kind() {
        let modern = match &**text {
            "list" | "map" => format!("{text}(string)"),
            _ => text.to_string(),
        };
        let detail = "A type has been written without quotes since Terraform 0.12.";
        return Err(Diagnostic::error("Invalid quoted type constraints", detail)
            .at(&expr.span)
            .hint(format!("Write type = {modern}."))
            .into());
    }
    TypeConstraint::parse(expr)
}

fn default(variable: &Variable, expr: &Expr) -> Result<Value, Diagnostics> {
    let invalid = |detail: String| {
        Diagnostic::error("Invalid default value for variable", detail).at(&expr.span)
    };
    let mut value = evaluate_constant(&expr.literally())?;
    if let Some(constraint) = &variable.constraint {
        value = constraint.apply(&value).map_err(|error| {
            invalid(format!(
                "The default does not fit the variable's type: {error}."
            ))
        })?;
    }
    if value.is_null() && !variable.nullable {
        let error = invalid("The default is null, but the variable is not nullable.".into());
        return Err(error
            .hint("Remove the default to make the variable required.")
            .into());
    }
    Ok(value)
}

fn check_validation(name: &str, validation: &Condition, diagnostics: &mut Diagnostics) {
    let uses_variable = validation.condition.traversals().iter().any(|traversal| {
        &*traversal.root == "var" && traversal.attribute(0).is_some_and(|used| &**used == name)
    });
    if !uses_variable {
        let detail = "This condition does not look at the variable that it should check.";
        diagnostics.push(
            Diagnostic::error("Invalid variable validation condition", detail)
                .at(&validation.condition.span)
                .hint(format!("Refer to var.{name}.")),
        );
    }
}
