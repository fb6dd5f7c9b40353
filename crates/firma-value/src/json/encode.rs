//! Writing compact JSON, byte for byte as Go does.

use std::fmt::Write;

use super::encode_type;
use crate::codec::{child_type, deeper, prepare};
use crate::{PathError, Type, Value, View};

/// Writes a value as type `ty`, converting it first if need be. Fails on an unknown, a mark or an
/// infinity.
pub fn encode(value: &Value, ty: &Type) -> Result<String, PathError> {
    let mut out = String::new();
    write_value(&*prepare(value, ty)?, ty, 0, &mut out)?;
    Ok(out)
}

/// Writes a value with no type in it, as `jsonencode` does.
pub fn encode_plain(value: &Value) -> Result<String, PathError> {
    encode(value, value.ty())
}

/// A JSON string, with `<`, `>`, `&` and the Unicode line separators escaped too.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    write_string(text, &mut out);
    out
}

fn write_value(value: &Value, ty: &Type, depth: usize, out: &mut String) -> Result<(), PathError> {
    if *ty == Type::Dynamic && *value.ty() != Type::Dynamic {
        out.push_str("{\"value\":");
        write_value(value, value.ty(), deeper(depth)?, out)?;
        out.push_str(",\"type\":");
        out.push_str(&encode_type(value.ty()));
        out.push('}');
        return Ok(());
    }
    match value.view() {
        View::Unknown(_) => return Err(PathError::new("the value is not known yet")),
        View::Number(number) if number.is_infinite() => {
            return Err(PathError::new("JSON cannot hold infinity"));
        }
        View::Null => out.push_str("null"),
        View::Bool(bool) => out.push_str(if bool { "true" } else { "false" }),
        View::Number(number) => out.push_str(&number.to_string()),
        View::String(text) => write_string(text, out),
        _ => write_container(value, ty, deeper(depth)?, out)?,
    }
    Ok(())
}

fn write_container(
    value: &Value,
    ty: &Type,
    depth: usize,
    out: &mut String,
) -> Result<(), PathError> {
    let entries = value.entries();
    out.push(if entries.is_some() { '{' } else { '[' });
    for (at, child) in value.children().iter().enumerate() {
        if at > 0 {
            out.push(',');
        }
        if let Some(entries) = entries {
            write_string(&entries.keys()[at], out);
            out.push(':');
        }
        write_value(child, child_type(ty, at), depth, out)
            .map_err(|error| error.within(value.step_to(at)))?;
    }
    out.push(if entries.is_some() { '}' } else { ']' });
    Ok(())
}

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            '\0'..='\x1f' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                // Writing to a `String` cannot fail.
                let _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}
