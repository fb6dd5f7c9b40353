//! The text of a call's `source` and `version`, either of which may be an expression.

use std::sync::Arc;

use firma_syntax::{Diagnostic, Diagnostics, Expr, Span};
use firma_value::{Type, convert};

use super::statics::{Statics, references};
use crate::Subject;

/// The value of an argument, and where the argument's expression is.
pub(super) struct Text {
    pub(super) text: Arc<str>,
    pub(super) span: Span,
}

/// The value of the argument `name`, which is `source` or `version`, or `None` if that is null.
pub(super) fn evaluate(
    name: &str,
    expr: &Expr,
    statics: &Statics<'_>,
) -> Result<Option<Arc<str>>, Diagnostics> {
    let error = |summary: String, detail: String| {
        let hint = "Build it from literals, variables and locals alone.";
        Diagnostic::error(summary, detail).at(&expr.span).hint(hint)
    };
    let references = references(expr);
    if let Some(late) = references.iter().find(|it| !is_static(&it.subject)) {
        let detail = format!("Modules are loaded before {} has a value.", late.subject);
        return Err(error(format!("Invalid module {name}"), detail).into());
    }
    let value = statics.evaluate(expr)?;
    if value.contains_marks() {
        let detail = format!("A module's {name} is shown and stored, so it cannot hold a secret.");
        let error = Diagnostic::error("Sensitive value not allowed", detail);
        return Err(error.at(&expr.span).into());
    }
    if !value.is_wholly_known() {
        let detail = format!("This {name} rests on something that is not known before a plan.");
        return Err(error(format!("Unknown module {name}"), detail).into());
    }
    let text = convert(&value, &Type::String).map_err(|reason| {
        let detail = format!("The value of {name:?} is not valid: {reason}.");
        Diagnostic::error("Incorrect value type", detail).at(&expr.span)
    })?;
    Ok(text.as_shared_str().cloned())
}

fn is_static(subject: &Subject) -> bool {
    matches!(
        subject,
        Subject::Variable(_)
            | Subject::Local(_)
            | Subject::PathModule
            | Subject::PathRoot
            | Subject::PathCwd
            | Subject::Workspace
    )
}
