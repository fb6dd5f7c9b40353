use std::fmt;
use std::sync::Arc;

use firma_syntax::quote;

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
            Self::Str(key) => write!(f, "[{}]", quote(key, |c| !is_invisible(c))),
        }
    }
}

/// Controls, spaces other than the plain one, and the characters that only steer layout.
fn is_invisible(c: char) -> bool {
    let steers_layout = matches!(
        c,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
    );
    c.is_control() || (c.is_whitespace() && c != ' ') || steers_layout
}
