//! Recognizing secret values in a text that a provider or a command has worded.

mod readings;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use crate::{Marks, Value, json};
use readings::Reading;

/// What stands in the place of a secret.
pub const HIDDEN: &str = "(secret value)";

/// A shorter secret is in most texts by chance, and hiding it there would give it away. It counts
/// only between [`QUOTES`], or as a word.
const SHORTEST: usize = 4;

/// What providers put around a value that they repeat.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')')];

/// A line or a piece of a longer secret counts by itself from this length on.
const TELLING: usize = 8;

/// How many encodings are undone, as for JSON in base64 in a URL.
const LAYERS: usize = 3;

/// Whether a short secret counts, given the texts before and after it.
type Boundary = fn(&str, &str) -> bool;

/// Secret texts. They are also found in base64, in JSON's or Go's escapes and in a URL's. All who
/// share it can add to it.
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

    /// Adds all of `others`.
    pub fn absorb(&self, others: Self) {
        self.0.borrow_mut().extend(others.0.into_inner());
    }

    /// Whether `text` is a whole secret, however short.
    pub fn has(&self, text: &str) -> bool {
        self.0.borrow().contains(text)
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

    fn find(&self, text: &str, sets_it_off: Boundary) -> Vec<Range<usize>> {
        if self.0.borrow().is_empty() {
            return Vec::new();
        }
        self.find_under(LAYERS, text, sets_it_off)
    }

    /// Also looks under so many `layers` of encodings.
    fn find_under(&self, layers: usize, text: &str, sets_it_off: Boundary) -> Vec<Range<usize>> {
        let mut found = self.find_plain(text, sets_it_off);
        let Some(further) = layers.checked_sub(1) else {
            return found;
        };
        for reading in Reading::all_of(text) {
            let sets_it_off: Boundary = match reading.is_base64 {
                true => |_, _| false,
                false => sets_it_off,
            };
            let places = self.find_under(further, &reading.text, sets_it_off);
            found.extend(places.into_iter().map(|it| reading.source_of(it)));
        }
        found
    }

    /// A short one counts if what is before and after it `sets_it_off`.
    fn find_plain(&self, text: &str, sets_it_off: Boundary) -> Vec<Range<usize>> {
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

/// `text` without `places`. Those that overlap are hidden as one.
pub fn hide(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|it| it.start);
    let (mut shown, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            shown.extend([&text[done..place.start], HIDDEN]);
        }
        done = done.max(place.end);
    }
    shown + &text[done..]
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
    use base64::Engine;
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};

    use super::*;

    /// Its base64 has `+` or `/` at every alignment.
    const AWKWARD: &str = "p@ss w/\"<???>>>&+%é😀";

    /// `text` with one `*` for each stretch in which `secret` is found.
    fn masked(secret: &str, text: &str) -> String {
        let secrets = Secrets::default();
        secrets.add(secret);
        let places = secrets.places(text);
        let is_hidden = |at| places.iter().any(|it| it.contains(&at));
        let masked = (text.char_indices()).map(|(at, it)| if is_hidden(at) { '*' } else { it });
        let mut masked = Vec::from_iter(masked);
        masked.dedup_by(|a, b| (*a, *b) == ('*', '*'));
        String::from_iter(masked)
    }

    #[test]
    fn a_secret_is_found_in_base64_wherever_it_begins() {
        for alphabet in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
            for before in ["", "a", "ab", "abc:"] {
                // Only the symbols that hold no bit of the secret stay.
                let kept = &alphabet.encode(before)[..before.len() * 4 / 3];
                let encoded = alphabet.encode([before, AWKWARD].concat());
                for lead in ["Basic ", "x", "v1", "to/"] {
                    let text = masked(AWKWARD, &format!("{lead}{encoded}."));
                    assert_eq!(text, format!("{lead}{kept}*."));
                }
                let inside = alphabet.encode([before, AWKWARD, " and more"].concat());
                let wrapped = format!("{}\r\n{}", &inside[..16], &inside[16..]);
                let rest = &inside[((before.len() + AWKWARD.len()) * 4).div_ceil(3)..];
                assert_eq!(masked(AWKWARD, &wrapped), format!("{kept}*{rest}"));
            }
        }
    }

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        for copy in [
            r#"p@ss w/\"\u003c???\u003e\u003e\u003e\u0026+%é😀"#,
            r"p@ss w\/\u0022\u003C???>>>&\u002B%\u00E9\uD83D\ude00",
            r#"p@ss w/\"<???>>>&+%\xc3\xa9\U0001f600"#,
            r#"p@ss w/\\\"\\u003c???>>>&+%é😀"#,
            "p%40ss+w%2F%22%3C%3F%3F%3F%3E%3E%3E%26%2B%25%C3%A9%F0%9F%98%80",
            "p@ss%20w%2f%22%3c%3f%3f%3f%3e%3e%3e&+%25%c3%a9%f0%9f%98%80",
        ] {
            let text = masked(AWKWARD, &format!("100% \\ é {copy} \\ud83d %f"));
            assert_eq!(text, "100% \\ é * \\ud83d %f", "{copy}");
        }
        assert_eq!(masked("two words", "?q=two+words&r"), "?q=*&r");
    }

    #[test]
    fn a_secret_is_found_under_several_encodings() {
        let encoded = BASE64_STANDARD.encode(json::quote(AWKWARD));
        let in_url = encoded.replace('+', "%2B").replace('/', "%2F");
        let text = masked(AWKWARD, &format!("?d={}", in_url.replace('=', "%3D")));
        assert_eq!(text, "?d=I*Ig%3D%3D");
    }

    #[test]
    fn a_short_secret_is_not_read_into_a_word() {
        let secrets = Secrets::default();
        secrets.add("j");
        assert!(!secrets.shown_in("another aiBqIGog"));
        assert!(secrets.shown_in("a%20j%20b"));
    }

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
