use std::fmt::{self, Write};
use std::sync::Arc;

/// What tells the instances of one block apart.
///
/// `Display` includes the brackets. To serde it is a bare number or string, as in a state.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(untagged)]
pub enum InstanceKey {
    /// An index of `count`.
    Int(usize),
    /// A key of `for_each`.
    Str(Arc<str>),
}

impl From<usize> for InstanceKey {
    fn from(index: usize) -> Self {
        Self::Int(index)
    }
}

impl From<&str> for InstanceKey {
    fn from(key: &str) -> Self {
        Self::Str(key.into())
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(index) => write!(f, "[{index}]"),
            Self::Str(key) => {
                f.write_str("[\"")?;
                write_escaped(f, key)?;
                f.write_str("\"]")
            }
        }
    }
}

/// Writes `text` so that HCL reads it back between quotes.
fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            '"' | '\\' => write!(f, "\\{c}")?,
            '$' | '%' if chars.peek() == Some(&'{') => write!(f, "{c}{c}")?,
            c if is_invisible(c) => write!(f, "\\u{:04x}", u32::from(c))?,
            c => f.write_char(c)?,
        }
    }
    Ok(())
}

/// Controls, spaces other than the plain one, and the characters that only steer layout.
fn is_invisible(c: char) -> bool {
    let steers_layout = matches!(
        c,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
    );
    c.is_control() || (c.is_whitespace() && c != ' ') || steers_layout
}
