//! Output values, as expressions and as JSON.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_state::{Output, State};
use firma_syntax::Diagnostic;
use firma_value::{View, json};

use crate::Style;
use crate::expression::value;
use crate::json::document::{Json, Object};

/// `name = value` for each output, with `<sensitive>` in place of a sensitive value
/// unless `style` reveals it.
pub fn outputs(state: &State, style: Style) -> String {
    let line = |(name, value): (_, &Output)| match value.is_sensitive() && !style.reveals {
        true => format!("{name} = <sensitive>\n"),
        false => format!("{name} = {}", output(value)),
    };
    state.outputs.iter().map(line).collect()
}

/// One output's value as an expression, even if it is sensitive.
pub fn output(output: &Output) -> String {
    value(&output.value().unmarked())
}

/// All outputs with their types, sensitive values included.
pub fn outputs_json(state: &State) -> String {
    let entries = state.outputs.iter().map(|(name, output)| {
        let entry = Object::new()
            .with("sensitive", output.is_sensitive())
            .with("type", Json(json::encode_type(output.value().ty())))
            .with("value", Json(output.json().as_str().into()));
        (name, entry)
    });
    Object::from_iter(entries).lines()
}

/// The identity of each of `instances` that has one, by address.
pub fn identities_json(state: &State, instances: &[ResourceInstance]) -> String {
    let identity = |address| state.current(address)?.identity.as_ref();
    let found = instances
        .iter()
        .filter_map(|it| Some((it.to_string(), Json(identity(it)?.as_str().into()))));
    Object::from_iter(BTreeMap::from_iter(found)).lines()
}

/// One output's value as a line of JSON, even if it is sensitive.
pub fn output_json(output: &Output) -> String {
    format!("{}\n", output.json().as_str())
}

/// The bare text of a string, number or bool, with no line ending.
pub fn output_raw(name: &str, output: &Output) -> Result<String, Diagnostic> {
    let found = match output.value().view() {
        View::String(text) => return Ok(text.to_owned()),
        View::Number(number) => return Ok(number.without_minus_zero().to_string()),
        View::Bool(bool) => return Ok(bool.to_string()),
        View::Null => "null".to_owned(),
        _ => format!("of type {}", output.value().ty().keyword()),
    };
    let detail = format!("-raw prints a string, a number or a bool, but {name:?} is {found}.");
    Err(Diagnostic::error("Unsupported value for raw output", detail).hint("Use -json instead."))
}
