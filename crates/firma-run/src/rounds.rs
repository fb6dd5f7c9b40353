//! What a run carries from one round of a change to the next.

use std::time::Duration;

use firma_engine::Earlier;

use crate::request::Request;

/// For how long a provider may go on deferring after the last round's writes. A new kind of
/// Kubernetes object takes a moment to be served.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
pub(crate) const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// One change, from its first plan on.
pub(crate) struct Rounds {
    pub(crate) request: Request,
    /// That of the first plan, so that `plantimestamp()` has one value.
    pub(crate) timestamp: String,
    pub(crate) earlier: Earlier,
}
