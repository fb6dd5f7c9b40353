//! An output value of the root module.

use firma_value::{Marks, PathError, Value};

use crate::JsonText;

/// An output value that a state can hold.
#[derive(Clone, PartialEq, Eq, derive_more::Debug)]
#[debug("{:?}", self.marked_value())]
pub struct Output {
    value: Value,
    json: JsonText,
    sensitive: bool,
}

impl Output {
    /// Records a value, with null for each unknown. It is sensitive if `sensitive` says so or any
    /// part is marked so. Fails on an infinity or an ephemeral part.
    pub fn new(value: &Value, sensitive: bool) -> Result<Self, PathError> {
        let (value, marks) = value.unknown_as_null().unmark_deep();
        if marks.contains(Marks::EPHEMERAL) {
            return Err(PathError::new("an ephemeral value cannot be stored"));
        }
        Ok(Self {
            json: JsonText::encode(&value, value.ty())?,
            sensitive: sensitive || marks.is_sensitive(),
            value,
        })
    }

    /// The value, with no mark.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The value, marked if it is sensitive.
    pub fn marked_value(&self) -> Value {
        let marks = if self.sensitive {
            Marks::SENSITIVE
        } else {
            Marks::NONE
        };
        self.value.clone().with_marks(marks)
    }

    /// The value as JSON, with no type in it.
    pub fn json(&self) -> &JsonText {
        &self.json
    }

    /// Whether the value is shown only on request.
    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }
}
