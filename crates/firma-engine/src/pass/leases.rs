//! The ephemeral resources that a pass has open.

use std::cell::RefCell;

use firma_config::address::ResourceInstance;
use firma_provider::Lease;
use firma_syntax::Diagnostics;
use tokio::sync::Notify;

use crate::graph::ResourceId;

/// In the order in which they were opened.
#[derive(Default)]
pub(crate) struct Leases {
    held: RefCell<Vec<HeldLease>>,
    /// Tells of a new one that will need renewing.
    added: Notify,
}

#[derive(Clone)]
pub(crate) struct HeldLease {
    pub(crate) resource: ResourceId,
    pub(crate) address: ResourceInstance,
    pub(crate) lease: Lease,
}

impl Leases {
    pub(crate) fn add(&self, held: HeldLease) {
        if held.lease.renew_at.is_some() {
            self.added.notify_one();
        }
        self.held.borrow_mut().push(held);
    }

    /// Waits until one is due, and gives it with its position.
    pub(crate) async fn due(&self) -> (usize, HeldLease) {
        loop {
            let next = self.next_due();
            let lease = next.as_ref().map(|(_, it)| it.lease.clone());
            let lease = lease.unwrap_or_default();
            tokio::select! {
                biased;
                () = self.added.notified() => {}
                () = lease.due() => if let Some(next) = next {
                    return next;
                }
            }
        }
    }

    /// Takes what came of a renewal. One that has failed is not renewed again.
    pub(crate) fn renewed(
        &self,
        position: usize,
        renewed: Result<Lease, Diagnostics>,
    ) -> Result<(), Diagnostics> {
        let lease = &mut self.held.borrow_mut()[position].lease;
        lease.renew_at = None;
        *lease = renewed?;
        Ok(())
    }

    pub(crate) fn take_all(&self) -> Vec<HeldLease> {
        self.held.take()
    }

    fn next_due(&self) -> Option<(usize, HeldLease)> {
        let held = self.held.borrow();
        let times = held.iter().enumerate();
        let times = times.filter_map(|(index, it)| Some((it.lease.renew_at?, index)));
        times.min().map(|(_, index)| (index, held[index].clone()))
    }
}
