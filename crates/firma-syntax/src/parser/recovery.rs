//! Finding the next item after an error.
//!
//! Brackets say where the broken item ends, unless the error is that one is missing. Then
//! indentation does: a line that is no deeper than the item, and looks like an item, is one.

use super::Parser;
use crate::Diagnostic;
use crate::lexer::Kind;
use crate::limits::MAX_ERRORS;

/// The brackets that are open. Counts suffice, and are not upset by mismatched pairs.
#[derive(Default)]
struct Open {
    braces: usize,
    others: usize,
}

impl Open {
    fn pass(&mut self, kind: Kind) {
        match kind {
            Kind::OpenBrace => self.braces += 1,
            Kind::CloseBrace => self.braces = self.braces.saturating_sub(1),
            Kind::OpenParen | Kind::OpenBracket => self.others += 1,
            Kind::CloseParen | Kind::CloseBracket => self.others = self.others.saturating_sub(1),
            _ => {}
        }
    }

    fn is_empty(&self) -> bool {
        self.braces == 0 && self.others == 0
    }
}

impl Parser<'_> {
    /// Reports `error`, and skips the rest of the item that starts at token number `first`.
    pub(super) fn recover(&mut self, error: Diagnostic, first: usize) {
        self.errors.push(error);
        if self.too_deep || self.errors.len() >= MAX_ERRORS {
            self.next = self.tokens.len() - 1;
            return;
        }
        let item_indent = self.indent(first);
        let earliest = self.next.max(first + 1);
        let mut open = Open::default();
        for (index, token) in self.tokens.iter().enumerate().skip(first) {
            let resumes = || {
                let starts_line = self.tokens[index - 1].kind == Kind::Newline;
                match token.kind {
                    Kind::CloseBrace => {
                        open.braces == 0 || starts_line && self.indent(index) < item_indent
                    }
                    Kind::Word if starts_line => {
                        (open.is_empty() || self.indent(index) <= item_indent)
                            && self.looks_like_item(index)
                    }
                    _ => false,
                }
            };
            if token.kind == Kind::End || index >= earliest && resumes() {
                self.next = index;
                return;
            }
            open.pass(token.kind);
        }
    }

    /// The width of the white space that starts the line of token number `index`.
    fn indent(&self, index: usize) -> usize {
        let before = &self.text[..self.tokens[index].start()];
        let line = before.rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start().len()
    }

    /// Whether the word at `index` is followed by `=`, or by labels and `{`.
    fn looks_like_item(&self, index: usize) -> bool {
        let mut kinds = self.tokens[index + 1..].iter().map(|token| token.kind);
        let is_label = |kind: &Kind| {
            matches!(
                kind,
                Kind::Word | Kind::OpenQuote | Kind::Text | Kind::CloseQuote
            )
        };
        kinds.clone().next() == Some(Kind::Equals)
            || kinds.find(|kind| !is_label(kind)) == Some(Kind::OpenBrace)
    }
}
