//! A saved plan, as `show -json` prints it.

use std::fmt::Display;

use firma_config::address::Mode;
use firma_config::{Config, Version};
use firma_engine::{Action, Change, OutputChange, Plan, Schemas};
use firma_state::{Output, State};
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::document::{Json, Object};
use super::state::{ModuleTree, identification, identified_as};
use super::{actions, checks, configuration, names, state, values, waiting};

/// `plan` with the configuration that it was made from, sensitive values included.
pub fn plan(plan: &Plan, config: &Config, schemas: &Schemas) -> Result<String, Diagnostics> {
    let mut errors = Diagnostics::new();
    let variables = plan.variables.iter().map(|(name, value)| {
        let written = plan.inputs.get(name).unwrap_or(value);
        (name, Object::new().with("value", values::known(written)))
    });
    let drift = plan.drift.iter().map(resource_change);
    let changes = listed(plan).map(resource_change);
    let outputs = (plan.outputs.iter()).map(|(name, change)| (name, output_change(change)));
    let prior_state = Some(with_known_outputs(plan))
        .filter(|state| !state.is_empty())
        .map(|state| state::document(&state, schemas, &mut errors));
    let document = Object::new()
        .with("format_version", "1.2")
        .with("terraform_version", Json::text(Version::LANGUAGE))
        .with_some("variables", Object::from_iter(variables).filled())
        .with("planned_values", planned_values(plan, schemas))
        .list("resource_drift", drift)
        .list("resource_changes", changes)
        .list("deferred_changes", waiting::in_plan(plan))
        .with_some("output_changes", Object::from_iter(outputs).filled())
        .with_some("prior_state", prior_state)
        .with("configuration", configuration::document(config, schemas))
        .list("relevant_attributes", relevant_attributes(plan))
        .list(
            "action_invocations",
            plan.invocations.iter().map(actions::in_plan),
        )
        .with_some("checks", checks::list(&plan.checks))
        .with_some("unread_objects", Some(plan.unread).filter(|it| *it > 0))
        .with("timestamp", plan.timestamp.as_str())
        .with("applyable", plan.has_changes())
        .with("complete", !plan.is_partial() && plan.waiting.is_empty())
        .with("errored", false);
    errors.into_result(document.line())
}

/// The state before the changes. As in Terraform, each output that is known has its planned value.
fn with_known_outputs(plan: &Plan) -> State {
    let mut state = plan.prior_state.clone();
    for (name, OutputChange { action, after, .. }) in &plan.outputs {
        if *action == Action::Delete || !after.is_wholly_known() {
            continue;
        }
        if after.is_null() {
            state.outputs.remove(name);
        } else if let Ok(output) = Output::new(after, after.is_sensitive()) {
            state.outputs.insert(name.clone(), output);
        }
    }
    state
}

/// The changes that the formats list: of data sources, only reads that wait for apply.
pub(super) fn listed(plan: &Plan) -> impl Iterator<Item = &Change> {
    let changes = plan.changes.iter();
    changes.filter(|it| it.address.resource.mode == Mode::Managed || it.action == Action::Read)
}

fn relevant_attributes(plan: &Plan) -> impl Iterator<Item = Object> {
    plan.relevant.iter().flat_map(|(address, paths)| {
        let entry = Object::new().with("resource", Json::text(address));
        (paths.iter()).map(move |path| entry.clone().with("attribute", values::path(path)))
    })
}

fn planned_values(plan: &Plan, schemas: &Schemas) -> Object {
    let mut tree = ModuleTree::default();
    let is_lasting = |it: &&Change| {
        !matches!(it.action, Action::Delete | Action::Forget) && it.deposed.is_none()
    };
    let mut lasting = Vec::from_iter(listed(plan).filter(is_lasting));
    lasting.sort_by_cached_key(|change| change.address.to_string());
    for change in lasting {
        let has_values = change.after.children().iter().any(Value::is_known);
        let schema = schemas.get(&change.provider.source, &change.address.resource);
        let entry = identification(&change.address, &change.provider)
            .with_some("schema_version", schema.map(|schema| schema.version))
            .with_some("values", has_values.then(|| values::known(&change.after)))
            .with("sensitive_values", values::sensitive_mask(&change.after));
        let entry = match &change.identities.after {
            Some(identity) => entry
                .with("identity_schema_version", change.identities.schema_version)
                .with("identity", values::known(identity)),
            None => entry,
        };
        tree.add(&change.address, entry);
    }
    let kept = (plan.outputs.iter()).filter(|(_, change)| change.action != Action::Delete);
    let outputs = kept.map(|(name, change)| {
        let after = &change.after;
        let known = Some(after).filter(|it| it.is_wholly_known());
        let entry = Object::new()
            .with("sensitive", is_sensitive(change))
            .with_some("type", known.map(values::type_of))
            .with_some("value", known.map(values::known));
        (name, entry)
    });
    Object::new()
        .with_some("outputs", Object::from_iter(outputs).filled())
        .with("root_module", tree.finish())
}

pub(super) fn resource_change(change: &Change) -> Object {
    addressed_change(change, &change.address)
}

/// `change`, under another spelling of its address.
pub(super) fn addressed_change(change: &Change, address: impl Display) -> Object {
    let Change { before, after, .. } = change;
    let unknown = match after.is_wholly_known() {
        true => Object::new().into(),
        false => values::unknown_mask(after),
    };
    let replace_paths = change.requires_replace.iter().map(values::path);
    let details = Object::new()
        .with("actions", actions(change.action))
        .with("before", values::known(before))
        .with("after", values::known(after))
        .with("after_unknown", unknown)
        .with("before_sensitive", values::sensitive_mask(before))
        .with("after_sensitive", values::sensitive_mask(after))
        .list("replace_paths", replace_paths)
        .with_some("importing", importing(change))
        .with_some("generated_config", change.generated_config())
        .with_some(
            "before_identity",
            change.identities.before.as_ref().map(values::known),
        )
        .with_some(
            "after_identity",
            change.identities.after.as_ref().map(values::known),
        );
    let module = Some(&change.address.module).filter(|module| !module.is_root());
    identified_as(address, &change.address, &change.provider)
        .with_some(
            "previous_address",
            change.moved_from.as_ref().map(Json::text),
        )
        .with_some("module_address", module.map(Json::text))
        .with_some("deposed", change.deposed.as_ref().map(Json::text))
        .with("change", details)
        .with_some("action_reason", change.reason.map(names::reason))
}

fn importing(change: &Change) -> Option<Object> {
    Some(match &change.importing.as_ref()?.id {
        Some(id) => Object::new().with("id", values::known(id)),
        None => Object::new().with_some(
            "identity",
            change.identities.before.as_ref().map(values::known),
        ),
    })
}

pub(super) fn output_change(change: &OutputChange) -> Object {
    let OutputChange { before, after, .. } = change;
    let unknown = match after.is_wholly_known() {
        true => false.into(),
        false => values::unknown_mask(after),
    };
    Object::new()
        .with("actions", actions(change.action))
        .with("before", values::known(before))
        .with_some("after", after.is_known().then(|| values::known(after)))
        .with("after_unknown", unknown)
        .with("before_sensitive", is_sensitive(change))
        .with("after_sensitive", is_sensitive(change))
}

/// An output that is sensitive on one side of a change counts as such on both.
pub(super) fn is_sensitive(change: &OutputChange) -> bool {
    change.before.is_sensitive() || change.after.is_sensitive()
}

fn actions(action: Action) -> Json {
    Json::array(names::steps(action).iter().copied())
}
