//! What the words of an answer's errors say, once the user's own words are taken out.
//!
//! One real error makes the whole answer real, so a recipe must explain each.

use std::cmp::Reverse;

use firma_config::address::ConfigResource;
use firma_provider::{Complaint, Complaints};
use firma_value::Value;

use super::blame::{Grounds, Suspects};
use crate::call::Call;
use crate::call::activity::FreshObject;
use crate::recipe::{ErrorKind, ErrorRecipe, Habits, innermost};
use crate::values::id::id_of;
use crate::values::parts::strings;
use crate::values::words::{mentions, occurrences};

/// Stands for the object's own id or name.
const OWN: &str = "@ID@";
/// Stands for any other configured string.
const OTHER: &str = "@ARG@";

pub(crate) struct Wording<'a> {
    call: &'a Call<'a>,
    errors: Vec<Text>,
    objects: Vec<Value>,
    /// Whether the object has an id, by which an error about it could name it.
    has_id: bool,
}

struct Text {
    whole: String,
    masked: String,
    /// With phrases, too, taken out only where they stand in quotes or brackets.
    lightly_masked: String,
}

impl<'a> Wording<'a> {
    /// `objects` are all the forms of one object that the provider had.
    pub(crate) fn of(call: &'a Call<'a>, complaints: &Complaints, objects: &[&Value]) -> Self {
        let masks = masks(objects, call.habits);
        let errors = complaints.errors().map(text).map(|whole| Text {
            masked: mask(&whole, &masks, |it| it.is_plain),
            lightly_masked: mask(&whole, &masks, |it| it.is_plain || it.is_phrase),
            whole,
        });
        Self {
            call,
            errors: errors.collect(),
            objects: objects.iter().copied().cloned().collect(),
            has_id: objects.iter().any(|it| id_of(it).is_some()),
        }
    }

    /// The errors as they came, one to a line.
    pub(crate) fn whole(&self) -> String {
        Vec::from_iter(self.errors.iter().map(|it| it.whole.as_str())).join("\n")
    }

    /// The recipe by which every error is of `kind`.
    pub(crate) fn all(&self, kind: ErrorKind) -> Option<&'a ErrorRecipe> {
        self.explain(kind, |recipe, _| Some(recipe))
    }

    /// The recipe by which some error is of `kind`.
    pub(crate) fn any(&self, kind: ErrorKind) -> Option<&'a ErrorRecipe> {
        (self.recipes(kind)).find(|it| self.errors.iter().any(|text| it.matches(&text.masked)))
    }

    /// As [`Self::any`], for a kind that only makes firma more careful. A configured phrase such
    /// as "not found" must not hide the provider's own use of it.
    pub(crate) fn perhaps(&self, kind: ErrorKind) -> Option<&'a ErrorRecipe> {
        let says = |it: &&ErrorRecipe| {
            self.errors
                .iter()
                .any(|text| it.matches(&text.lightly_masked))
        };
        self.any(kind).or_else(|| self.recipes(kind).find(says))
    }

    /// The recipe by which every error says that a read missed this very object.
    pub(crate) fn missed_read(&self) -> Option<&'a ErrorRecipe> {
        self.explain(ErrorKind::ReadBack, |recipe, text| {
            let (names_own, names_other) = (text.masked.contains(OWN), text.masked.contains(OTHER));
            // A general rule cannot know whether some other name is part of this object's.
            let may_be_other = recipe.cause.is_some() && names_other && self.has_id;
            (names_own || !(recipe.names_id || may_be_other)).then_some(recipe)
        })
    }

    /// Whether every error says that the object itself, and nothing else, is not there.
    fn is_about_own_absence(&self) -> bool {
        let names_own = |text: &Text| {
            let cause = innermost(&text.masked);
            cause.contains(OWN) && !cause.contains(OTHER)
        };
        self.all(ErrorKind::Absent).is_some() && self.errors.iter().all(names_own)
    }

    /// The recipe by which every error is about a dependency that was just written, and which one.
    pub(crate) fn dependency(&self) -> Option<(&'a ErrorRecipe, ConfigResource)> {
        self.explain(ErrorKind::Dependency, |recipe, text| {
            Some((recipe, self.suspects().by_recipe(recipe, &text.whole)?))
        })
    }

    /// The dependency that was just written and that every error says is lacking, with no recipe.
    pub(crate) fn lacking_dependency(&self) -> Option<(ConfigResource, Grounds)> {
        let suspects = self.suspects();
        let blamed = self.errors.iter().map(|it| suspects.dependency(&it.whole));
        let blamed = blamed.collect::<Option<Vec<_>>>()?;
        blamed.into_iter().min_by_key(|(_, grounds)| *grounds)
    }

    /// On what grounds every error says that the object itself is missing, perhaps with no name.
    /// The operation that it was `made_by` may tell what the cloud calls such an object.
    pub(crate) fn lacking_itself(&self, made_by: &str) -> Option<Grounds> {
        let suspects = self.suspects();
        let misses_other = |it: &Text| suspects.misses_other_than_itself(&it.whole);
        if self.is_about_own_absence() && !self.errors.iter().any(misses_other) {
            return Some(Grounds::Named);
        }
        let fits = (self.errors.iter()).all(|it| suspects.may_be_itself(&it.whole, made_by));
        fits.then_some(Grounds::Fitting)
    }

    /// Whether every error of a call on one object says that it is not there.
    pub(crate) fn says_it_is_absent(&self) -> bool {
        let by_its_type = || (self.all(ErrorKind::Absent)).filter(|it| !it.scope.types.is_empty());
        self.lacking_itself("").is_some() || self.missed_read().is_some() || by_its_type().is_some()
    }

    /// Whether some error says that a thing is missing, and gives it a name that `object` lacks.
    pub(crate) fn misses_other_than(&self, object: &FreshObject) -> bool {
        let suspects = self.suspects();
        (self.errors.iter()).any(|it| suspects.misses_other_than(object, &it.whole))
    }

    /// Whether every error is that of a waiter which saw the object as it was before the write.
    pub(crate) fn saw_it_unchanged(&self) -> bool {
        let is_at_rest = |state: &str| {
            let creates = self.call.recipes.creates.iter();
            (creates.flat_map(|it| &it.settled)).any(|it| it.is_match(state))
        };
        self.errors.iter().all(|text| {
            // The object's own attributes may hold the state too, which would be masked.
            let state = text.whole.rsplit_once("unexpected state '");
            let state = state.and_then(|(_, rest)| rest.split_once('\''));
            state.is_some_and(|(state, _)| is_at_rest(state) && !state.contains("ROLLBACK"))
        })
    }

    fn suspects(&self) -> Suspects<'_> {
        Suspects::of(self.call, &self.objects)
    }

    /// The explanation of the first error, if there is an error and each has one.
    fn explain<T>(
        &self,
        kind: ErrorKind,
        explain: impl Fn(&'a ErrorRecipe, &Text) -> Option<T>,
    ) -> Option<T> {
        let explanations = self.errors.iter().map(|text| {
            let mut matching = self.recipes(kind).filter(|it| it.matches(&text.masked));
            matching.find_map(|recipe| explain(recipe, text))
        });
        explanations.collect::<Option<Vec<T>>>()?.into_iter().next()
    }

    fn recipes(&self, kind: ErrorKind) -> impl Iterator<Item = &'a ErrorRecipe> + use<'a> {
        let recipes = self.call.recipes.errors.iter().copied();
        recipes.filter(move |recipe| recipe.kind == kind)
    }
}

