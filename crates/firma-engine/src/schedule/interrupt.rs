//! Asking a run to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

/// Once raised, no new step starts. Calls that were already sent finish, and are recorded.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<Signal>);

/// Not a `watch` channel, which wakes its waiters in a random order: simulations must replay.
#[derive(Debug, Default)]
struct Signal {
    is_raised: AtomicBool,
    waiters: Notify,
}

impl Interrupt {
    /// Asks the run to stop. It may be called from any thread.
    pub fn raise(&self) {
        self.0.is_raised.store(true, Ordering::SeqCst);
        self.0.waiters.notify_waiters();
    }

    /// Whether the run has been asked to stop.
    pub fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::SeqCst)
    }

    /// Returns when the run is asked to stop.
    pub async fn raised(&self) {
        // It hears of every raise from its creation on, so none can slip past the check.
        let raised = self.0.waiters.notified();
        if !self.is_raised() {
            raised.await;
        }
    }
}
