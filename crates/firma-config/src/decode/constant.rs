//! Arguments that are read before anything is evaluated, and so cannot refer to anything.

use std::sync::Arc;

use firma_lang::evaluate_constant;
use firma_syntax::{Content, Diagnostic, Diagnostics, Expr};
use firma_value::{Type, Value, convert};

use crate::{Constraints, VersionError};

/// The string argument `name`, if it is set and valid.
pub(super) fn optional_string(
    content: &Content,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Option<Arc<str>> {
    diagnostics.take(string(name, &content.attribute(name)?.expr))
}

/// The bool argument `name`, if it is set and valid.
pub(super) fn optional_bool(
    content: &Content,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Option<bool> {
    let expr = &content.attribute(name)?.expr;
    diagnostics.take(read(
        name,
        expr,
        &Type::Bool,
        "true or false",
        Value::as_bool,
    ))
}

/// The value of the argument `name` as a string.
pub(crate) fn string(name: &str, expr: &Expr) -> Result<Arc<str>, Diagnostics> {
    read(name, expr, &Type::String, "a string", |value| {
        value.as_shared_str().cloned()
    })
}

/// The value of the argument `name` as constraints on a version.
pub(super) fn constraints(
    name: &str,
    expr: &Expr,
    parse: fn(&str) -> Result<Constraints, VersionError>,
) -> Result<Constraints, Diagnostics> {
    parse(&string(name, expr)?).map_err(|error| {
        Diagnostic::error("Invalid version constraint", format!("{error}."))
            .at(&expr.span)
            .into()
    })
}

fn read<T>(
    name: &str,
    expr: &Expr,
    ty: &Type,
    expected: &str,
    extract: impl FnOnce(&Value) -> Option<T>,
) -> Result<T, Diagnostics> {
    let value = evaluate_constant(&expr.literally())?;
    convert(&value, ty)
        .ok()
        .as_ref()
        .and_then(extract)
        .ok_or_else(|| {
            let detail = format!("The value of {name:?} must be {expected}.");
            Diagnostic::error("Unsuitable value type", detail)
                .at(&expr.span)
                .into()
        })
}
