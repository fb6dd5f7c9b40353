//! The order in which writes reach a provider, by which each finds its own lines in the log.

use std::cell::RefCell;
use std::sync::Arc;

use firma_config::address::ProviderConfig;
use firma_provider::Operation;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::activity::{ObjectKey, key};

#[derive(Default)]
pub(crate) struct Sending {
    turns: RefCell<FxHashMap<ObjectKey, Arc<Mutex<()>>>>,
    /// The providers that have not logged the start of a write, so that the order is lost.
    silent: RefCell<FxHashSet<ProviderConfig>>,
}

impl Sending {
    /// Waits until the provider has logged the start of each earlier write of this type. `None` if
    /// it does not log them.
    pub(crate) async fn turn(&self, operation: &dyn Operation) -> Option<OwnedMutexGuard<()>> {
        let turns = || self.turns.borrow_mut();
        let queue = turns().entry(key(operation, "")).or_default().clone();
        let turn = queue.lock_owned().await;
        (!self.silent.borrow().contains(operation.provider())).then_some(turn)
    }

    pub(crate) fn note_silence(&self, operation: &dyn Operation) {
        self.silent
            .borrow_mut()
            .insert(operation.provider().clone());
    }
}
