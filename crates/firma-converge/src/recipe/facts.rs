//! The generated facts about a provider's types: a recipe file with one line for each type.
//!
//! A run uses few of its thousands of lines, so each is parsed when it is first asked for.

use std::sync::OnceLock;

use firma_config::address::ProviderSource;
use rustc_hash::FxHashMap;

use super::{RecipeError, RecipeFile};

const TYPES: &str = "\n[types]\n";

/// One generated file.
#[derive(Debug)]
pub struct Facts {
    name: &'static str,
    text: &'static str,
    /// The file without its types.
    head: RecipeFile,
    lines: OnceLock<FxHashMap<&'static str, Line>>,
}

#[derive(Debug)]
struct Line {
    text: &'static str,
    parsed: OnceLock<Option<Box<RecipeFile>>>,
}

impl Facts {
    pub(super) fn new(name: &'static str, text: &'static str) -> Result<Self, RecipeError> {
        Ok(Self {
            name,
            text,
            head: RecipeFile::parse(name, split(text).0)?,
            lines: OnceLock::new(),
        })
    }

    /// The file with all its types. A test holds that this succeeds, and so does each line.
    pub fn whole(&self) -> Result<RecipeFile, RecipeError> {
        RecipeFile::parse(self.name, self.text)
    }

    /// The file with one of its types, if it has that one.
    pub fn of(&self, provider: &ProviderSource, type_name: &str) -> Option<&RecipeFile> {
        if !self.head.covers(provider) {
            return None;
        }
        let line = self.lines.get_or_init(|| self.index()).get(type_name)?;
        let parse = || {
            let text = [split(self.text).0, TYPES, line.text].concat();
            RecipeFile::parse(self.name, &text).ok().map(Box::new)
        };
        line.parsed.get_or_init(parse).as_deref()
    }

    fn index(&self) -> FxHashMap<&'static str, Line> {
        let lines = split(self.text).1.lines().filter_map(|text| {
            let parsed = OnceLock::new();
            Some((text.split_once(' ')?.0, Line { text, parsed }))
        });
        lines.collect()
    }
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(TYPES).unwrap_or((text, ""))
}
