//! Waiting: jittered backoff within a budget, told to the user.

use std::sync::Arc;
use std::time::Duration;

use firma_provider::{Cause, Notice, Repair};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout};

use super::Call;

/// How long reads may take to show a write that was made.
pub(crate) const READ_BUDGET: Duration = Duration::from_secs(120);
/// How long to look where it is as likely that there is nothing to find.
pub(crate) const SHORT_BUDGET: Duration = Duration::from_secs(30);
/// How long a refused write is sent again.
pub(crate) const RESEND_BUDGET: Duration = Duration::from_secs(300);

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_DELAY: Duration = Duration::from_secs(8);

/// A wait that has been announced. It ends with [`Self::settled`] or [`Self::gave_up`].
pub(crate) struct Wait<'a> {
    call: &'a Call<'a>,
    cause: Cause,
    budget: Duration,
    started: Instant,
    delay: Duration,
    attempts: u32,
}

impl<'a> Wait<'a> {
    /// `usual` is the budget, unless the user has set a timeout.
    pub(crate) fn begin(call: &'a Call<'a>, cause: Cause, usual: Duration) -> Self {
        Self::lasting(call, cause, call.shared.budget(usual))
    }

    /// A wait whose `budget` already heeds the user's timeout.
    pub(crate) fn lasting(call: &'a Call<'a>, cause: Cause, budget: Duration) -> Self {
        call.operation.tell(Notice::Waiting {
            cause: cause.clone(),
            budget,
        });
        Self {
            call,
            cause,
            budget,
            started: Instant::now(),
            delay: FIRST_DELAY,
            attempts: 0,
        }
    }

    pub(crate) fn waited(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn is_half_spent(&self) -> bool {
        self.waited() >= self.budget / 2
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Sleeps until the next attempt, without a parallelism slot, and counts it. False if the
    /// budget is spent or the run is interrupted. The last attempt is at the end of the budget.
    pub(crate) async fn pause(&mut self) -> bool {
        let left = self.budget.saturating_sub(self.waited());
        if left.is_zero() {
            return false;
        }
        let delay = self.call.shared.jitter(self.delay).min(left);
        self.delay = self.delay.mul_f64(1.5).min(LONGEST_DELAY);

        self.call.operation.release_slot();
        self.call.unless_interrupted(sleep(delay)).await;
        self.call.operation.retake_slot().await;
        let goes_on = !self.call.is_interrupted().await;
        self.attempts += u32::from(goes_on);
        goes_on
    }

    /// Waits for the head of `queue`, without a parallelism slot, and at most to the budget's end.
    pub(crate) async fn queue(&self, queue: Arc<Mutex<()>>) -> Option<OwnedMutexGuard<()>> {
        let left = self.budget.saturating_sub(self.waited());
        self.call.operation.release_slot();
        let head = (self.call).unless_interrupted(timeout(left, queue.lock_owned()));
        let head = head.await.and_then(Result::ok);
        self.call.operation.retake_slot().await;
        head
    }

    /// Counts an attempt that is made without a pause.
    pub(crate) fn count_attempt(&mut self) {
        self.attempts += 1;
    }

    pub(crate) fn settled(self, repair: Repair) {
        self.call.operation.tell(Notice::Settled {
            waited: self.waited(),
            attempts: self.attempts,
            cause: self.cause,
            repair,
        });
    }

    pub(crate) fn gave_up(self) {
        self.call.operation.tell(Notice::GaveUp {
            waited: self.waited(),
            attempts: self.attempts,
            cause: self.cause,
        });
    }
}
