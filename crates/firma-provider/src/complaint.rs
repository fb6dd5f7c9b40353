//! Errors and warnings from a provider, which knows attributes but not source files.

use derive_more::{Deref, IntoIterator};
use firma_syntax::{Diagnostic, Severity};
use firma_value::Path;

/// The summary of the error for a call that the provider's death has cut off.
pub(crate) const CUT_OFF: &str = "Plugin did not respond";

/// One error or warning from, or about, a provider.
#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    /// Whether the call failed.
    pub severity: Severity,
    /// The headline. Old providers put everything here.
    pub summary: String,
    /// The explanation, which may be empty.
    pub detail: String,
    /// The attribute or block that it is about.
    pub path: Option<Path>,
}

impl Complaint {
    /// An error about no attribute in particular.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            path: None,
        }
    }

    /// A warning about no attribute in particular.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(summary, detail)
        }
    }

    /// Whether this is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The same words as a diagnostic, for the caller to give a span and an address.
    pub fn to_diagnostic(&self) -> Diagnostic {
        Diagnostic::new(self.severity, &self.summary, &self.detail)
    }
}

/// All the complaints of one call, in the provider's order.
#[derive(Clone, Debug, Default, PartialEq, Deref, IntoIterator)]
#[deref(forward)]
#[into_iterator(owned, ref)]
pub struct Complaints(Vec<Complaint>);

impl Complaints {
    /// Adds one at the end.
    pub fn push(&mut self, complaint: Complaint) {
        self.0.push(complaint);
    }

    /// Keeps only those that `keep` accepts.
    pub fn retain(&mut self, keep: impl FnMut(&Complaint) -> bool) {
        self.0.retain(keep);
    }

    /// Whether the call failed.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Complaint::is_error)
    }

    /// Whether the provider died during the call, perhaps of another one.
    pub fn is_cut_off(&self) -> bool {
        self.errors().any(|it| it.summary == CUT_OFF)
    }

    /// The errors, without the warnings.
    pub fn errors(&self) -> impl Iterator<Item = &Complaint> {
        self.0.iter().filter(|complaint| complaint.is_error())
    }
}

impl From<Complaint> for Complaints {
    fn from(complaint: Complaint) -> Self {
        Self(vec![complaint])
    }
}

impl FromIterator<Complaint> for Complaints {
    fn from_iter<I: IntoIterator<Item = Complaint>>(complaints: I) -> Self {
        Self(complaints.into_iter().collect())
    }
}

impl Extend<Complaint> for Complaints {
    fn extend<I: IntoIterator<Item = Complaint>>(&mut self, complaints: I) {
        self.0.extend(complaints);
    }
}
