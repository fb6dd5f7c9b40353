//! Writing a text as a string of HCL.

use std::fmt::{self, Write};

/// `text` in double quotes, so that it is read back as it is and nothing in it is a template.
/// A character that `is_printable` refuses is written by its number.
pub fn quote(text: &str, is_printable: impl Fn(char) -> bool) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for (at, character) in text.char_indices() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", character.escape_default()),
                '$' | '%' if text[at + 1..].starts_with('{') => {
                    write!(out, "{character}{character}")
                }
                _ if is_printable(character) => out.write_char(character),
                ..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(character)),
                _ => write!(out, "\\U{:08x}", u32::from(character)),
            }?;
        }
        out.write_char('"')
    })
}

/// Controls, spaces other than the plain one, and the characters that only steer layout.
pub fn is_invisible(c: char) -> bool {
    let steers_layout = matches!(
        c,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}'
    );
    c.is_control() || (c.is_whitespace() && c != ' ') || steers_layout
}
