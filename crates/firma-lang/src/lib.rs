//! Expressions, templates, functions and decoding. Knows nothing of resources.
//!
//! An [`Evaluator`] gives the value of an expression, or of a body under a schema, and asks a
//! [`Scope`] what each reference stands for. No message shows a sensitive or ephemeral value, or
//! the keys of one.

mod constraint;
mod decode;
mod eval;
mod evaluator;
pub mod functions;
pub mod provided;

pub use constraint::TypeConstraint;
pub use decode::{BodyPart, body_expressions, body_parts, body_traversals, locate};
pub use eval::{MAX_ITERATIONS, MAX_TEXT_BYTES, Memo};
pub use evaluator::{Evaluator, Scope, decode_alone, evaluate_alone, evaluate_constant};
pub use functions::{FunctionSettings, Functions};
