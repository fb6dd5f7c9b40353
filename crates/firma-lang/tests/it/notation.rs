//! Results as files of cases spell them. `oracle/planfile.py` writes the same.

use firma_syntax::Diagnostics;
use firma_value::{Number, Refinements, Type, Value, View};

pub(crate) fn result_text(result: &Result<Value, Diagnostics>) -> String {
    match result {
        Ok(value) => value_text(value),
        Err(errors) => format!("error: {}", errors[0].summary),
    }
}

pub(crate) fn value_text(value: &Value) -> String {
    let ty = value.ty();
    let head = if ty.is_collection() {
        type_text(ty)
    } else {
        String::new()
    };
    let text = match value.view() {
        View::Null if *ty == Type::Dynamic => "null".to_owned(),
        View::Null => format!("null({})", type_text(ty)),
        View::Unknown(known) => unknown_text(ty, known),
        View::Bool(bool) => bool.to_string(),
        View::Number(number) => number_text(number),
        View::String(text) => quoted(text),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            format!("{head}[{}]", joined(items.iter().map(value_text)))
        }
        View::Map(entries) | View::Object(entries) => {
            let pairs = entries
                .iter()
                .map(|(key, item)| pair(key, value_text(item)));
            format!("{head}{{{}}}", joined(pairs))
        }
    };
    if value.is_sensitive() {
        format!("sensitive({text})")
    } else {
        text
    }
}

fn type_text(ty: &Type) -> String {
    match ty {
        Type::Tuple(types) => format!("tuple([{}])", joined(types.iter().map(type_text))),
        Type::Object(object) => {
            let pairs = object.iter().map(|(name, ty)| pair(name, type_text(ty)));
            format!("object({{{}}})", joined(pairs))
        }
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            format!("{}({})", ty.keyword(), type_text(element))
        }
        _ => format!("{ty:?}"),
    }
}

fn unknown_text(ty: &Type, known: &Refinements) -> String {
    let mut facts = vec![type_text(ty)];
    facts.extend(known.not_null.then(|| "not null".to_owned()));
    facts.extend(
        known
            .prefix
            .iter()
            .map(|prefix| format!("prefix {}", quoted(prefix))),
    );
    for (bound, sign) in [(&known.lower, ">"), (&known.upper, "<")] {
        facts.extend(bound.iter().map(|bound| {
            let or_equal = if bound.inclusive { "=" } else { "" };
            format!("{sign}{or_equal} {}", number_text(&bound.number))
        }));
    }
    facts.extend((known.min_length > 0).then(|| format!("length >= {}", known.min_length)));
    facts.extend(known.max_length.map(|max| format!("length <= {max}")));
    format!("unknown({})", facts.join(", "))
}

fn number_text(number: &Number) -> String {
    if number.is_zero() {
        "0".to_owned()
    } else {
        number.to_string()
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

fn pair(key: &str, text: String) -> String {
    format!("{} = {text}", quoted(key))
}

fn joined(texts: impl Iterator<Item = String>) -> String {
    texts.collect::<Vec<_>>().join(", ")
}
