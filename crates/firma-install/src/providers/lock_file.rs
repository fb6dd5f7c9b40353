//! A lock file: the version of each provider, and the checksums of its packages.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};
use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr, SourceFile, Span, parse_file};

use super::package::Staged;
use super::requirements::twin;
use super::sources::Wanted;
use crate::{errors, files};

pub(crate) const NAME: &str = ".terraform.lock.hcl";
const HEADER: &str = "# Written by \"firma init\": the provider versions and checksums in use.\n\
                      # Commit this file. \"firma init -upgrade\" chooses newer versions.\n";

/// What firma adds to a [`NAME`] that another tool keeps.
pub const OWN_LOCK_FILE: &str = ".firma.lock.hcl";
const OWN_FORMAT: &str = "1";
const OWN_HEADER: &str = "# Written by \"firma init\": the checksums that .terraform.lock.hcl lacks.\n\
                          # Commit this file. That one decides the versions.\n";

const FILE: Expected<'_> = Expected {
    blocks: &[("provider", &["source"])],
    ..Expected::NOTHING
};
const PROVIDER: Expected<'_> = Expected {
    required: &["version"],
    optional: &["constraints", "hashes"],
    ..Expected::NOTHING
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LockFile {
    /// The comment at the top, which is kept so that changing tools makes no difference in it.
    /// `None` if there is no file.
    header: Option<String>,
    pub(crate) locks: BTreeMap<ProviderSource, Lock>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lock {
    pub(crate) version: Version,
    pub(crate) constraints: Constraints,
    /// For every platform. A package must match one, if there are any.
    pub(crate) hashes: BTreeSet<String>,
}

impl Lock {
    pub(super) fn new(
        wanted: Wanted<'_>,
        version: &Version,
        hashes: impl IntoIterator<Item = String>,
    ) -> Self {
        Self {
            version: version.clone(),
            constraints: wanted.constraints.clone(),
            hashes: hashes.into_iter().collect(),
        }
    }

    pub(crate) fn accepts(&self, checksum: &str) -> bool {
        self.hashes.is_empty() || self.hashes.contains(checksum)
    }

    /// Whether it names one of the package's checksums.
    pub(crate) fn vouches_for(&self, package: &Staged) -> bool {
        package.checksums().any(|it| self.hashes.contains(it))
    }
}

impl LockFile {
    /// The file `name`, or an empty one that does not [exist](Self::exists).
    pub(super) fn read(working_dir: &Path, name: &str) -> Result<Self, Diagnostics> {
        let path = working_dir.join(name);
        let read = files::if_present(fs::read(&path));
        match read.map_err(|error| errors::cannot("read", &path, &error))? {
            Some(bytes) => Self::parse(name, bytes),
            None => Ok(Self::default()),
        }
    }

    /// Every file but [`NAME`] is in firma's own format, which has a number.
    pub(super) fn parse(name: &str, bytes: Vec<u8>) -> Result<Self, Diagnostics> {
        let file = SourceFile::from_bytes(name, bytes)?;
        let (body, mut diagnostics) = parse_file(&file);
        let expected = Expected {
            required: if name == NAME { &[] } else { &["format"] },
            ..FILE
        };
        let content = body.content(&expected, &mut diagnostics);
        if let Some(format) = content.attribute("format")
            && format.expr.span.text() != OWN_FORMAT
        {
            let detail = format!("This version of firma reads only format {OWN_FORMAT} of {name}.");
            let error = Diagnostic::error("Unsupported lock file format", detail);
            return Err(error.at(&format.expr.span).hint("Upgrade firma.").into());
        }
        let mut locks = BTreeMap::new();
        for block in &content.blocks {
            if let Some((source, lock)) = read_block(block, &mut diagnostics)
                && locks.insert(source, lock).is_some()
            {
                diagnostics.push(invalid(&block.span, "This provider is locked twice."));
            }
        }
        let comments = file.text().lines().take_while(|line| line.starts_with('#'));
        let header = Some(comments.flat_map(|line| [line, "\n"]).collect());
        diagnostics.into_result(Self { header, locks })
    }

    /// The entries in firma's own format.
    pub(super) fn own_text(&self) -> String {
        let header = Some(format!("{OWN_HEADER}\nformat = {OWN_FORMAT}\n"));
        let locks = self.locks.clone();
        Self { header, locks }.to_string()
    }

    /// Whether the comment at the top says that `program` keeps the file.
    pub(super) fn is_kept_by(&self, program: &str) -> bool {
        let signature = format!("by \"{program} init\"");
        self.header
            .as_ref()
            .is_some_and(|it| it.contains(&signature))
    }

    pub(crate) fn exists(&self) -> bool {
        self.header.is_some()
    }

    /// The version that `source` is locked at: by its own entry, or else by the other registry's.
    pub(crate) fn version_of(&self, source: &ProviderSource) -> Option<&Version> {
        let own = self.locks.get(source);
        Some(&own.or_else(|| self.locks.get(&twin(source)?))?.version)
    }

    /// Adds `lock`, keeping the hashes of an entry for the same version. An entry for another
    /// version goes, under either of the provider's names.
    pub(crate) fn record(&mut self, source: &ProviderSource, mut lock: Lock) {
        if let Some(earlier) = self.lock_at(source, &lock.version) {
            lock.hashes.extend(earlier.hashes.iter().cloned());
        }
        let twin = twin(source);
        (self.locks).retain(|name, it| Some(name) != twin.as_ref() || it.version == lock.version);
        self.locks.insert(source.clone(), lock);
    }

    /// The entry with exactly this name, if it is for `version`.
    pub(crate) fn lock_at(&self, source: &ProviderSource, version: &Version) -> Option<&Lock> {
        let lock = self.locks.get(source)?;
        (lock.version == *version).then_some(lock)
    }
}

fn read_block(block: &Block, diagnostics: &mut Diagnostics) -> Option<(ProviderSource, Lock)> {
    let content = block.body.content(&PROVIDER, diagnostics);
    let expr = |name| content.attribute(name).map(|attribute| &attribute.expr);
    let label = block.labels.first()?;
    let source = diagnostics.take(parse(&label.text, &label.span));
    let version = diagnostics.take(parse_string(expr("version")?));
    let constraints = expr("constraints").map_or(Ok(Constraints::default()), parse_string);
    let constraints = diagnostics.take(constraints);
    let hashes = diagnostics.take(expr("hashes").map_or(Ok(BTreeSet::new()), read_hashes));
    let lock = Lock {
        version: version?,
        constraints: constraints?,
        hashes: hashes?,
    };
    Some((source?, lock))
}

fn read_hashes(list: &Expr) -> Result<BTreeSet<String>, Diagnostic> {
    let hash = |expr: &Expr| {
        let text: String = parse_string(expr)?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ":+/=_-".contains(c);
        if text.find(':').is_some_and(|at| at > 0) && text.chars().all(is_plain) {
            Ok(text)
        } else {
            let detail = "A checksum is a scheme such as \"h1:\", and then a digest.";
            Err(invalid(&expr.span, detail))
        }
    };
    let elements = list.as_list();
    let elements = elements.ok_or_else(|| invalid(&list.span, "This must be a list."))?;
    elements.iter().map(hash).collect()
}

fn parse_string<T: FromStr<Err: fmt::Display>>(expr: &Expr) -> Result<T, Diagnostic> {
    match expr.as_str() {
        Some(text) => parse(text, &expr.span),
        None => Err(invalid(&expr.span, "This must be a plain string.")),
    }
}

fn parse<T: FromStr<Err: fmt::Display>>(text: &str, span: &Span) -> Result<T, Diagnostic> {
    let result = text.parse();
    result.map_err(|error| invalid(span, format!("This cannot be read: {error}.")))
}

fn invalid(span: &Span, detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Invalid dependency lock file", detail)
        .at(span)
        .hint("Restore the file from version control, or delete it and run \"firma init\".")
}

impl fmt::Display for LockFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.header.as_deref().unwrap_or(HEADER))?;
        for (source, lock) in &self.locks {
            writeln!(f, "\nprovider \"{source}\" {{")?;
            if lock.constraints.is_empty() {
                writeln!(f, "  version = \"{}\"", lock.version)?;
            } else {
                writeln!(f, "  version     = \"{}\"", lock.version)?;
                writeln!(f, "  constraints = \"{}\"", lock.constraints)?;
            }
            if !lock.hashes.is_empty() {
                writeln!(f, "  hashes = [")?;
                for hash in &lock.hashes {
                    writeln!(f, "    \"{hash}\",")?;
                }
                writeln!(f, "  ]")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
