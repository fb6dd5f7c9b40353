//! Whether the thing that an error misses is one that was just written.

use std::rc::Rc;
use std::time::Duration;

use firma_config::address::ConfigResource;
use firma_value::Value;

use super::lack::Lack;
use crate::call::Call;
use crate::call::activity::FreshObject;
use crate::call::wait::SHORT_BUDGET;
use crate::recipe::{ErrorRecipe, innermost};
use crate::values::parts::strings;
use crate::values::words::mentions;

/// Why an error is taken to be about an object. The weaker comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grounds {
    /// It names no other object, and its words fit this one.
    Fitting,
    /// It says that the object of this name is missing.
    Named,
}

impl Grounds {
    /// How long to wait. A real error that only fits must not take `full` to show.
    pub(crate) fn budget(self, full: Duration) -> Duration {
        match self {
            Self::Fitting => SHORT_BUDGET,
            Self::Named => full,
        }
    }
}

/// The objects that an error of one call may be about.
pub(super) struct Suspects<'a> {
    type_name: &'a str,
    /// All the forms of the call's own object.
    objects: &'a [Value],
    own_names: Vec<String>,
    dependencies: Vec<Rc<FreshObject>>,
}

impl<'a> Suspects<'a> {
    pub(super) fn of(call: &Call<'a>, objects: &'a [Value]) -> Self {
        let (shared, activity) = (call.shared, &call.shared.activity);
        activity.recall_earlier(&shared.journal, &shared.recipes);
        let own_names = objects.iter().flat_map(|it| call.habits.all_names(it));
        Self {
            type_name: call.type_name,
            objects,
            own_names: own_names.map(str::to_lowercase).collect(),
            dependencies: activity.fresh_dependencies(call.operation),
        }
    }

    /// The dependency that by the recipe can explain `error`.
    pub(super) fn by_recipe(&self, recipe: &ErrorRecipe, error: &str) -> Option<ConfigResource> {
        let refusal = recipe.refusal(error).to_lowercase();
        let is_named = |it: &FreshObject| {
            (it.names.iter()).any(|name| mentions(&refusal, name))
                && !self.misses_other_than(it, error)
        };
        let explains = |it: &&Rc<FreshObject>| {
            recipe.follows(&it.resource.resource.type_name) && (!recipe.names_id || is_named(it))
        };
        Some(self.dependencies.iter().find(explains)?.resource.clone())
    }

    /// The dependency that `error` says is missing or invalid.
    pub(super) fn dependency(&self, error: &str) -> Option<(ConfigResource, Grounds)> {
        let lack = self.lack(error)?;
        let bearer = |name: &String| self.dependencies.iter().find(|it| bears(&it.names, name));
        let named: Vec<_> = lack.names.iter().map(bearer).collect::<Option<_>>()?;
        if let Some(dependency) = named.first() {
            // What is invalid may be there all the same, and wrong for this use.
            let grounds = match lack.is_missing {
                true => Grounds::Named,
                false => Grounds::Fitting,
            };
            return Some((dependency.resource.clone(), grounds));
        }
        if !self.knows_bystanders(&lack) || !(lack.is_missing || is_about_a_reference(error)) {
            return None;
        }
        let fitting = self.dependencies.iter().find(|it| {
            let arguments = self.arguments_for(it);
            let kinds = arguments.iter().flat_map(|name| name.split('_'));
            let kinds = kinds.chain(kinds_of(&it.resource.resource.type_name));
            !arguments.is_empty() && fits(&lack, kinds)
        });
        Some((fitting?.resource.clone(), Grounds::Fitting))
    }

    /// Whether what `error` says is missing can be the call's own object.
    pub(super) fn may_be_itself(&self, error: &str, made_by: &str) -> bool {
        let Some(lack) = self.lack(error).filter(|it| it.is_missing) else {
            return false;
        };
        let made_by = made_by.to_lowercase();
        let is_what_it_made = lack.nouns.last().is_some_and(|it| made_by.ends_with(it));
        let is_of_its_kind = is_what_it_made || fits(&lack, kinds_of(self.type_name));
        match lack.names.is_empty() {
            true => self.knows_bystanders(&lack) && is_of_its_kind,
            false => lack.names.iter().all(|it| bears(&self.own_names, it)),
        }
    }

