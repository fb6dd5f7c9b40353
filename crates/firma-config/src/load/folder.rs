//! Reading the module in one folder.

use std::io;
use std::sync::Arc;

use firma_syntax::{Body, Diagnostic, Diagnostics, SourceFile, parse_file};

use super::Loader;
use crate::address::ModulePath;
use crate::decode::Decoder;
use crate::files::{Endings, join, read_source, with_endings};
use crate::{Files, Module, PackageSource, is_query_file};

pub(super) const ENDINGS: Endings = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

/// What was read from one folder.
#[derive(Clone)]
pub(super) struct Folder {
    pub(super) module: Arc<Module>,
    /// Whether it had no errors. If it had, what it seems to lack may only have been dropped.
    pub(super) complete: bool,
}

/// Reads only the root module's `terraform` blocks, for commands that need nothing else of it.
pub fn load_settings(files: &dyn Files) -> Result<Module, Diagnostics> {
    let names = files.list(".").map_err(|error| unreadable(".", &error))?;
    let mut decoder = Decoder::new(".");
    let parsed = parse_all(
        files,
        ".",
        with_endings(&names, ENDINGS),
        &mut decoder.diagnostics,
    );
    decoder.settings_of_files(&parsed);
    let (module, diagnostics) = decoder.finish();
    diagnostics.into_result(module)
}

/// Reads the module in `dir`, and none that it calls.
pub fn load_alone(files: &dyn Files, dir: &str) -> Result<Module, Diagnostics> {
    let names = files.list(dir).map_err(|error| unreadable(dir, &error))?;
    let mut decoder = Decoder::new(dir);
    let parsed = parse_all(
        files,
        dir,
        with_endings(&names, ENDINGS),
        &mut decoder.diagnostics,
    );
    decoder.files(&parsed);
    let (module, diagnostics) = decoder.finish();
    diagnostics.into_result(module)
}

impl Loader<'_> {
    /// Links are not followed, so that `path.module` is the same as in Terraform.
    pub(super) fn installed_folder(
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

    pub(super) fn folder(&mut self, dir: &str) -> Result<Folder, Diagnostic> {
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
        let ordinary = with_endings(names, ENDINGS);
        let parsed = parse_all(self.files, dir, ordinary, &mut decoder.diagnostics);
        for (file, _) in &parsed {
            self.snapshot.add_file(file.name(), file.text());
        }
        decoder.files(&parsed);
        if self.reads_queries && dir == "." {
            let queries = names.iter().filter(|it| is_query_file(it));
            for (_, body) in parse_all(self.files, dir, queries, &mut decoder.diagnostics) {
                decoder.query_file(&body);
            }
        }
        let (module, diagnostics) = decoder.finish();
        let complete = !diagnostics.has_errors();
        self.diagnostics.extend(diagnostics);
        Folder {
            module: Arc::new(module),
            complete,
        }
    }
}

/// What is left of a broken file would give errors that vanish with the first, so such a file is
/// left out.
fn parse_all<'a>(
    files: &dyn Files,
    dir: &str,
    names: impl Iterator<Item = &'a String>,
    diagnostics: &mut Diagnostics,
) -> Vec<(Arc<SourceFile>, Body)> {
    let mut parsed = Vec::new();
    for name in names {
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
