//! HCL's JSON syntax. Values become the same tree as native ones, but for their strings.

mod reader;

use std::sync::{Arc, OnceLock};

use crate::origin::Origin;
use crate::{Body, Diagnostic, Diagnostics, Expr, SourceFile, Span, parser};

/// A string in a JSON file, which means different things in different places.
#[derive(Debug)]
pub struct JsonString {
    text: Arc<str>,
    origin: Box<Origin>,
    template: OnceLock<Result<Expr, Diagnostics>>,
}

impl JsonString {
    /// The string as plain text.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The string as a template, which is what evaluating it means.
    pub fn template(&self) -> Result<&Expr, Diagnostics> {
        let parse = || parser::parse_template(&self.text, &self.origin);
        self.template
            .get_or_init(parse)
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The string as a native expression, as in `replace_triggered_by`.
    pub fn expression(&self) -> Result<Expr, Diagnostics> {
        parser::parse_expression(&self.text, &self.origin)
    }
}

pub(crate) fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    match reader::read(file).and_then(|root| root_body(&root)) {
        Ok(body) => (body, Diagnostics::new()),
        Err(error) => (Body::empty(Span::whole(file)), error.into()),
    }
}

/// A file is an object, or an array of objects that together make the body.
fn root_body(root: &Expr) -> Result<Body, Diagnostic> {
    let mut properties = Vec::new();
    for object in root.as_list().unwrap_or(std::slice::from_ref(root)) {
        properties.extend_from_slice(object.as_map().ok_or_else(|| {
            Diagnostic::error("Root value must be object", "This value is not an object.")
                .at(&object.span)
                .hint("Write the file as { \"name\": ... }.")
        })?);
    }
    Ok(Body::from_json(properties, root.span.clone()))
}
