//! Diagnostics in the form of `terraform validate -json`.

use firma_syntax::{Diagnostic, Span};
use serde::Serialize;

use super::{distinct, snippet};

/// The result of `validate -json`. Each diagnostic has one field more than Terraform's, `hint`.
pub fn validation_json(diagnostics: &[Diagnostic]) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) = distinct(diagnostics).partition(|d| d.is_error());
    let validation = Validation {
        format_version: "1.0",
        valid: errors.is_empty(),
        error_count: errors.len(),
        warning_count: warnings.len(),
        diagnostics: warnings.into_iter().chain(errors).map(Entry::of).collect(),
    };
    serde_json::to_string_pretty(&validation).expect("plain structs always serialise") + "\n"
}

/// One diagnostic, on one line.
pub(crate) fn json_entry(diagnostic: &Diagnostic) -> String {
    serde_json::to_string(&Entry::of(diagnostic)).expect("plain structs always serialise")
}

#[derive(Serialize)]
struct Validation<'a> {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    severity: &'static str,
    summary: &'a str,
    detail: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Snippet<'a>>,
}

impl<'a> Entry<'a> {
    fn of(diagnostic: &'a Diagnostic) -> Self {
        let span = diagnostic.span.as_ref();
        Self {
            severity: if diagnostic.is_error() {
                "error"
            } else {
                "warning"
            },
            summary: &diagnostic.summary,
            detail: &diagnostic.detail,
            hint: diagnostic.hint.as_deref(),
            address: diagnostic.address.as_deref(),
            range: span.map(Range::of),
            snippet: span.map(|span| Snippet::of(span, &diagnostic.values)),
        }
    }
}

#[derive(Serialize)]
struct Range<'a> {
    filename: &'a str,
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
    byte: usize,
}

impl<'a> Range<'a> {
    fn of(span: &'a Span) -> Self {
        let position = |byte| {
            let firma_syntax::Position { line, column } = span.file.position(byte);
            Position { line, column, byte }
        };
        Self {
            filename: span.file.name(),
            start: position(span.start),
            end: position(span.end),
        }
    }
}

#[derive(Serialize)]
struct Snippet<'a> {
    context: Option<&'a str>,
    code: &'a str,
    start_line: usize,
    highlight_start_offset: usize,
    highlight_end_offset: usize,
    values: Vec<Statement<'a>>,
}

#[derive(Serialize)]
struct Statement<'a> {
    traversal: &'a str,
    statement: &'a str,
}

impl<'a> Snippet<'a> {
    fn of(span: &'a Span, values: &'a [String]) -> Self {
        let extent = snippet::extent(span);
        let offset = |byte: usize| byte.clamp(extent.start, extent.end) - extent.start;
        Self {
            context: span.enclosing_block(),
            code: &span.file.text()[extent.clone()],
            start_line: span.line(),
            highlight_start_offset: offset(span.start),
            highlight_end_offset: offset(span.end),
            values: values
                .iter()
                .filter_map(|line| Statement::of(line))
                .collect(),
        }
    }
}

impl<'a> Statement<'a> {
    /// Splits `var.x is "a"` before its verb. A line with none is about no value.
    fn of(line: &'a str) -> Option<Self> {
        let verbs = [" is ", " has ", " will be "].into_iter();
        let at = verbs.filter_map(|verb| line.find(verb)).min()?;
        Some(Self {
            traversal: &line[..at],
            statement: &line[at + 1..],
        })
    }
}
