//! A copy of a state that its store has refused.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use firma_environment::Environment;

const NAME: &str = "errored.tfstate";

/// Puts `bytes` wherever it can, and says where.
pub(super) fn write_copy(environment: &Environment, bytes: &[u8]) -> Option<String> {
    let folders = [PathBuf::from("."), environment.temporary_folder()];
    let write =
        |folder: &PathBuf| Some(folder.join(write_in(&environment.path(folder), bytes).ok()?));
    Some(folders.iter().find_map(write)?.display().to_string())
}

/// Gives the name of the file, which is another if an earlier run has left one.
fn write_in(folder: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new()
        .prefix("errored-")
        .suffix(".tfstate")
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(folder.join(NAME)) {
        Ok(_) => Ok(NAME.into()),
        Err(taken) => Ok(taken.file.keep()?.1),
    }
}
