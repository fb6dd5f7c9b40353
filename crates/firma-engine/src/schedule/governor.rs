//! Learns from the cloud's answers how many calls of one kind it takes at once, and how often.
//!
//! A cloud limits a kind of request by a bucket of tokens. That bucket is empty whenever a request
//! is throttled, so the answers between two such moments give the rate at which it fills.

use std::time::Duration;

use tokio::time::Instant;

/// Many buckets hold only a few tokens, and each call past them sleeps for seconds.
const FIRST_WIDTH: f64 = 4.0;
const LEAST_WIDTH: f64 = 2.0;
/// Each round of answers doubles the width until it has both this many calls at once and this many
/// in a second. Then it adds one, so that few calls are under way when a large bucket runs dry.
const USUAL_WIDTH: f64 = 10.0;
const USUAL_RATE: f64 = 80.0;
/// An answer is quick if it takes at most this much longer than twice the quickest.
const JITTER: Duration = Duration::from_millis(50);
/// The most that the time of one call is taken for, as the first guess at the gap between calls.
const LONGEST_FIRST_GAP: Duration = Duration::from_millis(300);
const LONGEST_GAP: Duration = Duration::from_secs(10);
/// After such a pause, the bucket may have overflowed, and the answers so far tell no rate.
const IDLE: Duration = Duration::from_secs(2);
/// The gap is this much longer than the measured one, which leaves room for calls that try again.
const MARGIN: f64 = 1.1;
/// The most that one throttled request multiplies the gap by.
const BRAKING: f64 = 3.0;

pub(super) struct Governor {
    width: f64,
    quickest: Option<Duration>,
    /// There is one once a request has been throttled.
    rate: Option<Rate>,
}

struct Rate {
    gap: Duration,
    next_start: Instant,
    /// When the bucket was first seen empty, and how many calls it has let through since.
    empty_at: Instant,
    answers: u32,
    /// How many answers the gap was measured by.
    measured_by: u32,
    /// The calls that have started since then.
    calm_starts: u32,
}

impl Default for Governor {
    fn default() -> Self {
        Self {
            width: FIRST_WIDTH,
            quickest: None,
            rate: None,
        }
    }
}

impl Governor {
    /// Whether a call may join those that are `running`.
    pub(super) fn has_room(&self, running: usize) -> bool {
        (running + 1) as f64 <= self.width
    }

    /// The moment before which no call may start.
    pub(super) fn next_start(&self) -> Option<Instant> {
        self.rate.as_ref().map(|it| it.next_start)
    }

    /// Each start shortens the gap: less if that is well measured, and more the longer all goes well.
    pub(super) fn note_start(&mut self, now: Instant) {
        let Some(rate) = &mut self.rate else {
            return;
        };
        if now > rate.next_start + IDLE {
            (rate.empty_at, rate.answers) = (now, 0);
        }
        rate.next_start = now + rate.gap;
        rate.calm_starts += 1;
        let doubt = 0.4 / f64::from(rate.measured_by + 4);
        rate.gap = (rate.gap).div_f64(1.0 + doubt + f64::from(rate.calm_starts) / 5000.0);
    }

    pub(super) fn note_answer(&mut self, now: Instant, took: Duration) {
        let quickest = *self
            .quickest
            .insert(self.quickest.map_or(took, |it| it.min(took)));
        if self.width < USUAL_WIDTH.max(USUAL_RATE * quickest.as_secs_f64()) {
            self.width += 1.0;
        } else if took <= quickest * 2 + JITTER {
            self.width += 1.0 / self.width;
        }
        if let Some(rate) = self.rate.as_mut().filter(|it| now > it.empty_at + quickest) {
            rate.answers += 1;
        }
    }

    /// `longest` is how long the oldest call has been running by then.
    pub(super) fn note_throttling(&mut self, at: Instant, longest: Duration) {
        let one_call = self.quickest.unwrap_or(longest);
        let rate = match &mut self.rate {
            // The calls that were under way with the first throttled one add nothing to that news.
            Some(rate) if at <= rate.empty_at + one_call * 2 => rate,
            Some(rate) => {
                let measured = (at - rate.empty_at - one_call) / rate.answers.max(1);
                let slowest = rate.gap.max(JITTER / 10).mul_f64(BRAKING).min(LONGEST_GAP);
                rate.gap = measured.mul_f64(MARGIN).max(rate.gap).min(slowest);
                (rate.measured_by, rate.calm_starts) = (rate.answers, 0);
                rate
            }
            None => {
                self.width = (self.width / 2.0).max(LEAST_WIDTH);
                self.rate.insert(Rate {
                    gap: one_call.min(LONGEST_FIRST_GAP),
                    next_start: at,
                    empty_at: at,
                    answers: 0,
                    measured_by: 0,
                    calm_starts: 0,
                })
            }
        };
        // The provider sends that request again, and so takes the next turn.
        rate.next_start = (rate.next_start.max(at) + rate.gap).min(at + LONGEST_GAP);
    }
}
