//! Taking a state's lock.

use std::time::Duration;

use firma_backend::Place;
use firma_state::{LockInfo, Store, StoreError};
use firma_syntax::Diagnostic;
use tokio::time::{Instant, sleep};

use super::Opener;
use crate::observer::News;

/// What the holder of the lock is doing, in Terraform's words.
pub(crate) const PLANNING: &str = "OperationTypePlan";
pub(crate) const APPLYING: &str = "OperationTypeApply";

/// The pause between two tries grows with the wait, from the first of these to the second.
const RETRY: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(3)];

/// How a lock is taken.
#[derive(Clone, Copy)]
pub struct Locking {
    /// What others are told that the holder does.
    pub operation: &'static str,
    /// How long to wait for it.
    pub patience: Duration,
}

impl Opener {
    pub(super) async fn lock(
        &self,
        place: &Place,
        store: &dyn Store,
        locking: Option<Locking>,
    ) -> Result<(), Diagnostic> {
        let Some(locking) = locking else {
            return Ok(());
        };
        let waiting = self.wait_for_lock(place, store, locking);
        self.interrupts.unless_raised(waiting).await?
    }

    /// Waits for as long as the user allows, and in any case for a killed run that is finishing.
    async fn wait_for_lock(
        &self,
        place: &Place,
        store: &dyn Store,
        locking: Locking,
    ) -> Result<(), Diagnostic> {
        let start = Instant::now();
        let (mut told_of_killed, mut looks_again) = (None, true);
        loop {
            let Err(error) = store.lock(locking.operation).await else {
                return Ok(());
            };
            let failure = Diagnostic::error("Error acquiring the state lock", error.to_string());
            let StoreError::Locked { holder, .. } = &error else {
                return Err(failure);
            };
            let is_killed = holder.as_deref().is_some_and(is_finishing);
            looks_again |= is_killed;
            if is_killed || start.elapsed() < locking.patience {
                if told_of_killed.replace(is_killed) != Some(is_killed) {
                    self.observer.hear(match is_killed {
                        true => News::WaitsForKilledRun,
                        false => News::WaitsForLock,
                    });
                }
            // One more look, since the holder may be in the midst of being killed or letting go.
            } else if !std::mem::take(&mut looks_again) {
                return Err(failure.hint(way_in(place, holder.as_deref())));
            }
            pause(start).await;
        }
    }
}

/// Whether a run really keeps others out.
pub(super) fn has_lock(place: &Place, locking: Option<Locking>) -> bool {
    place.is_private() || (locking.is_some() && place.has_lock())
}

pub(super) async fn pause(waiting_since: Instant) {
    let [shortest, longest] = RETRY;
    sleep((waiting_since.elapsed() / 10).clamp(shortest, longest)).await;
}

fn way_in(place: &Place, holder: Option<&LockInfo>) -> String {
    let wait = "Wait for that run to end, as -lock-timeout=10m would.";
    let id = holder.and_then(|it| shlex::try_quote(&it.id).ok().filter(|_| !it.id.is_empty()));
    match id {
        Some(id) if place.file().is_none() && !id.contains(char::is_control) => {
            format!("{wait} If you are sure that it is dead, run \"firma force-unlock {id}\".")
        }
        _ => wait.into(),
    }
}

/// The command line's apply outlives its parent only to finish the calls that it has sent.
pub(super) fn is_finishing(holder: &LockInfo) -> bool {
    holder.operation == APPLYING && holder.has_lost_its_parent()
}
