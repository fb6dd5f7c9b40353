//! The results of conditions, as `show -json` prints them.

use firma_config::address::ResourceInstance;
use firma_state::{CheckResult, CheckedKind, CheckedObject};

use super::document::{Json, Object};
use super::names;

/// In order of address, whatever order a state has them in.
pub(super) fn list(results: &[CheckResult]) -> Option<Json> {
    let mut results = Vec::from_iter(results);
    results.sort_by_key(|it| &it.config_addr);
    Json::filled(results.into_iter().map(block))
}

fn block(result: &CheckResult) -> Object {
    let address = Address::read(result.object_kind, &result.config_addr);
    let kind = match result.object_kind {
        CheckedKind::Resource => "resource",
        CheckedKind::Output => "output_value",
        CheckedKind::Check => "check",
        CheckedKind::Var => "var",
    };
    let resource = address.resource.as_ref().map(|it| &it.resource);
    let address = Object::new()
        .with("kind", kind)
        .with_some("mode", resource.map(|it| names::mode(it.mode)))
        .with_some("module", address.module.as_deref())
        .with("name", address.name.as_str())
        .with("to_display", result.config_addr.as_str())
        .with_some("type", resource.map(|it| &*it.type_name));
    let mut objects = Vec::from_iter(result.objects.iter().flatten());
    objects.sort_by_key(|it| &it.object_addr);
    let instances = objects
        .into_iter()
        .map(|it| instance(result.object_kind, it));
    Object::new()
        .with("address", address)
        .with("status", Json::text(result.status))
        .list("instances", instances)
}

fn instance(kind: CheckedKind, object: &CheckedObject) -> Object {
    let address = Address::read(kind, &object.object_addr);
    let address = Object::new()
        .with_some(
            "instance_key",
            address.resource.as_ref().and_then(|it| it.key.as_ref()),
        )
        .with_some("module", address.module.as_deref())
        .with("to_display", object.object_addr.as_str());
    let messages = object.failure_messages.iter();
    let problems = messages.map(|it| Object::new().with("message", it.as_str()));
    Object::new()
        .with("address", address)
        .with("status", Json::text(object.status))
        .list("problems", problems)
}

/// The parts of an address that a state holds as text.
struct Address {
    module: Option<String>,
    name: String,
    resource: Option<ResourceInstance>,
}

impl Address {
    fn read(kind: CheckedKind, text: &str) -> Self {
        if let (CheckedKind::Resource, Ok(it)) = (kind, text.parse::<ResourceInstance>()) {
            return Self {
                module: (!it.module.is_root()).then(|| it.module.to_string()),
                name: it.resource.name.to_string(),
                resource: Some(it),
            };
        }
        // The others end in a keyword and a name, and neither has a dot.
        let mut parts = text.rsplitn(3, '.').map(String::from);
        Self {
            name: parts.next().unwrap_or_default(),
            module: parts.nth(1),
            resource: None,
        }
    }
}
