//! Values as JSON, as the state and `jsonencode` write them.
//!
//! JSON does not tell a list from a set, so both directions take a type. Where that type is
//! dynamic, the value is wrapped with its own: `{"value": "a", "type": "string"}`.

mod decode;
mod encode;
mod types;

pub use decode::{decode, decode_implied};
pub use encode::{encode, encode_plain, quote};
pub use types::{decode_type, encode_type};
