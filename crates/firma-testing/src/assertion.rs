//! Evaluates the `assert` blocks of a run.

use std::sync::Arc;

use firma_config::{Condition, Given, Module};
use firma_engine::Inspection;
use firma_lang::{Evaluator, Scope};
use firma_syntax::{BinaryOp, Diagnostic, Diagnostics, Expr, ExprKind, Traversal};
use firma_value::{Type, Value, convert, json};

use crate::Status;
use crate::scope::{FileScope, Inputs};

/// How much of a value a message quotes.
const MAX_SHOWN_CHARS: usize = 2000;

/// What a run has left for its assertions to look at.
pub(crate) struct Evidence<'a> {
    pub(crate) scope: &'a FileScope,
    pub(crate) module: &'a Module,
    pub(crate) inputs: &'a Inputs,
    pub(crate) inspection: &'a Inspection,
}

impl Evidence<'_> {
    pub(crate) fn judge(&self, asserts: &[Condition], diagnostics: &mut Diagnostics) -> Status {
        let names = |traversal: &Traversal| self.resolve(traversal);
        self.inspection.with_evaluator(&names, |evaluator| {
            let statuses =
                asserts
                    .iter()
                    .map(|rule| match diagnostics.take(check(evaluator, rule)) {
                        Some(None) => Status::Pass,
                        Some(Some(failure)) => {
                            diagnostics.push(failure);
                            Status::Fail
                        }
                        None => Status::Error,
                    });
            statuses.fold(Status::Pass, Status::max)
        })
    }

    /// What later runs see as `run.NAME`.
    pub(crate) fn outputs(&self) -> Value {
        Value::object(
            self.module
                .outputs
                .keys()
                .map(|name| (name.clone(), self.output(name))),
        )
    }

    fn output(&self, name: &Arc<str>) -> Value {
        self.inspection.output(name).unwrap_or_else(Value::dynamic)
    }

    fn resolve(&self, traversal: &Traversal) -> Option<Result<(Value, usize), Diagnostic>> {
        let name = traversal.attribute(0)?;
        let value = match &*traversal.root {
            "output" if self.module.outputs.contains_key(name) => Ok(self.output(name)),
            "output" => {
                let detail = format!("The module under test has no output {name:?}.");
                let error = Diagnostic::error("Reference to undeclared output value", detail);
                Err(error
                    .at(&traversal.span)
                    .suggesting(name, self.module.outputs.keys()))
            }
            "var" => match self.variable(name) {
                Some(value) => value,
                None => return Some(self.scope.resolve(traversal)),
            },
            "run" => return Some(self.scope.resolve(traversal)),
            _ => return None,
        };
        Some(value.map(|it| (it, 1)))
    }

    /// A variable whose validation has failed has no value in the walk, but was given one.
    fn variable(&self, name: &Arc<str>) -> Option<Result<Value, Diagnostic>> {
        let Some(variable) = self.module.variables.get(name) else {
            return self.inputs.others.get(name).cloned().map(Ok);
        };
        let given = self.inputs.declared.get(name).map(Given::from);
        Some(
            variable
                .accept(given.as_ref())
                .map(|it| it.with_marks(variable.marks())),
        )
    }
}

/// The failure of `rule`, if it fails. The error is for one that cannot be evaluated.
fn check(evaluator: Evaluator<'_>, rule: &Condition) -> Result<Option<Diagnostic>, Diagnostics> {
    let about = |summary: &str, detail: &str| {
        let mut error = Diagnostic::error(summary, detail).at(&rule.condition.span);
        error.values = evaluator.describe(&rule.condition);
        error
    };
    let value = evaluator.evaluate(&rule.condition)?;
    let holds = convert(&value, &Type::Bool).ok().filter(|it| !it.is_null());
    let holds =
        holds.ok_or_else(|| about("Invalid condition result", "It must be true or false."))?;
    // As in Terraform, a mistake in the message shows even while the assertion holds.
    let message = evaluator.evaluate(&rule.error_message)?;
    match holds.as_bool() {
        Some(true) => Ok(None),
        Some(false) => {
            let mut failure = about("Test assertion failed", &wording(&message));
            failure.hint = sides(evaluator, &rule.condition);
            Ok(Some(failure))
        }
        None => {
            let error = about(
                "Unknown condition value",
                "The plan does not know this yet.",
            );
            let hint = "Let the run apply, or give the value with \"override_during = plan\".";
            Err(error.hint(hint).into())
        }
    }
}

fn wording(message: &Value) -> String {
    let text = convert(message, &Type::String).ok();
    match text.as_ref().and_then(Value::as_str) {
        _ if message.contains_marks() => "The error message holds a secret, and is not shown.",
        Some(text) => text.trim(),
        None => "The error message is not a known string.",
    }
    .to_owned()
}

/// What the two sides of a failed `==` come to, unless both show in the message already.
fn sides(evaluator: Evaluator<'_>, condition: &Expr) -> Option<String> {
    let ExprKind::Binary {
        op: BinaryOp::Equal,
        left,
        right,
    } = condition.kind()
    else {
        return None;
    };
    let side = |expr: &Expr| {
        let value = evaluator
            .evaluate(expr)
            .ok()
            .filter(|it| !it.contains_marks())?;
        let is_plain = expr.as_traversal().is_some() || expr.traversals().is_empty();
        let text = json::encode(&value, value.ty()).ok()?;
        let is_plain = is_plain && value.children().is_empty();
        Some((text, value.ty().clone(), is_plain))
    };
    let ((left, left_type, left_is_plain), (right, right_type, right_is_plain)) =
        (side(left)?, side(right)?);
    if left == right {
        return Some(format!(
            "The sides differ only in type: {left_type} and {right_type}. Convert one of them."
        ));
    }
    let [left, right] = [left, right].map(|text| match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    });
    (!left_is_plain || !right_is_plain)
        .then(|| format!("The sides of == are:\n  {left}\n  {right}"))
}
