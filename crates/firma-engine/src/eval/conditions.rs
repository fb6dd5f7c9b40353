//! Validations, preconditions, postconditions and assertions.

use firma_config::{Check, Condition};
use firma_state::CheckStatus;
use firma_syntax::{Diagnostic, Diagnostics, Expr, Severity};
use firma_value::{Type, Value, convert};

use super::check_results::Outcome;
use super::scope::Scope;
use crate::graph::Dormant;

const INVALID_RESULT: &str = "Invalid condition result";
const INVALID_MESSAGE: &str = "Invalid error message";

/// What a condition guards.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guarded {
    Variable,
    Output,
    ResourceBefore,
    ResourceAfter,
    /// Nothing: it only warns. `is_unread` is whether the read of its data source has failed.
    Assertion {
        is_unread: bool,
    },
}

impl Guarded {
    /// The summary of the diagnostic when the condition is false.
    pub(super) fn summary(self) -> &'static str {
        match self {
            Self::Variable => "Invalid value for variable",
            Self::Output => "Module output value precondition failed",
            Self::ResourceBefore => "Resource precondition failed",
            Self::ResourceAfter => "Resource postcondition failed",
            Self::Assertion { .. } => "Check block assertion failed",
        }
    }
}

impl Scope<'_> {
    /// Fails with each condition that is false. One that is not known yet waits for apply.
    pub(crate) fn check(
        &self,
        guarded: Guarded,
        conditions: &[Condition],
    ) -> Result<(), Diagnostics> {
        let mut found = Diagnostics::new();
        for rule in conditions {
            let first = found.len();
            let judged = self.judge(guarded, rule, &mut found);
            if let Some(test) = self.eval.surroundings.test.as_ref()
                && judged.is_ok()
                && found.len() > first
            {
                test.hear_failure(rule, self.iteration.key(), &mut found[first..]);
            }
            let outcome = found.take(judged).unwrap_or(CheckStatus::Error.into());
            if !self.eval.terms.for_any_inputs {
                self.eval.outcomes.note(self, rule, outcome);
            }
        }
        self.eval.sift(found)
    }

    /// Evaluates the assertions of `check`. Only one that cannot be evaluated is an error.
    pub(crate) fn assert(&self, check: &Check) -> Result<(), Diagnostics> {
        let is_unread = self
            .eval
            .outcomes
            .is_unread(&self.frame.address, &check.name);
        match self.check(Guarded::Assertion { is_unread }, &check.asserts) {
            Err(errors) if self.eval.terms.for_any_inputs => {
                (self.eval).report(errors.into_iter().map(|it| Dormant::Assertion.excuse(it)));
                Ok(())
            }
            checked => checked,
        }
    }

    /// Validates the conditions of a resource. As in Terraform, it fails only with an expression
    /// that cannot be evaluated: whether they hold is a question about an instance.
    pub(crate) fn validate_conditions(&self, conditions: &[Condition]) -> Result<(), Diagnostics> {
        let mut errors = Diagnostics::new();
        for rule in conditions {
            for (expr, ty, summary) in [
                (&rule.condition, Type::Bool, INVALID_RESULT),
                (&rule.error_message, Type::String, INVALID_MESSAGE),
            ] {
                if errors.take(self.evaluate(expr)).is_some() {
                    let misfits = self.typed(expr, &ty, summary).err().into_iter().flatten();
                    (self.eval).report(misfits.map(|it| Dormant::Lifecycle.excuse(it)));
                }
            }
        }
        errors.into_result(())
    }

    /// Fails only with a condition that cannot be evaluated.
    pub(crate) fn try_conditions(&self, conditions: &[Condition]) -> Result<(), Diagnostics> {
        (conditions.iter()).try_for_each(|it| self.evaluate(&it.condition).map(drop))
    }

    /// The error is for a rule that cannot be evaluated. What else there is to say goes to `found`.
    fn judge(
        &self,
        guarded: Guarded,
        rule: &Condition,
        found: &mut Diagnostics,
    ) -> Result<Outcome, Diagnostics> {
        let holds = self.typed(&rule.condition, &Type::Bool, INVALID_RESULT)?;
        let status = match holds.as_bool() {
            Some(true) => CheckStatus::Pass,
            Some(false) => CheckStatus::Fail,
            None => CheckStatus::Unknown,
        };
        // A mistake in the message shows before the day on which it is needed, as in Terraform.
        if guarded == Guarded::Variable && status != CheckStatus::Fail {
            return self.evaluate(&rule.error_message).map(|_| status.into());
        }
        let written = self.typed(&rule.error_message, &Type::String, INVALID_MESSAGE)?;
        let mut say = |severity, summary, detail: &str| {
            let said = Diagnostic::new(severity, summary, detail).at(&rule.condition.span);
            found.push(self.showing(&rule.condition, said));
        };
        let terms = &self.eval.terms;
        let severity = match (guarded, status) {
            (Guarded::Assertion { .. }, _) if terms.for_any_inputs => return Ok(status.into()),
            (Guarded::Assertion { is_unread: false }, CheckStatus::Unknown) if !terms.is_final => {
                let detail = "It rests on values that are not known until apply.";
                say(
                    Severity::Warning,
                    "Check block assertion known after apply",
                    detail,
                );
                return Ok(status.into());
            }
            (_, CheckStatus::Pass | CheckStatus::Unknown) => return Ok(status.into()),
            (Guarded::Assertion { .. }, ..) => Severity::Warning,
            _ if terms.conditions_only_warn && guarded != Guarded::Variable => Severity::Warning,
            _ => Severity::Error,
        };
        let message = written
            .as_str()
            .filter(|_| !written.is_marked())
            .map(str::trim);
        let detail = message.unwrap_or(match written.is_marked() {
            true => "The error message has sensitive or ephemeral values, and is not shown.",
            false => "The error message has values that are not known yet.",
        });
        say(severity, guarded.summary(), detail);
        found.extend(withheld(guarded, rule, &written));
        let message = message.filter(|it| !it.is_empty()).map(String::from);
        Ok(Outcome { status, message })
    }

    /// The value of `expr` as a `ty` that is not null.
    pub(crate) fn typed(
        &self,
        expr: &Expr,
        ty: &Type,
        summary: &str,
    ) -> Result<Value, Diagnostics> {
        let found = match convert(&self.evaluate(expr)?, ty) {
            Ok(value) if !value.is_null() => return Ok(value),
            Ok(_) => "it is null".to_owned(),
            Err(error) => error.to_string(),
        };
        let detail = format!("This must be a {ty}, but {found}.");
        Err(self.refusal(expr, summary, detail))
    }

    /// The value of a `prevent_destroy` argument, if it is known.
    pub(crate) fn prevent_destroy(&self, expr: &Expr) -> Result<Option<bool>, Diagnostics> {
        const SUMMARY: &str = "Invalid value for prevent_destroy";
        let value = self.typed(expr, &Type::Bool, SUMMARY)?;
        if value.is_marked() {
            let detail = "A plan would give it away, so it cannot be sensitive or ephemeral.";
            return Err(self.refusal(expr, SUMMARY, detail));
        }
        Ok(value.as_bool())
    }
}

/// Points at an error message that cannot be shown.
fn withheld(guarded: Guarded, rule: &Condition, message: &Value) -> Option<Diagnostic> {
    let kind = match message.is_sensitive() {
        true => "sensitive",
        false => message.is_marked().then_some("ephemeral")?,
    };
    let severity = match guarded {
        Guarded::Variable => Severity::Error,
        _ => Severity::Warning,
    };
    let summary = format!("Error message refers to {kind} values");
    let said = Diagnostic::new(severity, summary, "So it cannot be shown or stored.");
    Some(
        said.at(&rule.error_message.span)
            .hint("Leave those values out of it."),
    )
}
