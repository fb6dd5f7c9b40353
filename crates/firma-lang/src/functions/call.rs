//! The rules that every call follows, and what a function's body sees of a call.

use std::fmt::Display;

use firma_environment::Environment;
use firma_value::{Marks, Number, Type, Value, convert};

use super::Functions;
use super::signature::{Function, Lifts, Needs, Outcome, Parameter};

/// Why a call has no result. No message shows any part of a sensitive or ephemeral argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallError {
    /// The arguments ran out.
    TooFew {
        /// The first parameter that got none.
        missing: &'static str,
    },
    /// There are more arguments than parameters.
    TooMany {
        /// How many the function takes.
        most: usize,
    },
    /// One argument is at fault.
    Argument {
        /// Its position, from zero.
        index: usize,
        /// The parameter that it was given for.
        parameter: &'static str,
        /// What is wrong with it, as a clause with no full stop.
        message: String,
    },
    /// The call failed as a whole.
    Failed {
        /// Why, as a clause with no full stop.
        message: String,
    },
}

/// A body's complaint.
pub(super) struct Failure {
    argument: Option<usize>,
    /// Never holds anything of an argument's value.
    message: String,
    particulars: Option<String>,
}

/// Blames the call as a whole.
pub(super) fn failed(message: impl Into<String>) -> Failure {
    Failure {
        argument: None,
        message: message.into(),
        particulars: None,
    }
}

/// Blames the argument at `index`.
pub(super) fn invalid(index: usize, message: impl Into<String>) -> Failure {
    failed(message).blaming(index)
}

impl Failure {
    /// Adds words that may quote an argument. They are left out if any argument is marked.
    pub(super) fn because(mut self, particulars: impl Display) -> Self {
        self.particulars = Some(particulars.to_string());
        self
    }

    /// Adds a text from an argument, in quotes, as [`because`](Self::because) does.
    pub(super) fn quoting(self, text: &str) -> Self {
        self.because(format_args!("{text:?}"))
    }

    pub(super) fn blaming(mut self, index: usize) -> Self {
        self.argument = Some(index);
        self
    }

    pub(super) fn words(self, may_quote: bool) -> String {
        match self.particulars {
            Some(particulars) if may_quote => format!("{}: {particulars}", self.message),
            _ => self.message,
        }
    }

    fn into_error(self, function: &Function, may_quote: bool) -> CallError {
        let blamed = self
            .argument
            .and_then(|index| Some((index, function.parameter(index)?)));
        let message = self.words(may_quote);
        match blamed {
            Some((index, parameter)) => CallError::Argument {
                index,
                parameter: parameter.name(),
                message,
            },
            None => CallError::Failed { message },
        }
    }
}

/// The arguments of a call, as the parameters ask for them.
#[derive(derive_more::Deref)]
pub(super) struct Call<'a> {
    pub(super) functions: &'a Functions,
    #[deref(forward)]
    arguments: Vec<Value>,
}

impl Call<'_> {
    pub(super) fn environment(&self) -> &Environment {
        &self.functions.settings.environment
    }

    /// The argument of a string parameter.
    pub(super) fn text(&self, index: usize) -> &str {
        self[index].as_str().unwrap_or_default()
    }

    /// The argument of a number parameter.
    pub(super) fn number(&self, index: usize) -> &Number {
        self[index].as_number().unwrap_or(&Number::ZERO)
    }

    /// The argument of a number parameter that counts or indexes something.
    pub(super) fn integer(&self, index: usize) -> Outcome<i64> {
        let number = self.number(index);
        let refusal = || failed("a whole number that fits in 64 bits is required").because(number);
        number.to_i64().ok_or_else(refusal)
    }

    /// The element type of a collection argument.
    pub(super) fn element_type(&self, index: usize) -> Type {
        self[index].ty().element().cloned().unwrap_or(Type::Dynamic)
    }
}

pub(super) fn call(
    functions: &Functions,
    function: &Function,
    arguments: Vec<Value>,
) -> Result<Value, CallError> {
    function.check_count(arguments.len())?;
    let may_quote = !arguments.iter().any(Value::contains_marks);
    apply(functions, function, arguments).map_err(|failure| failure.into_error(function, may_quote))
}

fn apply(functions: &Functions, function: &Function, mut arguments: Vec<Value>) -> Outcome {
    let parameters = (0..).map_while(|index| function.parameter(index));
    let mut runs = function.is_pure() || !functions.settings.pure_only;
    let (mut marks, mut outermost_marks) = (Marks::NONE, Marks::NONE);
    let mut after_untyped = false;
    for (index, (argument, parameter)) in arguments.iter_mut().zip(parameters).enumerate() {
        // As in Terraform, an argument of unknown type puts off the check for nulls after it.
        if after_untyped && argument.is_null() && !parameter.is_nullable() {
            continue;
        }
        let accepted = accept(parameter, argument).map_err(|failure| failure.blaming(index))?;
        let is_untyped = accepted.is_unknown() && *accepted.ty() == Type::Dynamic;
        after_untyped |= is_untyped && !matches!(parameter.needs, Needs::Nothing);
        runs &= match parameter.needs {
            Needs::Nothing => true,
            Needs::Type => !is_untyped,
            Needs::Shape => accepted.is_known(),
            Needs::Everything => accepted.is_wholly_known(),
        };
        *argument = match parameter.lifts {
            Lifts::None => accepted,
            Lifts::Outermost => {
                outermost_marks |= accepted.marks();
                accepted.unmark().0
            }
            Lifts::All => {
                marks |= accepted.deep_marks();
                accepted.unmarked()
            }
        };
    }
    let call = Call {
        functions,
        arguments,
    };
    let result = if runs {
        (function.body)(&call)?.with_marks(outermost_marks)
    } else {
        // As in Terraform, a function that moves parts around marks its result once it is known.
        Value::unknown(unknown_type(function, &call)?)
    };
    let result = if function.may_be_null {
        result
    } else {
        result.not_null()
    };
    Ok(result.with_marks(marks))
}

fn accept(parameter: &Parameter, argument: &Value) -> Outcome {
    if argument.is_null() && !parameter.is_nullable() {
        return Err(failed("it must not be null"));
    }
    convert_to(argument, parameter.ty())
}

/// Converts a value, with a complaint that is safe to show.
pub(super) fn convert_to(value: &Value, ty: &Type) -> Outcome {
    convert(value, ty).map_err(|error| {
        let (from, to) = (value.ty().keyword(), ty.constraint_name());
        failed(format!("this {from} does not convert to {to}")).because(error)
    })
}

fn unknown_type(function: &Function, call: &Call) -> Outcome<Type> {
    let has_types = call
        .iter()
        .all(|argument| *argument.ty() != Type::Dynamic || argument.is_null());
    match function.result_for {
        Some(result_for) if has_types => result_for(call),
        _ => Ok(function.result.clone()),
    }
}
