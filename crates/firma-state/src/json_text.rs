//! JSON that is kept as text, and laid out as Go lays it out.

use std::sync::Arc;

use firma_value::{PathError, Type, Value, json};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

/// One valid JSON value, without white space. Its serde form is a string.
#[derive(Clone, derive_more::Debug)]
// The text may hold secrets.
#[debug("JsonText({} bytes)", _0.get().len())]
pub struct JsonText(Arc<RawValue>);

impl JsonText {
    /// Checks the text, and takes the white space out.
    pub fn parse(text: &str) -> Result<Self, serde_json::Error> {
        Self::from_raw(serde_json::from_str(text)?)
    }

    /// Writes a value as type `ty`, without its marks and with null for each unknown.
    pub fn encode(value: &Value, ty: &Type) -> Result<Self, PathError> {
        let text = json::encode(&value.unmarked().unknown_as_null(), ty)?;
        let raw = RawValue::from_string(text).map_err(|error| PathError::new(error.to_string()))?;
        Ok(Self(raw.into()))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn from_raw(raw: &RawValue) -> Result<Self, serde_json::Error> {
        Ok(Self(
            RawValue::from_string(lay_out(raw.get(), Layout::Compact))?.into(),
        ))
    }

    pub(crate) fn raw(&self) -> &RawValue {
        &self.0
    }
}

impl PartialEq for JsonText {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl Eq for JsonText {}

impl Serialize for JsonText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    Compact,
    /// Two spaces a level; empty containers stay on one line.
    Indented,
}

/// Lines are indented no further than this many levels, so that text stays linear in its input.
const MAX_INDENT: usize = 512;

/// Lays valid JSON out anew, and escapes in its strings what Go escapes.
pub(crate) fn lay_out(json: &str, layout: Layout) -> String {
    // Growing would copy the text, and room that stays unused costs nothing.
    let mut out = String::with_capacity(match layout {
        Layout::Compact => json.len(),
        Layout::Indented => json.len() * 3,
    });
    let mut depth = 0_usize;
    let break_line = |out: &mut String, depth: usize| {
        if layout == Layout::Indented {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
        }
    };
    let mut characters = json.chars();
    while let Some(character) = characters.next() {
        match character {
            ' ' | '\t' | '\r' | '\n' => {}
            '"' => copy_string(&mut characters, &mut out),
            '{' | '[' if characters.as_str().trim_start().starts_with(['}', ']']) => {
                out.push(character);
                out.extend(characters.find(|next| !next.is_whitespace()));
            }
            '{' | '[' | ',' => {
                depth += usize::from(character != ',');
                out.push(character);
                break_line(&mut out, depth);
            }
            '}' | ']' => {
                depth = depth.saturating_sub(1);
                break_line(&mut out, depth);
                out.push(character);
            }
            ':' if layout == Layout::Indented => out.push_str(": "),
            _ => out.push(character),
        }
    }
    out
}

/// Copies a string whose opening quote has been read.
fn copy_string(characters: &mut std::str::Chars<'_>, out: &mut String) {
    out.push('"');
    loop {
        let rest = characters.as_str();
        // The last is the first byte of both separators below.
        let is_special = |byte| matches!(byte, b'"' | b'\\' | b'<' | b'>' | b'&' | 0xe2);
        let (plain, rest) = rest.split_at(rest.bytes().position(is_special).unwrap_or(rest.len()));
        out.push_str(plain);
        *characters = rest.chars();
        match characters.next().unwrap_or('"') {
            '"' => break,
            '\\' => {
                out.push('\\');
                out.extend(characters.next());
            }
            '<' => out.push_str("\\u003c"),
            '>' => out.push_str("\\u003e"),
            '&' => out.push_str("\\u0026"),
            '\u{2028}' => out.push_str("\\u2028"),
            '\u{2029}' => out.push_str("\\u2029"),
            other => out.push(other),
        }
    }
    out.push('"');
}
