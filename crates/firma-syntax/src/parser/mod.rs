//! The native syntax, by recursive descent.
//!
//! The first error in an attribute or block header abandons it; [`recovery`] then finds the next
//! item. So each item gives at most one error.

mod access;
mod collection;
pub(crate) mod escape;
mod expression;
mod recovery;
mod stray;
mod structure;
mod template;

use std::sync::Arc;

pub(crate) use escape::hexadecimal;

use crate::lexer::{self, Kind, Token};
use crate::origin::Origin;
use crate::{Body, Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, Span, limits};

type Parsed<T> = Result<T, Diagnostic>;

pub(crate) fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    let origin = Origin::whole(file);
    let mut parser = Parser::new(file.text(), lexer::lex_code(file.text()), &origin);
    let content = parser.items(false);
    file.remember_blocks(&content.blocks);
    (
        Body::from_content(content, Span::whole(file)),
        parser.errors,
    )
}

pub(crate) fn parse_expression(text: &str, origin: &Origin) -> Result<Expr, Diagnostics> {
    let mut parser = Parser::new(text, lexer::lex_code(text), origin);
    parser.newlines = Newlines::Ignored;
    let expr = parser.expression()?;
    parser.expect(
        Kind::End,
        "Extra characters after expression",
        "the end of the expression",
        "Remove the rest, or put text in double quotes.",
    )?;
    Ok(expr)
}

pub(crate) fn parse_template(text: &str, origin: &Origin) -> Result<Expr, Diagnostics> {
    Ok(Parser::new(text, lexer::lex_template(text), origin).bare_template()?)
}

/// Whether a line ending separates items, as in a body or an object, or is only white space.
#[derive(Clone, Copy, PartialEq)]
enum Newlines {
    Separate,
    Ignored,
}

struct Parser<'a> {
    text: &'a str,
    origin: &'a Origin,
    /// Without spaces and comments. Ends with [`Kind::End`], which `next` never passes.
    tokens: Vec<Token>,
    next: usize,
    /// Where the last token that was taken ends.
    taken_to: usize,
    newlines: Newlines,
    nesting: usize,
    /// Whether the limit of nesting was passed, after which nothing more is read.
    too_deep: bool,
    errors: Diagnostics,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, mut tokens: Vec<Token>, origin: &'a Origin) -> Self {
        tokens.retain(|token| !matches!(token.kind, Kind::Space | Kind::Comment));
        Self {
            text,
            origin,
            tokens,
            next: 0,
            taken_to: 0,
            newlines: Newlines::Separate,
            nesting: 0,
            too_deep: false,
            errors: Diagnostics::new(),
        }
    }

    fn skip_newlines(&mut self) {
        while self.tokens[self.next].kind == Kind::Newline {
            self.next += 1;
        }
    }

    fn peek(&mut self) -> Token {
        if self.newlines == Newlines::Ignored {
            self.skip_newlines();
        }
        self.tokens[self.next]
    }

    fn at(&mut self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    fn take(&mut self) -> Token {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        self.taken_to = token.end();
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.take();
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let token = self.peek();
        self.text_of(token) == word && self.eat(Kind::Word)
    }

    fn expect(&mut self, kind: Kind, summary: &str, wanted: &str, hint: &str) -> Parsed<Token> {
        if self.at(kind) {
            Ok(self.take())
        } else {
            Err(self.unexpected(summary, wanted, hint))
        }
    }

    /// The error for the next token, where `wanted` should be.
    fn unexpected(&mut self, summary: &str, wanted: &str, hint: &str) -> Diagnostic {
        let token = self.peek();
        let text = self.text_of(token);
        let found = match token.kind {
            Kind::Invalid => return stray::character(text).at(&self.span_of(token)),
            Kind::UnclosedComment => {
                let opening = self.origin.span(token.start()..token.start() + 2);
                return stray::unclosed_comment().at(&opening);
            }
            Kind::Newline | Kind::MissingQuote => "the end of the line".to_owned(),
            Kind::End => "the end of the input".to_owned(),
            Kind::OpenQuote => "a string".to_owned(),
            Kind::OpenHeredoc => "a heredoc".to_owned(),
            // It may be part of a key that lacks its quotes.
            _ if text.contains(char::is_alphanumeric) && self.span_of(token).may_show_key() => {
                "a word".to_owned()
            }
            _ => format!("\"{}\"", &text[..text.floor_char_boundary(40)]),
        };
        let span = match token.kind {
            Kind::Newline => self.origin.span(token.start()..token.start()),
            Kind::End => self.origin.span(self.taken_to..self.taken_to),
            _ => self.span_of(token),
        };
        Diagnostic::error(summary, format!("Expected {wanted}, but found {found}."))
            .at(&span)
            .hint(hint)
    }

    /// Runs `parse` one level deeper, with the given treatment of line endings.
    fn nested<T>(
        &mut self,
        newlines: Newlines,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.nesting == limits::MAX_NESTING {
            self.too_deep = true;
            return Err(limits::nested_too_deeply(&self.last_span()));
        }
        let outer = std::mem::replace(&mut self.newlines, newlines);
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        self.newlines = outer;
        result
    }

    /// The expression that runs from offset `start` through the last token taken.
    fn finish(&self, start: usize, kind: ExprKind) -> Parsed<Expr> {
        let expr = Expr::new(kind, self.span_from(start));
        if expr.depth() > limits::MAX_DEPTH {
            return Err(limits::chain_too_long(&self.last_span()));
        }
        Ok(expr)
    }

    fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.range()]
    }

    fn span_of(&self, token: Token) -> Span {
        self.origin.span(token.range())
    }

    fn span_from(&self, start: usize) -> Span {
        self.origin.span(start..self.taken_to)
    }

    fn last_span(&self) -> Span {
        self.span_of(self.tokens[self.next.saturating_sub(1)])
    }
}
