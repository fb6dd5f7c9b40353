//! Calls of the functions that providers define.

use firma_syntax::{Call, Diagnostic, Expr};
use firma_value::{Marks, Value, convert};

use super::Evaluation;
use super::call::Argument;
use super::describe::counted;
use crate::provided::{Parameter, Refusal, Signature};

impl Evaluation<'_> {
    /// `path` is what follows `provider::` in the name.
    pub(super) fn call_provided(&mut self, path: &str, call: &Call, expr: &Expr) -> Value {
        let unknown = |detail: String| {
            [Diagnostic::error("Unknown provider function", detail).at(&call.name_span)]
        };
        let Some(functions) = self.provided else {
            return self.fail_with(unknown("No provider can be called from here.".into()));
        };
        let Some((provider, name)) = path.split_once("::") else {
            let detail = "A provider's function is written provider::PROVIDER::NAME.";
            return self.fail_with(unknown(detail.into()));
        };
        let signature = match functions.signature(provider, name) {
            Ok(signature) => signature,
            Err(detail) => return self.fail_with(unknown(detail)),
        };
        let Some(arguments) = self.expand(call) else {
            return Value::dynamic();
        };
        if let Some((blamed, error)) = miscount(&call.name, &signature, &arguments) {
            return self.fail(blamed.unwrap_or(expr), error);
        }
        let Some(values) = self.fitted(&signature, &arguments) else {
            return Value::dynamic();
        };

        let marks: Marks = values.iter().map(Value::deep_marks).collect();
        let must_wait = |(index, value): (usize, &Value)| {
            let takes_unknown = signature
                .parameter(index)
                .is_some_and(|it| it.takes_unknown);
            !takes_unknown && !value.is_wholly_known()
        };
        if values.iter().enumerate().any(must_wait) {
            return Value::unknown(signature.result.clone()).with_marks(marks);
        }
        let plain = values.iter().map(Value::unmarked).collect();
        let (text, index) = match functions.call(provider, name, plain) {
            Ok(result) => return result.with_marks(marks),
            Err(Refusal::Answered { text, argument }) => (text, argument),
            Err(Refusal::Unanswered(reason)) => {
                let error = Diagnostic::error("Error in function call", reason);
                return self.refuse(error.at(&expr.span));
            }
        };
        let text = match self.secret || !marks.is_empty() {
            true => "the provider's reason is not shown, as it may quote a secret",
            false => text.trim_end().trim_end_matches('.'),
        };
        match index.and_then(|index| arguments.get(index).zip(signature.parameter(index))) {
            Some((argument, parameter)) => self.fail(argument.expr, unfit(parameter, text)),
            None => {
                let detail = format!("Call to function {:?} failed: {text}.", call.name);
                self.fail(expr, Diagnostic::error("Error in function call", detail))
            }
        }
    }

    /// The value of each argument, converted for its parameter; or else the errors of them all.
    fn fitted(&mut self, signature: &Signature, arguments: &[Argument<'_>]) -> Option<Vec<Value>> {
        let before = self.errors.len();
        let mut values = Vec::with_capacity(arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            let (value, parameter) = (self.argument(argument), signature.parameter(index)?);
            let problem = match convert(&value, &parameter.ty) {
                _ if value.is_null() && !parameter.takes_null => "it must not be null".to_owned(),
                Err(error) if value.contains_marks() => error.message,
                Err(error) => self.conversion_problem(&error),
                Ok(converted) => {
                    values.push(converted);
                    continue;
                }
            };
            self.fail(argument.expr, unfit(parameter, &problem));
        }
        (self.errors.len() == before).then_some(values)
    }
}

/// The error for a wrong number of arguments, and the first one that is too many.
fn miscount<'e>(
    name: &str,
    signature: &Signature,
    arguments: &[Argument<'e>],
) -> Option<(Option<&'e Expr>, Diagnostic)> {
    if let Some(missing) = signature.parameters.get(arguments.len()) {
        let detail = format!("{name}() also needs a value for {:?}.", missing.name);
        let error = Diagnostic::error("Not enough function arguments", detail);
        return Some((None, error));
    }
    let most = signature.parameters.len();
    let extra = arguments
        .get(most)
        .filter(|_| signature.variadic.is_none())?;
    let detail = format!("{name}() takes only {}.", counted(most, "argument"));
    let error = Diagnostic::error("Too many function arguments", detail);
    Some((Some(extra.expr), error))
}

fn unfit(parameter: &Parameter, problem: &str) -> Diagnostic {
    let detail = format!(
        "Invalid value for {:?} parameter: {problem}.",
        parameter.name
    );
    Diagnostic::error("Invalid function argument", detail)
}
