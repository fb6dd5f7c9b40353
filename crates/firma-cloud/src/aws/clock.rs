//! The time by AWS's clock. A signature is refused if its time is more than minutes off.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use firma_http::Response;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

/// The strictest services allow five minutes.
const TOLERATED_SECONDS: i64 = 4 * 60;

/// This machine's clock, set right by what a server has said. Clones share that.
#[derive(Clone, Default)]
pub(super) struct Clock(Arc<AtomicI64>);

impl Clock {
    /// How far AWS is ahead.
    pub(super) fn skew(&self) -> SignedDuration {
        SignedDuration::from_secs(self.0.load(Ordering::Relaxed))
    }

    pub(super) fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(self.skew()).unwrap_or(now)
    }

    /// Takes the time from a refusal whose own is far off. The services have many codes for that,
    /// and the answer to a `HEAD` has none.
    pub(super) fn heed(&self, response: &Response) {
        let date = response.header("date").filter(|_| is_refusal(response));
        if let Some(theirs) = date.and_then(|it| DateTimeParser::new().parse_timestamp(it).ok())
            && self.now().duration_until(theirs).as_secs().abs() > TOLERATED_SECONDS
        {
            let skew = Timestamp::now().duration_until(theirs);
            self.0.store(skew.as_secs(), Ordering::Relaxed);
        }
    }

    /// Makes an attempt that signs by this clock, and one more if it `was_refused` and the clock
    /// has been set since it began.
    pub(super) fn correcting<T>(
        &self,
        attempt: impl Fn() -> io::Result<T>,
        was_refused: impl Fn(&io::Result<T>) -> bool,
    ) -> io::Result<T> {
        let (before, outcome) = (self.skew(), attempt());
        match self.skew() != before && was_refused(&outcome) {
            true => attempt(),
            false => outcome,
        }
    }
}

/// Whether a request may have been turned away for its signature, and so has had no effect.
pub(super) fn is_refusal(response: &Response) -> bool {
    matches!(response.status, 400 | 401 | 403)
}
