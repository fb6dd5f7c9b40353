//! Replaces what Terraform 0.11 needed: `"${a}"` as a whole value, quoted types, and bare labels.

use std::ops::Range;

use super::Piece;
use crate::lexer::Kind;
use crate::{Attribute, Block, Body, ExprKind, Span};

/// The pieces of the file whose parsed form is `body`, with today's spellings.
pub(super) fn modernise<'a>(pieces: &[Piece<'a>], body: &Body) -> Vec<Piece<'a>> {
    let mut rewriter = Rewriter {
        pieces,
        edits: Vec::new(),
    };
    rewriter.body(body, Within::File);
    rewriter.edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut next) = (Vec::with_capacity(pieces.len()), 0);
    for (range, replacement) in rewriter.edits {
        result.extend(&pieces[next..range.start]);
        result.extend(replacement);
        next = range.end;
    }
    result.extend(&pieces[next..]);
    result
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    File,
    Variable,
    OtherBlock,
}

struct Rewriter<'p, 'a> {
    pieces: &'p [Piece<'a>],
    /// Ranges of pieces that do not overlap, and what takes their place.
    edits: Vec<(Range<usize>, Vec<Piece<'a>>)>,
}

impl Rewriter<'_, '_> {
    fn body(&mut self, body: &Body, within: Within) {
        let Some(content) = body.as_native() else {
            return;
        };
        for attribute in &content.attributes {
            self.attribute(attribute, within);
        }
        for block in &content.blocks {
            self.labels(block);
            let inner = match (within, &*block.type_name) {
                (Within::File, "variable") => Within::Variable,
                _ => Within::OtherBlock,
            };
            self.body(&block.body, inner);
        }
    }

    fn attribute(&mut self, attribute: &Attribute, within: Within) {
        let range = self.range_of(&attribute.expr.span);
        let value = &self.pieces[range.clone()];
        let replacement = match attribute.expr.kind() {
            _ if within == Within::Variable && &*attribute.name == "type" => modern_type(value),
            ExprKind::Interpolation(_) => unwrapped(value),
            _ => None,
        };
        self.edits.extend(replacement.map(|pieces| (range, pieces)));
    }

    fn labels(&mut self, block: &Block) {
        for label in block.labels.iter() {
            let range = self.range_of(&label.span);
            if let [word] = self.pieces[range.clone()] {
                let text = made(Kind::Text, word.text);
                let quoted = [
                    made(Kind::OpenQuote, "\""),
                    text,
                    made(Kind::CloseQuote, "\""),
                ];
                self.edits.push((range, quoted.into()));
            } else if label.text.contains('\t') {
                let pieces = self.pieces[range.clone()]
                    .iter()
                    .flat_map(with_escaped_tabs);
                self.edits.push((range, pieces.collect()));
            }
        }
    }

    fn range_of(&self, span: &Span) -> Range<usize> {
        let before = |offset| self.pieces.partition_point(|piece| piece.start < offset);
        before(span.start)..before(span.end)
    }
}

fn made(kind: Kind, text: &str) -> Piece<'_> {
    Piece {
        kind,
        text,
        start: 0,
        spaces: 0,
    }
}

fn with_escaped_tabs<'a>(piece: &Piece<'a>) -> impl Iterator<Item = Piece<'a>> {
    let texts = piece.text.split('\t').flat_map(|part| ["\\t", part]);
    texts.skip(1).map(|text| Piece { text, ..*piece })
}

fn in_parentheses<'a>(pieces: &[Piece<'a>]) -> Vec<Piece<'a>> {
    let (open, close) = (made(Kind::OpenParen, "("), made(Kind::CloseParen, ")"));
    [&[open], pieces, &[close]].concat()
}

/// A collection with no element type holds anything, but in quotes it meant strings.
fn modern_type<'a>(value: &[Piece<'a>]) -> Option<Vec<Piece<'a>>> {
    let texts: Vec<_> = value.iter().map(|piece| piece.text).collect();
    let (name, element) = match texts[..] {
        ["\"", "string", "\""] => return Some(vec![made(Kind::Word, "string")]),
        ["\"", name @ ("list" | "map"), "\""] => (name, "string"),
        [name @ ("list" | "map" | "set")] => (name, "any"),
        _ => return None,
    };
    let element = in_parentheses(&[made(Kind::Word, element)]);
    Some([vec![made(Kind::Word, name)], element].concat())
}

/// The expression inside `"${...}"`, in parentheses if it spans lines.
fn unwrapped<'a>(value: &[Piece<'a>]) -> Option<Vec<Piece<'a>>> {
    let [quote, _, inside @ .., _, _] = value else {
        return None;
    };
    // The line ending after a comment counts as part of it.
    let is_break = |at: &usize| {
        inside[*at].kind == Kind::Newline && !(*at > 0 && inside[at - 1].is_line_comment())
    };
    let mut code = (0..inside.len()).filter(|at| !is_break(at));
    let (first, last) = (code.clone().next()?, code.next_back()?);
    let is_enclosed =
        inside[first].kind == Kind::OpenParen && inside[last].kind == Kind::CloseParen;
    let needs_parentheses = !is_enclosed && (first..last).any(|at| is_break(&at));
    (quote.kind == Kind::OpenQuote).then(|| match needs_parentheses {
        true => in_parentheses(&inside[first..=last]),
        false => inside[first..=last].to_vec(),
    })
}
