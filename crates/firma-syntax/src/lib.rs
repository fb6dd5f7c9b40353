//! Reads HCL, in its native and its JSON syntax, into a tree with spans, and defines the
//! diagnostics that every later layer reports. Never evaluates.
//!
//! Parsing takes linear time and reports as many independent errors as it finds. No tree is
//! deeper than [`MAX_DEPTH`], so later passes may recurse freely.

mod body;
mod diagnostic;
mod expr;
mod json;
mod parser;
mod source;
mod static_reading;
mod suggest;
mod traversal;

use std::sync::Arc;

pub use body::{Attribute, Block, Body, Content, Expected, Label};
pub use diagnostic::{Diagnostic, Diagnostics, Report, Severity};
pub use expr::{
    Accessor, AccessorKind, BinaryOp, Call, Expr, ExprKind, For, LoopVariables, ObjectItem,
    TemplatePart, UnaryOp,
};
pub use json::JsonString;
pub use source::{MAX_FILE_BYTES, Position, SourceFile, Span};
pub use suggest::suggest;
pub use traversal::{Step, StepKind, Traversal};

/// How deep blocks and expressions may nest. Each link of a chain of operators, attributes or
/// indexes is a level, since it is one in the tree.
pub const MAX_DEPTH: usize = 1000;

/// Parses a file: as JSON if its name ends in `.json`, otherwise as native syntax.
///
/// After an error the body holds the items that were well formed.
pub fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    if file.name().ends_with(".json") {
        json::parse_file(file)
    } else {
        parser::parse_file(file)
    }
}

/// Parses the whole of `file` as one native expression.
pub fn parse_expression(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    parser::parse_expression(file)
}

/// Parses the whole of `file` as a template, as `templatefile` does.
pub fn parse_template(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    parser::parse_template(file)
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
