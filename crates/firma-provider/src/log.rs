//! A provider's log, kept for as long as someone watches it. It can hold secrets, and this copy
//! stays in memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// Beyond this, the oldest lines are dropped though they are watched.
const MAX_BYTES: usize = 32 << 20;

/// Where a provider sends its log, and what makes it log enough.
#[derive(Clone, Default)]
pub struct LogTap {
    /// Gets each line. While it is watched, a call returns only once its lines are there.
    pub log: Log,
    /// Variables for the provider's processes.
    pub environment: Vec<(String, String)>,
}

/// The lines of all calls of one provider, mixed as they were written. Clones share them.
#[derive(Clone, Default)]
pub struct Log(Arc<(Mutex<Lines>, Notify, Option<Screen>)>);

type Screen = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
struct Lines {
    kept: VecDeque<Arc<str>>,
    bytes: usize,
    /// The number of the first line that is kept.
    first: usize,
    /// How many watches begin at each line.
    watches: BTreeMap<usize, usize>,
}

impl Log {
    /// A log that shows every line to `screen`, whether it is watched or not.
    pub fn screened(screen: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new((
            Mutex::default(),
            Notify::new(),
            Some(Box::new(screen)),
        )))
    }

    /// Adds a line: plain text or a JSON object, without its line end.
    pub fn push(&self, line: &str) {
        if let Some(screen) = &self.0.2 {
            screen(line);
        }
        let mut lines = self.lock();
        if lines.watches.is_empty() {
            return;
        }
        lines.bytes += size(line);
        lines.kept.push_back(line.into());
        while lines.bytes > MAX_BYTES && lines.drop_first() {}
        self.0.1.notify_waiters();
    }

    /// Keeps the lines from now on, until the watch is dropped.
    pub fn watch(&self) -> LogWatch {
        let mut lines = self.lock();
        let start = lines.first + lines.kept.len();
        *lines.watches.entry(start).or_default() += 1;
        let log = self.clone();
        LogWatch { log, start }
    }

    pub(crate) fn is_watched(&self) -> bool {
        !self.lock().watches.is_empty()
    }

    fn lock(&self) -> MutexGuard<'_, Lines> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lines {
    fn drop_first(&mut self) -> bool {
        let Some(line) = self.kept.pop_front() else {
            return false;
        };
        self.bytes -= size(&line);
        self.first += 1;
        true
    }
}

fn size(line: &str) -> usize {
    line.len() + 2 * size_of::<Arc<str>>()
}

/// The part of a log since some moment.
pub struct LogWatch {
    log: Log,
    start: usize,
}

impl LogWatch {
    /// The lines so far, oldest first.
    pub fn lines(&self) -> Vec<Arc<str>> {
        let lines = self.log.lock();
        let skipped = self.start.saturating_sub(lines.first);
        lines.kept.range(skipped..).cloned().collect()
    }

    /// Waits for the lines after the first `seen`, and counts them in. `None` once some of those
    /// have been dropped for lack of room.
    pub async fn more(&self, seen: &mut usize) -> Option<Vec<Arc<str>>> {
        loop {
            let pushed = self.log.0.1.notified();
            let new: Vec<_> = {
                let lines = self.log.lock();
                let skipped = (self.start + *seen).checked_sub(lines.first)?;
                lines.kept.range(skipped..).cloned().collect()
            };
            *seen += new.len();
            if !new.is_empty() {
                return Some(new);
            }
            pushed.await;
        }
    }

    /// Whether its first lines have been dropped for lack of room.
    pub fn is_incomplete(&self) -> bool {
        self.start < self.log.lock().first
    }
}

impl Drop for LogWatch {
    fn drop(&mut self) {
        let mut lines = self.log.lock();
        match lines.watches.get_mut(&self.start) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(lines.watches.remove(&self.start)),
        }
        let needed = lines.watches.keys().next().copied().unwrap_or(usize::MAX);
        while lines.first < needed && lines.drop_first() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_sees_only_its_own_time() {
        let log = Log::default();
        log.push("unwatched");
        let first = log.watch();
        log.push("one");
        let second = log.watch();
        log.push("two");
        assert_eq!(first.lines(), ["one".into(), "two".into()]);
        drop(first);
        assert_eq!(second.lines(), ["two".into()]);
        assert!(!second.is_incomplete());
        drop(second);
        assert_eq!(log.lock().bytes, 0);
    }

    #[test]
    fn a_watch_that_has_lost_lines_says_so() {
        let log = Log::default();
        let watch = log.watch();
        let line = "x".repeat(MAX_BYTES / 4);
        (0..5).for_each(|_| log.push(&line));
        assert_eq!((watch.lines().len(), watch.is_incomplete()), (3, true));
    }
}
