//! The providers' lines for a person who debugs them, without the secrets that firma knows.
//!
//! A provider logs the cloud's answer before it hands over the object, and only the object says
//! which parts are secret. So a line waits for the calls that may yet bring a secret.

mod entry;
mod levels;
mod secrets;

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use firma_environment::Environment;
use firma_value::Value;
use firma_value::schema::Block;
use log::{Level, log_enabled};
use tokio::time::{Instant, sleep};

use self::entry::Entry;
use self::levels::Levels;
use self::secrets::KnownSecrets;
pub use levels::log_level;

/// The target of the records that hold a provider's lines. Each message is a JSON object, with
/// `@level`, `@message`, `@module`, `@timestamp` and the provider's own fields.
pub const LOG_TARGET: &str = "provider";

/// A call that hangs is what a log is often wanted for, so no line waits longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Beyond this, the oldest lines wait no longer.
const MAX_WAITING_BYTES: usize = 256 << 20;

/// The log of all providers of a run. Clones share it.
#[derive(Clone)]
pub struct DebugLog {
    level: Level,
    state: Arc<Mutex<State>>,
}

struct State {
    secrets: KnownSecrets,
    waiting: VecDeque<Waiting>,
    bytes: usize,
    /// Numbers the lines and the holds in the order in which they came.
    count: u64,
    holds: BTreeSet<u64>,
    write: Box<dyn Fn(Level, String) + Send>,
}

struct Waiting {
    number: u64,
    since: Instant,
    bytes: usize,
    entry: Entry,
}

/// While it lives, new lines wait.
pub(crate) struct Hold {
    log: DebugLog,
    number: u64,
}

/// Takes the lines of one process.
#[derive(Clone)]
pub(crate) struct Inlet {
    log: DebugLog,
    module: String,
    pub(crate) levels: Levels,
}

impl DebugLog {
    /// A log, if the process has a logger that takes records for [`LOG_TARGET`].
    pub(crate) fn if_wanted(environment: &Environment) -> Option<Self> {
        let is_wanted = |level: &Level| log_enabled!(target: LOG_TARGET, *level);
        let level = Level::iter().filter(is_wanted).last()?;
        let write = |level, line| log::log!(target: LOG_TARGET, level, "{line}");
        Some(Self::new(level, environment, write))
    }

    fn new(
        level: Level,
        environment: &Environment,
        write: impl Fn(Level, String) + Send + 'static,
    ) -> Self {
        let state = Arc::new(Mutex::new(State {
            secrets: KnownSecrets::of(environment),
            waiting: VecDeque::new(),
            bytes: 0,
            count: 0,
            holds: BTreeSet::new(),
            write: Box::new(write),
        }));
        Self { level, state }
    }

    /// Hides from now on the marked parts of `value`, and those that `schema` calls sensitive or
    /// write-only.
    pub fn confide(&self, value: &Value, schema: Option<&Block>) {
        self.lock().secrets.note(value, schema);
    }

    /// Hides from now on all of `value`.
    pub fn confide_all(&self, value: &Value) {
        self.lock().secrets.note_all(value);
    }

    /// Hides from now on what looks like a credential in a provider's configuration.
    pub(crate) fn confide_credentials(&self, config: &Value) {
        self.lock().secrets.note_credentials(config);
    }

    /// For the time of a call whose answer may bring a secret.
    pub(crate) fn hold(&self) -> Hold {
        let mut state = self.lock();
        let number = state.next_number();
        state.holds.insert(number);
        let log = self.clone();
        Hold { log, number }
    }

    /// For a process of `program`, which is to log at the `needed` levels for firma's own sake.
    pub(crate) fn inlet(
        &self,
        program: &str,
        environment: &Environment,
        needed: &[(String, String)],
    ) -> Inlet {
        Inlet {
            log: self.clone(),
            module: format!("provider.{program}"),
            levels: Levels::new(self.level, environment, needed),
        }
    }

    /// Writes the lines that have waited too long. It never returns.
    pub(crate) async fn keep_time(self) {
        loop {
            sleep(Duration::from_secs(1)).await;
            self.lock().write_due();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for DebugLog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("DebugLog")
    }
}

impl State {
    fn next_number(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    fn write_due(&mut self) {
        while let Some(first) = self.waiting.front() {
            let is_held = self.holds.first().is_some_and(|it| *it < first.number);
            if is_held && first.since.elapsed() < LONGEST_WAIT && self.bytes <= MAX_WAITING_BYTES {
                return;
            }
            if let Some(Waiting { bytes, entry, .. }) = self.waiting.pop_front() {
                self.bytes -= bytes;
                (self.write)(entry.level, entry.without(&self.secrets));
            }
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut state = self.log.lock();
        state.holds.remove(&self.number);
        state.write_due();
    }
}

impl Inlet {
    /// Takes a line of the process's log. Tells whether firma would also have had it with no
    /// debugging, so that the evidence is the same at any level.
    pub(crate) fn take(&self, line: &str) -> bool {
        let entry = Entry::parse(line, &self.module);
        let is_needed = self.levels.firma_needs(entry.module(), entry.level);
        self.offer(entry, line.len());
        is_needed
    }

    /// Takes a line that the process has printed past its log.
    pub(crate) fn take_printed(&self, line: &str) {
        self.offer(Entry::plain(Level::Warn, line, &self.module), line.len());
    }

    fn offer(&self, entry: Entry, bytes: usize) {
        if !self.levels.user_wants(entry.module(), entry.level) {
            return;
        }
        let mut state = self.log.lock();
        let (number, since) = (state.next_number(), Instant::now());
        state.bytes += bytes;
        state.waiting.push_back(Waiting {
            number,
            since,
            bytes,
            entry,
        });
        state.write_due();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, channel};

    use super::*;

    fn open() -> (DebugLog, Inlet, Receiver<String>) {
        let (environment, (sender, lines)) = (Environment::default(), channel());
        let write = move |_, line: String| {
            let entry: serde_json::Value = serde_json::from_str(&line).unwrap();
            sender
                .send(entry["@message"].as_str().unwrap().into())
                .unwrap();
        };
        let log = DebugLog::new(Level::Debug, &environment, write);
        let inlet = log.inlet("p", &environment, &[]);
        (log, inlet, lines)
    }

    #[test]
    fn a_line_waits_for_the_calls_that_were_under_way_and_for_no_later_one() {
        let (log, inlet, lines) = open();
        inlet.take("before");
        let first = log.hold();
        inlet.take("made hunter2");
        let _second = log.hold();
        inlet.take("later");
        assert_eq!(Vec::from_iter(lines.try_iter()), ["before"]);
        log.confide_all(&Value::from("hunter2"));
        drop(first);
        assert_eq!(Vec::from_iter(lines.try_iter()), ["made (secret value)"]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_that_hangs_does_not_keep_its_lines() {
        let (log, inlet, lines) = open();
        let _hold = log.hold();
        tokio::spawn(log.clone().keep_time());
        inlet.take("dialing");
        sleep(LONGEST_WAIT / 2).await;
        assert!(lines.try_recv().is_err());
        sleep(LONGEST_WAIT).await;
        assert_eq!(lines.try_recv().unwrap(), "dialing");
    }
}
