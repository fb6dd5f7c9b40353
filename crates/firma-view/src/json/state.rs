//! A state, as `show -json` prints it.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::Version;
use firma_config::address::{ModuleInstance, ProviderConfig, ResourceInstance};
use firma_engine::Schemas;
use firma_state::{State, StoredObject};
use firma_syntax::Diagnostics;

use super::document::{Json, Object};
use super::{checks, names, values};

/// Every object and output in `state`, sensitive values included. Fails on objects that do not fit
/// their schemas.
pub fn state(state: &State, schemas: &Schemas) -> Result<String, Diagnostics> {
    let mut errors = Diagnostics::new();
    let document = document(state, schemas, &mut errors);
    errors.into_result(document.line())
}

pub(super) fn document(state: &State, schemas: &Schemas, errors: &mut Diagnostics) -> Object {
    let document = Object::new().with("format_version", "1.0");
    if state.is_empty() {
        return document;
    }
    let mut tree = ModuleTree::default();
    for (address, entry) in entries(state, schemas, errors) {
        tree.add(&address, entry);
    }
    let outputs = state.outputs.iter().map(|(name, output)| {
        let entry = Object::new()
            .with("sensitive", output.is_sensitive())
            .with("value", values::known(output.value()))
            .with("type", values::type_of(output.value()));
        (name, entry)
    });
    let values = Object::new()
        .with_some("outputs", Object::from_iter(outputs).filled())
        .with("root_module", tree.finish());
    document
        .with("terraform_version", Json::text(Version::LANGUAGE))
        .with("values", values)
        .with_some("checks", checks::list(&state.checks()))
}

/// The entry of each object that fits its schema.
pub(super) fn entries(
    state: &State,
    schemas: &Schemas,
    errors: &mut Diagnostics,
) -> Vec<(ResourceInstance, Object)> {
    let mut entries = Vec::new();
    for (address, provider, instance) in state.instances() {
        for (deposed, object) in instance.objects() {
            let decoded = crate::state::decode(&address, provider, object, schemas);
            let Some((schema, value)) = errors.take(decoded) else {
                continue;
            };
            let entry = identification(&address, provider)
                .with("schema_version", object.schema_version)
                .with("values", values::known(&value))
                .with(
                    "sensitive_values",
                    values::sensitive_mask(&schema.block.mark_sensitive(&value)),
                )
                .with_some("deposed_key", deposed.map(Json::text));
            entries.push((address.clone(), with_records(entry, object)));
        }
    }
    entries
}

fn with_records(entry: Object, object: &StoredObject) -> Object {
    let dependencies = BTreeSet::from_iter(object.dependencies.iter().map(ToString::to_string));
    let entry = entry
        .list("depends_on", dependencies.iter().map(Json::text))
        .flagged("tainted", object.tainted);
    match &object.identity {
        Some(identity) => entry
            .with("identity_schema_version", object.identity_schema_version)
            .with("identity", Json(identity.as_str().to_owned())),
        None => entry,
    }
}

/// The properties that name an instance, in a state and in a plan.
pub(super) fn identification(address: &ResourceInstance, provider: &ProviderConfig) -> Object {
    identified_as(address, address, provider)
}

/// The same, under another spelling of the address.
pub(super) fn identified_as(
    spelling: impl std::fmt::Display,
    address: &ResourceInstance,
    provider: &ProviderConfig,
) -> Object {
    Object::new()
        .with("address", Json::text(spelling))
        .with("mode", names::mode(address.resource.mode))
        .with("type", &*address.resource.type_name)
        .with("name", &*address.resource.name)
        .with_some("index", address.key.as_ref())
        .with("provider_name", Json::text(provider.source.canonical()))
}

/// Entries for objects, nested by module instance.
#[derive(Default)]
pub(super) struct ModuleTree {
    resources: Vec<Object>,
    children: BTreeMap<String, ModuleTree>,
}

impl ModuleTree {
    pub(super) fn add(&mut self, address: &ResourceInstance, entry: Object) {
        let (mut tree, mut module) = (self, ModuleInstance::root());
        for step in address.module.steps() {
            module = module.child(step.name.clone(), step.key.clone());
            tree = tree.children.entry(module.to_string()).or_default();
        }
        tree.resources.push(entry);
    }

    pub(super) fn finish(self) -> Object {
        let children = (self.children.into_iter())
            .map(|(address, child)| child.finish().with("address", address.as_str()));
        Object::new()
            .list("resources", self.resources)
            .list("child_modules", children)
    }
}
