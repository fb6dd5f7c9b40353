//! Expressions, templates, functions and decoding. Knows nothing of resources.

pub mod functions;

pub use functions::{Environment, Functions};
