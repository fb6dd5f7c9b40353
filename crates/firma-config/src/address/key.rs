use std::fmt;
use std::sync::Arc;

use firma_syntax::{is_invisible, quote};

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
