//! Builds the tree of modules: reads each folder once, and follows the calls.

mod arguments;
mod backend;
mod computed;
mod entry;
mod names;
mod providers;
mod source;
mod statics;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::Arc;

use firma_syntax::{Body, Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, parse_file};

pub use self::backend::evaluate_backend;
use self::computed::Text;
pub use self::entry::Entry;
use self::providers::Scope;
pub use self::statics::Surroundings;
use self::statics::{Outside, Statics};
use crate::address::ModulePath;
use crate::decode::Decoder;
use crate::files::{join, read_source};
use crate::{
    Backend, Config, Files, Module, ModuleCall, ModuleSource, PackageSource, Packages, Snapshot,
};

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

/// Like [`load_with`], where no variable is given on the command line or in the environment.
pub fn load(files: &dyn Files, diagnostics: &mut Diagnostics) -> Option<Loaded> {
    load_with(files, &Surroundings::default(), diagnostics)
}

/// Loads the root module and all that it calls. `None` means that there were errors.
///
/// A folder with no configuration files is an empty module.
pub fn load_with(
    files: &dyn Files,
    surroundings: &Surroundings<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    load_tree(files, surroundings, None, diagnostics)
}

fn load_tree(
    files: &dyn Files,
    surroundings: &Surroundings<'_>,
    earlier: Option<&Snapshot>,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let mut loader = Loader {
        files,
        packages: surroundings.packages,
        earlier,
        folders: HashMap::new(),
        callers: Vec::new(),
        calls: 0,
        snapshot: Snapshot::default(),
        diagnostics: Diagnostics::new(),
    };
    let config = loader.root(surroundings.entry, &Outside::new(files, surroundings));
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
        let loaded = load_tree(self, &Surroundings::default(), Some(self), &mut diagnostics);
        loaded.map(|loaded| loaded.config).ok_or(diagnostics)
    }
}

/// Reads only where the root module keeps its state, for commands that need nothing else of it.
pub fn load_backend(files: &dyn Files) -> Result<Option<Backend>, Diagnostics> {
    let names = files.list(".").map_err(|error| unreadable(".", &error))?;
    let mut decoder = Decoder::new(".");
    let parsed = parse_all(files, ".", &names, &mut decoder.diagnostics);
    decoder.settings_of_files(&parsed);
    let (module, diagnostics) = decoder.finish();
    diagnostics.into_result(module.backend)
}

/// What was read from one folder.
#[derive(Clone)]
struct Folder {
    module: Arc<Module>,
    /// Whether it had no errors. If it had, what it seems to lack may only have been dropped.
    complete: bool,
}

struct Loader<'a> {
    files: &'a dyn Files,
    packages: Option<&'a dyn Packages>,
    /// What is being loaded again, without the variables that it was first loaded with.
    earlier: Option<&'a Snapshot>,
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
        let scope = Scope::root(&folder.module, self.diagnostics.take(entry.granted())?);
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

    /// Links are not followed, so that `path.module` is the same as in Terraform.
    fn installed_folder(
        &mut self,
        path: &ModulePath,
        source: &PackageSource,
    ) -> Result<Folder, Diagnostic> {
        let key = format!("{path} folder");
        let earlier = self.earlier.and_then(|it| it.computed.get(&key)?.clone());
        let dir = match (earlier, self.packages) {
            (Some(dir), _) => dir,
            (None, Some(packages)) => packages.folder(path, source)?.into(),
            (None, None) => {
                let detail = "Only local modules can be used here.";
                return Err(Diagnostic::error("Module not installed", detail));
            }
        };
        let names = self.files.list(&dir);
        let names = names.map_err(|error| unreadable(&dir, &error))?;
        self.snapshot.computed.insert(key, Some(dir.clone()));
        self.snapshot.add_folder(&dir, &dir);
        Ok(self.read(&dir, &names))
    }

    fn folder(&mut self, dir: &str) -> Result<Folder, Diagnostic> {
        if let Some(folder) = self.folders.get(dir) {
            return Ok(folder.clone());
        }
        let unreadable = |error| {
            unreadable(dir, &error)
                .hint("A module's source is a path from the folder of the module that calls it.")
        };
        let real = self.files.resolve(dir).map_err(unreadable)?;
        let folder = match self.folders.get(&real) {
            Some(folder) => folder.clone(),
            None => self.read(&real, &self.files.list(&real).map_err(unreadable)?),
        };
        self.snapshot.add_folder(dir, &real);
        self.folders.insert(dir.to_owned(), folder.clone());
        self.folders.insert(real, folder.clone());
        Ok(folder)
    }

    fn read(&mut self, dir: &str, names: &[String]) -> Folder {
        let mut decoder = Decoder::new(dir);
        let parsed = parse_all(self.files, dir, names, &mut decoder.diagnostics);
        for (file, _) in &parsed {
            self.snapshot.add_file(file.name(), file.text());
        }
        decoder.files(&parsed);
        let (module, diagnostics) = decoder.finish();
        let complete = !diagnostics.has_errors();
        self.diagnostics.extend(diagnostics);
        Folder {
            module: Arc::new(module),
            complete,
        }
    }
}

/// Parses the configuration files among `names`. What is left of a broken file would give errors
/// that vanish with the first, so such a file is left out.
fn parse_all(
    files: &dyn Files,
    dir: &str,
    names: &[String],
    diagnostics: &mut Diagnostics,
) -> Vec<(Arc<SourceFile>, Body)> {
    let mut parsed = Vec::new();
    for name in names::configuration(names) {
        let path = join(dir, name);
        if let Some(file) = diagnostics.take(read_source(files, &path, "Failed to read file")) {
            let (body, problems) = parse_file(&file);
            if !problems.has_errors() {
                parsed.push((file, body));
            }
            diagnostics.extend(problems);
        }
    }
    parsed
}

fn unreadable(dir: &str, error: &io::Error) -> Diagnostic {
    let detail = format!("Cannot read the folder {dir}: {error}.");
    Diagnostic::error("Unreadable module directory", detail)
}