    /// Whether `error` says that something is missing, by names of which `object` has none.
    pub(super) fn misses_other_than(&self, object: &FreshObject, error: &str) -> bool {
        self.misses_none(error, |name| bears(&object.names, name))
    }

    /// The same for the call's own object, whose id may be made of several names.
    pub(super) fn misses_other_than_itself(&self, error: &str) -> bool {
        self.misses_none(error, |name| {
            (self.own_names.iter()).any(|own| mentions(own, name) || mentions(name, own))
        })
    }

    fn misses_none(&self, error: &str, is_meant: impl Fn(&str) -> bool) -> bool {
        let lack = self.lack(error).filter(|it| it.is_missing);
        let names = lack.map(|it| it.names).unwrap_or_default();
        !names.is_empty() && !names.iter().any(|it| is_meant(it))
    }

    fn lack(&self, error: &str) -> Option<Lack> {
        let own = self.objects.iter().flat_map(strings);
        Lack::in_error(error, own.chain(self.dependency_names()))
    }

    fn dependency_names(&self) -> impl Iterator<Item = &str> {
        let names = self.dependencies.iter().flat_map(|it| &it.names);
        names.map(String::as_str)
    }

    /// Whether each other name in the error is a suspect's, or a part of one, such as its account.
    fn knows_bystanders(&self, lack: &Lack) -> bool {
        lack.bystanders.iter().all(|bystander| {
            let own = self.own_names.iter().map(String::as_str);
            (own.chain(self.dependency_names()))
                .any(|name| mentions(name, bystander) || ends_in(bystander, name))
        })
    }

    /// The arguments that refer to `dependency`.
    fn arguments_for(&self, dependency: &FreshObject) -> Vec<&str> {
        let refers = |text: &str| {
            let text = text.to_lowercase();
            (dependency.names.iter()).any(|name| mentions(&text, name) || ends_in(name, &text))
        };
        let entries = (self.objects.iter()).flat_map(|it| it.entries().into_iter().flatten());
        let referring = entries.filter(|(_, value)| strings(value).into_iter().any(refers));
        referring.map(|(name, _)| &**name).collect()
    }
}

/// Whether `written` is one of `names`, with more or less of the path before it.
pub(crate) fn bears(names: &[String], written: &str) -> bool {
    // A qualifier such as `:*` or `:$latest` is no name that a user could have mistyped.
    let written = match written.rsplit_once([':', '/']) {
        Some((name, last)) if last.starts_with(['*', '$']) => name,
        _ => written,
    };
    (names.iter()).any(|name| ends_in(written, name) || ends_in(name, written))
}

fn ends_in(path: &str, last: &str) -> bool {
    let before = path.strip_suffix(last);
    before.is_some_and(|it| it.is_empty() || it.ends_with(['/', ':']))
}

/// The words of a type's name, but for the provider's.
fn kinds_of(type_name: &str) -> impl Iterator<Item = &str> {
    type_name.split('_').skip(1)
}

/// Whether the subject is of one of these kinds, or is missing and of no stated kind.
fn fits<'k>(lack: &Lack, mut kinds: impl Iterator<Item = &'k str>) -> bool {
    let is_in = |part: &str, whole: &str| part.len() >= 3 && whole.contains(part);
    let is_meant = |kind| (lack.nouns.iter()).any(|noun| is_in(kind, noun) || noun == kind);
    (lack.nouns.is_empty() && lack.is_missing) || kinds.any(is_meant)
}

/// "Invalid topic ARN" may mean that there is none. "Invalid topic policy" does not.
fn is_about_a_reference(error: &str) -> bool {
    let cause = innermost(error);
    let mut words = cause.split(|c: char| !c.is_alphanumeric());
    words.any(|word| {
        ["Id", "ID", "Arn", "ARN"]
            .iter()
            .any(|it| word.ends_with(it))
            || matches!(word, "id" | "arn" | "identifier")
    })
}
