//! The file of `-json-into`.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use firma_run::Precious;
use firma_syntax::Diagnostic;

/// Nothing is buffered, since a program may be following it. A failure to write stops no run.
pub(crate) struct JsonFile {
    path: PathBuf,
    file: RefCell<io::Result<File>>,
    /// Whether it takes one document, and no events.
    pub(crate) is_document: bool,
}

impl JsonFile {
    /// Only its owner can read a new one, because a document may hold sensitive values.
    pub(crate) fn create(path: &Path, is_document: bool) -> Result<Self, Diagnostic> {
        if let Some(precious) = Precious::at(path) {
            return Err(unwritten(path, &precious.refusal()));
        }
        let mut options = File::options();
        let options = options.write(true).create(true).truncate(true).mode(0o600);
        let file = options.open(path).map_err(|it| unwritten(path, &it))?;
        Ok(Self {
            path: path.to_owned(),
            file: RefCell::new(Ok(file)),
            is_document,
        })
    }

    pub(crate) fn write(&self, text: &str) {
        let mut state = self.file.borrow_mut();
        if let Ok(file) = &mut *state
            && let Err(error) = file.write_all(text.as_bytes())
        {
            *state = Err(error);
        }
    }

    /// Why some of the text is missing.
    pub(crate) fn failure(&self) -> Option<Diagnostic> {
        let state = self.file.borrow();
        state.as_ref().err().map(|it| unwritten(&self.path, it))
    }
}

fn unwritten(path: &Path, error: &io::Error) -> Diagnostic {
    let detail = format!("Cannot write {}: {error}.", path.display());
    Diagnostic::error("Failed to write the file of -json-into", detail)
}
