//! The `-parallelism` places, of which each call to a provider about an instance takes one.

use std::cell::RefCell;

use async_trait::async_trait;
use tokio::sync::{Semaphore, SemaphorePermit};

/// One of the `-parallelism` places, which its holder can give up for a while.
pub(crate) struct Slot<'a> {
    slots: &'a Semaphore,
    permit: RefCell<Option<SemaphorePermit<'a>>>,
}

impl<'a> Slot<'a> {
    pub(crate) fn new(slots: &'a Semaphore, permit: SemaphorePermit<'a>) -> Self {
        let permit = RefCell::new(Some(permit));
        Self { slots, permit }
    }
}

/// What an instance can do with its [`Slot`], whatever that borrows from.
#[async_trait(?Send)]
pub(crate) trait AnySlot {
    fn release(&self);
    async fn retake(&self);
}

#[async_trait(?Send)]
impl AnySlot for Slot<'_> {
    fn release(&self) {
        self.permit.take();
    }

    async fn retake(&self) {
        self.release();
        let permit = self.slots.acquire().await;
        self.permit.replace(permit.ok());
    }
}

/// For a call that is made outside the steps of a walk.
pub(crate) struct NoSlot;

#[async_trait(?Send)]
impl AnySlot for NoSlot {
    fn release(&self) {}

    async fn retake(&self) {}
}
