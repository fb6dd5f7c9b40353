//! The calls about one type of one provider configuration, which go as fast as its cloud allows.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use firma_config::address::ProviderConfig;
use firma_provider::Pace;
use tokio::sync::{Mutex, Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};

use super::governor::Governor;

/// After this long, a write only waits for the cloud, and the next may start beside it.
const PATIENCE: Duration = Duration::from_secs(1);

/// Which lane a call belongs in.
pub(crate) struct Route {
    pub(crate) provider: ProviderConfig,
    pub(crate) type_name: Arc<str>,
    pub(crate) pace: Pace,
    pub(crate) is_write: bool,
}

pub(super) struct Lane {
    type_name: Arc<str>,
    pace: Pace,
    /// Bounds the calls of this lane together with those of others.
    bound: Arc<Semaphore>,
    /// Held by the first of the calls that have not been in it yet.
    entrance: Mutex<()>,
    /// Held by the call that starts next.
    head: Mutex<()>,
    freed: Notify,
    traffic: RefCell<Traffic>,
}

#[derive(Default)]
struct Traffic {
    governor: Governor,
    /// By number, when each call began that counts against the width, and whether it is a write.
    running: BTreeMap<u64, (Instant, bool)>,
    started: u64,
    throttlings_seen: usize,
}

/// The right to make one call. Dropping it tells the lane that the answer has come.
pub(super) struct Place {
    lane: Rc<Lane>,
    number: u64,
    _permit: OwnedSemaphorePermit,
}

impl Lane {
    pub(super) fn new(route: &Route, bound: Arc<Semaphore>) -> Self {
        let mut traffic = Traffic::default();
        // The buckets have filled again since an earlier walk.
        (route.pace).throttlings(&route.type_name, &mut traffic.throttlings_seen);
        Self {
            type_name: route.type_name.clone(),
            pace: route.pace.clone(),
            bound,
            entrance: Mutex::default(),
            head: Mutex::default(),
            freed: Notify::new(),
            traffic: RefCell::new(traffic),
        }
    }

    /// Waits behind all calls that came first, and then for room.
    pub(super) async fn enter(self: &Rc<Self>, is_write: bool) -> Option<Place> {
        let _first = self.entrance.lock().await;
        self.enter_again(is_write).await
    }

    /// Goes ahead of those that have not begun, since a call that tries again has only so long.
    pub(super) async fn enter_again(self: &Rc<Self>, is_write: bool) -> Option<Place> {
        let _head = self.head.lock().await;
        while let Some(until) = self.wait() {
            tokio::select! {
                biased;
                () = self.freed.notified() => {}
                () = sleep_until(until) => {}
            }
        }
        let permit = self.bound.clone().acquire_owned().await.ok()?;
        let (traffic, now) = (&mut *self.traffic.borrow_mut(), Instant::now());
        traffic.started += 1;
        traffic.running.insert(traffic.started, (now, is_write));
        traffic.governor.note_start(now);
        Some(Place {
            lane: self.clone(),
            number: traffic.started,
            _permit: permit,
        })
    }

    /// When to look again, unless a call may start now.
    fn wait(&self) -> Option<Instant> {
        let (traffic, now) = (&mut *self.traffic.borrow_mut(), Instant::now());
        self.hear_throttlings(traffic);
        let only_waits = |_: &u64, (began, is_write): &mut (Instant, bool)| {
            *is_write && *began + PATIENCE <= now
        };
        for (_, (began, _)) in traffic.running.extract_if(.., only_waits) {
            traffic.governor.note_answer(began + PATIENCE, PATIENCE);
        }
        if traffic.governor.has_room(traffic.running.len()) {
            return traffic.governor.next_start().filter(|it| *it > now);
        }
        let oldest_write = traffic.running.values().find(|(_, is_write)| *is_write);
        Some(oldest_write.map_or(now, |(began, _)| *began) + PATIENCE)
    }

    fn hear_throttlings(&self, traffic: &mut Traffic) {
        for at in (self.pace).throttlings(&self.type_name, &mut traffic.throttlings_seen) {
            let oldest = traffic.running.values().next();
            let longest = oldest.map_or(PATIENCE, |(began, _)| at - *began);
            traffic.governor.note_throttling(at, longest);
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let (traffic, now) = (&mut *self.lane.traffic.borrow_mut(), Instant::now());
        self.lane.hear_throttlings(traffic);
        if let Some((began, _)) = traffic.running.remove(&self.number) {
            traffic.governor.note_answer(now, now - began);
            self.lane.freed.notify_one();
        }
    }
}
