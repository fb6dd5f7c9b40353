//! What an evaluation is handed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::inputs::Input;
use firma_config::{Config, Given, Module};
use firma_environment::Environment;
use firma_value::Value;

use crate::providers::TestHooks;
use crate::schedule::Interrupt;

/// What is the same in every evaluation of one engine.
pub(crate) struct Surroundings {
    pub(crate) config: Arc<Config>,
    pub(crate) environment: Environment,
    pub(crate) original_dir: PathBuf,
    pub(crate) workspace: String,
    pub(crate) interrupt: Interrupt,
    pub(crate) test: Option<Rc<dyn TestHooks>>,
}

/// The inputs of one evaluation, and how strict it is.
#[derive(Clone, Default)]
pub(crate) struct Terms {
    /// The values of the root module's variables.
    pub(crate) inputs: BTreeMap<Arc<str>, Given>,
    /// What `plantimestamp()` returns.
    pub(crate) timestamp: Option<String>,
    /// It must hold whatever the inputs are: variables are unknown, one instance of each block
    /// stands for all, and no outcome of a condition is kept.
    pub(crate) for_any_inputs: bool,
    /// No later evaluation follows, so functions such as `uuid()` give their values.
    pub(crate) is_final: bool,
    /// A block whose instances cannot be told has none, and that is no error.
    pub(crate) allows_unknown_instances: bool,
    /// A false condition is only a warning, unless it is a variable's.
    pub(crate) conditions_only_warn: bool,
}

impl Terms {
    /// For a look at a configuration, in which all that has no value is unknown.
    pub(crate) fn lenient(root: &Module, inputs: &BTreeMap<Arc<str>, Input>) -> Self {
        let given = root.variables.iter().filter_map(|(name, variable)| {
            let unknown = || variable.default.is_none().then(|| Value::dynamic().into());
            Some((
                name.clone(),
                inputs.get(name).map(Into::into).or_else(unknown)?,
            ))
        });
        Self {
            inputs: given.collect(),
            allows_unknown_instances: true,
            ..Self::default()
        }
    }
}
