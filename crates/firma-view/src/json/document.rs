//! Writing JSON piece by piece. A tree of `serde_json` values would round long numbers.

use std::fmt::Display;

use firma_config::address::InstanceKey;
use firma_value::json::quote;

/// One finished JSON value.
#[derive(Clone)]
pub(super) struct Json(pub(super) String);

impl Json {
    pub(super) fn text(text: impl Display) -> Self {
        Self(quote(&text.to_string()))
    }

    pub(super) fn array(items: impl IntoIterator<Item = impl Into<Json>>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.into().0).collect();
        Self(format!("[{}]", items.join(",")))
    }

    /// An array, or nothing in place of an empty one.
    pub(super) fn filled(items: impl IntoIterator<Item = impl Into<Json>>) -> Option<Self> {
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
pub(super) struct Object(String);

impl Object {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        let comma = if self.0.is_empty() { "" } else { "," };
        self.0.extend([comma, &quote(name), ":", &value.into().0]);
        self
    }

    pub(super) fn with_some(self, name: &str, value: Option<impl Into<Json>>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Adds `name: true`, or nothing.
    pub(super) fn flagged(self, name: &str, flag: bool) -> Self {
        self.with_some(name, flag.then_some(true))
    }

    /// This object, unless it is empty.
    pub(super) fn filled(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }

    /// The object as a line of its own.
    pub(super) fn line(self) -> String {
        Json::from(self).0 + "\n"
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
