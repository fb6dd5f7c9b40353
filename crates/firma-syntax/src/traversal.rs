//! References by name.

use std::fmt;
use std::sync::Arc;

use crate::Span;

/// A name with the attributes and literal indexes that follow it. Displays as `a.b["c"]`.
#[derive(Clone, Debug)]
pub struct Traversal {
    /// The first name.
    pub root: Arc<str>,
    /// What follows it.
    pub steps: Vec<Step>,
    /// All of it.
    pub span: Span,
}

/// One attribute or literal index of a [`Traversal`].
#[derive(Clone, Debug)]
pub struct Step {
    /// Its form.
    pub kind: StepKind,
    /// Its own text, such as `.a` or `[0]`.
    pub span: Span,
}

/// The forms of [`Step`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// `.name`.
    Attribute(Arc<str>),
    /// `[0]` or the legacy `.0`, with the number as written.
    Index(Arc<str>),
    /// `["key"]`, in normal form C like the keys of values and instances.
    Key(Arc<str>),
}

impl Traversal {
    /// The name in step number `index`, if that is an attribute.
    pub fn attribute(&self, index: usize) -> Option<&Arc<str>> {
        match &self.steps.get(index)?.kind {
            StepKind::Attribute(name) => Some(name),
            StepKind::Index(_) | StepKind::Key(_) => None,
        }
    }

    /// The text of the root and the first `steps` steps.
    pub fn span_through(&self, steps: usize) -> Span {
        let end = match self.steps.get(steps) {
            Some(first_left_out) => first_left_out.span.start,
            None => self.span.end,
        };
        Span::new(&self.span.file, self.span.start..end)
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| match &step.kind {
            StepKind::Attribute(name) => write!(f, ".{name}"),
            StepKind::Index(number) => write!(f, "[{number}]"),
            StepKind::Key(key) => write!(f, "[{key:?}]"),
        })
    }
}
