//! Ephemeral resources, which are opened for the length of a plan or an apply.

use std::time::{Duration, SystemTime};

use firma_value::Value;

/// A provider that names a time in the past is still not asked more often than this.
const LEAST_WAIT: Duration = Duration::from_millis(100);

/// An ephemeral resource that has been opened.
#[derive(Clone)]
pub struct Opened {
    /// Its attributes.
    pub value: Value,
    /// What keeps it open.
    pub lease: Lease,
}

/// What a provider needs to renew or close an ephemeral resource.
#[derive(Clone, Default)]
pub struct Lease {
    /// Data that only the provider understands, to be handed back untouched.
    pub private: Vec<u8>,
    /// When it must be renewed, if ever.
    pub renew_at: Option<tokio::time::Instant>,
}

impl Lease {
    pub(crate) fn new(private: Vec<u8>, renew_at: Option<SystemTime>) -> Self {
        let renew_at = renew_at.and_then(|time| {
            let wait = time.duration_since(SystemTime::now()).unwrap_or_default();
            tokio::time::Instant::now().checked_add(wait.max(LEAST_WAIT))
        });
        Self { private, renew_at }
    }

    /// Returns when it is time to renew, which may be never.
    pub async fn due(&self) {
        match self.renew_at {
            Some(time) => tokio::time::sleep_until(time).await,
            None => std::future::pending().await,
        }
    }
}
