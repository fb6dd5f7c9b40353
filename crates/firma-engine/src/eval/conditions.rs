//! Validations, preconditions and postconditions.

use firma_config::Condition;
use firma_syntax::{Diagnostic, Diagnostics, Expr, Severity};
use firma_value::{Type, Value, convert};

use super::Place;

/// What a condition guards.
#[derive(Clone, Copy)]
pub(crate) enum Guarded {
    Variable,
    Output,
    ResourceBefore,
    ResourceAfter,
}

impl Guarded {
    /// The summary of the error when the condition is false.
    pub(super) fn summary(self) -> &'static str {
        match self {
            Self::Variable => "Invalid value for variable",
            Self::Output => "Module output value precondition failed",
            Self::ResourceBefore => "Resource precondition failed",
            Self::ResourceAfter => "Resource postcondition failed",
        }
    }
}

impl Place<'_> {
    /// Fails with each condition that is false. One that is not known yet waits for apply.
    pub(crate) fn check(
        &self,
        guarded: Guarded,
        conditions: &[Condition],
    ) -> Result<(), Diagnostics> {
        let results = conditions.iter().map(|it| self.check_one(guarded, it));
        let mut errors: Diagnostics = results.filter_map(Result::err).flatten().collect();
        if self.run.refreshing && !matches!(guarded, Guarded::Variable) {
            let verdicts = errors
                .iter_mut()
                .filter(|it| it.summary == guarded.summary());
            verdicts.for_each(|it| it.severity = Severity::Warning);
        }
        self.run.sift(errors)
    }

    fn check_one(&self, guarded: Guarded, rule: &Condition) -> Result<(), Diagnostics> {
        let holds = self.typed(&rule.condition, &Type::Bool, "Invalid condition result")?;
        if holds.as_bool() != Some(false) {
            return Ok(());
        }
        let message = self.typed(&rule.error_message, &Type::String, "Invalid error message")?;
        let detail = match message.as_str() {
            _ if message.is_sensitive() => {
                "The error message has sensitive values, and is not shown."
            }
            Some(text) => text.trim(),
            None => "The error message has values that are not known yet.",
        };
        let error = Diagnostic::error(guarded.summary(), detail).at(&rule.condition.span);
        Err(self.showing(&rule.condition, error).into())
    }

    /// The value of `expr` as a `ty` that is not null.
    fn typed(&self, expr: &Expr, ty: &Type, summary: &str) -> Result<Value, Diagnostics> {
        let found = match convert(&self.evaluate(expr)?, ty) {
            Ok(value) if !value.is_null() => return Ok(value),
            Ok(_) => "it is null".to_owned(),
            Err(error) => error.to_string(),
        };
        let detail = format!("This must be a {ty}, but {found}.");
        let error = Diagnostic::error(summary, detail).at(&expr.span);
        Err(self.showing(expr, error).into())
    }
}
