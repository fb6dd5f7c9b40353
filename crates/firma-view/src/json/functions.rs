//! The built-in functions, as `metadata functions -json` lists them.

use std::collections::BTreeMap;

use firma_lang::Functions;
use firma_lang::functions::{Function, Parameter};
use firma_value::{Type, json};

use super::document::{Json, Object};

/// A line `name: description` for each function.
const DESCRIPTIONS: &str = include_str!("functions.txt");

/// Every function, under its name and under `core::`.
pub fn functions() -> String {
    let table = Functions::default();
    let mut signatures = BTreeMap::new();
    for (name, description) in DESCRIPTIONS
        .lines()
        .filter_map(|line| line.split_once(": "))
    {
        let entry = Object::new().with("description", description);
        let entry = match table.get(name) {
            Some(function) => ordinary(entry, function),
            None => special(entry, name),
        };
        signatures.insert(format!("core::{name}"), entry.clone());
        signatures.insert(name.to_owned(), entry);
    }
    Object::new()
        .with("format_version", "1.0")
        .with("function_signatures", Object::from_iter(signatures))
        .line()
}

fn ordinary(entry: Object, function: &Function) -> Object {
    let declared =
        |it: &Parameter| parameter(it.name(), it.ty()).flagged("is_nullable", it.is_nullable());
    entry
        .with("return_type", Json(json::encode_type(function.result())))
        .list("parameters", function.parameters().iter().map(declared))
        .with_some("variadic_parameter", function.variadic().map(declared))
}

/// The functions that the evaluator defines, because they take expressions.
fn special(entry: Object, name: &str) -> Object {
    let any = |name| parameter(name, &Type::Dynamic);
    let text = |name| parameter(name, &Type::String);
    let (result, parameters) = match name {
        "can" => ("bool", vec![any("expression")]),
        "convert" => (
            "dynamic",
            vec![any("value").with("is_nullable", true), any("type")],
        ),
        "templatefile" => ("dynamic", vec![text("path"), any("vars")]),
        "templatestring" => ("string", vec![text("template"), any("vars")]),
        _ => ("dynamic", Vec::new()),
    };
    entry
        .with("return_type", result)
        .list("parameters", parameters)
        .with_some(
            "variadic_parameter",
            (name == "try").then(|| any("expressions")),
        )
}

fn parameter(name: &str, ty: &Type) -> Object {
    Object::new()
        .with("name", name)
        .with("type", Json(json::encode_type(ty)))
}
