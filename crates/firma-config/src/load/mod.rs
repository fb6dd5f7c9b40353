//! Builds the tree of modules by following their calls.

mod arguments;
mod backend;
mod computed;
mod encryption;
mod entry;
mod folder;
mod providers;
mod source;
mod statics;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use firma_syntax::{Diagnostic, Diagnostics, Expr, ExprKind};

use self::computed::Text;
pub use self::encryption::{Early, load_encryption, may_have_encryption};
pub use self::entry::Entry;
use self::folder::Folder;
pub use self::folder::{load_alone, load_settings};
use self::providers::Scope;
pub use self::statics::LoadOptions;
use self::statics::{Outside, Statics};
use crate::address::ModulePath;
use crate::files::join;
use crate::{Config, Files, Module, ModuleCall, ModuleSource, Packages, Snapshot};

/// How deep module calls may nest.
pub const MAX_MODULE_DEPTH: usize = 64;

/// How many nodes the tree of calls may have. A few small modules that each call the next twice
/// make a tree of any size.
pub const MAX_MODULE_CALLS: usize = 50_000;

/// A configuration, and the files that it was made from.
#[derive(Debug)]
pub struct Loaded {
    /// The root of the tree.
    pub config: Config,
    /// Gives the same tree when loaded.
    pub snapshot: Snapshot,
}

/// Loads the root module and all that it calls. `None` means that there were errors.
///
/// A folder with no configuration files is an empty module.
pub fn load(
    files: &dyn Files,
    options: &LoadOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    load_tree(files, options, None, diagnostics)
}

fn load_tree(
    files: &dyn Files,
    options: &LoadOptions<'_>,
    earlier: Option<&Snapshot>,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let mut loader = Loader {
        files,
        packages: options.packages,
        earlier,
        reads_queries: matches!(options.entry, Entry::Query | Entry::ValidatedQuery),
        folders: HashMap::new(),
        callers: Vec::new(),
        calls: 0,
        snapshot: Snapshot::default(),
        diagnostics: Diagnostics::new(),
    };
    let config = loader.root(options.entry, &Outside::new(files, options));
    let failed = loader.diagnostics.has_errors();
    // A module that is called many times would repeat itself.
    let mut seen = HashSet::new();
    diagnostics.extend(
        loader
            .diagnostics
            .into_iter()
            .filter(|found| seen.insert(found.clone())),
    );
    Some(Loaded {
        config: config.filter(|_| !failed)?,
        snapshot: loader.snapshot,
    })
}

impl Snapshot {
    /// Loads these files again, without repeating the warnings of the first time.
    pub fn load(&self) -> Result<Config, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let loaded = load_tree(self, &LoadOptions::default(), Some(self), &mut diagnostics);
        loaded.map(|loaded| loaded.config).ok_or(diagnostics)
    }
}

struct Loader<'a> {
    files: &'a dyn Files,
    packages: Option<&'a dyn Packages>,
    /// What is being loaded again, without the variables that it was first loaded with.
    earlier: Option<&'a Snapshot>,
    /// Whether the root module has its query files.
    reads_queries: bool,
    /// By path, both as given and with links followed.
    folders: HashMap<String, Folder>,
    /// The folders of the modules from the root to the one at hand.
    callers: Vec<Arc<str>>,
    calls: usize,
    snapshot: Snapshot,
    diagnostics: Diagnostics,
}

