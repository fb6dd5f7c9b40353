//! Asks a provider what a configuration would make of an object. Plan and apply both do.

use firma_config::IgnoreChanges;
use firma_provider::contract::Ignored;
use firma_provider::{Builtin, Object, PlanRequest, Planned, contract};
use firma_syntax::{Diagnostic, Diagnostics, StepKind, Traversal};
use firma_value::{Marks, Path, Step, Value};

use super::call::Call;
use super::configuration::{Configuration, is_write_only};
use super::instance::{Instance, Known};
use super::storage::has_infinity;
use super::violations;
use super::violations::Violation;
use crate::plan::Action;

/// What a provider would do.
pub(crate) struct Proposal {
    pub(crate) action: Action,
    pub(crate) planned: Known,
    pub(crate) requires_replace: Vec<Path>,
    /// Whether the legacy SDK made it.
    pub(crate) legacy: bool,
}

/// Plans the step from `prior`, which may be no object, to `config`.
pub(crate) async fn propose(
    instance: &Instance<'_>,
    prior: &Known,
    config: &Configuration,
    must_replace: bool,
) -> Result<Proposal, Diagnostics> {
    let before = &prior.object.value;
    let paths = ignored_paths(instance);
    let ignored = ignored_among(instance, &paths);
    let wanted = after_ignoring(instance, before, config, ignored);
    let mut sensitive = sensitive_after_ignoring(prior, config, ignored);
    let mut planned = ask(instance, &prior.object, &wanted, &sensitive).await?;
    if planned.legacy {
        // The legacy SDK may plan what it was not asked for, which could undo the ignoring.
        planned.object.value = contract::restore_ignored(before, &planned.object.value, ignored);
    }
    let mut requires_replace = std::mem::take(&mut planned.requires_replace);
    // Only the provider can tell whether a write-only value has changed.
    let changes =
        |path: &Path| is_write_only(instance, path) || differs(before, &planned.object.value, path);
    requires_replace.retain(|path| !before.is_null() && changes(path));

    let replaces = !before.is_null() && (must_replace || !requires_replace.is_empty());
    if replaces {
        // The new object owes nothing to the old one, so nothing is ignored.
        let private = planned.object.private;
        let nothing = Object {
            private,
            ..Object::new(instance.null())
        };
        sensitive.clone_from(&config.sensitive);
        planned = ask(instance, &nothing, &config.value, &sensitive).await?;
    }
    let (legacy, planned) = (planned.legacy, instance.known(planned.object, &sensitive));
    check_storable(instance, &planned)?;
    let action = if before.is_null() {
        Action::Create
    } else if replaces {
        replacement(instance)
    } else if is_same(prior, &planned) {
        Action::NoOp
    } else {
        Action::Update
    };
    Ok(Proposal {
        action,
        planned,
        requires_replace,
        legacy,
    })
}

/// What [`propose`] is likely to plan: `config` over `prior`, whose computed values stay.
pub(crate) fn estimate(instance: &Instance<'_>, prior: &Known, config: &Configuration) -> Known {
    let (before, paths) = (&prior.object.value, ignored_paths(instance));
    let ignored = ignored_among(instance, &paths);
    let wanted = after_ignoring(instance, before, config, ignored);
    let value = match before.is_null() {
        true => contract::planned_data(instance.layout(), &wanted),
        false => contract::proposed_new(instance.layout(), before, &wanted),
    };
    // A computed value that stays may be the copy of a sensitive argument.
    let mut sensitive = prior.value.marked_paths(Marks::SENSITIVE);
    sensitive.extend(config.sensitive.iter().cloned());
    instance.known(Object::new(value), &sensitive)
}

/// An object that no state can hold must not be written, since it would be forgotten.
fn check_storable(instance: &Instance<'_>, planned: &Known) -> Result<(), Diagnostic> {
    let mut attributes = planned.object.value.entries().into_iter().flatten();
    let Some((name, _)) = attributes.find(|(_, value)| has_infinity(value)) else {
        return Ok(());
    };
    let detail = format!("The value of {name:?} has an infinite number, which no state can hold.");
    let mut error = instance.error("Value cannot be stored", detail);
    error.span = instance
        .locate(&Path::attribute(name.clone()))
        .or(error.span.take());
    Err(error.hint("Look for a division by zero, or a logarithm of zero."))
}

/// The way in which this instance is replaced.
pub(crate) fn replacement(instance: &Instance<'_>) -> Action {
    match instance.creates_first() {
        _ if instance.skips_destroy() => Action::CreateThenForget,
        true => Action::CreateThenDelete,
        false => Action::DeleteThenCreate,
    }
}

