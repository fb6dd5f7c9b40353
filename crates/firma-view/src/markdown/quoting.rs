//! Markdown in which text stays text. All of it goes into code, where nothing links or mentions.

use crate::text::one_line;

/// More backticks than `text` has in a row, and no fewer than `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// `text` as a code span.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let fence = fence(&text, 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// `text` as a code block.
pub(super) fn block(language: &'static str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_matches('\n'))
}
