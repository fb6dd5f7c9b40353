//! The source lines that a diagnostic is about.

use std::ops::{Range, RangeInclusive};

use firma_syntax::Span;

use crate::text::printable;
use crate::{Paint, Style};

/// Of a longer span, only the first lines are shown.
const MOST_LINES: usize = 12;

/// Of a line with more bytes, such as minified JSON, only a window is shown.
const LONGEST_LINE: usize = 240;

/// How many bytes of a window come before the span.
const LEAD: usize = 60;

pub(super) fn numbered_lines(span: &Span, style: Style) -> Vec<String> {
    if span.may_show_key() {
        return vec!["      (not shown, since it may hold a passphrase)".to_owned()];
    }
    let text = span.file.text();
    let numbered = line_numbers(span).map(|number| {
        let (line, shown) = (span.file.line_range(number), window(span, number));
        let clamp = |offset: usize| {
            text.floor_char_boundary(offset)
                .clamp(shown.start, shown.end)
        };
        let (start, end) = (clamp(span.start), clamp(span.end.max(span.start)));
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!(
            "{number:4}: {}{}{}{}{}",
            dots(shown.start > line.start),
            printable(&text[shown.start..start]),
            style.paint(Paint::Underline, &printable(&text[start..end])),
            printable(&text[end..shown.end]),
            dots(shown.end < line.end),
        )
    });
    let mut lines: Vec<_> = numbered.collect();
    if *line_numbers(span).end() < span.last_line() {
        lines.push("      …".to_owned());
    }
    lines
}

/// The bytes from the first that is shown to the last, or to where a line is cut.
pub(super) fn extent(span: &Span) -> Range<usize> {
    let mut extent = window(span, span.line());
    for number in line_numbers(span) {
        extent.end = window(span, number).end;
        if extent.end < span.file.line_range(number).end {
            break;
        }
    }
    extent
}

fn line_numbers(span: &Span) -> RangeInclusive<usize> {
    span.line()..=span.last_line().min(span.line() + MOST_LINES - 1)
}

/// The part of a line that is shown.
fn window(span: &Span, number: usize) -> Range<usize> {
    let line = span.file.line_range(number);
    if line.len() <= LONGEST_LINE {
        return line;
    }
    let start = span
        .start
        .saturating_sub(LEAD)
        .clamp(line.start, line.end - LONGEST_LINE);
    let text = span.file.text();
    text.floor_char_boundary(start)..text.floor_char_boundary(start + LONGEST_LINE)
}
