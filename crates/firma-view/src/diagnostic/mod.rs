//! Errors and warnings.

mod json;
mod snippet;

use std::collections::{HashMap, HashSet};

use firma_syntax::{Diagnostic, Severity, Span};
pub(crate) use json::json_entry;
pub use json::validation_json;

use crate::text::{counted, printable};
use crate::{Paint, Style};

/// One diagnostic in its frame: a box with colour, a blank line before it without.
pub fn diagnostic(diagnostic: &Diagnostic, style: Style) -> String {
    let (paint, label) = if diagnostic.is_error() {
        (Paint::Red, "Error: ")
    } else {
        (Paint::Yellow, "Warning: ")
    };
    let summary = style.paint(Paint::Bold, &printable(&diagnostic.summary));
    let mut sections = vec![style.strong(paint, label) + &summary];
    sections.push(place(diagnostic, style).join("\n"));
    let prose = Style {
        width: style.width.saturating_sub(if style.color { 2 } else { 0 }),
        ..style
    };
    sections.push(prose.wrap(printable(&diagnostic.detail).trim_end()));
    if let Some(hint) = &diagnostic.hint {
        let wrapped = prose.wrap(&format!("hint: {}", printable(hint)));
        sections.push(wrapped.replacen("hint:", &style.strong(Paint::Cyan, "hint:"), 1));
    }
    sections.retain(|section| !section.is_empty());
    let text = sections.join("\n\n");
    if !style.color {
        return format!("\n{text}\n");
    }
    let bar = style.paint(paint, "│");
    let lines: String = text.lines().map(|line| format!("{bar} {line}\n")).collect();
    format!(
        "{}\n{lines}{}\n",
        style.paint(paint, "╷"),
        style.paint(paint, "╵")
    )
}

/// The lines that say which instance, where, and with what values.
fn place(diagnostic: &Diagnostic, style: Style) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(address) = &diagnostic.address {
        let comma = if diagnostic.span.is_some() { "," } else { "" };
        lines.push(format!("  with {}{comma}", printable(address)));
    }
    if let Some(span) = &diagnostic.span {
        let block = span.enclosing_block().map(|block| format!(", in {block}"));
        lines.push(format!("  {}{}:", on_line(span), block.unwrap_or_default()));
        lines.extend(snippet::numbered_lines(span, style));
    }
    if !diagnostic.values.is_empty() {
        lines.push(format!(
            "    {}",
            style.paint(Paint::Gray, "├────────────────")
        ));
        let bar = style.paint(Paint::Gray, "│");
        let values = diagnostic.values.iter();
        lines.extend(values.map(|value| format!("    {bar} {}", printable(value))));
    }
    lines
}

fn on_line(span: &Span) -> String {
    format!("on {} line {}", printable(span.file.name()), span.line())
}

/// Which diagnostics are shown as one if they have the same summary.
#[derive(Clone, Copy, Debug)]
pub struct Merging {
    /// Whether warnings are, as by default.
    pub warnings: bool,
    /// Whether errors are.
    pub errors: bool,
}

impl Default for Merging {
    fn default() -> Self {
        Self {
            warnings: true,
            errors: false,
        }
    }
}

/// What to show of `diagnostics`: the warnings and then the errors, each once.
pub fn consolidate(diagnostics: &[Diagnostic], merging: Merging) -> Vec<Diagnostic> {
    let warnings = grouped(diagnostics, Severity::Warning, merging.warnings);
    let errors = grouped(diagnostics, Severity::Error, merging.errors);
    let shown = warnings.into_iter().chain(errors).map(|(first, others)| {
        let mut first = first.clone();
        let kind = match first.is_error() {
            true => "more similar error",
            false => "more similar warning",
        };
        let more = match others {
            0 => return first,
            1 => format!("one {kind}"),
            _ => counted(others, kind),
        };
        let detail = format!("{}\n\n(and {more} elsewhere)", first.detail);
        first.detail = detail.trim_start_matches('\n').to_owned();
        first
    });
    shown.collect()
}

/// The warnings among `diagnostics`, which are not yet consolidated, at a line or two for each kind.
pub fn compact_warnings(diagnostics: &[Diagnostic], style: Style) -> String {
    let warnings = grouped(diagnostics, Severity::Warning, true);
    if warnings.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{}\n\n", style.strong(Paint::Yellow, "Warnings:"));
    for (first, others) in warnings {
        text += &format!("- {}\n", printable(&first.summary));
        match (&first.span, others) {
            (None, _) => {}
            (Some(span), 0) => text += &format!("  {}\n", on_line(span)),
            (Some(span), _) => text += &format!("  {} (and {others} more)\n", on_line(span)),
        }
    }
    text + "\nLeave out -compact-warnings to see them in full.\n"
}

pub(crate) fn distinct(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    let mut seen = HashSet::new();
    diagnostics
        .iter()
        .filter(move |diagnostic| seen.insert(*diagnostic))
}

/// The first diagnostic of `severity` with each summary, and how many others have it. Each stands
/// alone unless it `merges`, as does one with no place, since only its detail says what it is about.
fn grouped(
    diagnostics: &[Diagnostic],
    severity: Severity,
    merges: bool,
) -> Vec<(&Diagnostic, usize)> {
    let mut groups: Vec<(&Diagnostic, usize)> = Vec::new();
    let mut positions = HashMap::new();
    for each in distinct(diagnostics).filter(|it| it.severity == severity) {
        let position = match merges && each.span.is_some() {
            true => *positions.entry(&each.summary).or_insert(groups.len()),
            false => groups.len(),
        };
        match groups.get_mut(position) {
            Some((_, others)) => *others += 1,
            None => groups.push((each, 0)),
        }
    }
    groups
}
