//! Which neighbours on a line have a space between them.
//!
//! All have, unless one of the two clings to the other.

use super::Piece;
use crate::BinaryOp;
use crate::lexer::Kind::{self, *};

/// Whether a space goes between `left` and `right`. `earlier` is the piece before `left`.
pub(super) fn are_apart(earlier: Option<&Piece<'_>>, left: &Piece<'_>, right: &Piece<'_>) -> bool {
    let earlier = earlier.map(|piece| piece.kind);
    let is_loop_keyword = left.text == "in" && earlier == Some(Word);
    let clings_to_left = match right.kind {
        Newline | Comma | Ellipsis | Dot | Text | CloseQuote | CloseHeredoc => true,
        OpenParen | DoubleColon => left.kind == Word,
        OpenBracket => ends_an_operand(left) && !is_loop_keyword,
        OpenInterpolation | OpenDirective => left.kind == CloseSequence,
        CloseParen | CloseBracket => left.kind != Comma,
        CloseSequence => !matches!(left.kind, CloseBrace | Comma),
        CloseBrace => left.kind == OpenBrace,
        _ => false,
    };
    let clings_to_right = match left.kind {
        Dot | Bang | Text | OpenQuote | OpenHeredoc | OpenParen | OpenBracket => true,
        DoubleColon => right.kind == Word,
        OpenInterpolation | OpenDirective => right.kind != OpenBrace,
        Operator(BinaryOp::Subtract) => earlier.is_none_or(precedes_an_operand),
        _ => false,
    };
    !clings_to_left && !clings_to_right
}

fn ends_an_operand(piece: &Piece<'_>) -> bool {
    matches!(piece.kind, Word | Number) || piece.nesting() < 0
}

/// Whether a minus after this is taken for a negation. As in Terraform, one after `=>` or `${`
/// is not.
fn precedes_an_operand(kind: Kind) -> bool {
    let opens = matches!(kind, OpenParen | OpenBracket | OpenBrace);
    opens || matches!(kind, Equals | Colon | Comma | Question | Bang | Operator(_))
}
