//! The native syntax.

use std::sync::Arc;

use crate::{Body, Diagnostic, Diagnostics, Expr, SourceFile, Span};

pub(crate) fn not_yet() -> Diagnostics {
    Diagnostic::error("Parsing is not supported yet", "").into()
}

pub(crate) fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    (Body::empty(Span::whole(file)), not_yet())
}

pub(crate) fn parse_expression(_: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    Err(not_yet())
}

pub(crate) fn parse_template(_: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    Err(not_yet())
}

pub(crate) fn parse_quoted_expression(_: &str, _: &Span) -> Result<Expr, Diagnostics> {
    Err(not_yet())
}