/// Lets the provider object to a deletion, and returns the private data to delete with.
pub(crate) async fn propose_deletion(
    instance: &Instance<'_>,
    prior: &Known,
) -> Result<Vec<u8>, Diagnostics> {
    let null = instance.null();
    let request = PlanRequest {
        type_name: instance.type_name(),
        prior: &prior.object,
        proposed: &null,
        config: &null,
        planned_private: &[],
    };
    Ok(instance
        .accept(instance.client().plan(&Call::new(instance), request).await)?
        .object
        .private)
}

async fn ask(
    instance: &Instance<'_>,
    prior: &Object,
    config: &Value,
    sensitive: &[Path],
) -> Result<Planned, Diagnostics> {
    let proposed = contract::proposed_new(instance.layout(), &prior.value, config);
    let request = PlanRequest {
        type_name: instance.type_name(),
        prior,
        proposed: &proposed,
        config,
        planned_private: instance.planned_private,
    };
    let planned = instance.accept(instance.client().plan(&Call::new(instance), request).await)?;
    let value = &planned.object.value;
    if value.is_null() {
        let detail = "The provider planned no object, though the configuration declares one.";
        return instance.fail("Provider produced invalid plan", detail);
    }
    if !planned.legacy {
        let config = instance.layout().without_write_only(config);
        let config = config.mark_paths(sensitive, Marks::SENSITIVE);
        let differences = contract::check_plan(instance.layout(), &prior.value, &config, value);
        violations::refuse(instance, Violation::Plan, &differences)?;
    }
    Ok(planned)
}

/// `config`, with what `before` has in each ignored place.
fn after_ignoring(
    instance: &Instance<'_>,
    before: &Value,
    config: &Configuration,
    ignored: Ignored<'_>,
) -> Value {
    let is_builtin = instance.server.address.source.is_builtin();
    let configured = is_builtin.then(|| Builtin::as_configured(before)).flatten();
    let before = configured.as_ref().unwrap_or(before);
    contract::ignore_changes(instance.layout(), before, &config.value, ignored)
}

fn ignore_changes<'a>(instance: &Instance<'a>) -> Option<&'a IgnoreChanges> {
    Some(&instance.resource?.block.lifecycle.ignore_changes)
}

fn ignored_among<'p>(instance: &Instance<'_>, paths: &'p [Path]) -> Ignored<'p> {
    match ignore_changes(instance) {
        Some(IgnoreChanges::All) => Ignored::All,
        _ => Ignored::Paths(paths),
    }
}

fn ignored_paths(instance: &Instance<'_>) -> Vec<Path> {
    match ignore_changes(instance) {
        Some(IgnoreChanges::Paths(paths)) => paths.iter().map(path_of).collect(),
        _ => Vec::new(),
    }
}

/// A stored value that stands in for an ignored one stays as sensitive as it was.
fn sensitive_after_ignoring(
    prior: &Known,
    config: &Configuration,
    ignored: Ignored<'_>,
) -> Vec<Path> {
    let before = &prior.object.value;
    let kept: Vec<_> = match ignored {
        _ if before.is_null() => Vec::new(),
        Ignored::All => return prior.value.marked_paths(Marks::SENSITIVE),
        Ignored::Paths(paths) => paths
            .iter()
            .filter(|it| differs(before, &config.value, it))
            .collect(),
    };
    if kept.is_empty() {
        return config.sensitive.clone();
    }
    let is_kept = |path: &Path| kept.iter().any(|it| path.starts_with(it));
    let mut sensitive = prior.value.marked_paths(Marks::SENSITIVE);
    sensitive.retain(|path| is_kept(path) || kept.iter().any(|it| it.starts_with(path)));
    sensitive.extend(config.sensitive.iter().filter(|it| !is_kept(it)).cloned());
    sensitive
}

fn path_of(traversal: &Traversal) -> Path {
    let steps = traversal.steps.iter().map(step_of);
    [Step::Attribute(traversal.root.clone())]
        .into_iter()
        .chain(steps)
        .collect()
}

pub(crate) fn step_of(step: &firma_syntax::Step) -> Step {
    match &step.kind {
        StepKind::Attribute(name) => Step::Attribute(name.clone()),
        StepKind::Key(key) => Step::Key(key.clone()),
        StepKind::Index(number) => number
            .parse()
            .map_or_else(|_| Step::Key(number.clone()), Step::Index),
    }
}

/// Whether the part at `path` will or may change. A part that is missing counts as null.
fn differs(before: &Value, after: &Value, path: &Path) -> bool {
    match (before.at(path), after.at(path)) {
        (Some(before), Some(after)) => before.known_equal(&after) != Some(true),
        (Some(only), None) | (None, Some(only)) => !only.is_null(),
        (None, None) => false,
    }
}

/// A change of sensitivity alone is a change, since the state must record it.
fn is_same(prior: &Known, planned: &Known) -> bool {
    let sensitive = |known: &Known| known.value.marked_paths(Marks::SENSITIVE);
    prior.object.value.known_equal(&planned.object.value) == Some(true)
        && sensitive(prior) == sensitive(planned)
}
