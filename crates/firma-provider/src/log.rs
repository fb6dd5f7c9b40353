//! Lines picked from a provider's log. They can hold secrets, and stay in memory.

use std::fmt;
use std::sync::Arc;

/// Picks lines of a provider's log. It sees each as written: plain text, or a JSON object.
pub type LogFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// The picked lines, oldest first, up to 1 MiB. `Debug` does not show them.
#[derive(Clone, Default)]
pub struct LogLines {
    lines: Vec<String>,
    bytes: usize,
    incomplete: bool,
}

impl LogLines {
    const MAX_BYTES: usize = 1 << 20;

    /// Adds a line, if there is room.
    pub fn push(&mut self, line: &str) {
        let size = line.len() + size_of::<String>();
        if self.bytes + size > Self::MAX_BYTES {
            self.incomplete = true;
        } else {
            self.bytes += size;
            self.lines.push(line.to_owned());
        }
    }

    /// The lines, without their line ends.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Whether lines were left out for lack of room.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }
}

impl fmt::Debug for LogLines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "LogLines({} lines)", self.lines.len())
    }
}
