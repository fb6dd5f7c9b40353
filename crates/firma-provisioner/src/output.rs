//! What a provisioner prints, line by line.

use std::cell::RefCell;
use std::collections::VecDeque;

use firma_value::Marks;

use crate::Watcher;

/// A longer line is cut, so that a command which never ends one takes no more memory than this.
const LONGEST_LINE: usize = 64 * 1024;
/// How much of the end of a command's output its error repeats.
const TAIL: usize = 8 * 1024;

pub(crate) struct Output<'a> {
    pub(crate) watcher: &'a dyn Watcher,
    /// What stands for each line, if the arguments hold a secret: a command can print it in any form.
    substitute: Option<&'static str>,
    tail: RefCell<VecDeque<u8>>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(watcher: &'a dyn Watcher, marks: Marks) -> Self {
        let substitute = match (marks.is_sensitive(), marks.is_ephemeral()) {
            (true, true) => Some("(output suppressed due to sensitive, ephemeral value in config)"),
            (true, false) => Some("(output suppressed due to sensitive value in config)"),
            (false, true) => Some("(output suppressed due to ephemeral value in config)"),
            (false, false) => None,
        };
        Self {
            watcher,
            substitute,
            tail: RefCell::default(),
        }
    }

    pub(crate) fn is_suppressed(&self) -> bool {
        self.substitute.is_some()
    }

    pub(crate) fn say(&self, text: &str) {
        match self.substitute {
            Some(substitute) => self.watcher.hear(substitute),
            None => text.lines().for_each(|line| self.watcher.hear(line)),
        }
    }

    /// Takes one stream of a command. Its last line is passed on when this is dropped.
    pub(crate) fn lines(&self) -> Lines<'_> {
        self.tail.borrow_mut().clear();
        Lines {
            output: self,
            line: Vec::new(),
        }
    }

    /// The end of the last command's output, as the last part of an error.
    pub(crate) fn recall(&self) -> String {
        if self.is_suppressed() {
            return " The command and its output are not shown, since the block has a sensitive \
                    or ephemeral value."
                .to_owned();
        }
        let mut tail = self.tail.borrow_mut();
        match String::from_utf8_lossy(tail.make_contiguous()).trim_end() {
            "" => String::new(),
            text => format!(" Output: {text}"),
        }
    }

    fn pass_on(&self, line: &[u8]) {
        let mut tail = self.tail.borrow_mut();
        tail.extend(line.iter().chain(b"\n"));
        let excess = tail.len().saturating_sub(TAIL);
        tail.drain(..excess);
        self.say(&String::from_utf8_lossy(line));
    }
}

/// Cuts bytes into lines, which end at a line feed or a carriage return. Empty ones are dropped.
pub(crate) struct Lines<'a> {
    output: &'a Output<'a>,
    line: Vec<u8>,
}

impl Lines<'_> {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if matches!(byte, b'\n' | b'\r') {
                self.end();
                continue;
            }
            let is_inside_character = byte & 0xc0 == 0x80;
            if self.line.len() >= LONGEST_LINE + 3 * usize::from(is_inside_character) {
                self.end();
            }
            self.line.push(byte);
        }
    }

    fn end(&mut self) {
        if !self.line.is_empty() {
            self.output.pass_on(&self.line);
            self.line.clear();
        }
    }
}

impl Drop for Lines<'_> {
    fn drop(&mut self) {
        self.end();
    }
}
