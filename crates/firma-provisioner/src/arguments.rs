//! Reads decoded arguments, and remembers which of them must not be shown.

use std::fmt;

use firma_value::Value;

/// A string argument. Formatting it gives nothing away; [`Self::text`] is for using it.
#[derive(Clone)]
pub(crate) struct Text {
    pub(crate) text: String,
    pub(crate) is_secret: bool,
}

impl Text {
    pub(crate) fn plain(text: impl Into<String>) -> Self {
        let (text, is_secret) = (text.into(), false);
        Self { text, is_secret }
    }

    /// Something that is derived from this text, and is as secret.
    pub(crate) fn derived(&self, text: impl Into<String>) -> Self {
        let (text, is_secret) = (text.into(), self.is_secret);
        Self { text, is_secret }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_secret {
            true => f.write_str("(sensitive value)"),
            false => f.write_str(&self.text),
        }
    }
}

/// The value of a block.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(pub(crate) &'a Value);

impl<'a> Arguments<'a> {
    /// The argument `name`, unless it is null.
    pub(crate) fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|it| !it.is_null())
    }

    pub(crate) fn text(self, name: &str) -> Option<Text> {
        text_of(self.get(name)?, self.0.is_marked())
    }

    /// For the arguments in which an empty string means the same as none.
    pub(crate) fn filled(self, name: &str) -> Option<Text> {
        self.text(name).filter(|it| !it.text.is_empty())
    }

    pub(crate) fn flag(self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    /// The elements of a list of strings; `None` stands for a null.
    pub(crate) fn texts(self, name: &str) -> Option<Vec<Option<Text>>> {
        let list = self.get(name)?;
        let is_secret = self.0.is_marked() || list.is_marked();
        let elements = list.elements()?.iter();
        Some(elements.map(|it| text_of(it, is_secret)).collect())
    }
}

fn text_of(value: &Value, is_in_secret: bool) -> Option<Text> {
    Some(Text {
        text: value.as_str()?.to_owned(),
        is_secret: is_in_secret || value.is_marked(),
    })
}
