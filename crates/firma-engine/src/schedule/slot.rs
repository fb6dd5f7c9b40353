//! The places of which each call to a provider about an instance takes one.
//!
//! All providers share ten slots. A call to the cloud of one that has a pace goes by the lane of its
//! type instead. If the user sets `-parallelism`, every call takes one of that many slots.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::ProviderConfig;
use firma_syntax::Diagnostic;
use rustc_hash::FxHashMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::interrupt::Interrupt;
use super::lane::{Lane, Place, Route};

const USUAL_SLOTS: usize = 10;

/// The slots and the lanes of one walk.
pub(crate) struct Slots {
    shared: Arc<Semaphore>,
    cap: Option<NonZeroUsize>,
    lanes: RefCell<FxHashMap<ProviderConfig, Lanes>>,
    interrupt: Interrupt,
    halted: Interrupt,
}

/// Those of one provider configuration, by type.
struct Lanes {
    bound: Arc<Semaphore>,
    by_type: FxHashMap<Arc<str>, Rc<Lane>>,
}

impl Slots {
    pub(crate) fn new(parallelism: Option<NonZeroUsize>, interrupt: Interrupt) -> Self {
        Self {
            shared: semaphore(parallelism.map_or(USUAL_SLOTS, NonZeroUsize::get)),
            cap: parallelism,
            lanes: RefCell::default(),
            interrupt,
            halted: Interrupt::default(),
        }
    }

    /// Waits for a shared slot.
    pub(crate) async fn take(&self) -> Slot<'_> {
        Slot {
            permit: RefCell::new(self.permit().await),
            slots: self,
            lane: RefCell::default(),
            place: RefCell::default(),
        }
    }

    /// Lets no further call into a lane.
    pub(crate) fn halt(&self) {
        self.halted.raise();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.halted.is_raised() || self.interrupt.is_raised()
    }

    async fn unless_stopped(&self, entering: impl Future<Output = Option<Place>>) -> Option<Place> {
        tokio::select! {
            biased;
            () = self.halted.raised() => None,
            () = self.interrupt.raised() => None,
            place = entering => place,
        }
    }

    async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.shared.clone().acquire_owned().await.ok()
    }

    fn lane(&self, route: &Route) -> Rc<Lane> {
        let mut all = self.lanes.borrow_mut();
        let lanes = all.entry(route.provider.clone()).or_insert_with(|| Lanes {
            bound: match self.cap.is_some() {
                true => self.shared.clone(),
                false => semaphore(route.pace.calls.get()),
            },
            by_type: FxHashMap::default(),
        });
        let lane = lanes.by_type.entry(route.type_name.clone());
        lane.or_insert_with(|| Rc::new(Lane::new(route, lanes.bound.clone())))
            .clone()
    }
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)))
}

/// The error of a run that was interrupted before all its work had begun.
pub(crate) fn cancelled() -> Diagnostic {
    let detail = "The run was interrupted. All that had been started has finished.";
    Diagnostic::error("Operation cancelled", detail)
}

/// A shared slot or a place in a lane, which its holder can give up for a while.
pub(crate) struct Slot<'a> {
    slots: &'a Slots,
    permit: RefCell<Option<OwnedSemaphorePermit>>,
    /// The lane that it goes by, and whether it does so for a write.
    lane: RefCell<Option<(Rc<Lane>, bool)>>,
    place: RefCell<Option<Place>>,
}

/// What an instance can do with its [`Slot`], whatever that borrows from.
#[async_trait(?Send)]
pub(crate) trait AnySlot {
    fn release(&self) {}

    async fn retake(&self) {}

    /// Lets the next instance begin while this one only waits for its result to be stored. The
    /// next one's intent then shares that write of the journal.
    fn pass_on(&self) {}

    /// Waits for a place in a lane. False if the run has stopped meanwhile.
    async fn enter_lane(&self, _route: &Route) -> bool {
        true
    }

    /// Goes back to a shared slot, if it is in a lane.
    async fn leave_lane(&self) {}
}

#[async_trait(?Send)]
impl AnySlot for Slot<'_> {
    fn release(&self) {
        self.permit.take();
        self.place.take();
    }

    fn pass_on(&self) {
        // With `-parallelism=1`, users expect each change to end before the next begins.
        if self.slots.cap != Some(NonZeroUsize::MIN) {
            self.release();
        }
    }

    async fn retake(&self) {
        self.release();
        let lane = self.lane.borrow().clone();
        if let Some((lane, is_write)) = lane {
            self.place
                .replace(self.slots.unless_stopped(lane.enter_again(is_write)).await);
        }
        if self.place.borrow().is_none() {
            self.permit.replace(self.slots.permit().await);
        }
    }

    async fn enter_lane(&self, route: &Route) -> bool {
        self.release();
        let lane = self.slots.lane(route);
        self.place
            .replace(self.slots.unless_stopped(lane.enter(route.is_write)).await);
        self.lane.replace(Some((lane, route.is_write)));
        self.place.borrow().is_some()
    }

    async fn leave_lane(&self) {
        if self.lane.take().is_some() {
            self.retake().await;
        }
    }
}

/// For a call that is made outside the steps of a walk.
pub(crate) struct NoSlot;

impl AnySlot for NoSlot {}
