//! Fitting text into a number of a terminal's columns.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// As many of `graphemes` as fit.
fn fitting<'a>(graphemes: impl Iterator<Item = &'a str>, columns: usize) -> Vec<&'a str> {
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= columns
    };
    graphemes.take_while(fits).collect()
}

/// `text` in `columns`, without its end if need be.
pub(crate) fn cut(text: &str, columns: usize) -> String {
    match columns {
        _ if text.width() <= columns => text.to_owned(),
        0 => String::new(),
        _ => fitting(text.graphemes(true), columns - 1).concat() + "…",
    }
}

/// `text` in `columns`, without its middle if need be: addresses differ most at their ends.
pub(crate) fn shorten(text: &str, columns: usize) -> String {
    if text.width() <= columns || columns == 0 {
        return cut(text, columns);
    }
    let head = fitting(text.graphemes(true), (columns - 1) * 2 / 5).concat();
    let mut tail = fitting(text.graphemes(true).rev(), columns - 1 - head.width());
    tail.reverse();
    format!("{head}…{}", tail.concat())
}
