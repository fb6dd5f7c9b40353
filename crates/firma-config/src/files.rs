//! Where the text of a configuration comes from.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use firma_syntax::{Diagnostic, MAX_FILE_BYTES, SourceFile};
use serde::{Deserialize, Serialize};

/// A tree of files. Paths use forward slashes and start at the root module's folder, `.`.
pub trait Files {
    /// The names of the files in a folder, in order.
    fn list(&self, dir: &str) -> io::Result<Vec<String>>;

    /// The contents of a file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The folder that `dir` is once symbolic links are followed.
    fn resolve(&self, dir: &str) -> io::Result<String>;
}

/// The file system.
#[derive(Clone, Debug)]
pub struct Disk {
    root: PathBuf,
}

impl Disk {
    /// The files around the root module in the folder `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }
}

impl Files for Disk {
    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.root.join(dir))? {
            let entry = entry?;
            if !entry.path().is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.root.join(path))?
            .take(MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() > MAX_FILE_BYTES {
            let reason = format!(
                "it is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
        }
        Ok(bytes)
    }

    fn resolve(&self, dir: &str) -> io::Result<String> {
        let root = self.root.canonicalize()?;
        let real = root.join(dir).canonicalize()?;
        if real == Path::new(&join(&root.to_string_lossy(), dir)) {
            return Ok(dir.to_owned());
        }
        if dir.starts_with('/') {
            return Ok(real.to_string_lossy().into_owned());
        }
        let shared = root
            .components()
            .zip(real.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = root.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(real.components().skip(shared)).collect();
        Ok(join(".", &relative.to_string_lossy()))
    }
}

/// Every file that loading a configuration read. A saved plan embeds it, so that what is applied
/// is what was planned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The text of each file, by folder and name.
    folders: BTreeMap<String, BTreeMap<String, String>>,
    /// The folders that were reached through symbolic links, and what they really were.
    links: BTreeMap<String, String>,
    /// What each computed `source` and `version` came to, and each installed module's `folder`,
    /// by the module's path and that name.
    pub(crate) computed: BTreeMap<String, Option<Arc<str>>>,
}

/// An empty root module.
impl Default for Snapshot {
    fn default() -> Self {
        Self {
            folders: BTreeMap::from([(".".into(), BTreeMap::new())]),
            links: BTreeMap::new(),
            computed: BTreeMap::new(),
        }
    }
}

impl Snapshot {
    pub(crate) fn add_file(&mut self, path: &str, text: &str) {
        let (dir, name) = split(path);
        self.folders
            .entry(dir.to_owned())
            .or_default()
            .insert(name.to_owned(), text.to_owned());
    }

    pub(crate) fn add_folder(&mut self, given: &str, real: &str) {
        self.folders.entry(real.to_owned()).or_default();
        if given != real {
            self.links.insert(given.to_owned(), real.to_owned());
        }
    }
}

/// From the path and text of each file.
impl<P: AsRef<str>, T: AsRef<str>> FromIterator<(P, T)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        let mut snapshot = Self::default();
        for (path, text) in files {
            snapshot.add_file(&join(".", path.as_ref()), text.as_ref());
        }
        snapshot
    }
}

impl Files for Snapshot {
    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        let folder = self.folders.get(dir).ok_or(io::ErrorKind::NotFound)?;
        Ok(folder.keys().cloned().collect())
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (dir, name) = split(path);
        let text = self.folders.get(dir).and_then(|folder| folder.get(name));
        Ok(text.ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }

    fn resolve(&self, dir: &str) -> io::Result<String> {
        Ok(self.links.get(dir).map_or(dir, String::as_str).to_owned())
    }
}

/// Reads the file at `path` as text. `summary` is that of the error if it cannot be opened.
pub(crate) fn read_source(
    files: &dyn Files,
    path: &str,
    summary: &str,
) -> Result<Arc<SourceFile>, Diagnostic> {
    let unreadable = |error| Diagnostic::error(summary, format!("Cannot read {path}: {error}."));
    SourceFile::from_bytes(path, files.read(path).map_err(unreadable)?)
}

/// The endings of one kind of file, in both syntaxes: Terraform's, and OpenTofu's that takes its
/// place.
pub(crate) type Endings = [(&'static str, &'static str); 2];

/// The files among `names` that have one of the `endings`, where `a.tofu` hides `a.tf`. Editors'
/// leftovers, `main.tf~` and `#main.tf#`, have the wrong ending.
pub(crate) fn with_endings(names: &[String], endings: Endings) -> impl Iterator<Item = &String> {
    let all: HashSet<&String> = names.iter().collect();
    names.iter().filter(move |name| {
        let counts = |(ending, preferred): &(&str, &str)| match name.strip_suffix(ending) {
            Some(stem) => !all.contains(&format!("{stem}{preferred}")),
            None => name.ends_with(preferred),
        };
        !is_hidden(name) && endings.iter().any(counts)
    })
}

pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

/// The shortest spelling of the path `relative` from `dir`, found without looking at any file.
pub(crate) fn join(dir: &str, relative: &str) -> String {
    let start = if dir.starts_with('/') { "" } else { "./" };
    let path = path_clean::clean(format!("{start}{dir}/{relative}"));
    path.display().to_string()
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}
