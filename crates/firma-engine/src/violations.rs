//! Errors for a provider's answers that break the rules between configuration, plan and result.

use firma_provider::contract::{Difference, DifferenceKind};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::instance::Instance;

/// Which answer broke them.
#[derive(Clone, Copy)]
pub(crate) enum Violation {
    /// A plan, against the configuration.
    Plan,
    /// The plan made during apply, against the approved one.
    FinalPlan,
    /// The result of a write, against its plan.
    Result,
}

impl Violation {
    pub(crate) fn summary(self) -> &'static str {
        match self {
            Self::Plan => "Provider produced invalid plan",
            Self::FinalPlan => "Provider produced inconsistent final plan",
            Self::Result => "Provider produced inconsistent result after apply",
        }
    }
}

impl Instance<'_> {
    /// Fails if there are any differences.
    pub(crate) fn refuse(
        &self,
        violation: Violation,
        differences: &[Difference],
    ) -> Result<(), Diagnostics> {
        if differences.is_empty() {
            return Ok(());
        }
        let opening = match violation {
            Violation::Plan => "The provider's plan does not follow the configuration:",
            Violation::FinalPlan => {
                "With the values that are now known, the plan is not the approved one, so nothing was changed:"
            }
            Violation::Result => "The write was made, but its result is not what was planned:",
        };
        let lines = differences
            .iter()
            .map(|it| format!("\n  {} {}", it.path, describe(it.kind)));
        let detail = format!("{opening}{}", lines.collect::<String>());
        Err(self.error(violation.summary(), detail).into())
    }

    /// The error for a write that returned neither an object nor an error.
    pub(crate) fn absent(&self) -> Diagnostic {
        let detail = format!(
            "The write to {self} reported no error and no object: \
             Root object was present, but now absent. It has probably taken effect."
        );
        let hint =
            "Convergence finds such an object; it is off with -converge=off or FIRMA_CONVERGE=off.";
        self.error(Violation::Result.summary(), detail).hint(hint)
    }
}

fn describe(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Changed => "has another value",
        DifferenceKind::Appeared => "was null, and now has a value",
        DifferenceKind::Vanished => "had a value, and now is null",
        DifferenceKind::BecameUnknown => "was known, and now is unknown",
        DifferenceKind::WrongType => "has another type",
        DifferenceKind::Count => "has another number of elements",
        DifferenceKind::Uncorrelated => "has an element that does not correlate with any other",
        DifferenceKind::NotComputed => "is set, though it is neither configured nor computed",
        DifferenceKind::WriteOnly => "is write-only, and yet has a value",
    }
}
