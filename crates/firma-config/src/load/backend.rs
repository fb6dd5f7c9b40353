//! Arguments of a `backend` block that use variables, locals or functions, as OpenTofu allows.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_lang::evaluate_constant;
use firma_syntax::{Attribute, Diagnostic, Diagnostics};
use firma_value::Value;

use super::statics::{LoadOptions, Outside, Statics, references};
use crate::{Backend, Files, Module, Subject};

impl Backend {
    /// The type of a `cloud` block.
    pub const CLOUD: &str = "cloud";

    /// The arguments that are not constants. Those of a nested block are named `block.argument`.
    pub fn computed(&self) -> Vec<Attribute> {
        // Whoever decodes the block reports its mistakes.
        let mut arguments = self.body.just_attributes(&mut Diagnostics::new());
        for block in self.body.as_native().into_iter().flat_map(|it| &it.blocks) {
            let inner = block.body.just_attributes(&mut Diagnostics::new());
            arguments.extend(inner.into_iter().map(|argument| Attribute {
                name: format!("{}.{}", block.type_name, argument.name).into(),
                ..argument
            }));
        }
        arguments.retain(|Attribute { expr, .. }| {
            // Any other string in JSON is plain text, as it is to Terraform.
            let mut subjects = references(expr).into_iter().map(|it| it.subject);
            subjects.any(|it| matches!(it, Subject::Variable(_) | Subject::Local(_)))
                || evaluate_constant(&expr.literally()).is_err()
        });
        arguments
    }
}

impl Module {
    /// The values of the [computed](Backend::computed) arguments of this root module's backend.
    pub fn evaluate_backend(
        &self,
        files: &dyn Files,
        options: &LoadOptions<'_>,
    ) -> Result<BTreeMap<Arc<str>, Value>, Diagnostics> {
        let outside = Outside::new(files, options);
        let mut values = BTreeMap::new();
        for Attribute { name, expr, .. } in self.backend.iter().flat_map(Backend::computed) {
            let value = Statics::root(&outside, self).evaluate(&expr)?;
            let flaw = if !value.is_wholly_known() {
                "is not known before there is a state"
            } else if value.contains_marks() {
                "is sensitive or ephemeral, and would be written to files"
            } else {
                values.insert(name, value);
                continue;
            };
            let detail = format!("The value of {name:?} {flaw}.");
            let error = Diagnostic::error("Invalid backend configuration", detail).at(&expr.span);
            return Err(error
                .hint("Use -backend-config, or the backend's environment variables.")
                .into());
        }
        Ok(values)
    }
}
