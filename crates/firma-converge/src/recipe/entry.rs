//! The entries of a recipe file.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use firma_config::{Constraints, Version};
use firma_journal::Write;
use firma_value::Value;
use serde::Deserialize;

use super::cause::innermost;
use super::{Condition, Listing, Lookup, Pattern, Template};

/// What an entry applies to, and why it is believed.
#[derive(Debug)]
pub struct Scope {
    /// Resource types; a name that ends in `*` is a prefix. Empty for every type.
    pub types: Vec<String>,
    /// The provider's versions. Empty for every version.
    pub versions: Constraints,
    /// The public report, documentation or code that shows it.
    pub source: Option<String>,
    /// How far it has been tried.
    pub basis: Basis,
    /// The line at which the entry starts.
    pub line: usize,
}

impl Scope {
    /// Whether the entry applies to this type. An unknown version is in every range.
    pub fn covers(&self, version: Option<&Version>, type_name: &str) -> bool {
        lists(&self.types, type_name) && is_among(version, &self.versions)
    }
}

fn is_among(version: Option<&Version>, versions: &Constraints) -> bool {
    versions.is_empty() || version.is_none_or(|it| versions.allows(it))
}

/// Whether `types` is empty, or has the type or a prefix of it.
fn lists(types: &[String], type_name: &str) -> bool {
    let names = |listed: &String| match listed.strip_suffix('*') {
        Some(prefix) => type_name.starts_with(prefix),
        None => listed == type_name,
    };
    types.is_empty() || types.iter().any(names)
}

/// How far an entry has been tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Run with the real provider against a mock cloud.
    Mock,
    /// Rests on its source alone.
    #[default]
    Report,
    /// Found by a script.
    Generated,
}

/// The versions of a provider in which a user meets the race that an entry is about. An entry may
/// serve other versions too, as after an answer was lost.
#[derive(Debug)]
pub enum Race {
    /// No version is known to have it.
    None,
    /// These have it. Empty for every version.
    In(Constraints),
}

impl Race {
    /// Whether `version` has it. An unknown version is in every range.
    pub fn affects(&self, version: Option<&Version>) -> bool {
        matches!(self, Self::In(versions) if is_among(version, versions))
    }
}

impl FromStr for Race {
    type Err = <Constraints as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "none" => Ok(Self::None),
            "all" => Ok(Self::In(Constraints::default())),
            _ => text.parse().map(Self::In),
        }
    }
}

/// Ways to find the id of an object whose create lost it.
#[derive(Debug)]
pub struct IdRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// The versions that lose the object after a stale read.
    pub race: Race,
    /// The id itself, from the planned values.
    pub template: Option<Template>,
    /// A data source that tells the id.
    pub data_source: Option<Lookup>,
    /// A line of the provider's log, with the id in the group `id`.
    pub log: Option<Pattern>,
    /// Whether a read finds the object by its arguments, whatever id it is given.
    pub placeholder: bool,
    /// The id to import, from the planned values. The import tells the true id.
    pub import: Option<Template>,
    /// The id, from the planned values and `answer`, the cloud's logged answer to the create.
    pub answer: Option<Template>,
    /// A list in which the object would be.
    pub listing: Option<Listing>,
}

/// What an error's words mean.
#[derive(Debug)]
pub struct ErrorRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// The versions in which a user meets it.
    pub race: Race,
    /// What the error means.
    pub kind: ErrorKind,
    /// Matched against `SUMMARY: DETAIL`.
    pub pattern: Option<Pattern>,
    /// Matched against its innermost cause.
    pub cause: Option<Pattern>,
    /// An error that also matches this one is real.
    pub unless: Option<Pattern>,
    /// Whether the error must also hold the id of the object that is not visible yet.
    pub names_id: bool,
    /// The types of which the dependency that was just written must be one. Empty for any.
    pub after: Vec<String>,
    /// How long to wait, in place of the kind's default.
    pub budget: Option<Duration>,
}

impl ErrorRecipe {
    /// Whether `text` is this error, leaving [`Self::names_id`] aside.
    pub fn matches(&self, text: &str) -> bool {
        (self.pattern.iter()).all(|pattern| pattern.is_match(text))
            && (self.cause.iter()).all(|cause| cause.is_match(innermost(text)))
            && !self.unless.iter().any(|unless| unless.is_match(text))
    }

