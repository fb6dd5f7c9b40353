//! Keeps values that providers were given out of the messages in which they repeat them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use firma_syntax::Diagnostic;
use firma_value::{Marks, Path, Value};

/// A shorter text is in most messages by chance, and hiding it there would give it away.
const SHORTEST: usize = 4;

/// Texts to hide, longest first, so that one which holds another is hidden as a whole.
#[derive(Default)]
pub(crate) struct Secrets(RefCell<BTreeSet<(Reverse<usize>, String)>>);

impl Secrets {
    /// Adds the texts in the parts of `value` that carry `mark`.
    pub(crate) fn note(&self, value: &Value, mark: Marks) {
        value.walk(&mut |_: &Path, part: &Value| {
            let is_secret = part.marks().contains(mark);
            if is_secret {
                self.note_all(part);
            }
            !is_secret && part.deep_marks().contains(mark)
        });
    }

    /// Adds every text in `value`, also as it reads in quotes.
    pub(crate) fn note_all(&self, value: &Value) {
        let text = value.as_str().map(str::trim);
        if let Some(text) = text.filter(|it| it.len() >= SHORTEST) {
            let forms = [text.to_owned(), text.escape_debug().to_string()];
            let entries = forms.map(|form| (Reverse(form.len()), form));
            self.0.borrow_mut().extend(entries);
        }
        value.children().iter().for_each(|it| self.note_all(it));
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.0.borrow().iter().map(|(_, it)| it.clone()).collect()
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        let hide_one = |text: String, (_, secret): &(_, String)| match text.contains(secret) {
            true => text.replace(secret, "(secret value)"),
            false => text,
        };
        self.0.borrow().iter().fold(text.to_owned(), hide_one)
    }

    /// `said`, which is in a provider's words, without the secrets.
    pub(crate) fn hide_in(&self, mut said: Diagnostic) -> Diagnostic {
        said.summary = self.hide(&said.summary);
        said.detail = self.hide(&said.detail);
        said
    }
}
