//! The engine's side of collections that several blocks manage.
//!
//! The rules are in [`firma_converge::ownership`], and only this folder asks for them. It turns
//! instances and changes into plain values, and makes the calls that the answers need.

mod claims;
mod handovers;
mod participants;
mod review;
mod writes;

pub(crate) use claims::Claims;
pub(crate) use handovers::order_handovers;
pub use review::Review;
pub(crate) use review::review;
pub(crate) use writes::Sharing;
