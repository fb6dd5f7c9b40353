//! Telling errors that mean "not yet" from real ones. One real error makes the whole answer real.

use firma_config::address::ConfigResource;
use firma_provider::{Complaint, Complaints};

use crate::call::Call;
use crate::recipe::{ErrorKind, ErrorRecipe};

/// Stands for the object's own id in a read-back pattern.
const OWN_ID: &str = "@ID@";

/// The recipe by which every error is a failed read-back of the object with this id.
pub(crate) fn read_back<'a>(
    call: &Call<'a>,
    complaints: &Complaints,
    id: Option<&str>,
) -> Option<&'a ErrorRecipe> {
    explain_all(call, complaints, ErrorKind::ReadBack, |recipe, text| {
        let marked = id
            .map(|id| replace_word(text, id, OWN_ID))
            .filter(|marked| marked != text);
        let matches = recipe.matches(text)
            || marked
                .as_ref()
                .is_some_and(|m| recipe.pattern.is_match(m) && !recipe.excludes(text));
        (matches && (marked.is_some() || !recipe.names_id)).then_some(recipe)
    })
}

/// The recipe by which every error is about a dependency that was just written, and which one.
pub(crate) fn dependency<'a>(
    call: &Call<'a>,
    complaints: &Complaints,
) -> Option<(&'a ErrorRecipe, ConfigResource)> {
    explain_all(call, complaints, ErrorKind::Dependency, |recipe, text| {
        let activity = &call.run.activity;
        recipe.matches(text).then_some(())?;
        activity.recall_earlier(&call.run.journal);
        let dependency = activity.fresh_dependency(call.operation, recipe, text)?;
        Some((recipe, dependency))
    })
}

/// The recipe by which every error is of a kind that its text alone decides.
pub(crate) fn of_kind<'a>(
    call: &Call<'a>,
    complaints: &Complaints,
    kind: ErrorKind,
) -> Option<&'a ErrorRecipe> {
    explain_all(call, complaints, kind, |recipe, text| {
        recipe.matches(text).then_some(recipe)
    })
}

/// The explanation of the first error, if there is an error and each has one.
fn explain_all<'a, T>(
    call: &Call<'a>,
    complaints: &Complaints,
    kind: ErrorKind,
    explain: impl Fn(&'a ErrorRecipe, &str) -> Option<T>,
) -> Option<T> {
    let explanations = complaints.errors().map(text).map(|text| {
        let mut recipes = call
            .rules
            .errors
            .iter()
            .filter(|recipe| recipe.kind == kind);
        recipes.find_map(|recipe| explain(recipe, &text))
    });
    explanations.collect::<Option<Vec<T>>>()?.into_iter().next()
}

/// `SUMMARY: DETAIL`.
pub(crate) fn text(complaint: &Complaint) -> String {
    match complaint.detail.as_str() {
        "" => complaint.summary.clone(),
        detail => format!("{}: {detail}", complaint.summary),
    }
}

/// Whether `word` is in `text`, and not as part of a longer name.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for start in occurrences(text, word) {
        replaced.extend([&text[done..start], with]);
        done = start + word.len();
    }
    replaced + &text[done..]
}

fn occurrences(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let starts = text.match_indices(word).map(|(start, _)| start);
    starts.filter(move |&start| {
        !text[..start].ends_with(in_name) && !text[start + word.len()..].starts_with(in_name)
    })
}
