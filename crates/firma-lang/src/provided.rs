//! Functions that providers define, as evaluation sees them.

use std::sync::Arc;

use firma_value::{Type, Value};

/// Finds and calls the functions that are written `provider::PROVIDER::NAME`.
pub trait ProviderFunctions {
    /// The error says, in a sentence, why there is no such function.
    fn signature(&self, provider: &str, name: &str) -> Result<Arc<Signature>, String>;

    /// Calls a function with arguments that fit its signature, and have no marks.
    fn call(&self, provider: &str, name: &str, arguments: Vec<Value>) -> Result<Value, Refusal>;
}

/// What a provider's function takes and gives.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The parameters that every call must supply.
    pub parameters: Vec<Parameter>,
    /// The parameter that takes any further arguments.
    pub variadic: Option<Parameter>,
    /// The type of the result.
    pub result: Type,
}

impl Signature {
    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.variadic.as_ref())
    }
}

/// A parameter of a provider's function.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The name by which errors refer to it.
    pub name: String,
    /// The type that its argument is converted to.
    pub ty: Type,
    /// Whether its argument may be null.
    pub takes_null: bool,
    /// Whether the function is called even if a part of its argument is unknown.
    pub takes_unknown: bool,
}

/// Why a provider's function gave no result.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// The function's own answer, whose words may quote its arguments.
    Answered {
        /// What is wrong.
        text: String,
        /// The position of the argument that is at fault, if one is.
        argument: Option<usize>,
    },
    /// No answer came, for this reason. `try` does not hide it.
    Unanswered(String),
}