    /// `text` from the link of its chain in which the pattern ends. What comes before is the
    /// provider's account of what it was doing, which names dependencies that are not to blame.
    pub(crate) fn refusal<'t>(&self, text: &'t str) -> &'t str {
        let found = (self.pattern.as_ref()).and_then(|it| it.captures(text)?.get(0));
        let Some(found) = found else {
            return innermost(text);
        };
        &text[text[..found.end()].rfind(": ").unwrap_or(0)..]
    }

    /// Whether a fresh dependency of this type can explain the error.
    pub fn follows(&self, type_name: &str) -> bool {
        lists(&self.after, type_name)
    }
}

/// What an error means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The write happened, and the read after it did not see the object.
    ReadBack,
    /// The write was refused and had no effect: something that it needs is not visible yet.
    Dependency,
    /// The delete was refused: something still uses the object.
    DeleteBlocked,
    /// The write was refused and had no effect: another was changing the same thing.
    Conflict,
    /// The create returned no object, but may have happened.
    Unconfirmed,
    /// The name is taken, which may be the answer to the client's own second try.
    Taken,
    /// The API says that such a failure of its own has no effect.
    NoEffect,
    /// The request could not be sent.
    Unreachable,
    /// The write ran, and left the object in a failed state.
    Failed,
    /// The write was accepted, and the provider was waiting for its end.
    Waiting,
    /// A read or a lookup found nothing.
    Absent,
}

/// How a provider logs its HTTP exchanges.
#[derive(Debug)]
pub struct LogRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// Variables that make the provider log them.
    pub environment: BTreeMap<String, String>,
    /// The message with which the plugin SDK begins a call, before any request.
    pub begins: Option<Pattern>,
    /// The message of a request, with the group `operation` and perhaps `path`.
    pub request: Pattern,
    /// The message of a response, with the group `status` and perhaps `path`.
    pub response: Pattern,
    /// The keys of a structured line that stand in for groups.
    pub fields: BTreeMap<String, String>,
    /// The requests that change nothing, as `OPERATION PATH`.
    pub reads: Pattern,
}

/// What tells a whole new object from one whose create was cut short.
#[derive(Debug)]
pub struct CreateRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// A step after the first, whose lack no plan can see.
    pub later_step: Option<String>,
    /// The conditions of which one must hold for that step to be made. Empty for always.
    pub when: Vec<Condition>,
    /// The conditions that leave that step out.
    pub unless: Vec<Condition>,
    /// Whether the step is over by the first read of the object that is not a waiter's.
    pub before_reads: bool,
    /// The kinds of write that have the step.
    pub writes: Vec<Write>,
    /// Collections that the cloud fills, and that the create empties unless they are configured.
    pub empties: Vec<String>,
    /// Computed attributes that a whole object may be without.
    pub may_lack: Vec<String>,
    /// Attributes that hold the time at which the object was made.
    pub made_at: Vec<String>,
    /// What shows a failed object, in its computed attributes as JSON or in the answer to a read.
    pub failed: Option<Pattern>,
    /// What shows, in the same places, that the cloud is still at work on it.
    pub pending: Option<Pattern>,
    /// What one of the same places must show.
    pub ready: Option<Pattern>,
    /// Computed attributes that hold the object's state as a word.
    pub states: Vec<String>,
    /// The words in those with which the object is at rest. Any other counts as pending.
    pub settled: Option<Pattern>,
    /// What a second create with the same arguments does.
    pub repeat: Option<Repeat>,
    /// The conditions that must all hold for that.
    pub key: Vec<Condition>,
    /// Arguments that the create sets by a later write than its first.
    pub later_arguments: Vec<String>,
}

impl CreateRecipe {
    /// What it says of a second create of `planned`.
    pub fn repeat_of(&self, planned: &Value) -> Option<Repeat> {
        (self.repeat).filter(|_| self.key.iter().all(|it| it.holds_for(planned)))
    }
}

/// What a second create with the same arguments does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repeat {
    /// It succeeds, and leaves the same single object.
    Overwrites,
    /// It makes no second object, since a name or a key is unique.
    Refused,
    /// It may make a second object, or act twice.
    Never,
}

/// How hard a provider's cloud may be pressed.
#[derive(Debug)]
pub struct PaceRecipe {
    /// What it applies to.
    pub scope: Scope,
    /// The most calls that one configuration of the provider may have under way.
    pub calls: NonZeroUsize,
    /// The lines of the log which show that a request was throttled.
    pub throttled: Option<Pattern>,
}
