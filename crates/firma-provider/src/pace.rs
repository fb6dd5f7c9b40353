//! How hard a provider's cloud may be pressed, and when it has said that it is pressed too hard.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::time::Instant;

/// The pace of one provider configuration. Clones share what is noted.
#[derive(Clone)]
pub struct Pace {
    /// The most calls that may be under way at once.
    pub calls: NonZeroUsize,
    throttlings: Arc<Mutex<Vec<Throttling>>>,
}

/// When a request was refused as one too many, and for which type if that is known.
type Throttling = (Instant, Option<String>);

impl Pace {
    /// A pace at which nothing has been throttled yet.
    pub fn new(calls: NonZeroUsize) -> Self {
        let throttlings = Arc::default();
        Self { calls, throttlings }
    }

    /// Notes that the cloud has just throttled a request. With no type, it counts for all.
    pub fn note_throttling(&self, type_name: Option<String>) {
        self.lock().push((Instant::now(), type_name));
    }

    /// When requests for this type were throttled, after the first `seen` of all. Counts those in.
    pub fn throttlings(&self, type_name: &str, seen: &mut usize) -> Vec<Instant> {
        let all = self.lock();
        let new = &all[std::mem::replace(seen, all.len())..];
        let own = new
            .iter()
            .filter(|(_, it)| it.as_deref().is_none_or(|it| it == type_name));
        own.map(|(at, _)| *at).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Throttling>> {
        self.throttlings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
