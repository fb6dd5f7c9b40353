//! What the searches of one run tell each other about the ids in a provider's log.
//!
//! Creates that overlap share one log, so each of their searches has the others' ids as leads too.

use std::cell::RefCell;
use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_provider::Operation;
use firma_value::Value;
use rustc_hash::FxHashMap;
use tokio::time::Instant;

use super::activity::{ObjectKey, key};

/// For how long one search's read of an id stands for those of the others.
const SHARED_FOR: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct LoggedId {
    pub(crate) id: String,
    /// Whether only a general recipe found it, so that it may be any word.
    pub(crate) is_guess: bool,
}

#[derive(Default)]
pub(crate) struct LoggedIds {
    /// Who last began to read each id that has not been found since, and when.
    tried: RefCell<FxHashMap<ObjectKey, (ResourceInstance, Instant)>>,
    /// For each id that a search took from its log: its arguments, and the ids in that log.
    taken: RefCell<FxHashMap<ObjectKey, (Value, Vec<LoggedId>)>>,
}

impl LoggedIds {
    /// Whether another search is reading `id`, or has just missed it.
    pub(crate) fn have_just_tried(&self, operation: &dyn Operation, id: &str) -> bool {
        let tried = self.tried.borrow();
        (tried.get(&key(operation, id)))
            .is_some_and(|(who, when)| who != operation.address() && when.elapsed() < SHARED_FOR)
    }

    pub(crate) fn note_read(&self, operation: &dyn Operation, id: &str) {
        let attempt = (operation.address().clone(), Instant::now());
        self.tried.borrow_mut().insert(key(operation, id), attempt);
    }

    pub(crate) fn note_hit(&self, operation: &dyn Operation, id: &str) {
        self.tried.borrow_mut().remove(&key(operation, id));
    }

    pub(crate) fn note_taken(
        &self,
        operation: &dyn Operation,
        id: &str,
        config: Value,
        logged: Vec<LoggedId>,
    ) {
        (self.taken.borrow_mut()).insert(key(operation, id), (config, logged));
    }

    /// The logged ids of the search that took `id`, if it had the very same arguments. Such a twin
    /// may have taken this instance's object, and left its own, which only its log names.
    pub(crate) fn left_by_twin(
        &self,
        operation: &dyn Operation,
        id: &str,
        config: &Value,
    ) -> Vec<LoggedId> {
        let taken = self.taken.borrow();
        let twin = (taken.get(&key(operation, id))).filter(|(its, _)| its == config);
        twin.map(|(_, ids)| ids.clone()).unwrap_or_default()
    }
}
