//! Asking a run to stop.

use std::sync::Arc;

use tokio::sync::watch;

/// Once raised, no new step starts. Calls that were already sent finish, and are recorded.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<watch::Sender<bool>>);

impl Interrupt {
    /// Asks the run to stop. It may be called from any thread.
    pub fn raise(&self) {
        self.0.send_replace(true);
    }

    /// Whether the run has been asked to stop.
    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Returns when the run is asked to stop.
    pub async fn raised(&self) {
        // The only error is a dropped sender, and `self` holds it.
        let _ = self.0.subscribe().wait_for(|raised| *raised).await;
    }
}
