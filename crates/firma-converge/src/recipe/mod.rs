//! What is known about single providers, resource types and errors: data, in TOML files.
//!
//! `docs/recipes.md` describes the format.

mod cause;
mod condition;
mod entry;
mod facts;
mod file;
mod habits;
mod lookup;
pub(crate) mod overlap;
mod pattern;
mod template;
mod written;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_value::Value;

pub(crate) use cause::innermost;
pub use condition::Condition;
pub use entry::{
    Basis, CreateRecipe, ErrorKind, ErrorRecipe, IdRecipe, LogRecipe, PaceRecipe, Race, Repeat,
    Scope,
};
pub use facts::Facts;
pub use file::{RecipeError, RecipeFile};
pub use habits::{Habits, Sleep};
pub use lookup::{Argument, Arguments, Listing, Lookup};
pub use pattern::Pattern;
pub use template::Template;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/recipes.rs"));
const FACTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/facts.rs"));

/// A set of recipe files. Where two entries apply, the one in the earlier file comes first.
#[derive(Debug, Default)]
pub struct Recipes {
    files: Vec<RecipeFile>,
    /// These come after all files.
    facts: Vec<Facts>,
}

impl Recipes {
    /// The recipes that ship with firma.
    pub fn built_in() -> Result<Self, RecipeError> {
        let mut files = BUILT_IN
            .iter()
            .map(|(name, text)| RecipeFile::parse(name, text))
            .collect::<Result<Vec<_>, _>>()?;
        files.sort_by_key(|file| file.providers.is_empty());
        let facts = FACTS.iter().map(|(name, text)| Facts::new(name, text));
        let facts = facts.collect::<Result<_, _>>()?;
        Ok(Self { files, facts })
    }

    /// Adds a file, ahead of all that are there.
    pub fn add(&mut self, file: RecipeFile) {
        self.files.insert(0, file);
    }

    /// Adds the file at `path`, or every `*.toml` in it if it is a folder. A relative `path` starts
    /// from `base`, and errors show it as it is given.
    pub fn add_files(&mut self, base: &Path, path: &Path) -> Result<(), RecipeError> {
        let (name, whole) = (path.display().to_string(), base.join(path));
        let unreadable = |error: io::Error| RecipeError::unreadable(&name, &error);
        if !whole.is_dir() {
            let text = fs::read_to_string(&whole).map_err(unreadable)?;
            self.add(RecipeFile::parse(&name, &text)?.compile()?);
            return Ok(());
        }
        let mut paths = Vec::new();
        for entry in fs::read_dir(&whole).map_err(unreadable)? {
            paths.push(path.join(entry.map_err(unreadable)?.file_name()));
        }
        paths.retain(|it| base.join(it).is_file() && it.extension() == Some("toml".as_ref()));
        paths.sort();
        (paths.iter().rev()).try_for_each(|path| self.add_files(base, path))
    }

    /// Every file, first to last.
    pub fn files(&self) -> &[RecipeFile] {
        &self.files
    }

    /// The generated files.
    pub fn facts(&self) -> &[Facts] {
        &self.facts
    }

    /// The entries for one resource type. With no `version`, those of every version.
    pub fn select(
        &self,
        provider: &ProviderSource,
        version: Option<&Version>,
        type_name: &str,
    ) -> Selection<'_> {
        let mut selection = Selection::default();
        let facts = (self.facts.iter()).filter_map(|it| it.of(provider, type_name));
        let files = self.files.iter().filter(|file| file.covers(provider));
        for file in files.chain(facts) {
            let applies = |scope: &Scope| scope.covers(version, type_name);
            selection.local |= file.local;
            let ids = file.ids.iter().filter(|id| applies(&id.scope));
            selection.ids.extend(ids);
            let errors = file.errors.iter().filter(|error| applies(&error.scope));
            selection.errors.extend(errors);
            let creates = file.creates.iter().filter(|it| applies(&it.scope));
            selection.creates.extend(creates);
        }
        selection.log = self.log(provider, version);
        selection
    }

    /// The habits of all files that cover `provider`. They are copied, so ask once for each.
    pub fn habits(&self, provider: &ProviderSource) -> Habits {
        let mut habits = Habits::default();
        for file in self.files.iter().filter(|file| file.covers(provider)) {
            habits.extend(&file.habits);
        }
        habits
    }

    /// The resource types that do nothing but sleep.
    pub fn sleeps(&self) -> BTreeMap<String, Sleep> {
        let last_to_first = self.files.iter().rev();
        last_to_first.flat_map(|it| it.sleeps.clone()).collect()
    }

    /// How this provider's log is read.
    pub fn log(&self, provider: &ProviderSource, version: Option<&Version>) -> Option<&LogRecipe> {
        let files = self.files.iter().filter(|file| file.covers(provider));
        (files.flat_map(|file| &file.logs)).find(|log| log.scope.covers(version, ""))
    }

    /// How hard this provider's cloud may be pressed.
    pub fn pace(
        &self,
        provider: &ProviderSource,
        version: Option<&Version>,
    ) -> Option<&PaceRecipe> {
        let files = self.files.iter().filter(|file| file.covers(provider));
        (files.flat_map(|file| &file.paces)).find(|it| it.scope.covers(version, ""))
    }
}

/// The entries that apply to one resource type.
#[derive(Debug, Default)]
pub struct Selection<'a> {
    /// Whether the provider reaches no remote system.
    pub local: bool,
    /// Ways to find a lost id.
    pub ids: Vec<&'a IdRecipe>,
    /// Errors that do not mean what they say.
    pub errors: Vec<&'a ErrorRecipe>,
    /// What tells whether a new object is whole.
    pub creates: Vec<&'a CreateRecipe>,
    /// How the provider's log is read.
    pub log: Option<&'a LogRecipe>,
}

impl Selection<'_> {
    /// What a second create of `planned` does, if it is known to make no second object.
    pub fn repeat(&self, planned: &Value) -> Option<Repeat> {
        let first = self.creates.iter().find_map(|it| it.repeat_of(planned));
        first.filter(|it| *it != Repeat::Never)
    }
}
