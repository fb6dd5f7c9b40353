//! One recipe file.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use firma_config::address::ProviderSource;

use super::overlap::OverlapRecipe;
use super::{
    CreateRecipe, ErrorRecipe, Habits, IdRecipe, LogRecipe, PaceRecipe, Pattern, Scope, Sleep,
};

/// Why a recipe file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct RecipeError {
    /// The file's name.
    pub file: String,
    /// The line, from 1, if the file could be read.
    pub line: Option<usize>,
    /// What is wrong there.
    pub message: String,
}

impl RecipeError {
    pub(super) fn unreadable(file: &str, error: &io::Error) -> Self {
        Self {
            file: file.into(),
            line: None,
            message: format!("cannot be read: {error}"),
        }
    }
}

/// The recipes of one file.
#[derive(Debug)]
pub struct RecipeFile {
    /// The file's name, for messages.
    pub name: String,
    /// The providers that it is about. Empty for the general rules, which hold for all.
    pub providers: Vec<ProviderSource>,
    /// Whether these providers reach no remote system: nothing lags, and a create may be repeated.
    pub local: bool,
    /// Its `[habits]`.
    pub habits: Habits,
    /// Its `[sleeps]`, by resource type.
    pub sleeps: BTreeMap<String, Sleep>,
    /// Its `[[id]]` entries.
    pub ids: Vec<IdRecipe>,
    /// Its `[[error]]` entries.
    pub errors: Vec<ErrorRecipe>,
    /// Its `[[create]]` entries.
    pub creates: Vec<CreateRecipe>,
    /// Its `[[log]]` entries.
    pub logs: Vec<LogRecipe>,
    /// Its `[[pace]]` entries.
    pub paces: Vec<PaceRecipe>,
    /// Its `[[overlap]]` entries.
    pub overlaps: Vec<Arc<OverlapRecipe>>,
    /// Resource types, each with the attribute whose value becomes its id.
    pub named_by: BTreeMap<String, String>,
}

impl RecipeFile {
    /// Reads and checks `text`. Patterns are checked for syntax; see [`Self::compile`].
    pub fn parse(name: &str, text: &str) -> Result<Self, RecipeError> {
        super::written::parse(name, text)
    }

    /// Compiles every pattern now, which finds what a check of syntax cannot.
    pub fn compile(self) -> Result<Self, RecipeError> {
        let Some((scope, bad)) = self.patterns().find(|(_, pattern)| !pattern.compiles()) else {
            return Ok(self);
        };
        Err(RecipeError {
            file: self.name.clone(),
            line: Some(scope.line),
            message: format!(
                "invalid pattern `{}`: it is too large, or names an unknown class",
                bad.as_str()
            ),
        })
    }

    /// Every pattern, with the scope of its entry.
    pub fn patterns(&self) -> impl Iterator<Item = (&Scope, &Pattern)> {
        fn given<const N: usize>(patterns: [&Option<Pattern>; N]) -> Vec<&Pattern> {
            patterns.into_iter().flatten().collect()
        }
        let ids = (self.ids.iter()).map(|it| (&it.scope, given([&it.log])));
        let errors =
            (self.errors.iter()).map(|it| (&it.scope, given([&it.pattern, &it.cause, &it.unless])));
        let creates = (self.creates.iter()).map(|it| {
            (
                &it.scope,
                given([&it.failed, &it.pending, &it.ready, &it.settled]),
            )
        });
        let logs = self.logs.iter().map(|it| {
            let others = vec![&it.request, &it.response, &it.reads];
            (&it.scope, [given([&it.begins]), others].concat())
        });
        let paces = (self.paces.iter()).map(|it| (&it.scope, given([&it.throttled])));
        (ids.chain(errors).chain(creates).chain(logs).chain(paces))
            .flat_map(|(scope, patterns)| patterns.into_iter().map(move |it| (scope, it)))
    }

    /// Whether its entries are about `provider`.
    pub fn covers(&self, provider: &ProviderSource) -> bool {
        self.providers.is_empty() || self.providers.contains(&provider.canonical())
    }
}
