//! Which module is the root of the tree, and what a test gives it.

use firma_syntax::Diagnostics;

use super::computed::Text;
use super::{Folder, Loader, source};
use crate::address::ModulePath;
use crate::decode::constant;
use crate::files::join;
use crate::testing::{RunModule, TestFile, TestRun};
use crate::{LocalProvider, Module, ModuleSource};

/// What is loaded.
#[derive(Clone, Copy, Default)]
pub enum Entry<'a> {
    /// The working directory's module, to be run.
    #[default]
    Root,
    /// That module, to be validated: a caller passes it the `configuration_aliases` that it asks for.
    Validated,
    /// [`Self::Root`] with its query files.
    Query,
    /// [`Self::Validated`] with its query files.
    ValidatedQuery,
    /// That module, only to be looked at: a caller may pass it any provider configuration.
    Module,
    /// The module in another folder, to be run in the working directory.
    Elsewhere(&'a str),
    /// The module of a test's run, only to be looked at.
    Helper(&'a RunModule),
    /// What a test's run works on, with the providers of its file.
    Run(&'a TestFile, &'a TestRun),
}

/// The aliased provider configurations that the root module has without a block.
#[derive(Clone)]
pub(super) enum Granted {
    Any,
    Only(Vec<LocalProvider>),
}

impl<'a> Entry<'a> {
    /// The name under which its module is installed; empty for the working directory's.
    pub fn key(self) -> &'a str {
        self.module().map_or("", |module| &module.key)
    }

    fn module(self) -> Option<&'a RunModule> {
        match self {
            Self::Helper(module) => Some(module),
            Self::Run(_, run) => run.module.as_ref(),
            _ => None,
        }
    }

    pub(super) fn granted(self, root: &Module) -> Result<Granted, Diagnostics> {
        Ok(match self {
            Self::Root | Self::Query | Self::Elsewhere(_) => Granted::Only(Vec::new()),
            Self::Validated | Self::ValidatedQuery => {
                Granted::Only(root.configuration_aliases().collect())
            }
            Self::Module | Self::Helper(_) => Granted::Any,
            Self::Run(file, run) => {
                let providers = file.providers_for(run)?.into_iter();
                Granted::Only(providers.map(|(name, _)| name.clone()).collect())
            }
        })
    }
}

impl Loader<'_> {
    /// The folder of `entry`, and its source if it is a test's.
    pub(super) fn first_folder(
        &mut self,
        entry: Entry<'_>,
    ) -> Result<(Folder, Option<ModuleSource>), Diagnostics> {
        if let Entry::Elsewhere(dir) = entry {
            return Ok((self.folder(&join(dir, "."))?, None));
        }
        let Some(module) = entry.module() else {
            return Ok((self.folder(".")?, None));
        };
        let text = |name, expr: &firma_syntax::Expr| {
            let span = expr.span.clone();
            constant::string(name, expr).map(|text| Text { text, span })
        };
        let version = module.version.as_ref().map(|it| text("version", it));
        let source = source::parse(
            &text("source", &module.source)?,
            version.transpose()?.as_ref(),
        )?;
        let caller = Module {
            dir: ".".into(),
            ..Module::default()
        };
        let folder = self.called_folder(&caller, &source, &ModulePath::root());
        let folder = folder.map_err(|error| error.at(&module.source.span))?;
        Ok((folder, Some(source)))
    }
}
