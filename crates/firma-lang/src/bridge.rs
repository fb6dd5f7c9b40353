// BRIDGE: `FunctionSettings` replaces this file.

use crate::FunctionSettings;

/// The settings of functions, in the process's environment.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// Where relative paths start.
    pub base_dir: std::path::PathBuf,
    /// See [`FunctionSettings`].
    pub pure_only: bool,
    /// See [`FunctionSettings`].
    pub plan_timestamp: Option<String>,
}

impl From<Environment> for FunctionSettings {
    fn from(old: Environment) -> Self {
        Self {
            environment: firma_environment::Environment::of_process().in_folder(old.base_dir),
            pure_only: old.pure_only,
            plan_timestamp: old.plan_timestamp,
        }
    }
}