/// A string of the user's, and what stands for it.
struct Mask<'v> {
    text: &'v str,
    stand_in: &'static str,
    /// One plain word or number may be the provider's own, as `role` is in "the role cannot be
    /// assumed", unless it stands in quotes or brackets.
    is_plain: bool,
    /// Whether it is several plain words.
    is_phrase: bool,
}

/// One for each string of `objects`, longest first.
fn masks<'v>(objects: &[&'v Value], habits: &Habits) -> Vec<Mask<'v>> {
    let ids = Vec::from_iter(objects.iter().filter_map(|it| id_of(it)));
    let names = Vec::from_iter(objects.iter().flat_map(|it| habits.own_names(it)));
    let mut found = Vec::from_iter(objects.iter().flat_map(|it| strings(it)));
    found.sort_by_key(|text| (Reverse(text.len()), *text));
    found.dedup();
    let is_own = |text: &str| names.contains(&text) || ids.iter().any(|id| is_part(text, id));
    let is_word =
        |text: &str| text.chars().all(char::is_alphabetic) || text.chars().all(char::is_numeric);
    let mask = |text| Mask {
        text,
        stand_in: if is_own(text) { OWN } else { OTHER },
        is_plain: is_word(text) && !ids.contains(&text),
        is_phrase: text.contains(' ') && text.split([' ', '\'']).all(is_word),
    };
    found.into_iter().map(mask).collect()
}

/// Providers make ids of arguments, with or without a separator. A short one is in an id by chance.
fn is_part(text: &str, id: &str) -> bool {
    mentions(id, text) || (text.len() >= 8 && id.contains(text))
}

fn mask(error: &str, masks: &[Mask], only_if_enclosed: impl Fn(&Mask) -> bool) -> String {
    let mut masked = error.to_owned();
    for mask in masks {
        let (word, stand_in) = (mask.text, mask.stand_in);
        let (mut replaced, mut done) = (String::new(), 0);
        for start in occurrences(&masked, word) {
            let (before, after) = (&masked[..start], &masked[start + word.len()..]);
            let is_enclosed = before.ends_with(['"', '\'', '(', '[', '/', '`'])
                || after.starts_with(['"', ')', ']', '/', '`']);
            if is_enclosed || !only_if_enclosed(mask) {
                replaced.extend([&masked[done..start], stand_in]);
                done = start + word.len();
            }
        }
        masked = replaced + &masked[done..];
    }
    masked
}

/// `SUMMARY: DETAIL`.
pub(crate) fn text(complaint: &Complaint) -> String {
    match complaint.detail.as_str() {
        "" => complaint.summary.clone(),
        detail => format!("{}: {detail}", complaint.summary),
    }
}
