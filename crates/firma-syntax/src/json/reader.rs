//! JSON text to a tree. A library would lose what HCL needs: spans, equal keys, and all the
//! digits of a number.

use std::sync::{Arc, OnceLock};

use super::JsonString;
use crate::origin::Origin;
use crate::parser::hexadecimal;
use crate::source::not_utf8;
use crate::{Diagnostic, Expr, ExprKind, ObjectItem, SourceFile, Span, limits};

type Read<T> = Result<T, Diagnostic>;

/// Stops at the first error: these files are written by programs.
pub(super) fn read(file: &Arc<SourceFile>) -> Read<Expr> {
    let mut reader = Reader { file, offset: 0 };
    let root = reader.value(0)?;
    match reader.peek() {
        None => Ok(root),
        Some(_) => Err(reader.unexpected("Extraneous data after value", "the end of the file")),
    }
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    offset: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text()[self.offset..]
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.len() - rest.trim_start_matches(belongs).len();
        self.offset += length;
        &rest[..length]
    }

    /// The next character that is not white space.
    fn peek(&mut self) -> Option<char> {
        self.take_while(|c| matches!(c, ' ' | '\t' | '\r' | '\n'));
        self.rest().chars().next()
    }

    fn eat(&mut self, punctuation: char) -> bool {
        let found = self.peek() == Some(punctuation);
        self.offset += usize::from(found);
        found
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.offset)
    }

    fn next_character(&self) -> Span {
        let length = self.rest().ceil_char_boundary(1);
        Span::new(self.file, self.offset..self.offset + length)
    }

    fn unexpected(&mut self, summary: &str, wanted: &str) -> Diagnostic {
        let next = self.peek();
        let hint = match next {
            Some('\0') => return not_utf8(format!("{} holds zero bytes.", self.file.name())),
            Some('#' | '/') => "JSON has no comments. In a block, a property named \"//\" is one.",
            Some('\'') => "Put strings in double quotes.",
            Some('=') => "A file whose name ends in .json is JSON: write \":\" instead of \"=\".",
            None => "Check that the file was written to its end.",
            Some(_) => "Check the commas, quotes and brackets up to here.",
        };
        let found = next.map_or("the end of the file".to_owned(), |c| format!("{c:?}"));
        Diagnostic::error(summary, format!("Expected {wanted}, but found {found}."))
            .at(&self.next_character())
            .hint(hint)
    }

    fn value(&mut self, nesting: usize) -> Read<Expr> {
        let first = self.peek();
        let start = self.offset;
        let kind = match first {
            Some('{' | '[') if nesting == limits::MAX_NESTING => {
                return Err(limits::nested_too_deeply(&self.next_character()));
            }
            Some('{') => ExprKind::Object(self.sequence('}', |r| r.property(nesting + 1))?),
            Some('[') => ExprKind::Tuple(self.sequence(']', |r| r.value(nesting + 1))?),
            Some('"') => ExprKind::JsonString(self.string()?),
            Some('-' | '0'..='9') => self.number()?,
            Some(letter) if letter.is_alphabetic() => self.keyword()?,
            _ => return Err(self.unexpected("Missing JSON value", "a value")),
        };
        Ok(Expr::new(kind, self.span_from(start)))
    }

    /// The members of an object or array, from its opening bracket through `closer`.
    fn sequence<T>(&mut self, closer: char, member: impl Fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        self.offset += 1;
        let mut members = Vec::new();
        while !self.eat(closer) {
            if !members.is_empty() {
                self.separator(closer)?;
            }
            members.push(member(self)?);
        }
        Ok(members)
    }

    fn separator(&mut self, closer: char) -> Read<()> {
        let comma = self.next_character();
        if !self.eat(',') {
            return Err(self.unexpected("Missing JSON separator", &format!("',' or '{closer}'")));
        }
        if self.peek() == Some(closer) {
            let container = if closer == '}' { "object" } else { "array" };
            let detail = "JSON allows no comma after the last member.";
            return Err(
                Diagnostic::error(format!("Trailing comma in {container}"), detail)
                    .at(&comma)
                    .hint("Remove the comma."),
            );
        }
        Ok(())
    }

    fn property(&mut self, nesting: usize) -> Read<ObjectItem> {
        if self.peek() != Some('"') {
            return Err(self.unexpected("Invalid object property name", "a name in double quotes"));
        }
        let key = self.value(nesting)?;
        if !self.eat(':') {
            return Err(self.unexpected("Missing property value colon", "':'"));
        }
        let value = self.value(nesting)?;
        Ok(ObjectItem { key, value })
    }

    fn keyword(&mut self) -> Read<ExprKind> {
        let start = self.offset;
        match self.take_while(char::is_alphanumeric) {
            "null" => Ok(ExprKind::Null),
            "true" => Ok(ExprKind::Bool(true)),
            "false" => Ok(ExprKind::Bool(false)),
            _ => {
                let detail = "The only bare words in JSON are true, false and null.";
                Err(Diagnostic::error("Invalid JSON keyword", detail)
                    .at(&self.span_from(start))
                    .hint("Put text in double quotes."))
            }
        }
    }

    fn number(&mut self) -> Read<ExprKind> {
        let start = self.offset;
        let text = self.take_while(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        if !is_number(text) {
            let detail = "A JSON number looks like 0, -12, 1.5 or 2e-3.";
            return Err(Diagnostic::error("Invalid JSON number", detail)
                .at(&self.span_from(start))
                .hint("Put anything else, such as 007 or 1.2.3, in double quotes."));
        }
        Ok(ExprKind::Number(text.into()))
    }

    fn string(&mut self) -> Read<JsonString> {
        self.offset += 1;
        let mut origin = Origin::starting_at(self.file, self.offset);
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| !matches!(c, '"' | '\\' | ..' ')));
            if self.rest().starts_with('"') {
                self.offset += 1;
                return Ok(JsonString {
                    text: text.into(),
                    origin: Box::new(origin),
                    template: OnceLock::new(),
                });
            }
            let (character, length) = escape(self.rest()).ok_or_else(|| self.bad_string())?;
            text.push(character);
            self.offset += length;
            origin.align(text.len(), self.offset);
        }
    }

    fn bad_string(&self) -> Diagnostic {
        let (detail, hint) = match self.rest().chars().next() {
            Some('\0') => return not_utf8(format!("{} holds zero bytes.", self.file.name())),
            Some('\\') => ("This is no escape sequence.", r"For a backslash, write \\."),
            Some('\r' | '\n') | None => (
                "The line ends before this string does.",
                r"Add the closing quote. For a line break, write \n.",
            ),
            Some(_) => (
                "A string cannot hold a control character.",
                r"Write it as an escape sequence, such as \t.",
            ),
        };
        Diagnostic::error("Invalid JSON string", detail)
            .at(&self.next_character())
            .hint(hint)
    }
}

fn is_number(text: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

/// The character for the escape sequence that starts `text`, and the length of the sequence.
fn escape(text: &str) -> Option<(char, usize)> {
    let character = match text.strip_prefix('\\')?.chars().next()? {
        'u' => return unicode_escape(text),
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        same @ ('"' | '\\' | '/') => same,
        _ => return None,
    };
    Some((character, 2))
}

/// Half of a surrogate pair becomes U+FFFD, as it does in Terraform.
fn unicode_escape(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::try_from(hexadecimal(digits)?).ok()
    };
    let units = std::iter::once(unit(0)?).chain(unit(6));
    let character = char::decode_utf16(units).next()?;
    let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, 6 * character.len_utf16()))
}