impl Loader<'_> {
    fn root(&mut self, entry: Entry<'_>, outside: &Outside<'_>) -> Option<Config> {
        let first = self.first_folder(entry);
        let (folder, source) = self.diagnostics.take(first)?;
        let granted = self.diagnostics.take(entry.granted(&folder.module))?;
        let scope = Scope::root(&folder.module, granted);
        let statics = Statics::root(outside, &folder.module);
        let config = self.place(&folder, None, &scope, &statics, folder.complete);
        Some(Config { source, ..config })
    }

    /// The node for `folder` in `scope`. Links between modules are checked only if `complete`.
    fn place(
        &mut self,
        folder: &Folder,
        call: Option<(&Arc<ModuleCall>, ModuleSource)>,
        scope: &Scope<'_>,
        statics: &Statics<'_>,
        complete: bool,
    ) -> Config {
        let module = &folder.module;
        let mut problems = Diagnostics::new();
        let resources = scope.place_resources(&mut problems);
        if complete && self.earlier.is_none() {
            problems.take(statics.check_constants());
        }
        if complete {
            self.diagnostics.extend(problems);
        }
        self.callers.push(module.dir.clone());
        let mut children = BTreeMap::new();
        for (name, call) in &module.calls {
            if let Some(child) = self.child(module, call, scope, statics, complete) {
                children.insert(name.clone(), child);
            }
        }
        self.callers.pop();
        let (call, source) = call.unzip();
        Config {
            path: scope.path().clone(),
            module: module.clone(),
            call: call.cloned(),
            source,
            resources,
            providers: scope.blocks(),
            children,
        }
    }

    fn child(
        &mut self,
        caller: &Module,
        call: &Arc<ModuleCall>,
        parent: &Scope<'_>,
        statics: &Statics<'_>,
        complete: bool,
    ) -> Option<Config> {
        if self.calls > MAX_MODULE_CALLS {
            return None;
        }
        self.calls += 1;
        let path = parent.path().child(call.name.clone());
        let source = self.source(call, &path, statics);
        // What a computed source lacks may only have been dropped for an error.
        if source.is_err() && !complete && !call.source.traversals().is_empty() {
            return None;
        }
        let source = self.diagnostics.take(source)?;
        let folder = self.called_folder(caller, &source, &path);
        let folder = self
            .diagnostics
            .take(folder.map_err(|error| error.at(&call.source.span)))?;
        let complete = complete && folder.complete;
        let mut problems = Diagnostics::new();
        arguments::check(call, &folder.module, &mut problems);
        let has_arguments = !problems.has_errors();
        let scope = parent.enter(call, &folder.module, &mut problems);
        let complete_below = complete && has_arguments && scope.has_all_that_is_passed();
        if complete {
            self.diagnostics.extend(problems);
        }
        let statics = statics.enter(call, &folder.module);
        Some(self.place(
            &folder,
            Some((call, source)),
            &scope,
            &statics,
            complete_below,
        ))
    }

    /// Where `call` finds the module at `path`.
    fn source(
        &mut self,
        call: &ModuleCall,
        path: &ModulePath,
        statics: &Statics<'_>,
    ) -> Result<ModuleSource, Diagnostics> {
        let source = self.text(path, "source", &call.source, statics)?;
        let source = source.ok_or_else(|| {
            Diagnostic::error("Invalid module source", "The source is null.").at(&call.source.span)
        })?;
        let version = match &call.version {
            Some(expr) => self.text(path, "version", expr, statics)?,
            None => None,
        };
        Ok(source::parse(&source, version.as_ref())?)
    }

    fn text(
        &mut self,
        path: &ModulePath,
        name: &str,
        expr: &Expr,
        statics: &Statics<'_>,
    ) -> Result<Option<Text>, Diagnostics> {
        let text = if let ExprKind::String(text) = expr.kind() {
            Some(text.clone())
        } else {
            let key = format!("{path} {name}");
            let text = match self.earlier.and_then(|it| it.computed.get(&key)) {
                Some(text) => text.clone(),
                None => computed::evaluate(name, expr, statics)?,
            };
            self.snapshot.computed.insert(key, text.clone());
            text
        };
        let span = expr.span.clone();
        Ok(text.map(|text| Text { text, span }))
    }

    fn called_folder(
        &mut self,
        caller: &Module,
        source: &ModuleSource,
        path: &ModulePath,
    ) -> Result<Folder, Diagnostic> {
        if self.calls > MAX_MODULE_CALLS {
            let detail = format!("The configuration makes more than {MAX_MODULE_CALLS} calls.");
            return Err(Diagnostic::error("Too many module calls", detail)
                .hint("Repeat a module with count or for_each, or split the configuration."));
        }
        if path.names().len() > MAX_MODULE_DEPTH {
            let detail = format!("Module calls may nest {MAX_MODULE_DEPTH} deep.");
            return Err(Diagnostic::error("Modules nested too deeply", detail)
                .hint("Call this module from one nearer to the root."));
        }
        let folder = match source {
            ModuleSource::Local(relative) => self.folder(&join(&caller.dir, relative))?,
            ModuleSource::Package(source) => self.installed_folder(path, source)?,
        };
        if let Some(start) = self
            .callers
            .iter()
            .position(|dir| *dir == folder.module.dir)
        {
            let circle = self.callers[start..].join(" -> ");
            let detail = format!(
                "These folders call each other: {circle} -> {}.",
                folder.module.dir
            );
            return Err(Diagnostic::error("Module calls itself", detail)
                .hint("Remove one of the calls; a count of zero does not end the recursion."));
        }
        Ok(folder)
    }
}
