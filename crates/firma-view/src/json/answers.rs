//! The JSON of the commands that list workspaces and instances, or show one instance.

use firma_config::address::ResourceInstance;
use firma_engine::Schemas;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::document::{Json, Object};
use super::{events, state};
use crate::diagnostic::{distinct, json_entry};

/// The result of `workspace list -json`.
pub fn workspaces(names: &[String], current: &str, diagnostics: &[Diagnostic]) -> String {
    let entries = names.iter().map(|name| {
        let entry = Object::new().with("name", name.as_str());
        entry.flagged("is_current", name == current)
    });
    answer("workspaces", Json::array(entries), diagnostics)
}

/// The same as an event, which is OpenTofu's form.
pub fn workspace_list(names: &[String], current: &str) -> String {
    events::event("info", "workspace_list", "list of workspaces")
        .with("workspaces", Json::array(names.iter().map(String::as_str)))
        .with("current_workspace", current)
        .line()
}

/// One line of `state list`, as OpenTofu's event.
pub fn resource_address(address: &ResourceInstance) -> String {
    events::event("info", "resource_address", &address.to_string()).line()
}

/// The result of `state show -json`, with sensitive values, for a state of one object if that was
/// `found`. An object that does not fit its schema adds to the `diagnostics`.
pub fn instance(found: Option<(&State, &Schemas)>, diagnostics: &mut Diagnostics) -> String {
    let entries =
        found.and_then(|(alone, schemas)| state::entries(alone, schemas, diagnostics).pop());
    let entry = entries.map_or_else(Object::new, |(_, entry)| entry);
    answer("resource", entry.into(), diagnostics)
}

fn answer(name: &str, value: Json, diagnostics: &[Diagnostic]) -> String {
    Object::new()
        .with("format_version", "1.0")
        .with(name, value)
        .with(
            "diagnostics",
            Json::array(distinct(diagnostics).map(json_entry)),
        )
        .lines()
}
