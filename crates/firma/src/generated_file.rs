//! The file of `-generate-config-out`, which never takes the place of another.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use firma_syntax::Diagnostic;

/// Fails before any provider is started if the file could not be written.
pub(crate) fn check(path: &Path, destroy: bool) -> Result<(), Diagnostic> {
    if destroy {
        let detail = "A plan to destroy imports nothing, and so generates nothing.";
        return Err(Diagnostic::error(
            "Invalid generate-config-out flag",
            detail,
        ));
    }
    if path.symlink_metadata().is_ok() {
        let detail = format!("{} exists, and is not overwritten.", path.display());
        let error = Diagnostic::error("Target generated file already exists", detail);
        return Err(error.hint("Name a new file."));
    }
    Ok(())
}

/// What is said once it is written.
pub(crate) fn note(path: &Path) -> String {
    let path = path.display();
    format!("Note: The generated blocks are in {path}. Review them before you apply.")
}

pub(crate) fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| {
        let detail = format!("Cannot write {}: {error}.", path.display());
        Diagnostic::error("Failed to save generated config", detail)
    })
}
