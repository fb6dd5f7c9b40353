//! The test files of the working directory, which `init` and `validate` look at too.

use std::path::{Component, Path};

use firma_config::testing::{self, DEFAULT_FOLDER, TestFile};
use firma_config::{Config, Entry};
use firma_install::Requirements;
use firma_syntax::Diagnostics;

use crate::arguments::values::Variables;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Folder {
    /// Where test files are, besides this folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER, value_parser = below)]
    test_directory: String,
}

fn below(text: &str) -> Result<String, String> {
    let mut parts = Path::new(text).components();
    match parts.all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) {
        true => Ok(text.to_owned()),
        false => Err("write a path that leads down from the configuration's folder".into()),
    }
}

impl Folder {
    /// All test files, unless one has errors.
    pub(crate) fn read(
        &self,
        context: &Context,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<TestFile>> {
        let paths = testing::find(&context.folder.files, &self.test_directory, diagnostics);
        let files = paths
            .iter()
            .map(|path| TestFile::read(&context.folder.files, path, diagnostics));
        files.collect::<Vec<_>>().into_iter().collect()
    }

    /// The modules that runs use in place of the root module, each as `load` gives it.
    pub(crate) fn modules_by(
        &self,
        context: &Context,
        diagnostics: &mut Diagnostics,
        mut load: impl FnMut(Entry<'_>, &mut Diagnostics) -> Option<Config>,
    ) -> Option<Vec<Config>> {
        let files = self.read(context, diagnostics)?;
        let modules = files
            .iter()
            .flat_map(|file| &file.runs)
            .flat_map(|run| &run.module);
        modules
            .map(|it| load(Entry::Helper(it), diagnostics))
            .collect()
    }

    /// Those modules, as they are installed.
    pub(crate) fn modules(
        &self,
        context: &Context,
        variables: &Variables,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Config>> {
        self.modules_by(context, diagnostics, |entry, diagnostics| {
            Some(
                context
                    .folder
                    .load(entry, &variables.0, diagnostics)?
                    .config,
            )
        })
    }

    /// The providers that the root module, its tests and its queries need.
    pub(crate) fn requirements(
        &self,
        context: &Context,
        variables: &Variables,
        diagnostics: &mut Diagnostics,
    ) -> Option<Requirements> {
        let root = context
            .folder
            .load(Entry::Module, &variables.0, diagnostics)?
            .config;
        let mut modules = self.modules(context, variables, diagnostics)?;
        modules.extend(crate::commands::query::config(
            context,
            variables,
            diagnostics,
        ));
        let all = modules.iter().chain([&root]);
        Some(Requirements::new(
            all.flat_map(Config::provider_requirements),
            [],
        ))
    }
}
