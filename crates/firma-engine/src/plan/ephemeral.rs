//! The values given for the root module's ephemeral variables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::Module;
use firma_config::inputs::Input;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Value};

/// The ephemeral variables that were set for a plan. A saved plan has only their names.
#[derive(Clone, Debug, Default)]
pub struct EphemeralInputs {
    /// Which they are.
    pub names: BTreeSet<Arc<str>>,
    /// Their values, which must never be stored.
    pub values: BTreeMap<Arc<str>, Value>,
}

impl EphemeralInputs {
    /// Takes those among `inputs` that are for ephemeral variables of `root`.
    pub(crate) fn among<'a>(
        root: &Module,
        inputs: impl IntoIterator<Item = (&'a Arc<str>, &'a Value)>,
    ) -> Self {
        let is_ephemeral = |name| root.variables.get(name).is_some_and(|it| it.ephemeral);
        let given = inputs.into_iter().filter(|(name, _)| is_ephemeral(*name));
        let entry = |(name, value): (&Arc<str>, &Value)| {
            (name.clone(), value.clone().with_marks(Marks::EPHEMERAL))
        };
        let values: BTreeMap<_, _> = given.map(entry).collect();
        let names = values.keys().cloned().collect();
        Self { names, values }
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Takes the values for the apply of a saved plan. They may differ from the plan's, but must
    /// be for the same variables.
    pub fn give_again(
        &mut self,
        root: &Module,
        inputs: &BTreeMap<Arc<str>, Input>,
    ) -> Result<(), Diagnostics> {
        let now = Self::among(root, inputs.iter().map(|(name, it)| (name, &it.value)));
        let missing = self.names.difference(&now.names).map(|name| {
            let detail = format!("var.{name} is ephemeral, so the saved plan lacks its value.");
            let hint = format!("Set it again, with -var, -var-file or TF_VAR_{name}.");
            Diagnostic::error("No value for required variable", detail).hint(hint)
        });
        let extra = now.names.difference(&self.names).map(|name| {
            let detail = format!("The plan was made with the default of var.{name}.");
            Diagnostic::error("Ephemeral variable was not set during planning", detail)
                .hint("Leave it out, or make a new plan with a value for it.")
        });
        Diagnostics::from_iter(missing.chain(extra)).into_result(())?;
        *self = now;
        Ok(())
    }
}
