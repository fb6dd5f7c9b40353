//! The built-in functions.
//!
//! Each family's file opens with a table of its functions: name, parameters, result type and body.
//! To add a function, add a line and a body there. The rules that all functions share (argument
//! count, conversion, nulls, unknowns, marks) are applied once, in [`call`].
//!
//! Functions that take an expression and not a value (`try`, `can`, `convert`), or that evaluate a
//! template, belong to the evaluator.

mod call;
mod conversion;
mod crypto;
mod encoding;
mod files;
mod format;
mod gzip;
mod lists;
mod maps;
mod network;
mod numbers;
mod regex;
mod room;
mod search;
mod sets;
mod signature;
mod strings;
mod time;
mod yaml;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use firma_environment::Environment;
use firma_value::Value;

pub use call::CallError;
pub use signature::{Function, Parameter};
pub use yaml::decode_yaml;

static TABLE: LazyLock<BTreeMap<&str, Function>> = LazyLock::new(|| {
    let families = [
        conversion::functions(),
        crypto::functions(),
        encoding::functions(),
        files::functions(),
        format::functions(),
        lists::functions(),
        maps::functions(),
        network::functions(),
        numbers::functions(),
        regex::functions(),
        search::functions(),
        sets::functions(),
        strings::functions(),
        time::functions(),
        yaml::functions(),
    ];
    let functions = families.into_iter().flatten();
    functions
        .map(|function| (function.name(), function))
        .collect()
});

/// What functions know of the run that calls them.
#[derive(Clone, Debug, Default)]
pub struct FunctionSettings {
    /// Where relative paths start, and what `~` stands for.
    pub environment: Environment,
    /// Whether `timestamp`, `uuid` and `bcrypt` give an unknown, as they must before apply.
    pub pure_only: bool,
    /// What `plantimestamp` gives, in RFC 3339. Without it, the result is unknown.
    pub plan_timestamp: Option<String>,
}

/// The built-in functions, for one run.
#[derive(Default)]
pub struct Functions {
    settings: FunctionSettings,
    patterns: regex::Cache,
}

impl Functions {
    /// Makes the functions available.
    pub fn new(settings: FunctionSettings) -> Self {
        Self {
            settings,
            patterns: regex::Cache::default(),
        }
    }

    /// The function with this name, which may start with `core::`.
    pub fn get(&self, name: &str) -> Option<&'static Function> {
        TABLE.get(name.strip_prefix("core::").unwrap_or(name))
    }

    /// The name of every function, in order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        TABLE.keys().copied()
    }

    /// Calls a function with evaluated arguments.
    pub fn call(&self, function: &Function, arguments: Vec<Value>) -> Result<Value, CallError> {
        call::call(self, function, arguments)
    }

    /// Reads a file as the function `file` does. The error does not repeat the path, which may be
    /// sensitive.
    pub fn read_text(&self, path: &str) -> Result<String, String> {
        files::read_text(&self.settings.environment, path).map_err(|failure| failure.words(false))
    }
}
