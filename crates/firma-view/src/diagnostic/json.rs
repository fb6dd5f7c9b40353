//! Diagnostics in the form of `terraform validate -json`.

use firma_syntax::{Diagnostic, Span};

use super::{distinct, snippet};
use crate::json::document::{Json, Object};

/// The result of `validate -json`. Each diagnostic has one field more than Terraform's, `hint`.
pub fn validation_json(diagnostics: &[Diagnostic]) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) = distinct(diagnostics).partition(|d| d.is_error());
    let entries = warnings.iter().chain(&errors).copied().map(json_entry);
    Object::new()
        .with("format_version", "1.0")
        .with("valid", errors.is_empty())
        .with("error_count", errors.len())
        .with("warning_count", warnings.len())
        .with("diagnostics", Json::array(entries))
        .lines()
}

pub(crate) fn json_entry(diagnostic: &Diagnostic) -> Object {
    let severity = match diagnostic.is_error() {
        true => "error",
        false => "warning",
    };
    let span = diagnostic.span.as_ref();
    Object::new()
        .with("severity", severity)
        .with("summary", Json::plain(&diagnostic.summary))
        .with("detail", Json::plain(&diagnostic.detail))
        .with_some("hint", diagnostic.hint.as_deref().map(Json::plain))
        .with_some("address", diagnostic.address.as_deref().map(Json::plain))
        .with_some("range", span.map(range))
        .with_some(
            "snippet",
            span.filter(|it| !it.may_show_key())
                .map(|it| excerpt(it, &diagnostic.values)),
        )
}

fn range(span: &Span) -> Object {
    let position = |byte: usize| {
        let position = span.file.position(byte);
        Object::new()
            .with("line", position.line)
            .with("column", position.column)
            .with("byte", byte)
    };
    Object::new()
        .with("filename", Json::plain(span.file.name()))
        .with("start", position(span.start))
        .with("end", position(span.end))
}

fn excerpt(span: &Span, values: &[String]) -> Object {
    let extent = snippet::extent(span);
    let offset = |byte: usize| byte.clamp(extent.start, extent.end) - extent.start;
    let statements = values.iter().filter_map(|line| statement(line));
    Object::new()
        .with("context", span.enclosing_block().map(Json::plain))
        .with("code", Json::plain(&span.file.text()[extent.clone()]))
        .with("start_line", span.line())
        .with("highlight_start_offset", offset(span.start))
        .with("highlight_end_offset", offset(span.end))
        .with("values", Json::array(statements))
}

/// Splits `var.x is "a"` before its verb. A line with none is about no value.
fn statement(line: &str) -> Option<Object> {
    let verbs = [" is ", " has ", " will be "].into_iter();
    let at = verbs.filter_map(|verb| line.find(verb)).min()?;
    let subject = Object::new().with("traversal", Json::plain(&line[..at]));
    Some(subject.with("statement", Json::plain(&line[at + 1..])))
}
