//! Recognizing the run's secrets in a text that a provider or a command has worded.

use std::collections::HashSet;

use firma_value::Value;

/// A shorter secret is in most texts by chance, and counts only where it stands as a word.
const SHORT: usize = 4;

/// A line or a quoted part of a secret counts by itself from this length on.
const TELLING: usize = 8;

/// The texts of every sensitive or ephemeral value that was seen.
#[derive(Default)]
pub(crate) struct Secrets(HashSet<String>);

impl Secrets {
    /// Adds the marked parts of `value`.
    pub(super) fn note(&mut self, value: &Value) {
        if value.is_marked() {
            self.note_all(value);
        } else if value.contains_marks() {
            value.children().iter().for_each(|it| self.note(it));
        }
    }

    fn note_all(&mut self, value: &Value) {
        self.0.extend(value.as_number().map(ToString::to_string));
        let text = value.as_str().map(str::trim);
        if let Some(text) = text.filter(|it| !it.is_empty() && !self.0.contains(*it)) {
            // However a text is escaped, what lies between the escapes stays as it is.
            let is_escaped = |it: char| it.is_control() || "\"'\\<>&".contains(it);
            let parts = text.split(is_escaped).map(str::trim);
            let parts = parts.filter(|it| it.len() >= TELLING);
            self.0.extend(parts.map(str::to_owned));
            self.0
                .extend([text.into(), text.escape_debug().to_string()]);
        }
        value.children().iter().for_each(|it| self.note_all(it));
    }

    pub(crate) fn shown_in(&self, text: &str) -> bool {
        let stands_alone = |(at, secret): (usize, &str)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + secret.len()..].starts_with(char::is_alphanumeric)
        };
        self.0.iter().any(|secret| match secret.len() < SHORT {
            true => text.match_indices(secret.as_str()).any(stands_alone),
            false => text.contains(secret.as_str()),
        })
    }
}
