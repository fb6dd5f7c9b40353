//! Keeps values that providers were given out of the messages and ids in which they repeat them.

use std::ops::Range;

use firma_config::Module;
use firma_config::address::ResourceInstance;
use firma_syntax::Diagnostic;
use firma_value::{Marks, Secrets, Value, hide};

/// The attributes by which progress names an object.
const IDENTIFYING: [&str; 2] = ["id", "name"];

/// What is secret whichever instance is spoken of.
///
/// The sensitive values of an object are not among these. Many are no secret elsewhere, such as the
/// id of a network in a parameter store, and would be hidden or not by the order of the steps.
#[derive(Default)]
pub(crate) struct SharedSecrets {
    /// The ephemeral and write-only values that providers have been given.
    pub(crate) ephemeral: Secrets,
    /// The sensitive arguments of providers. No id is made of these.
    pub(crate) credentials: Secrets,
    variables: Secrets,
}

impl SharedSecrets {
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
        all.map(|it| it.places(text)).concat()
    }
}

/// Hides the secrets in what is said of one instance.
pub(crate) struct Redactor<'a> {
    pub(crate) shared: &'a SharedSecrets,
    pub(crate) own: &'a Secrets,
    pub(crate) address: &'a ResourceInstance,
}

impl Redactor<'_> {
    /// `text`, which is in a provider's words, without the run's secrets and the instance's own.
    /// The address stays whole: it is no secret, and commands to copy have it.
    pub(crate) fn hide(&self, text: &str) -> String {
        let mut places = self.shared.places(text);
        places.extend(self.own.places(text));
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

    /// Whether `text`, which is a part of an object, has a secret in it.
    pub(crate) fn is_repeat(&self, text: &str) -> bool {
        let all = [self.own, &self.shared.ephemeral, &self.shared.variables];
        all.iter().any(|it| it.shown_in(text))
    }

    /// `value` for a message, with a mark on each string that repeats a secret. The state and the
    /// plan must not get these marks, since Terraform's have none.
    pub(crate) fn with_repeats_marked(&self, value: &Value) -> Value {
        let repeats = |text: &str| self.is_repeat(text);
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

fn reworded(mut said: Diagnostic, reword: impl Fn(&str) -> String) -> Diagnostic {
    said.summary = reword(&said.summary);
    said.detail = reword(&said.detail);
    said
}

#[cfg(test)]
mod tests {
    use firma_value::HIDDEN;

    use super::*;

    fn hidden(secrets: &[&str], text: &str) -> String {
        let all = Secrets::default();
        secrets.iter().for_each(|it| all.add(it));
        hide(text, all.places(text)).replace(HIDDEN, "*")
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
