//! Function calls: finding the function, evaluating its arguments, and wording its failure.

use firma_syntax::{Call, Diagnostic, Expr};
use firma_value::{Extent, Marks, Type, Value, convert};

use super::describe::{a, counted};
use super::rendering::Origin;
use super::{Evaluation, Reach};
use crate::Functions;
use crate::functions::{CallError, Function};

/// The functions that the evaluator defines, and so are not in [`Functions`].
const SPECIAL: [&str; 5] = ["can", "convert", "templatefile", "templatestring", "try"];

/// An argument that is yet to be evaluated, or one that `...` took out of a sequence.
#[derive(Clone)]
pub(super) struct Argument<'e> {
    pub(super) expr: &'e Expr,
    pub(super) expanded: Option<Value>,
}

/// A call with its arguments expanded.
pub(super) struct Site<'e> {
    pub(super) name: &'e str,
    pub(super) arguments: Vec<Argument<'e>>,
    pub(super) expr: &'e Expr,
}

impl<'e> Site<'e> {
    /// The arguments, if there is one for each of `parameters`.
    pub(super) fn exactly<const N: usize>(
        &self,
        parameters: [&'static str; N],
    ) -> Result<&[Argument<'e>; N], CallError> {
        let arguments = self.arguments.as_slice().try_into();
        arguments.map_err(|_| match parameters.get(self.arguments.len()) {
            Some(missing) => CallError::TooFew { missing },
            None => CallError::TooMany { most: N },
        })
    }
}

impl Evaluation<'_> {
    pub(super) fn call(&mut self, call: &Call, expr: &Expr) -> Value {
        let Some(functions) = self.functions else {
            let detail = "This value must be a constant, so it cannot call a function.";
            let error = Diagnostic::error("Function calls not allowed", detail);
            return self.refuse(error.at(&expr.span).hint("Write the value itself."));
        };
        if let Some(path) = call.name.strip_prefix("provider::") {
            return self.call_provided(path, call, expr);
        }
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        let function = functions.get(&call.name);
        if function.is_none() && !SPECIAL.contains(&name) {
            return self.call_foreign(call, functions);
        }
        let Some(arguments) = self.expand(call) else {
            return Value::dynamic();
        };
        let site = Site {
            name,
            arguments,
            expr,
        };
        let result = self.permit(name).and_then(|()| match (function, name) {
            (Some(function), _) => self.call_ordinary(functions, function, &site),
            (None, "try") => self.first_success(&site),
            (None, "can") => self.succeeds(&site),
            (None, "convert") => self.convert_to(&site),
            (None, "templatefile") => self.render(Origin::File, functions, &site),
            (None, _) => self.render(Origin::String, functions, &site),
        });
        result.unwrap_or_else(|error| self.fail_call(error, &site))
    }

    /// Answers a call of a function that is not built in.
    fn call_foreign(&mut self, call: &Call, functions: &Functions) -> Value {
        let name = &call.name;
        let name = name.strip_prefix("core::").unwrap_or(name);
        let error = if name.contains("::") {
            let detail = format!("{name:?} is in no known namespace.");
            Diagnostic::error("Unknown provider function", detail)
                .hint("A namespace is either core:: or provider::NAME::.")
        } else if matches!(name, "list" | "map") {
            let detail = format!("The function {name} was removed in Terraform 0.15.");
            Diagnostic::error("Error in function call", detail)
                .hint("Write tolist([...]) or tomap({...}).")
        } else {
            Diagnostic::error(
                "Call to unknown function",
                format!("There is no function {name:?}."),
            )
            .suggesting(name, functions.names().chain(SPECIAL))
        };
        self.fail_with([error.at(&call.name_span)])
    }

