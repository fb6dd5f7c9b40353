//! Values as MessagePack, as the plugin protocol carries them.
//!
//! Both directions take a type. Where it is dynamic, the value is wrapped in a pair with its own
//! type as JSON. An unknown is extension 0, or extension 12 around a map of its refinements.

mod decode;
mod encode;
mod reader;

pub use decode::decode;
pub use encode::encode;

const REFINED_UNKNOWN: i8 = 12;
/// Providers refuse longer refinements.
const MAX_REFINEMENT_BYTES: usize = 1024;

/// The keys in the map of refinements.
mod key {
    pub(super) const IS_NULL: i64 = 1;
    pub(super) const PREFIX: i64 = 2;
    pub(super) const LOWER: i64 = 3;
    pub(super) const UPPER: i64 = 4;
    pub(super) const MIN_LENGTH: i64 = 5;
    pub(super) const MAX_LENGTH: i64 = 6;
}
