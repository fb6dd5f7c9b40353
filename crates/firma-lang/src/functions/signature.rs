//! How a function is declared: what it takes, what it gives, and which common rules it opts out of.

use firma_value::{Type, Value};

use super::call::{Call, CallError, Failure};

/// What a function's body gives.
pub(super) type Outcome<T = Value> = Result<T, Failure>;

/// A built-in function.
pub struct Function {
    name: &'static str,
    parameters: Vec<Parameter>,
    variadic: Option<Parameter>,
    pub(super) result: Type,
    pub(super) body: fn(&Call) -> Outcome,
    pub(super) result_for: Option<fn(&Call) -> Outcome<Type>>,
    pub(super) may_be_null: bool,
    pure: bool,
}

impl Function {
    /// `result` is the type of the unknown that stands for the result when the body cannot run.
    pub(super) fn new(
        name: &'static str,
        parameters: impl Into<Vec<Parameter>>,
        result: Type,
        body: fn(&Call) -> Outcome,
    ) -> Self {
        Self {
            name,
            parameters: parameters.into(),
            variadic: None,
            result,
            body,
            result_for: None,
            may_be_null: false,
            pure: true,
        }
    }

    /// Takes any number of further arguments.
    pub(super) fn and_many(mut self, parameter: Parameter) -> Self {
        self.variadic = Some(parameter);
        self
    }

    /// Works out a closer result type for a call with unknown arguments whose types are known.
    pub(super) fn typed_by(mut self, result_for: fn(&Call) -> Outcome<Type>) -> Self {
        self.result_for = Some(result_for);
        self
    }

    /// Does not promise that an unknown result will be other than null.
    pub(super) fn nullable(mut self) -> Self {
        self.may_be_null = true;
        self
    }

    /// Gives another result each time, so that a plan cannot know it.
    pub(super) fn impure(mut self) -> Self {
        self.pure = false;
        self
    }

    /// The name that calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the same arguments give the same result throughout a run.
    pub(crate) fn is_pure(&self) -> bool {
        self.pure
    }

    /// The parameters that every call must supply.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The type of its result, as far as that does not depend on the arguments.
    pub fn result(&self) -> &Type {
        &self.result
    }

    /// The parameter that takes any further arguments.
    pub fn variadic(&self) -> Option<&Parameter> {
        self.variadic.as_ref()
    }

    /// Fails unless it takes this many arguments.
    pub(crate) fn check_count(&self, given: usize) -> Result<(), CallError> {
        let most = self.parameters.len();
        match self.parameters.get(given) {
            Some(missing) => Err(CallError::TooFew {
                missing: missing.name,
            }),
            None if given > most && self.variadic.is_none() => Err(CallError::TooMany { most }),
            None => Ok(()),
        }
    }

    /// The parameter that takes the argument at `index`.
    pub(crate) fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.variadic())
    }
}

/// A parameter of a built-in function.
///
/// Unless it says otherwise, it refuses null, an unknown argument makes the result unknown, and
/// marks anywhere in the argument go to the whole result.
pub struct Parameter {
    name: &'static str,
    ty: Type,
    nullable: bool,
    pub(super) needs: Needs,
    pub(super) lifts: Lifts,
}

/// How much of an argument must be known for the body to run.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    Type,
    Shape,
    Everything,
}

/// Which marks are taken off an argument and put on the result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifts {
    None,
    Outermost,
    All,
}

impl Parameter {
    /// The name by which errors refer to it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The type that its argument is converted to.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Whether its argument may be null.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    pub(super) fn or_null(mut self) -> Self {
        self.nullable = true;
        self
    }

    /// The body runs even if the argument is unknown.
    pub(super) fn or_unknown(mut self) -> Self {
        self.needs = Needs::Nothing;
        self
    }

    /// The body runs even if the argument is unknown, as long as its type is known.
    pub(super) fn or_typed_unknown(mut self) -> Self {
        self.needs = Needs::Type;
        self
    }

    /// The result is unknown if any part of the argument is.
    pub(super) fn wholly_known(mut self) -> Self {
        self.needs = Needs::Everything;
        self
    }

    /// Marks on the argument's parts stay on them, for a body that only moves parts around.
    pub(super) fn inner_marks(mut self) -> Self {
        self.lifts = Lifts::Outermost;
        self
    }

    /// The body gets the argument with all its marks, and answers for them.
    pub(super) fn marked(mut self) -> Self {
        self.lifts = Lifts::None;
        self
    }
}

pub(super) fn typed(name: &'static str, ty: Type) -> Parameter {
    Parameter {
        name,
        ty,
        nullable: false,
        needs: Needs::Shape,
        lifts: Lifts::All,
    }
}

pub(super) fn any(name: &'static str) -> Parameter {
    typed(name, Type::Dynamic)
}

pub(super) fn string(name: &'static str) -> Parameter {
    typed(name, Type::String)
}

pub(super) fn number(name: &'static str) -> Parameter {
    typed(name, Type::Number)
}

pub(super) fn list(name: &'static str, element: Type) -> Parameter {
    typed(name, Type::list(element))
}

/// Declares a function from strings to a string.
pub(super) fn textual(
    name: &'static str,
    parameters: &[&'static str],
    body: fn(&Call) -> Outcome,
) -> Function {
    let parameters: Vec<_> = parameters.iter().copied().map(string).collect();
    Function::new(name, parameters, Type::String, body)
}
