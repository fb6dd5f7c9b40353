//! Reads HCL, in its native and its JSON syntax, into a tree with spans, and defines the
//! diagnostics that every later layer reports. Never evaluates.
//!
//! Parsing takes linear time and reports as many independent errors as it finds. [`MAX_NESTING`]
//! and [`MAX_DEPTH`] bound every tree, so later passes may recurse freely.

mod body;
mod diagnostic;
mod expr;
mod format;
mod json;
mod lexer;
mod limits;
mod openings;
mod origin;
mod parser;
mod quoting;
mod secrecy;
mod source;
mod static_reading;
mod suggest;
mod traversal;
mod walk;

use std::sync::Arc;

use origin::Origin;

pub use body::{Attribute, Block, Body, Content, Expected, Label};
pub use diagnostic::{Diagnostic, Diagnostics, Report, Severity};
pub use expr::{
    Accessor, AccessorKind, BinaryOp, Call, Expr, ExprKind, For, LoopVariables, ObjectItem,
    TemplatePart, UnaryOp,
};
pub use format::format;
pub use json::JsonString;
pub use limits::{MAX_DEPTH, MAX_FILE_BYTES, MAX_NESTING};
pub use openings::Openings;
pub use parser::escape::escape_sequence;
pub use quoting::{is_invisible, quote};
pub use source::{Position, SourceFile, Span};
pub use suggest::suggest;
pub use traversal::{Step, StepKind, Traversal};

/// Parses a file: as JSON if its name ends in `.json`, otherwise as native syntax.
///
/// After an error the body holds the items that were well formed.
pub fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    if let Err(error) = limits::check_size(file) {
        (Body::empty(Span::new(file, 0..0)), error.into())
    } else if file.name().ends_with(".json") {
        json::parse_file(file)
    } else {
        parser::parse_file(file)
    }
}

/// Parses the whole of `file` as one native expression.
pub fn parse_expression(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    limits::check_size(file)?;
    parser::parse_expression(file.text(), &Origin::whole(file))
}

/// Parses the whole of `file` as a template, as `templatefile` does.
pub fn parse_template(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    limits::check_size(file)?;
    parser::parse_template(file.text(), &Origin::whole(file))
}

/// Whether `text` can be written as a name without quotes.
pub fn is_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(starts_identifier) && characters.all(continues_identifier)
}

fn starts_identifier(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

fn continues_identifier(character: char) -> bool {
    character == '-' || unicode_ident::is_xid_continue(character)
}
