//! Errors and warnings for people.

use std::fmt;

use derive_more::{Deref, DerefMut, IntoIterator};

use crate::Span;

/// Whether a diagnostic stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One error or warning. Dereferences to its [`Report`], which is boxed to keep `Result`s small.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deref, DerefMut)]
#[deref(forward)]
#[deref_mut(forward)]
pub struct Diagnostic(Box<Report>);

/// What a [`Diagnostic`] says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Report {
    /// Error or warning.
    pub severity: Severity,
    /// The kind of problem, in a few words.
    pub summary: String,
    /// What happened, in sentences. May be empty.
    pub detail: String,
    /// Where it happened.
    pub span: Option<Span>,
    /// What to do next.
    pub hint: Option<String>,
    /// The instance that it is about.
    pub address: Option<String>,
    /// Values that took part, as lines such as `var.x is "a"`.
    pub values: Vec<String>,
}

impl Diagnostic {
    /// An error.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(Severity::Error, summary, detail)
    }

    /// A warning.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(Severity::Warning, summary, detail)
    }

    /// An error or a warning.
    pub fn new(severity: Severity, summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self(Box::new(Report {
            severity,
            summary: summary.into(),
            detail: detail.into(),
            span: None,
            hint: None,
            address: None,
            values: Vec::new(),
        }))
    }

    /// Says where.
    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        self.span = Some(span.clone());
        self
    }

    /// Says what to do next.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate that `name` may be a misspelling of, if there is one.
    #[must_use]
    pub fn suggesting<S: AsRef<str>>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match crate::suggest(name, candidates) {
            Some(meant) => self.hint(format!("Did you mean {meant:?}?")),
            None => self,
        }
    }

    /// Says which instance.
    #[must_use]
    pub fn about(mut self, address: impl fmt::Display) -> Self {
        self.address = Some(address.to_string());
        self
    }

    /// Adds a line such as `var.x is "a"`.
    #[must_use]
    pub fn with_value(mut self, line: impl Into<String>) -> Self {
        self.values.push(line.into());
        self
    }

    /// Whether this is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A compact form, for quoting inside another message and for tests.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = &self.span {
            write!(f, "{span}: ")?;
        }
        f.write_str(&self.summary)?;
        if !self.detail.is_empty() {
            write!(f, "; {}", self.detail)?;
        }
        if let Some(hint) = &self.0.hint {
            write!(f, " (hint: {hint})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// Diagnostics in the order in which they were found. Dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deref, DerefMut, IntoIterator)]
#[deref(forward)]
#[deref_mut(forward)]
#[into_iterator(owned, ref)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }

    /// The value of `result`, or `None` after adding its errors.
    pub fn take<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        result.map_err(|errors| self.extend(errors.into())).ok()
    }

    /// `value`, unless there are errors. Warnings alone are dropped.
    pub fn into_result<T>(self, value: T) -> Result<T, Self> {
        if self.has_errors() {
            Err(self)
        } else {
            Ok(value)
        }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

/// The compact form of each, one a line.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
