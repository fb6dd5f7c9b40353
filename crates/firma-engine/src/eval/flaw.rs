//! Why an argument that a plan must know has no value.

use firma_syntax::{Diagnostic, Diagnostics};

pub(crate) enum Flaw {
    /// It is not known yet. The errors are for whoever cannot wait.
    Unknown(Diagnostics),
    Invalid(Diagnostics),
}

impl From<Diagnostics> for Flaw {
    fn from(errors: Diagnostics) -> Self {
        Self::Invalid(errors)
    }
}

impl From<Diagnostic> for Flaw {
    fn from(error: Diagnostic) -> Self {
        Self::Invalid(error.into())
    }
}

impl From<Flaw> for Diagnostics {
    fn from((Flaw::Unknown(errors) | Flaw::Invalid(errors)): Flaw) -> Self {
        errors
    }
}
