//! Values and types, written as they would be in a configuration.

use firma_value::{Type, Value, View};

use crate::text::{printable, quote};

/// A value as an expression, with a note in place of each part that is hidden or unknown.
pub fn value(value: &Value) -> String {
    let mut text = String::new();
    write_value(&mut text, value, 0);
    text + "\n"
}

/// A type as a constraint, with a line for each member.
pub fn type_of(value: &Value) -> String {
    let mut text = String::new();
    write_type(&mut text, value.ty(), 0);
    text + "\n"
}

fn write_value(text: &mut String, value: &Value, depth: usize) {
    match value.view() {
        View::Unknown(_) => *text += "(known after apply)",
        _ if value.is_sensitive() => *text += "(sensitive value)",
        _ if value.is_marked() => *text += "(ephemeral value)",
        View::Null => *text += &null(value.ty()),
        View::Bool(bool) => *text += &bool.to_string(),
        View::Number(number) => *text += &number.without_minus_zero().to_string(),
        View::String(string) if string.contains('\n') => write_heredoc(text, string, depth),
        View::String(string) => *text += &quote(string),
        View::Tuple(_) => write_members(text, value, ["[", "]"], depth),
        View::List(_) => write_members(text, value, ["tolist([", "])"], depth),
        View::Set(_) => write_members(text, value, ["toset([", "])"], depth),
        View::Object(_) => write_members(text, value, ["{", "}"], depth),
        View::Map(_) => write_members(text, value, ["tomap({", "})"], depth),
    }
}

fn write_members(text: &mut String, value: &Value, [open, close]: [&str; 2], depth: usize) {
    *text += open;
    let keys = value.entries().map(|entries| entries.keys());
    for (index, member) in value.children().iter().enumerate() {
        new_line(text, depth + 1);
        if let Some(keys) = keys {
            text.extend([&quote(&keys[index]), " = "]);
        }
        write_value(text, member, depth + 1);
        text.extend(keys.is_none().then_some(','));
    }
    if !value.children().is_empty() {
        new_line(text, depth);
    }
    *text += close;
}

fn write_type(text: &mut String, ty: &Type, depth: usize) {
    let unnamed = |ty| (None, ty);
    let (members, [open, close]): (Vec<_>, _) = match (ty, ty.element()) {
        (Type::Dynamic, _) => return *text += "dynamic",
        (Type::Object(object), _) => (
            object.iter().map(|(name, ty)| (Some(name), ty)).collect(),
            ["({", "})"],
        ),
        (Type::Tuple(types), _) => (types.iter().map(unnamed).collect(), ["([", "])"]),
        (_, Some(element)) if element.is_primitive() => {
            return text.extend([ty.keyword(), "(", element.keyword(), ")"]);
        }
        (_, Some(element)) => (vec![unnamed(element)], ["(", ")"]),
        (_, None) => return *text += ty.keyword(),
    };
    text.extend([ty.keyword(), open]);
    for (name, member) in &members {
        new_line(text, depth + 2);
        text.extend(name.map(|name| printable(name) + ": "));
        write_type(text, member, depth + 2);
        text.push(',');
    }
    if !members.is_empty() {
        new_line(text, depth);
    }
    *text += close;
}

fn write_heredoc(text: &mut String, string: &str, depth: usize) {
    let is_marker = |line: &&str| line.trim_end_matches('_') == "EOT";
    let taken = string
        .lines()
        .map(str::trim)
        .filter(is_marker)
        .map(str::len)
        .max();
    let marker = format!("EOT{}", "_".repeat(taken.map_or(0, |length| length - 2)));
    text.extend([if depth == 0 { "<<" } else { "<<-" }, &marker]);
    for line in printable(string).split('\n').chain([marker.as_str()]) {
        new_line(text, depth);
        *text += line;
    }
}

pub(crate) fn new_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth));
}

fn null(ty: &Type) -> String {
    match ty.element() {
        Some(element) => format!("to{}(null) /* of {element} */", ty.keyword()),
        None if *ty == Type::Dynamic => "null".to_owned(),
        None if ty.is_primitive() => format!("to{}(null)", ty.keyword()),
        None => format!("null /* {} */", ty.keyword()),
    }
}
