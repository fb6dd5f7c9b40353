//! Splits native syntax into tokens. Never fails and loses nothing: the tokens, spaces and
//! comments among them, cover the text without a gap.

mod token;

pub(crate) use token::{Kind, Token};

use crate::{continues_identifier, starts_identifier};

/// The tokens of a file or an expression.
pub(crate) fn lex_code(text: &str) -> Vec<Token> {
    Lexer::run(text, Vec::new())
}

/// The tokens of a template that has no quotes around it.
pub(crate) fn lex_template(text: &str) -> Vec<Token> {
    Lexer::run(text, vec![Mode::Template])
}

/// What the lexer is inside.
#[derive(Clone, Copy)]
enum Mode<'a> {
    Template,
    Quotes {
        line: usize,
    },
    Heredoc {
        marker: &'a str,
    },
    /// An interpolation or a directive.
    Sequence,
    Braces,
}

struct Lexer<'a> {
    rest: &'a str,
    offset: usize,
    /// How many line endings have been passed outside templates.
    line: usize,
    modes: Vec<Mode<'a>>,
    at_line_start: bool,
}

impl<'a> Lexer<'a> {
    fn run(text: &'a str, modes: Vec<Mode<'a>>) -> Vec<Token> {
        let mut lexer = Lexer {
            rest: text,
            offset: 0,
            line: 0,
            modes,
            at_line_start: true,
        };
        let mut tokens = Vec::new();
        while !lexer.rest.is_empty() {
            let (kind, length) = lexer.next();
            let (token, rest) = lexer.rest.split_at(length);
            tokens.push(Token::new(kind, lexer.offset..lexer.offset + length));
            lexer.rest = rest;
            lexer.offset += length;
            lexer.line += usize::from(kind == Kind::Newline);
            lexer.at_line_start = token.ends_with('\n');
        }
        tokens.push(Token::new(Kind::End, text.len()..text.len()));
        tokens
    }

    /// The kind and length of the next token.
    fn next(&mut self) -> (Kind, usize) {
        match self.modes.last().copied() {
            None | Some(Mode::Sequence | Mode::Braces) => self.in_code(),
            Some(Mode::Template) => self.in_template(false),
            Some(Mode::Quotes { .. }) => self.in_quotes(),
            Some(Mode::Heredoc { marker }) => self.in_heredoc(marker),
        }
    }

    fn in_code(&mut self) -> (Kind, usize) {
        let rest = self.rest;
        let in_sequence = matches!(self.modes.last(), Some(Mode::Sequence));
        match rest.as_bytes() {
            [b' ' | b'\t', ..] => (Kind::Space, length_while(rest, is_blank)),
            [b'#', ..] | [b'/', b'/', ..] => (Kind::Comment, first_line(rest).len()),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(length) => (Kind::Comment, length + 4),
                None => (Kind::UnclosedComment, rest.len()),
            },
            [b'0'..=b'9', ..] => (Kind::Number, number_length(rest.as_bytes())),
            [b'"', ..] => self.enter(Mode::Quotes { line: self.line }, Kind::OpenQuote, 1),
            [b'{', ..] => self.enter(Mode::Braces, Kind::OpenBrace, 1),
            [b'~', b'}', ..] if in_sequence => self.leave(Kind::CloseSequence, 2),
            [b'}', ..] if in_sequence => self.leave(Kind::CloseSequence, 1),
            [b'}', ..] => self.leave(Kind::CloseBrace, 1),
            [b'<', b'<', ..] => match heredoc_opening(rest) {
                Some((marker, length)) => {
                    self.enter(Mode::Heredoc { marker }, Kind::OpenHeredoc, length)
                }
                None => (Kind::Invalid, 2),
            },
            _ if rest.starts_with(starts_identifier) => {
                (Kind::Word, length_while(rest, continues_identifier))
            }
            _ => punctuation(rest),
        }
    }

    fn in_quotes(&mut self) -> (Kind, usize) {
        match self.rest.as_bytes() {
            [b'"', ..] => self.leave(Kind::CloseQuote, 1),
            [b'\r' | b'\n', ..] => {
                self.abandon_quotes();
                (Kind::MissingQuote, 0)
            }
            _ => self.in_template(true),
        }
    }

    /// Leaves an unclosed string, and those around it that began on its line: in `"${a"` the
    /// second quote was meant to close the first.
    fn abandon_quotes(&mut self) {
        self.modes.pop();
        while let [.., Mode::Quotes { line }, Mode::Sequence] = self.modes[..]
            && line == self.line
        {
            self.modes.truncate(self.modes.len() - 2);
        }
    }

    fn in_heredoc(&mut self, marker: &str) -> (Kind, usize) {
        if self.at_line_start {
            let line = first_line(self.rest);
            if line.trim() == marker {
                return self.leave(Kind::CloseHeredoc, line.len());
            }
        }
        self.in_template(false)
    }

    fn in_template(&mut self, quoted: bool) -> (Kind, usize) {
        let (kind, after) = match self.rest.as_bytes() {
            [b'$', b'{', after @ ..] => (Kind::OpenInterpolation, after),
            [b'%', b'{', after @ ..] => (Kind::OpenDirective, after),
            bytes => return (Kind::Text, text_length(bytes, quoted)),
        };
        self.enter(
            Mode::Sequence,
            kind,
            2 + usize::from(after.starts_with(b"~")),
        )
    }

    fn enter(&mut self, mode: Mode<'a>, kind: Kind, length: usize) -> (Kind, usize) {
        self.modes.push(mode);
        (kind, length)
    }

    fn leave(&mut self, kind: Kind, length: usize) -> (Kind, usize) {
        self.modes.pop();
        (kind, length)
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn punctuation(text: &str) -> (Kind, usize) {
    let mut known = token::PUNCTUATION.iter();
    match known.find(|(spelling, _)| text.starts_with(spelling)) {
        Some((spelling, kind)) => (*kind, spelling.len()),
        None => (Kind::Invalid, text.ceil_char_boundary(1)),
    }
}

/// Takes all that may have been meant as one number, such as `1.2.3`; the parser judges it.
fn number_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b'0'..=b'9', ..] => 1,
            [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            [b'.', b'e' | b'E', b'0'..=b'9', ..] => 3,
            [b'.', b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 4,
            _ => return length,
        };
    }
}

/// The marker of the heredoc that `text` opens, and the length of the opening.
fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let named = text.strip_prefix("<<-").or(text.strip_prefix("<<"))?;
    let (marker, after) = named.split_at(length_while(named, continues_identifier));
    let body = after.strip_prefix('\n').or(after.strip_prefix("\r\n"))?;
    marker
        .starts_with(starts_identifier)
        .then_some((marker, text.len() - body.len()))
}

/// The length of literal text, up to a sequence or the end of the string or line.
fn text_length(bytes: &[u8], quoted: bool) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [] | [b'$' | b'%', b'{', ..] => return length,
            [b'"' | b'\r' | b'\n', ..] if quoted => return length,
            [b'\n', ..] => return length + 1,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'\\', b'"' | b'\\', ..] if quoted => 2,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_keep_spacing_and_comments() {
        let text = "a\t= \"x${~ b }\" # é\r\n/* c */ d = <<-T\n  e\n  T\n";
        let tokens = lex_code(text);
        let pieces: Vec<_> = tokens.iter().map(|token| &text[token.range()]).collect();
        assert_eq!(
            pieces.join("|"),
            "a|\t|=| |\"|x|${~| |b| |}|\"| |# é|\r\n|/* c */| |d| |=| |<<-T\n|  e\n|  T|\n|"
        );
    }
}
