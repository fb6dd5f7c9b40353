//! The tokens of the native syntax.

use std::ops::Range;

use crate::BinaryOp;

/// A piece of the text. Offsets are 32 bits wide, which [`crate::MAX_FILE_BYTES`] allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    start: u32,
    end: u32,
}

impl Token {
    pub(super) fn new(kind: Kind, range: Range<usize>) -> Self {
        Self {
            kind,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub(crate) fn start(self) -> usize {
        self.start as usize
    }

    pub(crate) fn end(self) -> usize {
        self.end as usize
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start()..self.end()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Spaces and tabs.
    Space,
    /// A comment, without the line ending after it.
    Comment,
    Newline,
    Word,
    Number,
    /// Also stands for the `*` of a splat and the `-` of a negation.
    Operator(BinaryOp),
    Bang,
    Equals,
    Arrow,
    Question,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    OpenQuote,
    CloseQuote,
    /// `<<EOT` or `<<-EOT`, with its line ending.
    OpenHeredoc,
    /// The last line of a heredoc, without its line ending.
    CloseHeredoc,
    /// Literal text of a template, escapes undecoded; never more than one line.
    Text,
    /// `${` or `${~`.
    OpenInterpolation,
    /// `%{` or `%{~`.
    OpenDirective,
    /// The `}` or `~}` of an interpolation or directive.
    CloseSequence,
    /// An empty token where the line of a quoted string ends before the string does.
    MissingQuote,
    /// A `/*` with no `*/`, and all that follows it.
    UnclosedComment,
    /// Characters that have no meaning.
    Invalid,
    /// The last token, which is empty.
    End,
}

/// Every token with a fixed spelling but the braces and the quote, longest first.
pub(super) const PUNCTUATION: &[(&str, Kind)] = &[
    ("...", Kind::Ellipsis),
    ("\r\n", Kind::Newline),
    ("==", Kind::Operator(BinaryOp::Equal)),
    ("!=", Kind::Operator(BinaryOp::NotEqual)),
    ("<=", Kind::Operator(BinaryOp::LessOrEqual)),
    (">=", Kind::Operator(BinaryOp::GreaterOrEqual)),
    ("&&", Kind::Operator(BinaryOp::And)),
    ("||", Kind::Operator(BinaryOp::Or)),
    ("=>", Kind::Arrow),
    ("::", Kind::DoubleColon),
    ("\n", Kind::Newline),
    ("=", Kind::Equals),
    (".", Kind::Dot),
    (",", Kind::Comma),
    ("(", Kind::OpenParen),
    (")", Kind::CloseParen),
    ("[", Kind::OpenBracket),
    ("]", Kind::CloseBracket),
    ("?", Kind::Question),
    (":", Kind::Colon),
    ("!", Kind::Bang),
    ("<", Kind::Operator(BinaryOp::Less)),
    (">", Kind::Operator(BinaryOp::Greater)),
    ("+", Kind::Operator(BinaryOp::Add)),
    ("-", Kind::Operator(BinaryOp::Subtract)),
    ("*", Kind::Operator(BinaryOp::Multiply)),
    ("/", Kind::Operator(BinaryOp::Divide)),
    ("%", Kind::Operator(BinaryOp::Modulo)),
];
