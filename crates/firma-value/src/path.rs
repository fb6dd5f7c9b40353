//! Places inside a value, and errors that point at one.

use std::fmt;
use std::sync::Arc;

use derive_more::{Debug, From};
use serde::{Deserialize, Serialize};

use crate::Value;

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// An attribute of an object.
    Attribute(Arc<str>),
    /// An element of a list or tuple.
    Index(usize),
    /// An element of a map.
    Key(Arc<str>),
    /// An element of a set, which is its own key.
    Element(Value),
}

/// The steps from a value to one of its parts. Shown as `rule[0].tags["Name"]`.
#[derive(
    Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, From, Serialize, Deserialize,
)]
#[debug("Path({})", self)]
#[serde(transparent)]
pub struct Path(Vec<Step>);

impl Path {
    /// The path of the value itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// The path of a top-level attribute.
    pub fn attribute(name: impl Into<Arc<str>>) -> Self {
        Self(vec![Step::Attribute(name.into())])
    }

    /// The steps, outermost first.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// Whether this is the path of the value itself.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Goes one step in.
    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    /// Goes one step out.
    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    /// A copy that goes one step further.
    pub fn join(&self, step: Step) -> Self {
        self.0.iter().cloned().chain([step]).collect()
    }

    /// Whether this path leads to `prefix` or into it.
    pub fn starts_with(&self, prefix: &Path) -> bool {
        self.0.starts_with(&prefix.0)
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

/// A set's element is never shown: it may be secret, and paths are taken from unmarked values.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.0.iter().enumerate() {
            match step {
                Step::Attribute(name) if at == 0 => f.write_str(name)?,
                Step::Attribute(name) => write!(f, ".{name}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) => write!(f, "[{key:?}]")?,
                Step::Element(_) => f.write_str("[...]")?,
            }
        }
        Ok(())
    }
}

/// What is wrong with a part of a value. Shown as `attribute "a": element 0: a number is required`.
///
/// The message never quotes a value, and the path stops at a sensitive one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathError {
    /// Where the part is.
    pub path: Path,
    /// What is wrong: lower case, with no full stop.
    pub message: String,
}

impl PathError {
    /// An error about a value as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            path: Path::new(),
            message: message.into(),
        }
    }

    /// The same error, seen from the container in which `step` leads to the value.
    pub fn within(mut self, step: Step) -> Self {
        self.path.0.insert(0, step);
        self
    }
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in self.path.steps() {
            match step {
                Step::Attribute(name) => write!(f, "attribute {name:?}: ")?,
                Step::Index(index) => write!(f, "element {index}: ")?,
                Step::Key(key) => write!(f, "element {key:?}: ")?,
                Step::Element(_) => f.write_str("an element of the set: ")?,
            }
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for PathError {}
