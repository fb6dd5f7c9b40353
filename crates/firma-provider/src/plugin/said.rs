//! What a provider says in the course of one call of the trait, which may take several requests.

use super::{codec, wire};
use crate::{Complaint, Complaints};

#[derive(Default)]
pub(super) struct Said(pub(super) Complaints);

impl Said {
    /// Keeps a response's diagnostics. After an error among them, the rest of it means nothing.
    pub(super) fn note(&mut self, diagnostics: &[wire::Diagnostic]) -> Result<(), Failure> {
        self.0.extend(codec::complaints(diagnostics));
        if self.0.has_errors() {
            Err(Failure::Refused)
        } else {
            Ok(())
        }
    }
}

#[derive(derive_more::From)]
pub(super) enum Failure {
    /// The provider's own errors tell why.
    Refused,
    Broken(Complaint),
}
