//! Asking a run to stop.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

use crate::engine::Engine;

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

impl Engine {
    /// Does `work` to its end, and passes a cancellation on to the providers meanwhile.
    pub(crate) async fn cancellable<T>(&self, work: impl Future<Output = T>) -> T {
        let passing_on = async {
            self.cancel.raised().await;
            self.providers.stop().await;
            pending().await
        };
        tokio::select! {
            biased;
            never = passing_on => never,
            result = work => result,
        }
    }
}
