//! Tells the files that no output may be written over.

use std::fs;
use std::path::Path;

use serde::Deserialize;

/// A file that a slip in an option must not destroy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precious {
    /// A state, or its journal.
    State,
    /// A saved plan, of firma or of a peer.
    Plan,
    /// Either of them, encrypted.
    Encrypted,
}

/// In a document of outputs with these names, the values would be objects.
#[derive(Deserialize)]
struct Header {
    version: Option<u64>,
    firma_plan: Option<u64>,
    encryption_version: Option<String>,
}

impl Precious {
    /// What the file at `path` is. A pipe or a device is not read.
    pub fn at(path: &Path) -> Option<Self> {
        let bytes = path.is_file().then(|| fs::read(path))?.ok()?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if bytes.starts_with(b"PK") {
            return Some(Self::Plan);
        }
        // Each line of a journal starts with a checksum.
        let second_word = bytes.splitn(2, |it| *it == b' ').nth(1);
        if second_word.is_some_and(|it| it.starts_with(br#"{"firma_journal":"#)) {
            return Some(Self::State);
        }
        let header: Header = serde_json::from_slice(bytes).ok()?;
        (header.encryption_version.map(|_| Self::Encrypted))
            .or(header.firma_plan.map(|_| Self::Plan))
            .or(header.version.map(|_| Self::State))
    }

    /// The reason to leave it alone.
    pub fn refusal(self) -> std::io::Error {
        std::io::Error::other(match self {
            Self::State => "it holds a state, which would be lost",
            Self::Plan => "it holds a saved plan, which would be lost",
            Self::Encrypted => "it holds an encrypted state or plan, which would be lost",
        })
    }
}
