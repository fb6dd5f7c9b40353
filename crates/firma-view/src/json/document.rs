//! Writing JSON piece by piece. A tree of `serde_json` values would round long numbers.

use std::fmt::Display;

use firma_config::address::InstanceKey;
use firma_value::json::quote;

use crate::expression::new_line;

/// One finished JSON value.
#[derive(Clone)]
pub(crate) struct Json(pub(crate) String);

impl Json {
    pub(crate) fn text(text: impl Display) -> Self {
        Self(quote(&text.to_string()))
    }

    /// A string in which `<`, `>` and `&` stand as they are.
    pub(crate) fn plain(text: &str) -> Self {
        Self(serde_json::Value::from(text).to_string())
    }

    pub(crate) fn array(items: impl IntoIterator<Item = impl Into<Json>>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.into().0).collect();
        Self(format!("[{}]", items.join(",")))
    }

    /// An array, or nothing in place of an empty one.
    pub(crate) fn filled(items: impl IntoIterator<Item = impl Into<Json>>) -> Option<Self> {
        let mut items = items.into_iter().peekable();
        items.peek().is_some().then(|| Self::array(items))
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self(quote(text))
    }
}

impl From<bool> for Json {
    fn from(flag: bool) -> Self {
        Self(flag.to_string())
    }
}

impl From<u64> for Json {
    fn from(number: u64) -> Self {
        Self(number.to_string())
    }
}

impl From<usize> for Json {
    fn from(number: usize) -> Self {
        Self(number.to_string())
    }
}

impl From<&InstanceKey> for Json {
    fn from(key: &InstanceKey) -> Self {
        match key {
            InstanceKey::Int(index) => (*index).into(),
            InstanceKey::Str(key) => Self::text(key),
        }
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self("null".to_owned()), Into::into)
    }
}

/// A JSON object, whose properties keep the order in which they are added.
#[derive(Clone, Default)]
pub(crate) struct Object(String);

impl Object {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        let comma = if self.0.is_empty() { "" } else { "," };
        self.0.extend([comma, &quote(name), ":", &value.into().0]);
        self
    }

    pub(crate) fn with_some(self, name: &str, value: Option<impl Into<Json>>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Adds an array, unless it is empty.
    pub(crate) fn list(self, name: &str, items: impl IntoIterator<Item: Into<Json>>) -> Self {
        self.with_some(name, Json::filled(items))
    }

    /// Adds `name: true`, or nothing.
    pub(crate) fn flagged(self, name: &str, flag: bool) -> Self {
        self.with_some(name, flag.then_some(true))
    }

    /// This object, unless it is empty.
    pub(crate) fn filled(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }

    /// The object as a line of its own.
    pub(crate) fn line(self) -> String {
        Json::from(self).0 + "\n"
    }

    /// The object with a line for each of its parts.
    pub(crate) fn lines(self) -> String {
        indent(&self.line())
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self(format!("{{{}}}", object.0))
    }
}

impl<K: AsRef<str>, V: Into<Json>> FromIterator<(K, V)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(properties: I) -> Self {
        let add = |object: Self, (name, value): (K, V)| object.with(name.as_ref(), value);
        properties.into_iter().fold(Self::new(), add)
    }
}

/// Spreads compact JSON over lines. Working on the text keeps every digit of a number.
fn indent(compact: &str) -> String {
    let mut text = String::with_capacity(2 * compact.len());
    let (mut depth, mut in_string) = (0, false);
    let mut characters = compact.chars().peekable();
    while let Some(character) = characters.next() {
        if !in_string && matches!(character, '}' | ']') {
            depth -= 1;
            new_line(&mut text, depth);
        }
        text.push(character);
        match character {
            '"' => in_string = !in_string,
            '\\' => text.extend(characters.next()),
            _ if in_string => {}
            ':' => text.push(' '),
            ',' => new_line(&mut text, depth),
            '{' | '[' => match characters.next_if(|next| matches!(next, '}' | ']')) {
                Some(close) => text.push(close),
                None => {
                    depth += 1;
                    new_line(&mut text, depth);
                }
            },
            _ => {}
        }
    }
    text
}
