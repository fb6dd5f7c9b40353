//! HCL's JSON syntax.

use std::sync::Arc;

use crate::{Body, Diagnostics, Expr, SourceFile, Span};

/// A string in a JSON file, which means different things in different places.
#[derive(Debug)]
pub struct JsonString {
    text: Arc<str>,
    template: Result<Expr, Diagnostics>,
}

impl JsonString {
    /// The string as plain text.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The string as a template, which is what evaluating it means.
    pub fn template(&self) -> Result<&Expr, Diagnostics> {
        self.template.as_ref().map_err(Clone::clone)
    }

    /// The string as a native expression, as in `replace_triggered_by`.
    pub fn expression(&self) -> Result<Expr, Diagnostics> {
        self.template.clone()
    }
}

pub(crate) fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    (Body::empty(Span::whole(file)), crate::parser::not_yet())
}
