//! Doing several downloads at once, and telling of them in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use crate::event::{Event, Tell};

const WORKERS: usize = 8;

enum Message<R> {
    Told(Event),
    Done(R),
}

/// The result of `work` for each item. `observer` hears all of one item before the next.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    observer: &mut dyn FnMut(Event),
    work: impl Fn(&T, Tell<'_>) -> R + Sync,
) -> Vec<R> {
    let (sender, receiver) = mpsc::channel();
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        for sender in vec![sender; WORKERS.min(items.len())] {
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let send = |message| drop(sender.send((index, message)));
                    let result = work(item, &|event| send(Message::Told(event)));
                    send(Message::Done(result));
                }
            });
        }
        let mut results = Vec::new();
        let mut held = BTreeMap::<usize, Vec<Message<R>>>::new();
        for (index, message) in receiver {
            match message {
                Message::Told(event @ Event::Transfer(..)) => observer(event),
                message => held.entry(index).or_default().push(message),
            }
            while let Some(due) = held.remove(&results.len()) {
                for message in due {
                    match message {
                        Message::Told(event) => observer(event),
                        Message::Done(result) => results.push(result),
                    }
                }
            }
        }
        results
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn work_overlaps_and_is_told_in_order() {
        let (items, barrier) = (Vec::from_iter(0..2 * WORKERS), Barrier::new(WORKERS));
        let event = |item: &usize| Event::Module {
            key: item.to_string(),
            dir: String::new(),
        };
        let mut heard = Vec::new();
        let results = map(&items, &mut |it| heard.push(it), |item, tell| {
            barrier.wait();
            tell(event(item));
            *item
        });
        assert_eq!(results, items);
        assert_eq!(heard, Vec::from_iter(items.iter().map(event)));
    }
}
