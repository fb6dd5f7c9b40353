//! `try`, `can` and `convert`, which take expressions instead of values.

use firma_value::{Type, Value, convert};

use super::Evaluation;
use super::call::{Site, failure, listed};
use crate::TypeConstraint;
use crate::functions::CallError;

impl Evaluation<'_> {
    /// `try`. A result with unknown parts may still fail, so then nothing is known of the outcome.
    pub(super) fn first_success(&mut self, site: &Site<'_>) -> Result<Value, CallError> {
        if site.arguments.is_empty() {
            return Err(failure("it needs at least one argument"));
        }
        let mut failures = Vec::new();
        for argument in &site.arguments {
            match self.catch(true, |this| this.argument(argument)) {
                (_, errors) if !errors.is_empty() => failures.extend(errors),
                (value, _) if value.is_wholly_known() => return Ok(value),
                _ => return Ok(Value::dynamic()),
            }
        }
        Err(failure(format!(
            "every alternative failed:{}",
            listed(&failures)
        )))
    }

    /// `can`.
    pub(super) fn succeeds(&mut self, site: &Site<'_>) -> Result<Value, CallError> {
        let [argument] = site.exactly(["expression"])?;
        let (value, errors) = self.catch(true, |this| this.argument(argument));
        Ok(if errors.is_empty() && !value.is_wholly_known() {
            Value::unknown(Type::Bool)
        } else {
            Value::bool(errors.is_empty())
        })
    }

    /// `convert`, whose second argument is a type.
    pub(super) fn convert_to(&mut self, site: &Site<'_>) -> Result<Value, CallError> {
        let [value, ty] = site.exactly(["value", "type"])?;
        let (value, failed) = self.attempt(|this| this.argument(value));
        let constraint = match TypeConstraint::parse_argument(ty.expr) {
            Err(errors) => return Ok(self.fail_with(errors)),
            Ok(_) if failed => return Ok(Value::dynamic()),
            Ok(constraint) => constraint,
        };
        let (value, marks) = value.unmark_deep();
        // As in Terraform, an unknown is taken to fit, and keeps nothing that was known of it; any
        // other value must fit before the defaults are filled in.
        let converted = if value.is_unknown() {
            Ok(Value::unknown(constraint.ty().clone()))
        } else {
            convert(&value, constraint.ty()).map(|value| constraint.with_defaults(&value))
        };
        converted
            .map(|value| value.with_marks(marks))
            .map_err(|error| CallError::Argument {
                index: 0,
                parameter: "value",
                message: if marks.is_empty() {
                    self.conversion_problem(&error)
                } else {
                    error.message
                },
            })
    }
}
