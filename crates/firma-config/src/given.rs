//! What a variable or an output makes of the value that it is given.

use firma_syntax::{Diagnostic, Span};
use firma_value::{Marks, Value};

use crate::inputs::Input;
use crate::{Output, Variable};

/// A value that was given for a variable.
#[derive(Clone)]
pub struct Given {
    value: Value,
    span: Option<Span>,
    /// Who gave it, where no span shows that.
    origin: Option<String>,
}

impl Given {
    /// The value of the argument of a call whose expression is at `span`.
    pub fn written(value: Value, span: &Span) -> Self {
        Self {
            span: Some(span.clone()),
            ..value.into()
        }
    }

    /// The value, as it was given.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Where it is written, if that may be shown.
    pub fn span(&self) -> Option<&Span> {
        self.span.as_ref()
    }
}

impl From<Value> for Given {
    fn from(value: Value) -> Self {
        Self {
            value,
            span: None,
            origin: None,
        }
    }
}

impl From<&Input> for Given {
    fn from(input: &Input) -> Self {
        Self {
            value: input.value.clone(),
            span: input.span.clone(),
            origin: Some(input.origin.to_string()),
        }
    }
}

impl Variable {
    /// What an empty block declares.
    pub fn untyped(name: std::sync::Arc<str>, span: Span) -> Self {
        Self {
            name,
            description: None,
            constraint: None,
            default: None,
            sensitive: false,
            ephemeral: false,
            deprecated: None,
            nullable: true,
            constant: false,
            validations: Vec::new(),
            span,
        }
    }

    /// Applies the variable's default and type.
    pub fn accept(&self, given: Option<&Given>) -> Result<Value, Diagnostic> {
        let name = &self.name;
        let Some(given) = given else {
            return self.default.clone().ok_or_else(|| {
                let detail = format!("The variable {name:?} is not set, and has no default.");
                let hint =
                    format!("Set it with -var, -var-file, terraform.tfvars or TF_VAR_{name}.");
                let error = Diagnostic::error("No value for required variable", detail);
                error.at(&self.span).hint(hint)
            });
        };
        let span = given.span.as_ref().unwrap_or(&self.span);
        if !self.ephemeral && given.value.deep_marks().is_ephemeral() {
            let detail = format!("This value is ephemeral, and var.{name} is not.");
            let hint = "Add \"ephemeral = true\" to the variable, or use ephemeralasnull().";
            return Err(Diagnostic::error("Ephemeral value not allowed", detail)
                .at(span)
                .hint(hint));
        }
        let origin = given.origin.as_ref().filter(|_| given.span.is_none());
        let origin = origin
            .map(|origin| format!(" by {origin}"))
            .unwrap_or_default();
        if given.value.is_null() && !self.nullable {
            return self.default.clone().ok_or_else(|| {
                let detail = format!("var.{name} is not nullable, but is set to null{origin}.");
                Diagnostic::error("Required variable not set", detail).at(span)
            });
        }
        let Some(constraint) = &self.constraint else {
            return Ok(given.value.clone());
        };
        constraint.apply(&given.value).map_err(|error| {
        // The path of the error can hold map keys, which are part of the value.
        let reason = if self.is_secret() || given.value.contains_marks() {
            format!("{} required", constraint.ty().constraint_name())
        } else {
            error.to_string()
        };
        let declared = &self.span;
        let detail = format!(
            "The value given{origin} does not suit var.{name}, declared at {declared}: {reason}."
        );
        Diagnostic::error("Invalid value for input variable", detail).at(span)
    })
    }

    /// The marks that the declaration puts on the value.
    pub fn marks(&self) -> Marks {
        declared_marks(self.sensitive, self.ephemeral)
    }
}

fn declared_marks(sensitive: bool, ephemeral: bool) -> Marks {
    let flags = [(sensitive, Marks::SENSITIVE), (ephemeral, Marks::EPHEMERAL)];
    flags
        .into_iter()
        .filter_map(|(is_set, mark)| is_set.then_some(mark))
        .collect()
}

impl Output {
    /// The marks that the declaration puts on the value.
    pub fn marks(&self) -> Marks {
        declared_marks(self.sensitive, self.ephemeral)
    }

    /// Applies the output's type to the value of its expression.
    pub fn accept(&self, value: Value) -> Result<Value, Diagnostic> {
        let Some(constraint) = &self.constraint else {
            return Ok(value);
        };
        constraint.apply(&value).map_err(|error| {
            let reason = if self.sensitive || value.contains_marks() {
                format!("{} required", constraint.ty().constraint_name())
            } else {
                error.to_string()
            };
            let detail = format!("The value does not suit the output's type: {reason}.");
            Diagnostic::error("Invalid output value", detail).at(&self.expr.span)
        })
    }
}
