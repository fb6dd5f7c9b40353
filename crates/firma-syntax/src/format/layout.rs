//! Indents lines, spaces their pieces, and aligns `=` signs and comments in columns.

use unicode_segmentation::UnicodeSegmentation;

use super::Piece;
use super::spacing::are_apart;
use crate::lexer::Kind;

const INDENT: usize = 2;

/// The pieces up to a line ending. A heredoc lies wholly in the line that opens it.
struct Line<'p, 'a> {
    pieces: &'p mut [Piece<'a>],
    /// Where the `=` is, if a whole value follows it on this line.
    equals: Option<usize>,
    /// Where the comment is that follows code.
    comment: Option<usize>,
}

/// Sets the spaces before each piece but the last, which marks the end of the file.
pub(super) fn arrange(pieces: &mut [Piece<'_>]) {
    let Some((_, pieces)) = pieces.split_last_mut() else {
        return;
    };
    let lines = pieces.split_inclusive_mut(|piece| piece.kind == Kind::Newline);
    let mut lines: Vec<_> = lines.map(Line::new).collect();
    let mut levels = Levels::default();
    for line in &mut lines {
        line.space();
        if line.pieces[0].kind != Kind::Newline {
            line.pieces[0].spaces = INDENT * levels.enter(nesting(line.pieces));
        }
    }
    align(&mut lines, |line| line.equals);
    align(&mut lines, |line| line.comment);
}

impl<'p, 'a> Line<'p, 'a> {
    fn new(pieces: &'p mut [Piece<'a>]) -> Self {
        let last = pieces.iter().rposition(|it| it.kind != Kind::Newline);
        let comment = last.filter(|&at| at > 0 && pieces[at].kind == Kind::Comment);
        let comment = comment.filter(|&at| pieces[at].is_line_comment() || at + 1 == pieces.len());
        let equals = pieces.iter().position(|it| it.kind == Kind::Equals);
        let equals = equals.filter(|&at| at > 0 && nesting(&pieces[at..]) == 0);
        Self {
            pieces,
            equals,
            comment,
        }
    }

    fn space(&mut self) {
        let pieces = &mut *self.pieces;
        pieces[0].spaces = 0;
        for at in 1..pieces.len() {
            let earlier = at.checked_sub(2).map(|at| &pieces[at]);
            pieces[at].spaces = usize::from(are_apart(earlier, &pieces[at - 1], &pieces[at]));
        }
    }

    fn width_before(&self, at: usize) -> usize {
        let width = |piece: &Piece<'_>| piece.spaces + piece.text.graphemes(true).count();
        self.pieces[..at].iter().map(width).sum()
    }
}

/// How many more brackets open than close.
fn nesting(pieces: &[Piece<'_>]) -> isize {
    pieces.iter().map(Piece::nesting).sum()
}

/// Puts the pieces that `cell` picks in one column, for each run of lines that have one.
fn align(lines: &mut [Line<'_, '_>], cell: impl Fn(&Line<'_, '_>) -> Option<usize>) {
    for run in lines.chunk_by_mut(|a, b| cell(a).is_some() && cell(b).is_some()) {
        let measure = |line| cell(line).map(|at| (at, line.width_before(at)));
        let cells: Vec<_> = run.iter().filter_map(measure).collect();
        let widest = cells.iter().map(|(_, width)| *width).max().unwrap_or(0);
        for (line, (at, width)) in run.iter_mut().zip(cells) {
            line.pieces[at].spaces = 1 + widest - width;
        }
    }
}

/// For each level of indentation, how many of the brackets that began it are still open.
#[derive(Default)]
struct Levels(Vec<usize>);

impl Levels {
    /// The level of the next line. However many brackets a line opens, it adds one level.
    fn enter(&mut self, nesting: isize) -> usize {
        if nesting > 0 {
            self.0.push(nesting.unsigned_abs());
            return self.0.len() - 1;
        }
        let mut closing = nesting.unsigned_abs();
        while closing > 0
            && let Some(open) = self.0.pop()
        {
            self.0.extend(open.checked_sub(closing).filter(|&n| n > 0));
            closing = closing.saturating_sub(open);
        }
        self.0.len()
    }
}
