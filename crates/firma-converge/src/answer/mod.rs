//! What a provider's answer says: the words of its errors, and the calls that its log shows.

pub(crate) mod blame;
pub(crate) mod body;
mod lack;
pub(crate) mod live;
pub(crate) mod log_entry;
pub(crate) mod record;
pub(crate) mod throttling;
pub(crate) mod wording;
