//! What firma keeps of a plugin's standard error.
//!
//! The log can hold credentials and sensitive values. Only three things are kept, each bounded:
//! the last lines before the handshake, when the plugin has been told nothing yet; a Go panic;
//! and the lines that a caller is watching. A person who debugs the provider gets the rest.

use std::collections::VecDeque;
use std::fmt;

use crate::Log;
use crate::debug::Inlet;

/// Longer lines are cut.
const MAX_LINE_BYTES: usize = 256 * 1024;
const MAX_SHOWN_CHARS: usize = 500;
const STARTUP_LINES: usize = 10;
const PANIC_FRAMES: usize = 8;

/// The top of a Go program's last trace.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) message: String,
    /// Each a function, and its file and line.
    frames: Vec<(String, String)>,
}

impl fmt::Display for Panic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        for (function, place) in &self.frames {
            write!(formatter, "\n  {function}\n      {place}")?;
        }
        Ok(())
    }
}

/// Finds a panic among log lines, which other goroutines go on writing while it is printed.
#[derive(Default)]
struct PanicReader {
    panic: Option<Panic>,
    /// The line before, if it could be the first half of a frame.
    function: Option<String>,
}

impl PanicReader {
    fn read(&mut self, line: &str) {
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.panic = Some(Panic {
                message: shown(line),
                frames: Vec::new(),
            });
        }
        let Some(panic) = self
            .panic
            .as_mut()
            .filter(|panic| panic.frames.len() < PANIC_FRAMES)
        else {
            return;
        };
        let place = line
            .strip_prefix('\t')
            .filter(|place| place.contains(".go:"));
        if let (Some(function), Some(place)) = (self.function.take(), place) {
            let place = place.split_once(" +0x").map_or(place, |(place, _)| place);
            panic.frames.push((function, shown(place)));
        } else if let Some((function, _arguments)) = line.rsplit_once('(')
            && !function.contains(' ')
        {
            self.function = Some(shown(function));
        }
    }
}

fn shown(line: &str) -> String {
    let printable = line.chars().filter(|c| !c.is_control() || *c == '\t');
    printable.take(MAX_SHOWN_CHARS).collect()
}

/// Cuts one stream into lines.
#[derive(Default)]
pub(crate) struct LineBuffer {
    partial: Vec<u8>,
}

impl LineBuffer {
    pub(crate) fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.partial.len();
            self.partial
                .extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.flush(&mut take);
            }
        }
    }

    pub(crate) fn flush(&mut self, take: impl FnOnce(&str)) {
        if !self.partial.is_empty() {
            take(String::from_utf8_lossy(&self.partial).trim_end_matches(['\r', '\n']));
            self.partial.clear();
        }
    }
}

#[derive(Default)]
pub(crate) struct Output {
    past_handshake: bool,
    startup: VecDeque<String>,
    panics: PanicReader,
    log: Log,
    debug: Option<Inlet>,
}

impl Output {
    pub(crate) fn new(log: Log, debug: Option<Inlet>) -> Self {
        Self {
            log,
            debug,
            ..Self::default()
        }
    }

    pub(crate) fn read(&mut self, line: &str) {
        if !self.past_handshake && !is_log_record(line) {
            if self.startup.len() == STARTUP_LINES {
                self.startup.pop_front();
            }
            self.startup.push_back(shown(line));
        }
        self.panics.read(line);
        if self.debug.as_ref().is_none_or(|it| it.take(line)) {
            self.log.push(line);
        }
    }

    /// Why the plugin may have failed to start. Nothing is collected for this afterwards.
    pub(crate) fn end_startup(&mut self) -> String {
        self.past_handshake = true;
        let lines = Vec::from(std::mem::take(&mut self.startup));
        self.panic()
            .map_or_else(|| lines.join("\n"), |panic| panic.to_string())
    }

    /// A line that only looks like a panic's first has no frames after it.
    pub(crate) fn panic(&self) -> Option<Panic> {
        self.panics
            .panic
            .clone()
            .filter(|panic| !panic.frames.is_empty())
    }
}

/// Providers log the credentials that they find in their environment even while they start.
fn is_log_record(line: &str) -> bool {
    line.starts_with('{')
        || ["[TRACE]", "[DEBUG]", "[INFO]"]
            .iter()
            .any(|level| line.contains(level))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn feed(output: &mut Output, text: &str) {
        let mut buffer = LineBuffer::default();
        for chunk in text.as_bytes().chunks(7) {
            buffer.feed(chunk, |it| output.read(it));
        }
        buffer.flush(|it| output.read(it));
    }

    #[test]
    fn a_panic_is_kept_without_the_log_lines_among_it() {
        let mut output = Output::default();
        feed(
            &mut output,
            "2020/01/01 [DEBUG] password=hunter2\n\
             panic: boom\n\
             2020/01/01 [DEBUG] login(hunter2)\n\
             goroutine 7 [running]:\n\
             main.(*T).read(0xc000, {0x1, 0x2})\n\
             \t/src/read.go:12 +0x1d\n\
             login(hunter2)\n\
             \thunter2\n",
        );
        let panic = output.panic().unwrap().to_string();
        assert_eq!(
            panic,
            "panic: boom\n  main.(*T).read\n      /src/read.go:12"
        );
    }

    #[test]
    fn a_logged_body_is_no_panic() {
        let mut output = Output::default();
        feed(&mut output, "[DEBUG] body:\npanic: hunter2\n[DEBUG] done\n");
        assert!(output.panic().is_none());
    }

    #[test]
    fn the_log_gets_whole_lines_of_a_bounded_length() {
        let log = Log::default();
        let (mut output, watch) = (Output::new(log.clone(), None), log.watch());
        let long = "x".repeat(MAX_LINE_BYTES);
        feed(&mut output, &format!("first\r\n{long}more\n"));
        assert_eq!(watch.lines(), ["first".into(), long.into()]);
    }
}
