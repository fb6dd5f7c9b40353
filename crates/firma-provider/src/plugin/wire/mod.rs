//! The protobuf messages of plugin protocols 5 and 6, with only the fields that firma uses.
//!
//! The protocols name their calls differently, but number nearly all fields alike.

mod call;
mod message;
mod reshape;
mod schema;

pub(crate) use call::{Call, Protocol};
pub(crate) use message::*;
pub(crate) use reshape::*;
pub(crate) use schema::*;
