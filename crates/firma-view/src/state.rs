//! A state, as `show` lists it.

use firma_config::address::{ModuleInstance, ProviderConfig, ResourceInstance};
use firma_engine::Schemas;
use firma_state::{State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use firma_value::schema::Schema;

use crate::Style;
use crate::diff::{self, Pair, Printer, Reading};
use crate::plan::block_header;

/// Every object and output in `state`. Fails on objects that do not fit their schemas.
pub fn state(state: &State, schemas: &Schemas, style: Style) -> Result<String, Diagnostics> {
    let mut printer = Printer::for_state(style);
    let mut errors = Diagnostics::new();
    let mut instances: Vec<_> = state.instances().collect();
    // Each module is followed by those inside it.
    instances.sort_by_cached_key(|(address, ..)| address.module.to_string());
    let mut module = ModuleInstance::root();
    for (address, provider, instance) in instances {
        if module != address.module && !printer.text.is_empty() {
            printer.text.push('\n');
        }
        module.clone_from(&address.module);
        for (deposed, object) in instance.objects() {
            let Some((schema, value)) = errors.take(decode(&address, provider, object, schemas))
            else {
                continue;
            };
            let status = match deposed {
                Some(key) => format!(" (deposed object {key})"),
                None if object.tainted => " (tainted)".to_owned(),
                None => String::new(),
            };
            let gap = if printer.text.is_empty() { "" } else { "\n" };
            printer.text += &format!(
                "{gap}# {address}:{status}\n{} ",
                block_header(&address.resource)
            );
            printer.print(&diff::resource(style, &schema.block, &value, &value, &[]));
        }
    }
    if !state.outputs.is_empty() {
        printer.text += "\n\nOutputs:\n\n";
    }
    for (name, output) in &state.outputs {
        let value = style.disclose(output.marked_value());
        let diff = diff::value(Pair::new(Some(&value), Some(&value)), Reading::Typed);
        printer.assignment(diff.edit, name, 0);
        printer.print(&diff);
    }
    if printer.text.is_empty() {
        printer.text += "The state file is empty. No resources are represented.\n";
    }
    errors.into_result(printer.text)
}

/// The value of a stored object, with its schema.
pub(crate) fn decode<'a>(
    address: &ResourceInstance,
    provider: &ProviderConfig,
    object: &StoredObject,
    schemas: &'a Schemas,
) -> Result<(&'a Schema, Value), Diagnostic> {
    let unfit = |detail: String| {
        Diagnostic::error("Failed to decode resource from state", detail)
            .about(address)
            .hint("Run \"firma apply\" to upgrade the state, or install the provider version that wrote it.")
    };
    let (source, resource) = (&provider.source, &address.resource);
    let schema = schemas.get(source, resource).ok_or_else(|| {
        unfit(format!(
            "{source} has no schema for {}.",
            resource.type_name
        ))
    })?;
    let value = object
        .decode(schema)
        .map_err(|error| unfit(format!("The object does not fit its schema: {error}.")))?;
    Ok((schema, value))
}
