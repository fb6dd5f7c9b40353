//! Reading, replacing and copying files.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

/// `None` in place of the error that a path does not exist.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The sorted names in a folder, which has none if it does not exist.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in if_present(fs::read_dir(folder))?.into_iter().flatten() {
        names.extend(entry?.file_name().into_string());
    }
    names.sort();
    Ok(names)
}

/// Writes by rename, so that a reader sees the old contents or the new.
pub(crate) fn replace(path: &Path, contents: &str) -> io::Result<()> {
    replace_with_mode(path, contents, 0o666)
}

pub(crate) fn replace_with_mode(path: &Path, contents: &str, mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    file.write_all(contents.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

/// A new folder in `parent`, which is removed with all in it when it is dropped. Those that
/// killed runs left there long ago are removed now.
pub(crate) fn scratch_in(parent: &Path) -> io::Result<tempfile::TempDir> {
    const PREFIX: &str = ".firma-scratch-";
    const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
    fs::create_dir_all(parent)?;
    for name in names_in(parent)?.iter().filter(|it| it.starts_with(PREFIX)) {
        let path = parent.join(name);
        let modified = fs::metadata(&path).and_then(|it| it.modified());
        if modified.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)) {
            // Another run may be removing it too.
            let _ = fs::remove_dir_all(path);
        }
    }
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)
}

/// Moves `new` to `target`. Whatever was there is moved into `scratch`, and then removed.
pub(crate) fn swap_in(new: &Path, target: &Path, scratch: &Path) -> io::Result<()> {
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    let old = scratch.join("old");
    if_present(fs::rename(target, &old))?;
    fs::rename(new, target)?;
    // What is left goes with the scratch folder.
    let _ = fs::remove_dir_all(old);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Copying {
    /// By hard link where the file system allows. Symbolic links to files are followed.
    Shared,
    /// Everything, with the files in a `.git` folder shared: git replaces them, and never edits.
    Sources,
    /// All but names that start with a dot.
    Visible,
}

/// Copies what is in the folder `from` into `to`.
pub(crate) fn copy_tree(from: &Path, to: &Path, how: Copying) -> io::Result<()> {
    let mut folders = vec![(from.to_owned(), to.to_owned())];
    while let Some((from, to)) = folders.pop() {
        let entries = fs::read_dir(from)?;
        fs::create_dir_all(&to)?;
        for entry in entries {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let (from, to) = (entry.path(), to.join(&name));
            match how {
                Copying::Sources if name == ".git" && kind.is_dir() => {
                    copy_tree(&from, &to, Copying::Shared)?;
                }
                Copying::Visible if name.as_encoded_bytes().starts_with(b".") => {}
                _ if kind.is_dir() => folders.push((from, to)),
                Copying::Shared if kind.is_file() && fs::hard_link(&from, &to).is_ok() => {}
                Copying::Sources | Copying::Visible if kind.is_symlink() => {
                    symlink(fs::read_link(from)?, to)?;
                }
                _ => drop(fs::copy(from, to)?),
            }
        }
    }
    Ok(())
}
