//! Colour and line width.

use firma_value::Value;

/// How text is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Whether to use colour codes.
    pub color: bool,
    /// The number of columns. Only prose is wrapped.
    pub width: usize,
    /// Whether plans, states and outputs show their sensitive values.
    pub reveals: bool,
}

/// A colour or an emphasis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// Ends all others.
    Reset,
    /// For headings.
    Bold,
    /// For the part of a snippet that a diagnostic is about.
    Underline,
    /// For errors and removals.
    Red,
    /// For success and additions.
    Green,
    /// For warnings and changes.
    Yellow,
    /// For reads and hints.
    Cyan,
    /// For what matters little.
    Gray,
}

impl Style {
    /// No colour, at the width used when output is not a terminal.
    pub const PLAIN: Self = Self {
        color: false,
        width: 78,
        reveals: false,
    };

    /// `value` with the marks that are to hide its parts.
    pub(crate) fn disclose(self, value: Value) -> Value {
        if self.reveals {
            value.unmarked()
        } else {
            value
        }
    }

    /// The code that starts `paint`, or nothing without colour.
    pub fn code(self, paint: Paint) -> &'static str {
        match paint {
            _ if !self.color => "",
            Paint::Reset => "\x1b[0m",
            Paint::Bold => "\x1b[1m",
            Paint::Underline => "\x1b[4m",
            Paint::Red => "\x1b[31m",
            Paint::Green => "\x1b[32m",
            Paint::Yellow => "\x1b[33m",
            Paint::Cyan => "\x1b[36m",
            Paint::Gray => "\x1b[90m",
        }
    }

    /// `text` in `paint`.
    pub fn paint(self, paint: Paint, text: &str) -> String {
        [self.code(paint), text, self.reset()].concat()
    }

    pub(crate) fn reset(self) -> &'static str {
        self.code(Paint::Reset)
    }

    /// `text` in `paint` and bold.
    pub(crate) fn strong(self, paint: Paint, text: &str) -> String {
        [self.code(Paint::Bold), &self.paint(paint, text)].concat()
    }

    /// The heading of a note at the end of a plan, between empty lines.
    pub(crate) fn note(self, heading: &str) -> String {
        let heading = self.paint(Paint::Bold, &format!(" {heading}"));
        format!("\n{}{heading}\n\n", self.strong(Paint::Cyan, "Note:"))
    }

    /// Breaks lines at spaces to fit the width. An indented line is preformatted, and stays whole.
    pub fn wrap(self, text: &str) -> String {
        let lines: Vec<_> = text.split('\n').map(|line| self.wrap_line(line)).collect();
        lines.join("\n")
    }

    fn wrap_line(self, line: &str) -> String {
        if line.starts_with([' ', '\t']) {
            return line.to_owned();
        }
        let mut wrapped = String::with_capacity(line.len());
        let mut column = 0;
        for word in line.split(' ') {
            let length = word.chars().count();
            if column > 0 && length > 0 && column + 1 + length >= self.width {
                wrapped.push('\n');
                column = 0;
            } else if column > 0 {
                wrapped.push(' ');
                column += 1;
            }
            wrapped.push_str(word);
            column += length;
        }
        wrapped
    }
}
