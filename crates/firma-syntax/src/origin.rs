//! Where a text that is being parsed lies in its file.

use std::ops::Range;
use std::sync::Arc;

use crate::{SourceFile, Span};

/// Maps offsets in a text to spans. The text is a file, or the decoded contents of a string in it.
#[derive(Debug)]
pub(crate) struct Origin {
    file: Arc<SourceFile>,
    start: usize,
    /// After each escape sequence, the offset in the text and that in the file.
    escapes: Vec<(usize, usize)>,
}

impl Origin {
    pub(crate) fn whole(file: &Arc<SourceFile>) -> Self {
        Self::starting_at(file, 0)
    }

    pub(crate) fn inside_quotes(string: &Span) -> Self {
        Self::starting_at(&string.file, string.start + 1)
    }

    pub(crate) fn starting_at(file: &Arc<SourceFile>, start: usize) -> Self {
        Self {
            file: file.clone(),
            start,
            escapes: Vec::new(),
        }
    }

    /// Notes that an escape sequence ends at these offsets.
    pub(crate) fn align(&mut self, in_text: usize, in_file: usize) {
        self.escapes.push((in_text, in_file));
    }

    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::new(
            &self.file,
            self.in_file(range.start)..self.in_file(range.end),
        )
    }

    fn in_file(&self, offset: usize) -> usize {
        let passed = self.escapes.partition_point(|&(end, _)| end <= offset);
        let last = self.escapes[..passed].last().copied();
        let (in_text, in_file) = last.unwrap_or((0, self.start));
        self.file
            .text()
            .floor_char_boundary(in_file + offset - in_text)
    }
}
