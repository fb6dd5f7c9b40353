//! The error that every part of installing can have.

use std::io;
use std::path::Path;

use firma_syntax::Diagnostic;

pub(crate) fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let detail = format!("{}: {error}.", path.display());
    Diagnostic::error(format!("Failed to {verb} a file or folder"), detail)
}
