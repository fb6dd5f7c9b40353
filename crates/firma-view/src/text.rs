//! Putting text from users and providers on a terminal, where it must stay text.

use firma_syntax::is_invisible;

/// `text` in double quotes, with all that is not visible escaped.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if is_invisible(character) => quoted += &escape(character),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// `text` with the control characters escaped that could move the cursor or start a terminal's
/// command. Tabs and line endings stay.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let is_layout = matches!(
            text.as_bytes()[at..],
            [b'\t' | b'\n', ..] | [b'\r'] | [b'\r', b'\n', ..]
        );
        if character.is_control() && !is_layout {
            shown += &escape(character);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text` on one line, with all that is not visible escaped.
pub(crate) fn one_line(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_invisible(character) {
            true => shown += &escape(character),
            false => shown.push(character),
        }
    }
    shown
}

/// `1 element`, `2 elements`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`, and past four items the number of the others.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items = Vec::from_iter(items);
    if items.len() > 4 {
        let others = items.split_off(3).len();
        items.push(format!("{others} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

fn escape(character: char) -> String {
    match character {
        '\x07' => r"\a".to_owned(),
        '\x08' => r"\b".to_owned(),
        '\x0b' => r"\v".to_owned(),
        '\x0c' => r"\f".to_owned(),
        '\t' | '\n' | '\r' => character.escape_default().to_string(),
        ..='\x7f' => format!("\\x{:02x}", u32::from(character)),
        _ => format!("\\u{:04x}", u32::from(character)),
    }
}
