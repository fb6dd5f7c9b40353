//! Errors for a provider's answers that break the rules between configuration, plan and result.

use firma_provider::contract::{Difference, DifferenceKind};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Path, Step};

use super::instance::Instance;
use super::{diff, unkept};

/// Which answer broke them.
#[derive(Clone, Copy)]
pub(crate) enum Violation<'a> {
    /// A plan, against the configuration.
    Plan,
    /// The plan made during apply, against the approved one.
    FinalPlan,
    /// The plan made during apply replaces the object, because of these attributes.
    Replacement(&'a str),
    /// The result of a write, against its plan.
    Result,
}

impl Violation<'_> {
    fn summary(self) -> &'static str {
        match self {
            Self::Plan => "Provider produced invalid plan",
            Self::FinalPlan | Self::Replacement(_) => "Provider produced inconsistent final plan",
            Self::Result => "Provider produced inconsistent result after apply",
        }
    }

    fn opening(self, instance: &Instance<'_>) -> String {
        match self {
            Self::Plan => {
                format!("The provider's plan for {instance} does not follow its configuration.")
            }
            Self::FinalPlan => format!(
                "With the values that are now known, the plan for {instance} is not the approved \
                 one, so it was not carried out."
            ),
            Self::Replacement(names) => format!(
                "An update in place was approved. With the values that are now known, {instance} \
                 would be replaced, because of {names}. It has not been changed."
            ),
            Self::Result => format!(
                "The write to {instance} was made, but its result is not what was planned. The \
                 state holds the result."
            ),
        }
    }

    /// What to call the expected value, and the actual one.
    fn labels(self) -> [&'static str; 2] {
        match self {
            Self::Plan => ["configured:", "planned:"],
            Self::FinalPlan | Self::Replacement(_) => ["approved:", "now:"],
            Self::Result => ["planned:", "result:"],
        }
    }
}

/// Fails if a plan or a result has any differences, with its cause if they show one.
pub(crate) fn refuse(
    instance: &Instance<'_>,
    violation: Violation<'_>,
    differences: &[Difference],
) -> Result<(), Diagnostics> {
    let Some(first) = differences.first() else {
        return Ok(());
    };
    let error = describe(instance, violation, differences);
    let pairs = differences.iter().map(|it| [&it.expected, &it.actual]);
    if let Some(hint) = unkept::spelling_hint(instance, pairs) {
        let cause = "the value is the same, and is only kept in another spelling";
        return Err(with_cause(error, cause).hint(hint).into());
    }
    let attribute = instance.layout().attribute_at(&first.path);
    let is_argument = attribute.is_some_and(|it| it.optional);
    Err(match cause(violation, first, is_argument) {
        Some((cause, hint)) => with_cause(error, cause).hint(hint),
        None if matches!(violation, Violation::Plan) => {
            error.hint("Try another version of the provider.")
        }
        None => error.hint("Plan again to see whether the difference lasts."),
    }
    .into())
}

/// The error that shows `differences`, at the expression behind the first.
pub(crate) fn describe(
    instance: &Instance<'_>,
    violation: Violation<'_>,
    differences: &[Difference],
) -> Diagnostic {
    let mut detail = violation.opening(instance);
    if !differences.is_empty() {
        let marked = differences.iter().map(|it| Difference {
            expected: instance.redactor().with_repeats_marked(&it.expected),
            actual: instance.redactor().with_repeats_marked(&it.actual),
            ..it.clone()
        });
        let differences = Vec::from_iter(marked);
        detail += &format!(
            "\n\n{}",
            diff::lines(&differences, violation.labels()).join("\n")
        );
    }
    let error = instance.error(violation.summary(), detail);
    match differences.first().and_then(|it| instance.locate(&it.path)) {
        Some(span) => error.at(&span),
        None => error,
    }
}

/// The error for a write that returned neither an object nor an error.
pub(crate) fn absent(instance: &Instance<'_>) -> Diagnostic {
    let detail = format!(
        "The write to {instance} reported no error and no object: \
         Root object was present, but now absent. It may have taken effect."
    );
    let hint =
        "Convergence finds such an object; it is off with -converge=off or FIRMA_CONVERGE=off.";
    instance
        .error(Violation::Result.summary(), detail)
        .hint(hint)
}

/// The top-level attribute that `path` leads into. Unlike a key, its name is never sensitive.
pub(crate) fn attribute_of(path: &Path) -> Option<&str> {
    match path.steps().first()? {
        Step::Attribute(name) => Some(name),
        _ => None,
    }
}

/// Adds a cause, which the caller has found to hold.
pub(crate) fn with_cause(mut error: Diagnostic, cause: &str) -> Diagnostic {
    error.detail += &format!("\n\nLikely cause: {cause}.");
    error
}

/// What the two values of a difference show, and what to do about it. Why a remote system has
/// changed or dropped a value cannot be told from them.
fn cause(
    violation: Violation<'_>,
    difference: &Difference,
    is_argument: bool,
) -> Option<(&'static str, &'static str)> {
    let (expected, actual) = (&difference.expected, &difference.actual);
    // Only then is the expected value the configured one.
    let is_plan = matches!(violation, Violation::Plan);
    Some(match difference.kind {
        DifferenceKind::WrongType | DifferenceKind::WriteOnly => (
            "the provider's answer does not fit its own schema",
            "No configuration can mend this. Try another version of the provider.",
        ),
        _ if diff::is_empty(expected) && diff::is_empty(actual) => (
            "the provider does not keep an empty value apart from an absent one",
            "If the argument is empty, leave it out. If it is left out, set it to the empty value.",
        ),
        DifferenceKind::NotComputed if is_plan && is_argument => (
            "a default is filled in where the block sets nothing",
            "Set the argument to that value.",
        ),
        DifferenceKind::Changed
            if is_plan && !diff::is_empty(expected) && !diff::is_empty(actual) =>
        {
            (
                "the provider puts a value of its own, or the stored one, in place of the \
             configured one",
                "Use the planned value if it will do, or replace the object with -replace.",
            )
        }
        _ => return None,
    })
}
