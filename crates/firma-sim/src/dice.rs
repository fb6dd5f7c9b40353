//! The one source of chance.

use std::cell::RefCell;
use std::ops::Range;
use std::time::Duration;

pub(crate) struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    pub(crate) fn number(&self) -> u64 {
        self.0.borrow_mut().u64(..)
    }

    pub(crate) fn within(&self, range: Range<usize>) -> usize {
        self.0.borrow_mut().usize(range)
    }

    pub(crate) fn chance(&self, percent: usize) -> bool {
        self.within(0..100) < percent
    }

    pub(crate) fn millis(&self, range: Range<u64>) -> Duration {
        Duration::from_millis(self.0.borrow_mut().u64(range))
    }

    pub(crate) fn pick<'a, T>(&self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.within(0..items.len().max(1)))
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&self, items: [T; N]) -> T {
        items[self.within(0..N)]
    }
}
