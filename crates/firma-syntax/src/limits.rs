//! The limits of size and depth, past which input is refused.

use crate::{Diagnostic, SourceFile, Span};

/// The size of the largest file that is parsed.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// How deep blocks, brackets, templates and splats may be inside each other.
pub const MAX_NESTING: usize = 256;

/// How many levels the tree of one expression may have. Each link in a chain of operators,
/// conditionals or computed indexes is a level.
pub const MAX_DEPTH: usize = 2048;

/// After this many errors the rest of a file is not read.
pub(crate) const MAX_ERRORS: usize = 50;

pub(crate) fn check_size(file: &SourceFile) -> Result<(), Diagnostic> {
    if file.text().len() <= MAX_FILE_BYTES {
        return Ok(());
    }
    let (name, mebibytes) = (file.name(), MAX_FILE_BYTES >> 20);
    let detail = format!("{name} is larger than the limit of {mebibytes} MiB.");
    Err(Diagnostic::error("File too large", detail).hint("Split it into several files."))
}

pub(crate) fn nested_too_deeply(span: &Span) -> Diagnostic {
    let detail = format!("Blocks, brackets and templates may be nested {MAX_NESTING} levels deep.");
    Diagnostic::error("Nesting too deep", detail)
        .at(span)
        .hint("Move inner parts into local values.")
}

pub(crate) fn chain_too_long(span: &Span) -> Diagnostic {
    let detail = format!("An expression may chain up to {MAX_DEPTH} operations.");
    Diagnostic::error("Expression too long", detail)
        .at(span)
        .hint("Split it into local values, or use a function such as sum or alltrue on a list.")
}
