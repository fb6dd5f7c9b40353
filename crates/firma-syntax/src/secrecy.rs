//! The lines of a file that may hold the key to a state. They are found in the text, since a file
//! with a syntax error has no tree to go by.

use crate::Span;

impl Span {
    /// Whether any of its lines is in a `key_provider` block or sets a `passphrase`, and so must
    /// not be shown. A block ends at the first `}` that starts a line and is indented no further.
    pub fn may_show_key(&self) -> bool {
        let (first, mut block_indent) = (self.line(), None);
        for (line, number) in self.file.text().lines().zip(1..=self.last_line()) {
            let words = line.trim_start();
            let indent = line.len() - words.len();
            if words.starts_with('}') {
                block_indent = block_indent.filter(|&it| it < indent);
            }
            if begins_item(line, "key_provider") {
                block_indent = block_indent.or(Some(indent));
            }
            if number >= first && (block_indent.is_some() || begins_item(line, "passphrase")) {
                return true;
            }
        }
        false
    }
}

/// Whether an argument, a block or a JSON property of this name begins in `line`.
fn begins_item(line: &str, name: &str) -> bool {
    line.match_indices(name).any(|(at, _)| {
        let before = line[..at].trim_end_matches('"').trim_end();
        let goes_on = |it: char| it.is_alphanumeric() || "_-.".contains(it);
        (before.is_empty() || before.ends_with(['{', ',']))
            && !line[at + name.len()..].starts_with(goes_on)
    })
}
