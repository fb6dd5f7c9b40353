//! Keeps apart the writes that would undo each other in a shared collection.
//!
//! An owner writes a collection alone. Its siblings may write side by side, but none makes a member
//! while another removes it.

use std::cell::RefCell;
use std::sync::Arc;

use firma_provider::Operation;
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use super::collection::CollectionId;
use super::footprint::Footprint;

#[derive(Default)]
pub(super) struct Turns {
    locks: RefCell<FxHashMap<CollectionId, Arc<RwLock<()>>>>,
    adding: Busy,
    removing: Busy,
    ended: Notify,
}

/// How many writes are under way for each member.
#[derive(Default)]
struct Busy(RefCell<FxHashMap<String, usize>>);

/// Lasts until it is dropped.
pub(super) struct Turn<'a> {
    turns: &'a Turns,
    footprint: Footprint,
    _locks: Vec<Lock>,
}

enum Lock {
    Alone { _guard: OwnedRwLockWriteGuard<()> },
    Shared { _guard: OwnedRwLockReadGuard<()> },
}

impl Turns {
    /// Waits until no write under way conflicts with `footprint`. All take the collections in one
    /// order, and then their members at once, so none waits in a circle.
    pub(super) async fn take(&self, footprint: Footprint, operation: &dyn Operation) -> Turn<'_> {
        let (mut locks, mut has_waited) = (Vec::new(), false);
        let mut give_way = || {
            // Whoever has the turn may need a slot to finish.
            operation.release_slot();
            has_waited = true;
        };
        for (id, is_alone) in &footprint.collections {
            let lock = (self.locks.borrow_mut().entry(id.clone()).or_default()).clone();
            let is_free = match is_alone {
                true => lock.try_write().is_ok(),
                false => lock.try_read().is_ok(),
            };
            if !is_free {
                give_way();
            }
            locks.push(match is_alone {
                true => Lock::Alone {
                    _guard: lock.write_owned().await,
                },
                false => Lock::Shared {
                    _guard: lock.read_owned().await,
                },
            });
        }
        while footprint.adds.iter().any(|it| self.removing.has(it))
            || footprint.removes.iter().any(|it| self.adding.has(it))
        {
            give_way();
            self.ended.notified().await;
        }
        footprint.adds.iter().for_each(|it| self.adding.enter(it));
        (footprint.removes.iter()).for_each(|it| self.removing.enter(it));
        let turn = Turn {
            turns: self,
            footprint,
            _locks: locks,
        };
        if has_waited {
            operation.retake_slot().await;
        }
        turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (turns, footprint) = (self.turns, &self.footprint);
        footprint.adds.iter().for_each(|it| turns.adding.leave(it));
        (footprint.removes.iter()).for_each(|it| turns.removing.leave(it));
        turns.ended.notify_waiters();
    }
}

impl Busy {
    fn has(&self, member: &str) -> bool {
        self.0.borrow().get(member).is_some_and(|it| *it > 0)
    }

    fn enter(&self, member: &str) {
        *self.0.borrow_mut().entry(member.into()).or_default() += 1;
    }

    fn leave(&self, member: &str) {
        if let Some(count) = self.0.borrow_mut().get_mut(member) {
            *count -= 1;
        }
    }
}
