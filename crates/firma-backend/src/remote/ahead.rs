//! A state and its journal in as few round trips as is safe. Nearly every command needs them all.

use std::collections::BTreeMap;
use std::{io, thread};

use firma_journal::Part;

use super::{Item, Slot, Stored};

type Answer = io::Result<Option<Stored>>;

/// Answers that have come before they were asked for. Each serves once.
pub(super) struct ReadAhead {
    /// Makes further ways to the same items, if the server is worth asking in several at once.
    other_slot: Option<Box<dyn Fn() -> Box<dyn Slot> + Send>>,
    /// `None` while nothing has been read or written.
    answers: Option<BTreeMap<Item, Answer>>,
    has_lock: bool,
}

impl ReadAhead {
    pub(super) fn new(other_slot: Option<Box<dyn Fn() -> Box<dyn Slot> + Send>>) -> Self {
        Self {
            other_slot,
            answers: None,
            has_lock: false,
        }
    }

    /// As `slot` would answer.
    pub(super) fn get(&mut self, slot: &mut dyn Slot, item: Item) -> Answer {
        if let (None, Some(other_slot)) = (&self.answers, &self.other_slot) {
            // Another run may save the state and then remove the log. Whoever has no lock, and asks
            // for the log first, would miss its results in both if the state were read too early.
            let with_state = self.has_lock || item == Item::State;
            let mut answers = get_at_once(slot, other_slot, with_state);
            // Even under the lock, a run that has none may be at work on that log.
            if matches!(answers.get(&Item::LOG), Some(Ok(Some(log))) if !log.bytes.is_empty()) {
                answers.retain(|other, _| *other == item);
            }
            self.answers = Some(answers);
        }
        let answer = self.answers.get_or_insert_default().remove(&item);
        answer.unwrap_or_else(|| slot.get(item))
    }

    /// Drops the answers, which a write may outdate.
    pub(super) fn end(&mut self) {
        self.answers = Some(BTreeMap::new());
    }

    /// Drops the answers from before the lock, and reads all again when it is next asked.
    pub(super) fn note_lock(&mut self) {
        (self.answers, self.has_lock) = (None, true);
    }
}

/// The state goes through `slot` itself, which may have to remember what it has seen of it.
fn get_at_once(
    slot: &mut dyn Slot,
    other_slot: &dyn Fn() -> Box<dyn Slot>,
    with_state: bool,
) -> BTreeMap<Item, Answer> {
    thread::scope(|scope| {
        let asked = [Part::Log, Part::Recent].map(Item::Journal).map(|item| {
            let mut slot = other_slot();
            thread::Builder::new().spawn_scoped(scope, move || (item, slot.get(item)))
        });
        let state = with_state.then(|| (Item::State, slot.get(Item::State)));
        let parts = asked.into_iter().flatten().flat_map(|it| it.join());
        parts.chain(state).collect()
    })
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use firma_state::LockInfo;

    use super::*;
    use crate::remote::Attempt;

    /// The version of each answer is the number of its request.
    #[derive(Clone)]
    struct Counter {
        requests: Arc<Mutex<u32>>,
        has_log: bool,
    }

    impl Slot for Counter {
        fn get(&mut self, item: Item) -> Answer {
            let mut requests = self.requests.lock().unwrap();
            *requests += 1;
            let (bytes, version) = (b"text".into(), requests.to_string());
            Ok((item != Item::LOG || self.has_log).then_some(Stored { bytes, version }))
        }

        fn put(&mut self, _: Item, _: &[u8], _: Option<&str>) -> io::Result<Option<String>> {
            unreachable!()
        }

        fn delete(&mut self, _: Item) -> io::Result<()> {
            unreachable!()
        }

        fn lock(&mut self, _: &LockInfo) -> io::Result<Attempt> {
            unreachable!()
        }

        fn unlock(&mut self, _: &LockInfo) -> io::Result<bool> {
            unreachable!()
        }
    }

    fn reader(has_lock: bool, has_log: bool) -> (ReadAhead, Counter) {
        let requests = Arc::default();
        let slot = Counter { requests, has_log };
        let other = slot.clone();
        let mut ahead = ReadAhead::new(Some(Box::new(move || Box::new(other.clone()))));
        if has_lock {
            ahead.note_lock();
        }
        (ahead, slot)
    }

    /// Whether a read of the state makes a request of its own.
    fn asks_for_state(ahead: &mut ReadAhead, slot: &mut Counter) -> bool {
        let before = *slot.requests.lock().unwrap();
        let state = ahead.get(slot, Item::State).unwrap().unwrap();
        state.version.parse::<u32>().unwrap() > before
    }

    #[test]
    fn the_state_is_read_after_the_log_unless_nobody_can_be_writing() {
        for (has_lock, has_log) in [(true, false), (true, true), (false, false), (false, true)] {
            let (mut ahead, mut slot) = reader(has_lock, has_log);
            ahead.get(&mut slot, Item::LOG).unwrap();
            assert_eq!(asks_for_state(&mut ahead, &mut slot), has_log || !has_lock);
            assert!(asks_for_state(&mut ahead, &mut slot));
        }
    }

    #[test]
    fn a_write_or_a_new_lock_outdates_the_early_answers() {
        for outdate in [ReadAhead::end, ReadAhead::note_lock] {
            let (mut ahead, mut slot) = reader(true, false);
            ahead.get(&mut slot, Item::LOG).unwrap();
            outdate(&mut ahead);
            assert!(asks_for_state(&mut ahead, &mut slot));
        }
    }
}
