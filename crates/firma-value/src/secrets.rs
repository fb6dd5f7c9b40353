//! Recognizing secret values in a text that a provider or a command has worded.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use crate::{Marks, Value, json};

/// A shorter secret is in most texts by chance, and hiding it there would give it away. It counts
/// only between [`QUOTES`], or as a word.
const SHORTEST: usize = 4;

/// What providers put around a value that they repeat.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')')];

/// A line or a piece of a longer secret counts by itself from this length on.
const TELLING: usize = 8;

/// Secret texts, each in the forms in which it may be repeated. All who share it can add to it.
#[derive(Default)]
pub struct Secrets(RefCell<BTreeSet<String>>);

impl Secrets {
    /// Adds the texts in the parts of `value` that carry `mark`.
    pub fn note(&self, value: &Value, mark: Marks) {
        if value.marks().contains(mark) {
            self.note_all(value);
        } else if value.deep_marks().contains(mark) {
            value.children().iter().for_each(|it| self.note(it, mark));
        }
    }

    /// Adds every string and number in `value`.
    pub fn note_all(&self, value: &Value) {
        if let Some(text) = value.as_str() {
            self.add(text.trim());
        } else if let Some(number) = value.as_number() {
            self.add(&number.to_string());
        }
        value.children().iter().for_each(|it| self.note_all(it));
    }

    /// Adds one text.
    pub fn add(&self, text: &str) {
        let mut all = self.0.borrow_mut();
        if text.is_empty() || all.contains(text) {
            return;
        }
        // Go's `%q` escapes as Rust does, but for the apostrophe.
        let (escaped, quoted) = (text.escape_debug().to_string(), json::quote(text));
        let in_json = quoted[1..quoted.len() - 1].to_owned();
        all.extend([text.into(), escaped.replace("\\'", "'"), escaped, in_json]);
        let lines = text.lines().map(str::trim);
        all.extend(lines.filter(|it| it.len() >= TELLING).map(Into::into));
    }

    /// These, and their pieces between the characters that get escaped. The result finds a copy in
    /// any way of escaping, and more words by chance.
    pub fn with_pieces(&self) -> Self {
        let all = self.0.borrow();
        let is_escaped = |it: char| it.is_control() || "\"'\\<>&".contains(it);
        let pieces = all.iter().flat_map(|it| it.split(is_escaped));
        let pieces = pieces.map(str::trim).filter(|it| it.len() >= TELLING);
        let both = all.iter().cloned().chain(pieces.map(Into::into));
        Self(RefCell::new(both.collect()))
    }

    /// Those that count wherever they stand.
    pub fn texts(&self) -> Vec<String> {
        let all = self.0.borrow();
        let long = all.iter().filter(|it| it.len() >= SHORTEST);
        long.cloned().collect()
    }

    /// Whether `text` is a piece of a secret.
    pub fn include(&self, text: &str) -> bool {
        self.0.borrow().iter().any(|secret| secret.contains(text))
    }

    /// Whether `text` has a secret. A short one counts as a word.
    pub fn shown_in(&self, text: &str) -> bool {
        !self.find(text, is_word).is_empty()
    }

    /// Like [`Self::shown_in`], but a short one does not count inside a name, as `1` in `box-1`.
    pub fn named_in(&self, text: &str) -> bool {
        !self.find(text, is_name).is_empty()
    }

    /// Where `text` has a secret. A short one counts between quotes.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        self.find(text, is_quoted)
    }

    /// A short one counts if what is before and after it `sets_it_off`.
    fn find(&self, text: &str, sets_it_off: fn(&str, &str) -> bool) -> Vec<Range<usize>> {
        if self.0.borrow().is_empty() {
            return Vec::new();
        }
        let found = text.char_indices().filter_map(|(start, _)| {
            let length = self.longest_prefix(&text[start..])?;
            let end = start + length;
            (length >= SHORTEST || sets_it_off(&text[..start], &text[end..])).then_some(start..end)
        });
        found.collect()
    }

    /// The length of the longest one that `text` starts with, without a look at each of them.
    fn longest_prefix(&self, mut text: &str) -> Option<usize> {
        let all = self.0.borrow();
        loop {
            let closest = (all.range::<str, _>((Unbounded, Included(text)))).next_back()?;
            let pairs = closest.bytes().zip(text.bytes());
            let shared = pairs.take_while(|(a, b)| a == b).count();
            if shared == closest.len() {
                return Some(shared);
            }
            // A longer prefix than the one that they share would have sorted between the two.
            text = &text[..text.floor_char_boundary(shared)];
        }
    }
}

fn is_quoted(before: &str, after: &str) -> bool {
    let mut quotes = QUOTES.into_iter();
    quotes.any(|(open, close)| before.ends_with(open) && after.starts_with(close))
}

fn is_word(before: &str, after: &str) -> bool {
    !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
}

fn is_name(before: &str, after: &str) -> bool {
    is_word(before, after) && !before.ends_with(['-', '_']) && !after.starts_with(['-', '_'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_secret_counts_as_a_word_and_a_long_one_anywhere() {
        let secrets = Secrets::default();
        secrets.note_all(&Value::from("ab"));
        secrets.note_all(&Value::from(" hunter2\n"));
        for (text, shown) in [("x-ab", true), ("cab", false), ("myhunter22", true)] {
            assert_eq!(secrets.shown_in(text), shown, "{text}");
        }
        assert!(secrets.include("unte") && !secrets.include("hunter22"));
    }

    #[test]
    fn a_short_secret_is_not_named_by_an_id_that_has_it_by_chance() {
        let secrets = Secrets::default();
        secrets.add("1");
        secrets.add("hunter2");
        for (text, named) in [("box-1", false), ("size 1.", true), ("x-hunter2", true)] {
            assert_eq!(secrets.named_in(text), named, "{text}");
        }
    }

    #[test]
    fn pieces_find_a_copy_that_is_escaped_in_another_way() {
        let secrets = Secrets::default();
        secrets.add("correct horse&battery");
        let copy = "got correct horse&amp;battery";
        assert!(!secrets.shown_in(copy));
        assert!(secrets.with_pieces().shown_in(copy));
        assert!(!secrets.with_pieces().shown_in("battery"));
    }
}
