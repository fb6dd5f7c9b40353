//! Writes YAML in Terraform's layout, byte for byte: block collections, and every string quoted or
//! as a literal block.

use firma_value::{Entries, Value, View};

/// A quoted string is folded at the first space past this column.
const FOLD_COLUMN: usize = 80;
/// A longer key is written after a question mark, on lines of its own.
const MAX_PLAIN_KEY_BYTES: usize = 128;
const INDENT: usize = 2;

/// The value must be wholly known.
pub(super) fn document(value: &Value) -> String {
    let mut writer = Writer::default();
    let is_string = value.as_str().is_some();
    writer.node(value, if is_string { INDENT } else { 0 });
    writer.new_line(0);
    if matches!(value.view(), View::Null | View::Bool(_) | View::Number(_)) {
        writer.write("...\n");
    }
    writer.output
}

#[derive(Default)]
struct Writer {
    output: String,
    column: usize,
}

impl Writer {
    fn write(&mut self, text: &str) {
        self.output.push_str(text);
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.output.push('\n');
        }
        self.column = 0;
        self.write(&" ".repeat(indent));
    }

    /// Writes a value from here on. Its further lines are indented by `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match value.view() {
            View::Null | View::Unknown(_) => self.write("null"),
            View::Bool(bool) => self.write(&bool.to_string()),
            View::Number(number) => self.write(&number.written().to_string()),
            View::String(text) => self.string(text, indent),
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                self.sequence(items, indent)
            }
            View::Map(entries) | View::Object(entries) => self.mapping(entries, indent),
        }
    }

    fn sequence(&mut self, items: &[Value], indent: usize) {
        if items.is_empty() {
            self.write("[]");
        }
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            self.write("- ");
            self.node(item, indent + INDENT);
        }
    }

    fn mapping(&mut self, entries: Entries, indent: usize) {
        if entries.is_empty() {
            self.write("{}");
        }
        for (position, (key, value)) in entries.iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            if key.len() > MAX_PLAIN_KEY_BYTES || key.contains(is_break) {
                self.write("? ");
                self.string(key, indent + INDENT);
                self.new_line(indent);
                self.write(": ");
                self.node(value, indent + INDENT);
            } else {
                self.quoted(key, None);
                self.write(":");
                self.value_after_key(value, indent);
            }
        }
    }

    fn value_after_key(&mut self, value: &Value, indent: usize) {
        if value.children().is_empty() {
            self.write(" ");
            return self.node(value, indent + INDENT);
        }
        // The dashes of a sequence stand directly below its key.
        let indent = if value.elements().is_some() {
            indent
        } else {
            indent + INDENT
        };
        self.new_line(indent);
        self.node(value, indent);
    }

    fn string(&mut self, text: &str, indent: usize) {
        let has_trailing_space = text.split(is_break).any(|line| line.ends_with(' '));
        if text.contains('\n') && text.chars().all(is_printable) && !has_trailing_space {
            self.literal(text, indent);
        } else {
            self.quoted(text, Some(indent));
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.write(if text.starts_with(|c| c == ' ' || is_break(c)) {
            "|2"
        } else {
            "|"
        });
        self.write(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.new_line(0);
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.write(&" ".repeat(indent));
            }
            self.write(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
    }

    /// Writes a string in double quotes, folded onto lines indented by `fold` if there is one.
    fn quoted(&mut self, text: &str, fold: Option<usize>) {
        self.write("\"");
        // Terraform's writer takes a leading byte order mark as a reason to escape everything.
        let escapes_all = text.starts_with('\u{feff}');
        for (at, character) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
            let may_fold =
                character == ' ' && at > 0 && !before.ends_with(' ') && !after.is_empty();
            let is_special = is_break(character) || matches!(character, '"' | '\\');
            if escapes_all || is_special || !is_printable(character) {
                self.write(&escape(character));
            } else if let Some(indent) = fold.filter(|_| may_fold && self.column > FOLD_COLUMN) {
                self.new_line(indent);
                if after.starts_with(' ') {
                    self.write("\\");
                }
            } else {
                self.write(character.encode_utf8(&mut [0; 4]));
            }
        }
        self.write("\"");
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

fn escape(character: char) -> String {
    let letter = match character {
        '\0' => '0',
        '\u{7}' => 'a',
        '\u{8}' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\u{b}' => 'v',
        '\u{c}' => 'f',
        '\r' => 'r',
        '\u{1b}' => 'e',
        '"' | '\\' => character,
        '\u{85}' => 'N',
        '\u{a0}' => '_',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        ..='\u{ff}' => return format!("\\x{:02X}", u32::from(character)),
        ..='\u{ffff}' => return format!("\\u{:04X}", u32::from(character)),
        _ => return format!("\\U{:08X}", u32::from(character)),
    };
    format!("\\{letter}")
}
