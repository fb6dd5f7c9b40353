//! For the functions whose result can be far larger than their arguments, and so must be refused
//! before it is built.

use super::call::failed;
use super::signature::Outcome;
use crate::eval::{MAX_ELEMENTS, MAX_TEXT_BYTES};

/// Fails if a result with this many bytes of text would be too large.
pub(super) fn for_text(bytes: usize) -> Outcome<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    let limit = MAX_TEXT_BYTES >> 20;
    Err(failed(format!(
        "the result would pass the limit of {limit} MiB of text"
    )))
}

/// Fails if a result with this many elements would be too large.
pub(super) fn for_elements(count: usize) -> Outcome<()> {
    if count <= MAX_ELEMENTS {
        return Ok(());
    }
    Err(failed(format!(
        "the result would pass the limit of {MAX_ELEMENTS} elements"
    )))
}
