//! Output values, as expressions and as JSON.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_state::{Output, State};
use firma_syntax::Diagnostic;
use firma_value::{View, json};

use crate::expression::{new_line, value};

/// `name = value` for each output, with `<sensitive>` in place of a sensitive value.
pub fn outputs(state: &State) -> String {
    let line = |(name, value): (_, &Output)| match value.is_sensitive() {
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
        format!(
            r#"{}:{{"sensitive":{},"type":{},"value":{}}}"#,
            json::quote(name),
            output.is_sensitive(),
            json::encode_type(output.value().ty()),
            output.json().as_str(),
        )
    });
    indent_json(&format!("{{{}}}", entries.collect::<Vec<_>>().join(","))) + "\n"
}

/// The identity of each of `instances` that has one, by address.
pub fn identities_json(state: &State, instances: &[ResourceInstance]) -> String {
    let identity = |address| state.current(address)?.identity.as_ref();
    let found = instances
        .iter()
        .filter_map(|it| Some((it.to_string(), identity(it)?)));
    let entries: Vec<_> = BTreeMap::from_iter(found)
        .iter()
        .map(|(address, identity)| format!("{}:{}", json::quote(address), identity.as_str()))
        .collect();
    indent_json(&format!("{{{}}}", entries.join(","))) + "\n"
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

/// Spreads compact JSON over lines. Working on the text keeps every digit of a number.
fn indent_json(compact: &str) -> String {
    let mut text = String::with_capacity(2 * compact.len());
    let (mut depth, mut in_string) = (0, false);
    let mut characters = compact.chars().peekable();
    while let Some(character) = characters.next() {
        if !in_string && matches!(character, '}' | ']') {
            depth -= 1;
            new_line(&mut text, depth);
        }
        text.push(character);
        match character {
            '"' => in_string = !in_string,
            '\\' => text.extend(characters.next()),
            _ if in_string => {}
            ':' => text.push(' '),
            ',' => new_line(&mut text, depth),
            '{' | '[' => match characters.next_if(|next| matches!(next, '}' | ']')) {
                Some(close) => text.push(close),
                None => {
                    depth += 1;
                    new_line(&mut text, depth);
                }
            },
            _ => {}
        }
    }
    text
}
