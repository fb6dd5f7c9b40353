//! Writing a state, byte for byte as Terraform would.

use std::borrow::Cow;
use std::collections::HashMap;

use firma_config::address::{AbsResource, ConfigResource, InstanceKey, Mode};
use serde_json::value::{RawValue, to_raw_value};

use super::{
    FileRecord, ObjectRecord, OutputRecord, ResourceRecord, Status, TERRAFORM_VERSION, VERSION,
};
use crate::json_text::{Layout, lay_out};
use crate::{Attributes, DeposedKey, JsonText, ResourceState, Revision, State, StoredObject};

const ALWAYS_JSON: &str = "the records hold nothing that JSON cannot";

/// The text of each list of dependencies, by its address: the instances of a block share one.
type DependencyLists = HashMap<*const [ConfigResource], Box<RawValue>>;

impl State {
    /// The text of the state's file.
    pub fn to_text(&self) -> String {
        self.to_text_as(&self.revision())
    }

    /// The text of the state's file, under another lineage and serial.
    pub fn to_text_as(&self, revision: &Revision) -> String {
        let compact = compact(self, &revision.lineage, revision.serial);
        lay_out(&compact, Layout::Indented) + "\n"
    }
}

pub(super) fn compact(state: &State, lineage: &str, serial: u64) -> String {
    let lists = dependency_lists(state);
    let mut resources: Vec<_> = (state.resources.iter())
        .map(|(address, resource)| resource_record(address, resource, &lists))
        .collect();
    resources.sort_by(|a, b| order(a).cmp(&order(b)));
    let outputs = state.outputs.iter().map(|(name, output)| {
        let record = OutputRecord {
            value: output.json().raw(),
            ty: output.value().ty(),
            sensitive: output.is_sensitive(),
        };
        (name.clone(), record)
    });
    let file = FileRecord {
        version: VERSION,
        terraform_version: TERRAFORM_VERSION,
        serial,
        lineage: lineage.into(),
        outputs: Some(outputs.collect()),
        resources: Some(resources),
        check_results: state.check_results.as_ref().map(JsonText::raw),
    };
    serde_json::to_string(&file).expect(ALWAYS_JSON)
}

/// The file is in the order of the text, so `module.a[10]` comes before `module.a[2]`.
fn order<T>(record: &ResourceRecord<T>) -> (&str, bool, &str, &str) {
    (
        &record.module,
        record.mode != Mode::Data,
        &record.type_name,
        &record.name,
    )
}

fn dependency_lists(state: &State) -> DependencyLists {
    let instances = state
        .resources
        .values()
        .flat_map(|resource| resource.instances.values());
    let mut lists = DependencyLists::new();
    for (_, object) in instances.flat_map(|instance| instance.objects()) {
        if !object.dependencies.is_empty() {
            lists
                .entry(&raw const *object.dependencies)
                .or_insert_with(|| {
                    let names = object.dependencies.iter().map(ToString::to_string);
                    let mut sorted: Vec<_> = names.collect();
                    sorted.sort();
                    sorted.dedup();
                    to_raw_value(&sorted).expect(ALWAYS_JSON)
                });
        }
    }
    lists
}

fn resource_record<'a>(
    address: &AbsResource,
    resource: &'a ResourceState,
    lists: &'a DependencyLists,
) -> ResourceRecord<ObjectRecord<'a>> {
    let is_shared = resource.instance_providers.is_empty();
    let objects = resource.instances.iter().flat_map(|(key, instance)| {
        let objects = instance.objects();
        objects.map(move |(deposed, object)| ObjectRecord {
            provider: (!is_shared).then(|| resource.provider_of(key).to_string()),
            ..object_record(key.as_ref(), deposed, object, lists)
        })
    });
    ResourceRecord {
        module: address.module.to_string(),
        mode: address.resource.mode,
        type_name: address.resource.type_name.clone(),
        name: address.resource.name.clone(),
        provider: is_shared.then(|| resource.provider.to_string()),
        instances: Some(objects.collect()),
    }
}

fn object_record<'a>(
    key: Option<&InstanceKey>,
    deposed: Option<&DeposedKey>,
    object: &'a StoredObject,
    lists: &'a DependencyLists,
) -> ObjectRecord<'a> {
    let (attributes, attributes_flat) = match &object.attributes {
        Attributes::Json(text) => (Some(text.raw()), None),
        Attributes::Flatmap(map) => (None, Some(Cow::Borrowed(map))),
    };
    ObjectRecord {
        index_key: key.cloned(),
        status: object.tainted.then_some(Status::Tainted),
        deposed: deposed.cloned(),
        provider: None,
        schema_version: object.schema_version,
        attributes,
        attributes_flat,
        sensitive_attributes: Some(Cow::Borrowed(&object.sensitive_paths)),
        identity_schema_version: object.identity_schema_version,
        identity: object.identity.as_ref().map(JsonText::raw),
        private: object.private.clone(),
        dependencies: lists
            .get(&&raw const *object.dependencies)
            .map(AsRef::as_ref),
        depends_on: None,
        create_before_destroy: object.create_before_destroy,
        skip_destroy: object.skip_destroy,
    }
}
