//! Types, values, conversion, codecs and schemas. Never does I/O.
//!
//! A [`Value`] is immutable and cheap to clone. It has a [`Type`], may be null or unknown, and may
//! carry [`Marks`]. Nothing outside this crate sees how a value is stored.

mod codec;
mod convert;
pub mod json;
mod marks;
pub mod msgpack;
mod number;
mod path;
pub mod schema;
mod secrets;
mod serialize;
mod types;
mod unify;
mod value;

pub use codec::MAX_DEPTH;
pub use convert::convert;
pub use marks::Marks;
pub use number::{Number, NumberError};
pub use path::{Path, PathError, Step};
pub use secrets::{HIDDEN, Secrets, hide};
pub use types::{ObjectType, TupleType, Type};
pub use unify::unify;
pub use value::{Bound, Entries, Extent, Refinements, Value, View};
