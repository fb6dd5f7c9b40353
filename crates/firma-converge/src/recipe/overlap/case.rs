//! Where an entry compares texts without regard to case.

use serde::Deserialize;

use crate::recipe::pattern::Pattern;

/// The value of `ignore_case`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "`ignore_case` is true, false, \"keys\" or \"members\""
)]
pub(crate) enum IgnoreCase {
    Both(bool),
    Only(Part),
}

impl Default for IgnoreCase {
    fn default() -> Self {
        Self::Both(false)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Part {
    Keys,
    Members,
}

/// A provider's rules of case for one collection.
#[derive(Debug)]
pub(crate) struct Case {
    ignored: IgnoreCase,
    /// Matches the parts of members whose case counts all the same.
    kept: Option<Pattern>,
}

impl Case {
    pub(crate) fn new(ignored: IgnoreCase, kept: Option<Pattern>) -> Result<Self, &'static str> {
        let case = Self { ignored, kept };
        match case.kept.is_some() && !case.ignores(Part::Members) {
            true => Err("`keep_case` needs an `ignore_case` that covers members"),
            false => Ok(case),
        }
    }

    /// A part of a key in the form in which it is compared.
    pub(crate) fn of_key(&self, text: &str) -> String {
        match self.ignores(Part::Keys) {
            true => text.to_lowercase(),
            false => text.into(),
        }
    }

    /// A part of a member in the form in which it is compared.
    pub(crate) fn of_member(&self, text: &str) -> String {
        match self.ignores(Part::Members) && !self.is_kept(text) {
            true => text.to_lowercase(),
            false => text.into(),
        }
    }

    /// Whether `text` is a part of a member whose case counts, where that of others does not.
    pub(crate) fn is_kept(&self, text: &str) -> bool {
        self.kept.as_ref().is_some_and(|it| it.is_match(text))
    }

    fn ignores(&self, part: Part) -> bool {
        match self.ignored {
            IgnoreCase::Both(is_ignored) => is_ignored,
            IgnoreCase::Only(only) => only == part,
        }
    }
}
