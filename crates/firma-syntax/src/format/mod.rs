//! The canonical layout of a native file, byte for byte that of `terraform fmt`.
//!
//! Line breaks stay where they are. A few outdated spellings are [rewritten](rewrite), and then the
//! spaces within each line are [laid out](layout) anew.

mod layout;
mod rewrite;
mod spacing;

use std::sync::Arc;

use crate::lexer::{Kind, lex_code};
use crate::{Diagnostics, SourceFile, limits, parser};

/// A token other than a space, and the number of spaces before it.
#[derive(Clone, Copy)]
struct Piece<'a> {
    kind: Kind,
    text: &'a str,
    /// Where it was in the source.
    start: usize,
    spaces: usize,
}

impl Piece<'_> {
    fn is_line_comment(&self) -> bool {
        self.kind == Kind::Comment && !self.text.starts_with("/*")
    }

    /// 1 for a bracket of any kind that opens, and -1 for one that closes.
    fn nesting(&self) -> isize {
        match self.kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::OpenInterpolation | Kind::OpenDirective => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace | Kind::CloseSequence => -1,
            _ => 0,
        }
    }
}

/// The text of `file` in the canonical layout, unless it has errors of syntax.
pub fn format(file: &Arc<SourceFile>) -> Result<String, Diagnostics> {
    limits::check_size(file)?;
    let (body, diagnostics) = parser::parse_file(file);
    diagnostics.into_result(())?;
    let pieces = pieces(file.text());
    let text = print(rewrite::modernise(&pieces, &body));
    if text == file.text() {
        return Ok(text);
    }
    // Lifting an expression out of its quotes can break it, where comments end its lines.
    let (_, damage) = parser::parse_file(&SourceFile::new(file.name(), &*text));
    Ok(if damage.has_errors() {
        print(pieces)
    } else {
        text
    })
}

fn print(mut pieces: Vec<Piece<'_>>) -> String {
    layout::arrange(&mut pieces);
    let mut text = String::new();
    for piece in pieces {
        text.extend(std::iter::repeat_n(' ', piece.spaces));
        text += piece.text;
    }
    text
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut spaces) = (Vec::new(), 0);
    for token in lex_code(text) {
        match token.kind {
            Kind::Space => spaces = token.range().len(),
            kind => pieces.push(Piece {
                kind,
                text: &text[token.range()],
                start: token.start(),
                spaces: std::mem::take(&mut spaces),
            }),
        }
    }
    pieces
}
