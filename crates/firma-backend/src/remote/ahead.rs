//! A state and its journal in one round trip, since nearly every command needs all their parts.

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
}

impl ReadAhead {
    pub(super) fn new(other_slot: Option<Box<dyn Fn() -> Box<dyn Slot> + Send>>) -> Self {
        Self {
            other_slot,
            answers: None,
        }
    }

    /// As `slot` would answer.
    pub(super) fn get(&mut self, slot: &mut dyn Slot, item: Item) -> Answer {
        if let (None, Some(other_slot)) = (&self.answers, &self.other_slot) {
            let mut answers = get_all(slot, other_slot);
            // A run may be moving results from that log into the state. The order in which the
            // caller asks then matters, so only its first answer counts.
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

    /// Drops the answers, and reads all again when it is next asked.
    pub(super) fn restart(&mut self) {
        self.answers = None;
    }
}

/// The state goes through `slot` itself, which may have to remember what it has seen of it.
fn get_all(slot: &mut dyn Slot, other_slot: &dyn Fn() -> Box<dyn Slot>) -> BTreeMap<Item, Answer> {
    thread::scope(|scope| {
        let asked = [Part::Log, Part::Recent].map(Item::Journal).map(|item| {
            let mut slot = other_slot();
            thread::Builder::new().spawn_scoped(scope, move || (item, slot.get(item)))
        });
        let state = (Item::State, slot.get(Item::State));
        let parts = asked.into_iter().flatten().flat_map(|it| it.join());
        parts.chain([state]).collect()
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

    /// Which request answers a read of the state, when the log was read first and `then` done.
    fn request_for_state(has_log: bool, then: fn(&mut ReadAhead, &mut Counter)) -> u32 {
        let requests = Arc::default();
        let mut slot = Counter { requests, has_log };
        let other = slot.clone();
        let mut ahead = ReadAhead::new(Some(Box::new(move || Box::new(other.clone()))));
        ahead.get(&mut slot, Item::LOG).unwrap();
        then(&mut ahead, &mut slot);
        let state = ahead.get(&mut slot, Item::State).unwrap().unwrap();
        state.version.parse().unwrap()
    }

    #[test]
    fn an_early_answer_serves_once_and_only_if_nobody_is_writing() {
        assert!(request_for_state(false, |_, _| ()) <= 3);
        assert_eq!(request_for_state(true, |_, _| ()), 4);
        assert_eq!(request_for_state(false, |it, _| it.end()), 4);
        assert!(request_for_state(false, |it, _| it.restart()) > 3);
        let read = |it: &mut ReadAhead, slot: &mut Counter| drop(it.get(slot, Item::State));
        assert_eq!(request_for_state(false, read), 4);
    }
}
