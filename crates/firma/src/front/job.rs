//! Makes the front's process group and the run's behave as one job of the shell.
//!
//! The run is in the background until it, or a provider's credential helper, uses the terminal.
//! The kernel stops it then, and the front lends it the terminal and lets it go on.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::thread::sleep;
use std::time::Duration;

use libc::{SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, c_int, pid_t};

use super::signal_set::suffer;

/// The kernel does not stop a job whose shell is gone. Its run then asks for the terminal again
/// and again, at this pace.
const RETRY: Duration = Duration::from_millis(100);

pub(super) fn controlling_terminal() -> Option<File> {
    File::open("/dev/tty").ok()
}

pub(super) struct Job {
    own_group: pid_t,
    run_group: pid_t,
    terminal: Option<File>,
}

impl Job {
    pub(super) fn new(run_group: pid_t, terminal: Option<File>) -> Self {
        Self {
            // SAFETY: `getpgrp` touches no memory.
            own_group: unsafe { libc::getpgrp() },
            run_group,
            terminal,
        }
    }

    /// Passes on Ctrl-Z. The front stops once the run has.
    pub(super) fn suspend(&self) {
        signal_group(self.run_group, SIGTSTP);
    }

    /// Answers the news that `signal` has stopped the run.
    pub(super) fn follow_stop(&self, signal: c_int) {
        match signal {
            SIGTTIN | SIGTTOU if self.move_terminal(self.own_group, self.run_group) => {}
            SIGTTIN | SIGTTOU => {
                self.stop_own_group(signal);
                sleep(RETRY);
            }
            // Ctrl-Z went to the run alone, and the rest of a pipeline has not heard of it.
            SIGTSTP if self.reclaim_terminal() => self.stop_own_group(signal),
            SIGTSTP => suffer(signal),
            // Whoever sent `SIGSTOP` decides when the run goes on.
            _ => return,
        }
        signal_group(self.run_group, SIGCONT);
    }

    /// Takes the terminal back, and says whether the run had it.
    pub(super) fn reclaim_terminal(&self) -> bool {
        self.move_terminal(self.run_group, self.own_group)
    }

    /// Returns when the job is continued.
    fn stop_own_group(&self, signal: c_int) {
        signal_group(0, signal);
        // Only a signal that the front blocks has not stopped it by now.
        if signal != SIGTTIN {
            suffer(signal);
        }
    }

    /// Does nothing unless `from` is in the foreground.
    fn move_terminal(&self, from: pid_t, to: pid_t) -> bool {
        let descriptor = self.terminal.as_ref().map(File::as_raw_fd);
        // SAFETY: the descriptor is open, and neither call touches memory.
        descriptor.is_some_and(|it| unsafe {
            libc::tcgetpgrp(it) == from && libc::tcsetpgrp(it, to) == 0
        })
    }
}

/// Group 0 is the caller's. A group that has ended is no error.
fn signal_group(group: pid_t, signal: c_int) {
    // SAFETY: `killpg` touches no memory.
    unsafe { libc::killpg(group, signal) };
}
