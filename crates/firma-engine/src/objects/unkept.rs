//! Warnings about values that an object does not keep as they are written.

use firma_converge::unkept::{Respelling, Wish, respellings};
use firma_journal::Unkept;
use firma_syntax::{Diagnostic, Severity};
use firma_value::{Path, Value, json};

use super::configuration::Configuration;
use super::instance::Instance;
use crate::plan::{Action, Change};

/// The most spellings that one hint gives.
const MAX_SPELLINGS: usize = 4;
/// A longer spelling, such as that of a document, is too long for a hint.
const MAX_SPELLING_BYTES: usize = 200;

/// Warns of each argument in which `change` repeats what the last apply did to no effect.
pub(crate) fn warn_of_repeats(instance: &Instance<'_>, config: &Configuration, change: &Change) {
    let notes = notes(instance);
    if notes.is_empty() || change.action == Action::NoOp {
        return;
    }
    let (before, after) = (change.before.unmarked(), change.after.unmarked());
    let wish = Wish {
        schema: instance.layout(),
        config: &config.value,
        planned: &after,
    };
    for Unkept { name, .. } in notes.iter().filter(|it| wish.repeats(it, &before)) {
        let forces = |path: &Path| path.starts_with(&Path::attribute(&**name));
        let verb = match change.requires_replace.iter().any(forces) {
            true => "replace",
            false => "change",
        };
        let spelling = spelling_at(instance, name, &change.after, &change.before);
        let outcome = match spelling {
            Some(_) => "the server keeps it in another spelling",
            None => "it did not read back as written",
        };
        let detail = format!(
            "The last apply set {name} of {instance} just as this plan does, and {outcome}. \
             It has not changed since, so every plan is likely to {verb} the object again."
        );
        let hint = spelling.unwrap_or_else(|| {
            format!(
                "Set {name} to what it reads back as, see whether the provider wants the value \
                 in another argument, or list {name} in ignore_changes."
            )
        });
        warn(
            instance,
            name,
            "The plan repeats the last apply's change",
            detail,
            hint,
        );
    }
}

/// Warns of each argument that a write has just left in another spelling, which its provider
/// takes for another value. For the legacy SDK, whose results are not held to their plans.
pub(super) fn warn_of_respellings(instance: &Instance<'_>, planned: &Value, result: &Value) {
    for Unkept { name, .. } in &notes(instance) {
        if let Some(hint) = spelling_at(instance, name, planned, result) {
            let detail = format!(
                "The server keeps {name} of {instance} in another spelling than the configured \
                 one, so the next plan will change it again."
            );
            warn(
                instance,
                name,
                "A value is spelled differently",
                detail,
                hint,
            );
        }
    }
}

/// A hint that gives the spelling to use, if each pair of a written and a kept value differs only
/// in spelling, and in nothing sensitive.
pub(super) fn spelling_hint<'v>(
    instance: &Instance<'_>,
    pairs: impl IntoIterator<Item = [&'v Value; 2]>,
) -> Option<String> {
    let mut advice = Vec::new();
    for pair in pairs {
        let [written, kept] = pair.map(|it| instance.redactor().with_repeats_marked(it));
        let found = Some(respellings(&written, &kept)).filter(|it| !it.is_empty())?;
        for phrase in found.iter().map(advise) {
            if advice.len() < MAX_SPELLINGS && !advice.contains(&phrase) {
                advice.push(phrase);
            }
        }
    }
    (!advice.is_empty()).then(|| format!("Write {}.", advice.join(", and ")))
}

fn advise(Respelling { written, kept }: &Respelling<'_>) -> String {
    match written.len().max(kept.len()) > MAX_SPELLING_BYTES {
        true => "the text as the server gives it, which firma state show prints".to_owned(),
        false => format!("{} in place of {}", json::quote(kept), json::quote(written)),
    }
}

fn spelling_at(
    instance: &Instance<'_>,
    name: &str,
    written: &Value,
    kept: &Value,
) -> Option<String> {
    let [written, kept] = [written, kept].map(|it| it.at(&Path::attribute(name)));
    spelling_hint(instance, [[&written?, &kept?]])
}

fn notes(instance: &Instance<'_>) -> Vec<Unkept> {
    let journal = instance.pass.settings.journal.as_ref();
    journal.map_or_else(Vec::new, |it| it.unkept(&instance.address))
}

fn warn(instance: &Instance<'_>, name: &str, summary: &str, detail: String, hint: String) {
    let mut warning = instance.about(Diagnostic::new(Severity::Warning, summary, detail));
    warning.span = (instance.locate(&Path::attribute(name))).or(warning.span.take());
    instance.pass.eval.report([warning.hint(hint)]);
}
