//! The values of variables and outputs.

use firma_config::{Given, Output, Subject, Variable};
use firma_lang::TypeConstraint;
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_value::{Type, Value};

use super::conditions::Guarded;
use super::scope::Scope;
use crate::graph::DEPRECATED_VARIABLE;

impl Scope<'_> {
    /// The value of a variable of this module instance: converted, marked and validated.
    pub(crate) fn variable(&self, variable: &Variable) -> Result<Value, Diagnostics> {
        let given = self.given_for(variable)?;
        if let Some(given) = &given {
            self.eval.report(self.deprecation(variable, given));
        }
        let value = variable
            .accept(given.as_ref())?
            .with_marks(variable.marks());

        let checking = self.checking(Subject::Variable(variable.name.clone()), &value);
        let checked = checking.check(Guarded::Variable, &variable.validations);
        let span = given.and_then(|given| given.span().cloned());
        checked.map_err(|errors| blame_the_value(errors, variable, span))?;

        // A module must be valid for any values, not only for those of this call.
        Ok(match self.eval.terms.for_any_inputs {
            true => any_value(variable.constraint.as_ref()).with_marks(variable.marks()),
            false => value,
        })
    }

    /// The warning for setting a deprecated variable.
    fn deprecation(&self, variable: &Variable, given: &Given) -> Option<Diagnostic> {
        let deprecated = variable
            .deprecated
            .as_ref()
            .filter(|_| !given.value().is_null())?;
        let terms = &self.eval.terms;
        let span = match &self.frame.parent {
            Some(_) => given.span()?,
            // Then the root's variables have values, whether or not anyone has set them.
            None if terms.for_any_inputs || terms.is_final => return None,
            None => &deprecated.span,
        };
        let warning = Diagnostic::warning(DEPRECATED_VARIABLE, &*deprecated.message).at(span);
        Some(self.eval.graph.attribute(self.frame.module, warning))
    }

    fn given_for(&self, variable: &Variable) -> Result<Option<Given>, Diagnostics> {
        let (eval, name) = (self.eval, &variable.name);
        let caller = eval.graph.module(self.frame.module).caller.as_ref();
        let (Some(caller), Some(parent)) = (caller, &self.frame.parent) else {
            return Ok(match eval.terms.for_any_inputs {
                true => Some(any_value(variable.constraint.as_ref()).into()),
                false => eval.terms.inputs.get(name).cloned(),
            });
        };
        let Some(argument) = caller.call.arguments.get(name) else {
            return Ok(None);
        };
        let memo = parent
            .group(eval.graph, caller.start)
            .map_or(self.memo, |it| &it.memo);
        let scope = Scope::new(eval, parent, memo).within(self.frame.call_iteration());
        let value = scope.evaluate(&argument.expr)?;
        Ok(Some(Given::written(value, &argument.expr.span)))
    }

    /// The value of an output of this module instance, marked if it is sensitive.
    pub(crate) fn output(&self, output: &Output, enforces: bool) -> Result<Value, Diagnostics> {
        if self.frame.parent.is_none() && self.eval.surroundings.test.is_none() {
            refuse_in_root(output)?;
        }
        match enforces {
            true => self.check(Guarded::Output, &output.preconditions)?,
            false => self.try_conditions(&output.preconditions)?,
        }
        let value = output.accept(self.evaluate(&output.expr)?)?;
        if !output.ephemeral && value.deep_marks().is_ephemeral() {
            let detail = "This output holds an ephemeral value, but is not ephemeral itself.";
            let hint = match self.frame.parent {
                Some(_) => "Add \"ephemeral = true\" to it, or use ephemeralasnull().",
                None => "The state holds the outputs of the root module. Use ephemeralasnull().",
            };
            let error = Diagnostic::error("Ephemeral value not allowed", detail);
            return Err(error.at(&output.expr.span).hint(hint).into());
        }
        // As in Terraform, a caller is validated knowing no more of an output than its `type`.
        if self.eval.terms.for_any_inputs && self.frame.parent.is_some() {
            return Ok(any_value(output.constraint.as_ref()));
        }
        let value = value.with_marks(output.marks());
        if output.sensitive {
            return Ok(value);
        }
        if self.frame.parent.is_none() && value.deep_marks().is_sensitive() {
            let detail = "This output holds a sensitive value, but does not say so.";
            let error = Diagnostic::error("Output refers to sensitive values", detail);
            let hint = "Add \"sensitive = true\" to it, if the value is meant to leave the module.";
            return Err(error.at(&output.span).hint(hint).into());
        }
        Ok(value)
    }
}

/// Refuses what only a module that has a caller can say of an output.
fn refuse_in_root(output: &Output) -> Result<(), Diagnostic> {
    if output.ephemeral {
        let detail = "The state holds the outputs of the root module.";
        return Err(Diagnostic::error("Ephemeral output not allowed", detail).at(&output.span));
    }
    output.deprecated.as_ref().map_or(Ok(()), |deprecated| {
        let detail = "The root module has no caller that could be warned.";
        Err(Diagnostic::error("Root module output deprecated", detail).at(&deprecated.span))
    })
}

fn any_value(constraint: Option<&TypeConstraint>) -> Value {
    Value::unknown(constraint.map_or(Type::Dynamic, |it| it.ty().without_optional()))
}

/// Points failed validations at the place where the value was given, which is what must change.
fn blame_the_value(
    mut errors: Diagnostics,
    variable: &Variable,
    span: Option<Span>,
) -> Diagnostics {
    let is_verdict = |error: &&mut Diagnostic| error.summary == Guarded::Variable.summary();
    for error in errors.iter_mut().filter(is_verdict) {
        let given_at = span.as_ref().unwrap_or(&variable.span);
        if let Some(rule) = error.span.replace(given_at.clone()) {
            error.detail += &format!("\n\nThe rule is at {rule}.");
        }
    }
    errors
}
