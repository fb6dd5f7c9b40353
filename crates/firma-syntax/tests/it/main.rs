//! The parser, through its public interface.

mod bodies;
mod errors;
mod expressions;
mod json;
mod limits;
mod outline;
mod random;
mod templates;

use firma_syntax::{Body, Diagnostics, Expr, SourceFile, parse_file};

fn parse(name: &str, text: &str) -> (Body, Diagnostics) {
    parse_file(&SourceFile::new(name, text))
}

fn valid(name: &str, text: &str) -> Body {
    let (body, diagnostics) = parse(name, text);
    assert!(diagnostics.is_empty(), "{text}\n{diagnostics}");
    body
}

/// The value of the first attribute.
fn first_value(body: &Body) -> Expr {
    let mut diagnostics = Diagnostics::new();
    let attributes = body.just_attributes(&mut diagnostics);
    assert!(diagnostics.is_empty(), "{diagnostics}");
    attributes[0].expr.clone()
}

fn expression(text: &str) -> Expr {
    first_value(&valid("main.tf", &format!("x = {text}\n")))
}