    /// The arguments, if it is known how many there are.
    pub(super) fn expand<'e>(&mut self, call: &'e Call) -> Option<Vec<Argument<'e>>> {
        let written = |expr| Argument {
            expr,
            expanded: None,
        };
        let mut arguments: Vec<_> = call.arguments.iter().map(written).collect();
        let Some(Argument { expr, .. }) = arguments.pop_if(|_| call.expand_last) else {
            return Some(arguments);
        };
        let (last, failed) = self.attempt(|this| this.value(expr));
        let problem = match last.ty() {
            _ if failed => return None,
            _ if last.is_null() => "null".to_owned(),
            Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_) => {
                arguments.extend(last.elements()?.iter().map(|item| Argument {
                    expr,
                    expanded: Some(item.clone().with_marks(last.marks())),
                }));
                return Some(arguments);
            }
            other => a(other),
        };
        let detail =
            format!("Only a list, set or tuple can stand before ..., and this is {problem}.");
        self.fail(
            expr,
            Diagnostic::error("Invalid expanding argument value", detail),
        );
        None
    }

    pub(super) fn argument(&mut self, argument: &Argument<'_>) -> Value {
        match &argument.expanded {
            Some(value) => value.clone(),
            None => self.value(argument.expr),
        }
    }

    /// The value of each argument, converted for its parameter; or else the errors of them all.
    fn argument_values(&mut self, function: &Function, site: &Site<'_>) -> Option<Vec<Value>> {
        let before = self.errors.len();
        let mut values = Vec::with_capacity(site.arguments.len());
        for (index, argument) in site.arguments.iter().enumerate() {
            let value = self.argument(argument);
            let parameter = function.parameter(index)?;
            match convert(&value, parameter.ty()) {
                Ok(converted) => values.push(converted),
                Err(error) => {
                    let (parameter, message) = (parameter.name(), self.conversion_problem(&error));
                    self.fail_call(
                        CallError::Argument {
                            index,
                            parameter,
                            message,
                        },
                        site,
                    );
                }
            }
        }
        let extent = (values.iter().map(Value::extent)).fold(Extent::default(), Extent::beside);
        (self.errors.len() == before && self.admit(extent, &site.expr.span)).then_some(values)
    }

    fn call_ordinary(
        &mut self,
        functions: &Functions,
        function: &Function,
        site: &Site<'_>,
    ) -> Result<Value, CallError> {
        function.check_count(site.arguments.len())?;
        let Some(values) = self.argument_values(function, site) else {
            return Ok(Value::dynamic());
        };
        if !function.is_pure() {
            self.reads(Reach::INSTANCE);
        }
        if !self.secret {
            return functions.call(function, values);
        }
        // Only marks keep an argument out of a function's complaint.
        functions.call(function, values.clone()).map_err(|_| {
            let marked = values.into_iter().map(|it| it.with_marks(Marks::SENSITIVE));
            let concealed = functions.call(function, marked.collect()).err();
            concealed.unwrap_or_else(|| failure("its arguments do not suit it"))
        })
    }

    fn fail_call(&mut self, error: CallError, site: &Site<'_>) -> Value {
        let complaint = match &error {
            CallError::TooFew { missing } => Complaint::TooFew(missing),
            CallError::TooMany { most } => Complaint::TooMany(*most),
            CallError::Argument {
                index,
                parameter,
                message,
            } => Complaint::Argument(*index, parameter, message),
            CallError::Failed { message } => Complaint::Failed(message),
        };
        self.complain(complaint, site)
    }

    /// Reports why a call failed, at the argument that is to blame if one is.
    pub(super) fn complain(&mut self, complaint: Complaint<'_>, site: &Site<'_>) -> Value {
        let name = site.name;
        let (summary, detail, blamed) = match complaint {
            Complaint::TooFew(missing) => {
                let detail = format!("{name}() also needs a value for {missing:?}.");
                ("Not enough function arguments", detail, None)
            }
            Complaint::TooMany(most) => {
                let detail = format!("{name}() takes only {}.", counted(most, "argument"));
                ("Too many function arguments", detail, Some(most))
            }
            Complaint::Argument(index, parameter, message) => {
                let detail = format!("Invalid value for {parameter:?} parameter: {message}");
                ("Invalid function argument", sentence(detail), Some(index))
            }
            Complaint::Failed(message) => {
                let detail = format!("Call to function {name:?} failed: {message}");
                ("Error in function call", sentence(detail), None)
            }
        };
        let blamed = blamed.and_then(|index| site.arguments.get(index));
        let expr = blamed.map_or(site.expr, |argument| argument.expr);
        self.fail(expr, Diagnostic::error(summary, detail))
    }
}

/// A [`CallError`] of any function: the parameters of a provider's have no static names.
pub(super) enum Complaint<'a> {
    TooFew(&'a str),
    TooMany(usize),
    /// The argument's position, its parameter, and what is wrong.
    Argument(usize, &'a str, &'a str),
    Failed(&'a str),
}

pub(super) fn failure(message: impl Into<String>) -> CallError {
    let message = message.into();
    CallError::Failed { message }
}

/// Errors as the lines of a list inside another's detail.
pub(super) fn listed(errors: &[Diagnostic]) -> String {
    errors.iter().map(|error| format!("\n- {error}")).collect()
}

/// Ends a clause with a full stop, unless it ends in a list.
fn sentence(clause: String) -> String {
    if clause.contains("\n- ") {
        clause
    } else {
        clause + "."
    }
}
