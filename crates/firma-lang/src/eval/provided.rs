//! Calls of the functions that providers define.

use firma_syntax::{Call, Diagnostic, Expr};
use firma_value::{Marks, Value, convert};

use super::Evaluation;
use super::call::{Complaint, Site};
use crate::provided::{Refusal, Signature};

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
        let site = Site {
            name: &call.name,
            arguments,
            expr,
        };
        if let Some(complaint) = miscount(&signature, site.arguments.len()) {
            return self.complain(complaint, &site);
        }
        let Some(values) = self.fitted(&signature, &site) else {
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
        let index = index.filter(|index| *index < site.arguments.len());
        let complaint = match index.and_then(|index| Some((index, signature.parameter(index)?))) {
            Some((index, parameter)) => Complaint::Argument(index, &parameter.name, text),
            None => Complaint::Failed(text),
        };
        self.complain(complaint, &site)
    }

    /// The value of each argument, converted for its parameter; or else the errors of them all.
    fn fitted(&mut self, signature: &Signature, site: &Site<'_>) -> Option<Vec<Value>> {
        let before = self.errors.len();
        let mut values = Vec::with_capacity(site.arguments.len());
        for (index, argument) in site.arguments.iter().enumerate() {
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
            self.complain(Complaint::Argument(index, &parameter.name, &problem), site);
        }
        (self.errors.len() == before).then_some(values)
    }
}

/// What is wrong with giving this many arguments, if anything is.
fn miscount(signature: &Signature, given: usize) -> Option<Complaint<'_>> {
    let most = signature.parameters.len();
    match signature.parameters.get(given) {
        Some(missing) => Some(Complaint::TooFew(&missing.name)),
        None => (given > most && signature.variadic.is_none()).then_some(Complaint::TooMany(most)),
    }
}
