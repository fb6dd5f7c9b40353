//! A local file or folder that the `file` provisioner uploads.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use firma_environment::Environment;

use crate::arguments::Text;

pub(crate) struct Source {
    /// Where it is.
    pub(crate) path: PathBuf,
    /// The same, as messages name it: relative if it was written so.
    named: PathBuf,
    /// The `source` argument that it is, or lies in.
    pub(crate) written: Text,
}

impl Source {
    pub(crate) fn new(written: &Text, environment: &Environment) -> Self {
        let given = Path::new(&written.text);
        let named = match (given.strip_prefix("~"), environment.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => given.to_owned(),
        };
        Self {
            // An empty text names nothing, and must not come to name the whole folder.
            path: match written.text.is_empty() {
                true => PathBuf::new(),
                false => environment.path(&named),
            },
            named,
            written: written.clone(),
        }
    }

    pub(crate) fn entry(&self, name: &OsStr) -> Self {
        Self {
            path: self.path.join(name),
            named: self.named.join(name),
            written: self.written.clone(),
        }
    }

    /// The name under which a folder is copied, unless only what is in it is meant.
    pub(crate) fn folder_name(&self) -> Option<&OsStr> {
        let text = &self.written.text;
        let is_itself = !text.ends_with('/') && !text.ends_with("/.");
        self.named.file_name().filter(|_| is_itself)
    }

    pub(crate) fn unreadable(&self, error: &io::Error) -> String {
        let named = self.written.derived(self.named.to_string_lossy());
        format!("cannot read {named}: {error}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_starts_at_the_folder_or_the_home_of_the_environment() {
        let environment = Environment::new("/site", [("HOME", "/home/me")]);
        for (written, path, folder_name) in [
            ("files", "/site/files", Some("files")),
            ("files/", "/site/files", None),
            (".", "/site", None),
            ("~/keys", "/home/me/keys", Some("keys")),
            ("", "", None),
        ] {
            let source = Source::new(&Text::plain(written), &environment);
            assert_eq!(source.path, Path::new(path));
            assert_eq!(source.folder_name(), folder_name.map(OsStr::new));
        }
    }
}
