//! Source text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use firma_environment::Saved;

use crate::{Block, Diagnostic};

/// A named text. Spans share it, so that a diagnostic can show its own snippet.
#[derive(derive_more::Debug)]
#[debug("{name}")]
pub struct SourceFile {
    name: Arc<str>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The extent and header of each top-level block, once the file has been parsed.
    blocks: OnceLock<Vec<(Range<usize>, String)>>,
}

impl SourceFile {
    /// Holds `text`, less a leading byte order mark.
    pub fn new(name: impl Into<Arc<str>>, text: impl Into<String>) -> Arc<Self> {
        let mut text = text.into();
        text.drain(..text.len() - text.without_bom().len());
        Arc::new(Self {
            name: name.into(),
            text,
            line_starts: OnceLock::new(),
            blocks: OnceLock::new(),
        })
    }

    /// Holds the contents of a file, which must be UTF-8.
    pub fn from_bytes(name: impl Into<Arc<str>>, bytes: Vec<u8>) -> Result<Arc<Self>, Diagnostic> {
        let name = name.into();
        // Without its mark, it shows in the zero that goes with the first character.
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, ..] | [0, 1..=255, ..] = bytes[..]
        {
            let error = not_utf8(format!("{name} is saved as UTF-16."));
            return Err(error.hint("Save it as UTF-8. In PowerShell, pass -Encoding utf8."));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(name, text)),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
                Err(not_utf8(format!(
                    "Line {line} of {name} has bytes that are not UTF-8."
                )))
            }
        }
    }

    /// The name by which messages refer to the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number, from 1, of the line that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of line number `line`, without its line ending; empty past the last line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start_of = |index: usize| starts.get(index).copied().unwrap_or(self.text.len());
        let start = start_of(line.saturating_sub(1));
        let text = self.text[start..start_of(line)].trim_end_matches(['\r', '\n']);
        start..start + text.len()
    }

    /// The line and column of the byte at `offset`.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let before = self.text.get(self.line_range(line).start..offset);
        Position {
            line,
            column: 1 + before.unwrap_or_default().chars().count(),
        }
    }

    pub(crate) fn remember_blocks(&self, blocks: &[Block]) {
        let outline = |block: &Block| {
            let labels = block
                .labels
                .iter()
                .map(|label| format!(" {:?}", label.text));
            let header = block.type_name.to_string() + &labels.collect::<String>();
            (block.span.start..block.body.span().end, header)
        };
        self.blocks
            .get_or_init(|| blocks.iter().map(outline).collect());
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}

pub(crate) fn not_utf8(detail: String) -> Diagnostic {
    Diagnostic::error("Invalid character encoding", detail)
        .hint("Save the file as UTF-8, not as UTF-16 or in a legacy code page.")
}

/// A place as people count it, from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// A range of bytes in a file. Displays as `main.tf:3,5-9`.
#[derive(Clone, derive_more::Debug)]
#[debug("{}", self)]
pub struct Span {
    /// The file.
    pub file: Arc<SourceFile>,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// The bytes `range` of `file`.
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        Self {
            file: file.clone(),
            start: range.start,
            end: range.end,
        }
    }

    /// All of `file`.
    pub fn whole(file: &Arc<SourceFile>) -> Self {
        Self::new(file, 0..file.text.len())
    }

    /// From the start of this span to the end of `last`, which is in the same file.
    pub fn to(&self, last: &Span) -> Self {
        Self::new(&self.file, self.start..last.end.max(self.start))
    }

    /// The text that the span covers.
    pub fn text(&self) -> &str {
        self.file.text.get(self.start..self.end).unwrap_or_default()
    }

    /// The header of the top-level native block that the span starts in: `resource "a" "b"`.
    pub fn enclosing_block(&self) -> Option<&str> {
        let blocks = self.file.blocks.get()?;
        let passed = blocks.partition_point(|(extent, _)| extent.end <= self.start);
        let (extent, header) = blocks.get(passed)?;
        extent.contains(&self.start).then_some(header)
    }

    /// The line on which the span starts.
    pub fn line(&self) -> usize {
        self.file.line_of(self.start)
    }

    /// The line of its last byte.
    pub fn last_line(&self) -> usize {
        let last = self.end.saturating_sub(1);
        self.file.line_of(last.max(self.start))
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.end, self.file.name()) == (other.start, other.end, other.file.name())
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.start, self.end, self.file.name()).hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end) = (self.file.position(self.start), self.file.position(self.end));
        write!(f, "{}:{},{}-", self.file.name, start.line, start.column)?;
        if end.line != start.line {
            write!(f, "{},", end.line)?;
        }
        write!(f, "{}", end.column)
    }
}
