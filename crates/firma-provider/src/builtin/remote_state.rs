//! The data source `terraform_remote_state`.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::ResourceInstance;
use firma_value::schema::{Attribute, Block};
use firma_value::{Path, Type, Value};

use crate::Complaint;

/// The way to the states of other configurations. Its errors are whole sentences.
#[async_trait(?Send)]
pub trait StateReader {
    /// Checks the arguments of a type of backend, without reaching it.
    fn check(&self, backend: &str, config: &Value) -> Result<(), String>;

    /// The outputs in the state of a workspace, or `None` if it has no state. `reader` is the data
    /// source, for which a key may be configured.
    async fn outputs(
        &self,
        reader: &ResourceInstance,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<BTreeMap<Arc<str>, Value>>, String>;
}

pub(crate) fn schema() -> Block {
    Block::of_attributes([
        ("backend", Attribute::required(Type::String)),
        ("config", Attribute::optional(Type::Dynamic)),
        ("defaults", Attribute::optional(Type::Dynamic)),
        ("outputs", Attribute::computed(Type::Dynamic)),
        ("workspace", Attribute::optional(Type::String)),
    ])
}

pub(crate) fn validate(reader: &dyn StateReader, block: &Value) -> Result<(), Complaint> {
    let defaults = argument(block, "defaults");
    if defaults.is_known() && !defaults.is_null() && defaults.entries().is_none() {
        let detail = "The defaults must be an object, with one attribute for each output.";
        return Err(complaint("defaults", "Invalid default values", detail));
    }
    let config = argument(block, "config");
    match argument(block, "backend").as_str() {
        Some(backend) if config.is_wholly_known() => reader
            .check(backend, &config)
            .map_err(|reason| complaint("config", "Invalid backend configuration", &reason)),
        _ => Ok(()),
    }
}

pub(crate) async fn read(
    reader: &dyn StateReader,
    address: &ResourceInstance,
    block: &Value,
) -> Result<Value, Complaint> {
    validate(reader, block)?;
    let [backend, config, defaults, workspace] =
        ["backend", "config", "defaults", "workspace"].map(|name| argument(block, name));
    let type_name = backend.as_str().unwrap_or_default();
    let name = workspace.as_str().unwrap_or("default");
    let stored = reader.outputs(address, type_name, &config, name).await;
    let stored = stored.map_err(|reason| complaint("backend", "Error loading state", &reason))?;
    let mut outputs = stored.ok_or_else(|| {
        let detail = format!("That backend has no state for the workspace {name:?}.");
        complaint("workspace", "Unable to find remote state", &detail)
    })?;
    for (name, value) in defaults.entries().into_iter().flatten() {
        outputs.entry(name.clone()).or_insert_with(|| value.clone());
    }
    let outputs = Value::object(outputs);
    Ok(schema().object(vec![backend, config, defaults, outputs, workspace]))
}

fn argument(block: &Value, name: &str) -> Value {
    let value = block.get(name).cloned();
    value.unwrap_or(Value::null(Type::Dynamic))
}

fn complaint(argument: &str, summary: &str, detail: &str) -> Complaint {
    Complaint {
        path: Some(Path::attribute(argument)),
        ..Complaint::error(summary, detail)
    }
}
