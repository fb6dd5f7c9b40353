//! The folder and the variables that a run is handed, in place of those of its process.
//!
//! It never reads the process's environment or its current directory, so that runs in different
//! folders can share one process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// A working folder and environment variables. Clones share them.
#[derive(Clone, Default)]
pub struct Environment(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    folder: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    home: Option<PathBuf>,
    user: Option<String>,
}

impl Environment {
    /// `folder` should be absolute. The home folder is that of `HOME`.
    pub fn new(
        folder: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables.into_iter();
        Self(Arc::new(Contents {
            folder: folder.into(),
            variables: (variables.map(|(name, value)| (name.into(), value.into()))).collect(),
            home: None,
            user: None,
        }))
    }

    /// With a home folder for when `HOME` is not set, such as the account's.
    pub fn or_home(mut self, home: Option<PathBuf>) -> Self {
        Arc::make_mut(&mut self.0).home = home;
        self
    }

    /// With a value for `name` if it is not set.
    pub fn or_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        let variables = &mut Arc::make_mut(&mut self.0).variables;
        variables.entry(name.into()).or_insert(value.into());
        self
    }

    /// With the name of the account, for when no variable gives it.
    pub fn or_user(mut self, account: impl FnOnce() -> String) -> Self {
        if self.user().is_none() {
            Arc::make_mut(&mut self.0).user = Some(account());
        }
        self
    }

    /// The same variables, in another folder.
    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        let folder = self.path(folder);
        Arc::make_mut(&mut self.0).folder = folder;
        self
    }

    /// The folder from which relative paths start.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Where `path` leads from the folder.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.folder.join(path)
    }

    /// A variable, even if it is empty or is not text.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        let value = self.0.variables.get(OsStr::new(name));
        value.map(OsString::as_os_str)
    }

    /// A variable, unless it is empty.
    pub fn variable_os(&self, name: &str) -> Option<&OsStr> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    /// A variable, unless it is empty or is not text.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variable_os(name)?.to_str()
    }

    /// The variables whose names are text, in the order of their names.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        let variables = self.0.variables.iter();
        variables.filter_map(|(name, value)| Some((name.to_str()?, value.as_os_str())))
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<&Path> {
        let named = self.variable_os("HOME").map(Path::new);
        named.or(self.0.home.as_deref())
    }

    /// The user's name.
    pub fn user(&self) -> Option<&str> {
        let named = self.variable("USER").or(self.variable("LOGNAME"));
        named.or(self.0.user.as_deref())
    }

    /// The folder for temporary files.
    pub fn temporary_folder(&self) -> PathBuf {
        self.path(self.variable_os("TMPDIR").unwrap_or(OsStr::new("/tmp")))
    }

    /// Runs `program` in the folder, with these variables and no others.
    #[expect(clippy::disallowed_methods, reason = "the one way for a library")]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.0.variables);
        if !self.0.folder.as_os_str().is_empty() {
            command.current_dir(&self.0.folder);
        }
        command
    }
}

/// Variables hold secrets, so only the folder shows.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Environment");
        (fields.field("folder", &self.0.folder)).finish_non_exhaustive()
    }
}

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What a file holds, as text or as bytes.
pub trait Saved {
    /// Without the byte order mark that some editors put first.
    fn without_bom(&self) -> &Self;
}

impl Saved for str {
    fn without_bom(&self) -> &Self {
        self.strip_prefix(BYTE_ORDER_MARK).unwrap_or(self)
    }
}

impl Saved for [u8] {
    fn without_bom(&self) -> &Self {
        let mark = BYTE_ORDER_MARK.as_bytes();
        self.strip_prefix(mark).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_gets_the_folder_and_the_variables_and_nothing_of_the_process() {
        let environment = Environment::new("/usr", [("GIVEN", "yes")]).in_folder("lib");
        let mut shell = environment.command("/bin/sh");
        let output = shell
            .args(["-c", "echo $GIVEN $CARGO_PKG_NAME $PWD"])
            .output();
        assert_eq!(output.unwrap().stdout, b"yes /usr/lib\n");
    }

    #[test]
    fn an_empty_variable_counts_as_unset() {
        let environment = Environment::new("/", [("HOME", "")]).or_home(Some("/account".into()));
        assert_eq!(environment.variable("HOME"), None);
        assert_eq!(environment.home(), Some(Path::new("/account")));
    }

    #[test]
    fn debugging_shows_no_variable() {
        let environment = Environment::new("/", [("TOKEN", "hunter2")]);
        assert!(!format!("{environment:?}").contains("hunter2"));
    }
}
