//! Keeps values that providers were given out of the messages and ids in which they repeat them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use firma_config::Module;
use firma_syntax::Diagnostic;
use firma_value::{Marks, Value, json};

use crate::instance::Instance;

const HIDDEN: &str = "(secret value)";

/// A shorter text is in most messages by chance, and hiding it there would give it away. It counts
/// only between [`QUOTES`], or as a word of an id.
const SHORTEST: usize = 4;

/// What providers put around a value that they repeat.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')')];

/// One line of a longer secret counts by itself from this length on.
const TELLING_LINE: usize = 8;

/// The attributes by which progress names an object.
const IDENTIFYING: [&str; 2] = ["id", "name"];

/// What is secret whichever instance is spoken of.
///
/// The sensitive values of an object are not among these. Many are no secret elsewhere, such as the
/// id of a network in a parameter store, and would be hidden or not by the order of the steps.
#[derive(Default)]
pub(crate) struct RunSecrets {
    /// The ephemeral and write-only values that providers have been given.
    pub(crate) ephemeral: Secrets,
    /// The sensitive arguments of providers. No id is made of these.
    pub(crate) credentials: Secrets,
    variables: Secrets,
}

impl RunSecrets {
    /// Adds the sensitive variables of `root`, before anything that may rest on one is told.
    pub(crate) fn note_variables<'a>(
        &self,
        root: &'a Module,
        given: impl Fn(&str) -> Option<&'a Value>,
    ) {
        let sensitive = root.variables.values().filter(|it| it.sensitive);
        let values = sensitive.filter_map(|it| given(&it.name).or(it.default.as_ref()));
        values.for_each(|it| self.variables.note_all(it));
    }

    /// `said`, which is in a provider's words and about no instance, without the secrets.
    pub(crate) fn hide_in(&self, said: Diagnostic) -> Diagnostic {
        reworded(said, |text| hide(text, self.places(text)))
    }

    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let all = [&self.ephemeral, &self.credentials, &self.variables];
        all.map(|it| it.places(text, is_quoted)).concat()
    }
}

impl Instance<'_> {
    /// `text`, which is in a provider's words, without the run's secrets and the instance's own.
    /// The address stays whole: it is no secret, and commands to copy have it.
    pub(crate) fn hide(&self, text: &str) -> String {
        let mut places = self.run.engine.secrets.places(text);
        places.extend(self.secrets.places(text, is_quoted));
        let address = self.address.to_string();
        for (start, _) in text.match_indices(&address) {
            places.retain(|it| it.start < start || it.end > start + address.len());
        }
        hide(text, places)
    }

    /// Like [`Self::hide`], for a whole message.
    pub(crate) fn hide_in(&self, said: Diagnostic) -> Diagnostic {
        reworded(said, |text| self.hide(text))
    }

    /// `value` for a message, with a mark on each string that repeats a secret. The state and the
    /// plan must not get these marks, since Terraform's have none.
    pub(crate) fn with_repeats_marked(&self, value: &Value) -> Value {
        let run = &self.run.engine.secrets;
        let all = [&*self.secrets, &run.ephemeral, &run.variables];
        let repeats = |text: &str| all.iter().any(|it| !it.places(text, is_word).is_empty());
        value.transform(&mut |_, part| match part.as_str().is_some_and(repeats) {
            true => part.with_marks(Marks::SENSITIVE),
            false => part,
        })
    }

    /// The same for an event, which tells no more of `object` than its id or its name.
    pub(crate) fn fit_to_tell(&self, object: &Value) -> Value {
        IDENTIFYING.iter().fold(object.clone(), |object, name| {
            let marked = object.get(name).map(|it| self.with_repeats_marked(it));
            let marked = marked.filter(Value::is_marked);
            (marked.and_then(|it| object.with_attribute(name, it))).unwrap_or(object)
        })
    }
}

/// Texts to hide, each in the forms in which it may be repeated.
#[derive(Default)]
pub(crate) struct Secrets(RefCell<BTreeSet<String>>);

impl Secrets {
    /// Adds the texts in the parts of `value` that carry `mark`.
    pub(crate) fn note(&self, value: &Value, mark: Marks) {
        if value.marks().contains(mark) {
            self.note_all(value);
        } else if value.deep_marks().contains(mark) {
            value.children().iter().for_each(|it| self.note(it, mark));
        }
    }

    /// Adds every string and number in `value`.
    pub(crate) fn note_all(&self, value: &Value) {
        if let Some(text) = value.as_str() {
            self.add(text.trim());
        } else if let Some(number) = value.as_number() {
            self.add(&number.to_string());
        }
        value.children().iter().for_each(|it| self.note_all(it));
    }

    fn add(&self, text: &str) {
        let mut all = self.0.borrow_mut();
        if text.is_empty() || all.contains(text) {
            return;
        }
        // Go's `%q` escapes as Rust does, but for the apostrophe.
        let (escaped, quoted) = (text.escape_debug().to_string(), json::quote(text));
        let in_json = quoted[1..quoted.len() - 1].to_owned();
        all.extend([text.into(), escaped.replace("\\'", "'"), escaped, in_json]);
        let lines = text.lines().map(str::trim);
        all.extend(lines.filter(|it| it.len() >= TELLING_LINE).map(Into::into));
    }

    /// Those that count wherever they stand.
    pub(crate) fn texts(&self) -> Vec<String> {
        let all = self.0.borrow();
        let long = all.iter().filter(|it| it.len() >= SHORTEST);
        long.cloned().collect()
    }

    /// Where `text` has one. A short one counts if what is before and after it `sets_it_off`.
    fn places(&self, text: &str, sets_it_off: fn(&str, &str) -> bool) -> Vec<Range<usize>> {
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

/// `text` without `places`. Those that overlap are hidden as one.
fn hide(text: &str, mut places: Vec<Range<usize>>) -> String {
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

fn reworded(mut said: Diagnostic, reword: impl Fn(&str) -> String) -> Diagnostic {
    said.summary = reword(&said.summary);
    said.detail = reword(&said.detail);
    said
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secrets: &[&str], text: &str) -> String {
        let all = Secrets::default();
        secrets.iter().for_each(|it| all.add(it));
        hide(text, all.places(text, is_quoted)).replace(HIDDEN, "*")
    }

    #[test]
    fn a_secret_is_hidden_in_each_form_and_beside_its_neighbours() {
        for (secrets, text, shown) in [
            (&["abcd", "abcdxyz", "abcda"][..], "abcdx abcdxyz", "*x *"),
            (&["abcdef", "defghi"], "<abcdefghi>", "<*>"),
            (&["héllo", "hêllo"], "hèllo héllo hëllo", "hèllo * hëllo"),
            (&["it's \"<b>\""], r#"got "it's \"<b>\"""#, "got \"*\""),
            (&["a<b>c"], r"got a\u003cb\u003ec", "got *"),
            (&["first line\nsecond line"], "at second line", "at *"),
            (&["a", ""], "a bad name (a): \"a\"", "a bad name (*): \"*\""),
        ] {
            assert_eq!(hidden(secrets, text), shown);
        }
    }
}
