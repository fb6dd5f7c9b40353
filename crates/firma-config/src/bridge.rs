// BRIDGE: `LoadOptions`, `load`, `Module::evaluate_backend` and `inputs::Sources` replace this file.
#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use firma_environment::Environment;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::inputs::{Argument, Input, Sources};
use crate::{Entry, Files, LoadOptions, Loaded, Module, Packages, Variable};

#[derive(Default)]
pub struct Surroundings<'a> {
    pub environment: &'a [(String, String)],
    pub arguments: &'a [Argument],
    pub workspace: Option<&'a str>,
    pub working_dir: PathBuf,
    pub original_dir: PathBuf,
    pub entry: Entry<'a>,
    pub packages: Option<&'a dyn Packages>,
}

fn options<'a>(old: &Surroundings<'a>) -> LoadOptions<'a> {
    let process = Environment::of_process();
    let environment = Environment::new(process.path(&old.working_dir), old.environment.to_vec());
    LoadOptions {
        environment: environment.or_home(process.home().map(PathBuf::from)),
        arguments: old.arguments,
        workspace: old.workspace,
        original_dir: old.original_dir.clone(),
        entry: old.entry,
        packages: old.packages,
    }
}

pub fn load_with(
    files: &dyn Files,
    old: &Surroundings<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    crate::load(files, &options(old), diagnostics)
}

pub fn evaluate_backend(
    root: &Module,
    files: &dyn Files,
    old: &Surroundings<'_>,
) -> Result<BTreeMap<Arc<str>, Value>, Diagnostics> {
    root.evaluate_backend(files, &options(old))
}

pub fn collect(
    root: &Module,
    files: &dyn Files,
    environment: impl IntoIterator<Item = (String, String)>,
    arguments: &[Argument],
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Arc<str>, Input> {
    let environment = &Environment::new("", environment);
    Sources {
        files,
        environment,
        arguments,
    }
    .collect(root, diagnostics)
}

pub fn collect_some(
    variables: &BTreeMap<Arc<str>, Arc<Variable>>,
    files: &dyn Files,
    environment: &[(String, String)],
    arguments: &[Argument],
) -> Result<BTreeMap<Arc<str>, Input>, Diagnostics> {
    let environment = &Environment::new("", environment.to_vec());
    Sources {
        files,
        environment,
        arguments,
    }
    .collect_some(variables)
}
