//! The protobuf messages of plugin protocols 5 and 6, with only the fields that firma uses.
//!
//! The protocols name their calls differently, but number nearly all fields alike.

mod call;
mod function;
mod listing;
mod message;
mod reshape;
mod schema;
mod transient;

pub(crate) use call::{Call, Protocol};
pub(crate) use function::*;
pub(crate) use listing::*;
pub(crate) use message::*;
pub(crate) use reshape::*;
pub(crate) use schema::*;
pub(crate) use transient::*;
