//! The order of a set's elements, which shows in `tolist`, in `for` and in the state.

use std::fmt::Write;

use super::{Value, View};

/// Sorts the items as Terraform does, and drops those known to repeat another.
pub(super) fn arrange(mut items: Vec<Value>) -> Vec<Value> {
    if items.len() < 2 {
        return items;
    }
    if items[0].ty().is_primitive() {
        items.sort();
    } else {
        let mut keyed: Vec<_> = items
            .into_iter()
            .map(|item| (sort_key(&item), item))
            .collect();
        keyed.sort();
        items = keyed.into_iter().map(|(_, item)| item).collect();
    }
    items.dedup_by(|a, b| a.is_wholly_known() && a == b);
    items
}

impl Value {
    /// The text by which Terraform orders a value in a set, and of which it takes checksums.
    pub fn spelling(&self) -> String {
        sort_key(self).2
    }
}

/// Terraform orders structures by the bytes of a spelling of them, so that `{a = 10}` comes before
/// `{a = 9}`. Unknowns follow, then null.
fn sort_key(value: &Value) -> (bool, bool, String) {
    let mut spelling = String::new();
    spell(value, &mut spelling);
    (value.is_null(), value.is_unknown(), spelling)
}

fn spell(value: &Value, out: &mut String) {
    match value.view() {
        View::Null => out.push('~'),
        View::Unknown(_) => out.push('?'),
        View::Bool(bool) => out.push(if bool { 'T' } else { 'F' }),
        View::Number(number) => out.push_str(&number.ten_digits()),
        View::String(string) => quote(string, out),
        View::List(items) | View::Set(items) => spell_all('[', items, ']', out),
        View::Tuple(_) | View::Object(_) => spell_all('<', value.children(), '>', out),
        View::Map(entries) => {
            out.push('{');
            for (key, item) in entries {
                quote(key, out);
                out.push(':');
                spell(item, out);
                out.push(';');
            }
            out.push('}');
        }
    }
}

fn spell_all(open: char, items: &[Value], close: char, out: &mut String) {
    out.push(open);
    for item in items {
        spell(item, out);
        out.push(';');
    }
    out.push(close);
}

/// Quotes as Go's `%q` does.
fn quote(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        let code = u32::from(character);
        // Writing to a `String` cannot fail.
        let _ = match character {
            '"' | '\\' => write!(out, "\\{character}"),
            ' '..='~' => out.write_char(character),
            '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            '\0'..='\x7f' => write!(out, "\\x{code:02x}"),
            _ if is_printable(character) => out.write_char(character),
            '\u{80}'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push('"');
}

/// Go and Rust agree on what is printable. Rust also escapes a combining mark that opens a string,
/// hence the letter in front.
fn is_printable(character: char) -> bool {
    String::from_iter(['a', character]).escape_debug().count() == 2
}
