//! Signals for a process of one thread, which blocks them and takes them in turn.

use std::io;

use libc::c_int;

pub(super) struct SignalSet(libc::sigset_t);

impl SignalSet {
    pub(super) fn of(signals: &[c_int]) -> Self {
        // SAFETY: a set holds only integers, and these calls write only to the set.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&raw mut set);
            for signal in signals {
                libc::sigaddset(&raw mut set, *signal);
            }
            Self(set)
        }
    }

    /// Blocks these signals too, and returns the set that was blocked before.
    pub(super) fn block(&self) -> Self {
        self.mask(libc::SIG_BLOCK)
    }

    /// Blocks exactly these signals.
    pub(super) fn restore(&self) {
        self.mask(libc::SIG_SETMASK);
    }

    /// The next of these signals, which must be blocked.
    pub(super) fn wait(&self) -> io::Result<c_int> {
        let mut signal = 0;
        // SAFETY: both arguments outlive the call.
        match unsafe { libc::sigwait(&raw const self.0, &raw mut signal) } {
            0 => Ok(signal),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    fn mask(&self, how: c_int) -> Self {
        let mut before = Self::of(&[]);
        // SAFETY: both sets outlive the call, which fails only for an unknown `how`.
        unsafe { libc::sigprocmask(how, &raw const self.0, &raw mut before.0) };
        before
    }
}

/// `disposition` is `SIG_DFL` or `SIG_IGN`.
pub(super) fn set_disposition(signal: c_int, disposition: libc::sighandler_t) {
    // SAFETY: neither of the two installs a handler.
    unsafe { libc::signal(signal, disposition) };
}

/// Lets `signal` stop or end this process now, even if it is blocked.
pub(crate) fn suffer(signal: c_int) {
    // SAFETY: `raise` touches no memory.
    unsafe { libc::raise(signal) };
    SignalSet::of(&[signal]).mask(libc::SIG_UNBLOCK).restore();
}
