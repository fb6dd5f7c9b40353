//! The events of a query. Unlike Terraform's, they have null in the place of each secret.

use firma_config::address::ResourceInstance;
use firma_engine::{ListNews, ListResult};
use firma_value::{Path, Value};

use super::document::{Json, Object};
use super::events::event;
use super::values;

/// The lines for `news`.
pub(super) fn progress(list: &ResourceInstance, news: ListNews<'_>) -> String {
    let about = || {
        Object::new()
            .with("address", Json::text(list))
            .with("resource_type", &*list.resource.type_name)
    };
    let line = |kind, message, details: Object| {
        let event = event("info", kind, &format!("{list}: {message}"));
        event.with(kind, details).line()
    };
    match news {
        ListNews::Started(config) => {
            let details = disclosing(about(), "input_config", config);
            line("list_start", "Starting query...", details)
        }
        ListNews::Finished(results) => {
            let found = |it| line("list_resource_found", "Result found", result(about(), it));
            let total = about().with("total", results.len());
            String::from_iter(results.iter().map(found))
                + &line("list_complete", "List complete", total)
        }
    }
}

fn result(about: Object, result: &ListResult) -> Object {
    let blocks = result.blocks.as_ref();
    let details = about
        .with("display_name", &*result.display_name)
        .with("identity", without_secrets(&result.identity).0)
        .with("identity_version", result.identity_version);
    disclosing(details, "resource_object", &result.object)
        .with_some("config", blocks.map(|it| &*it.resource))
        .with_some("import_config", blocks.map(|it| &*it.import))
}

/// Adds what may be shown of `object` under `name`, unless it has no attributes, and the paths of
/// the rest.
fn disclosing(details: Object, name: &str, object: &Value) -> Object {
    if object.children().is_empty() {
        return details;
    }
    let (shown, hidden) = without_secrets(object);
    let paths = hidden.iter().map(|it| Json::text(format_args!(".{it}")));
    details
        .with(name, shown)
        .list("sensitive_attribute_paths", paths)
}

fn without_secrets(value: &Value) -> (Json, Vec<Path>) {
    let mut hidden = Vec::<Path>::new();
    let shown = value.transform(&mut |path, part| {
        if !part.is_marked() {
            return part;
        }
        // The keys inside a secret are secret too.
        hidden.retain(|inner| !inner.steps().starts_with(path.steps()));
        hidden.push(path.clone());
        Value::null(part.ty().clone())
    });
    (values::known(&shown), hidden)
}
