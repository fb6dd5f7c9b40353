//! `firma fmt`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use firma_config::{Disk, Files};
use firma_syntax::{Diagnostic, Diagnostics, MAX_FILE_BYTES, SourceFile};
use similar::TextDiff;

use super::{Execute, Outcome};
use crate::context::Context;
use crate::terminal::Terminal;

const ENDINGS: &[&str] = &[
    ".tf",
    ".tfvars",
    ".tftest.hcl",
    ".tfmock.hcl",
    ".tfquery.hcl",
    ".tofu",
    ".tofutest.hcl",
];

const FAILED: Outcome = Outcome::Code(2);
const UNFORMATTED: Outcome = Outcome::Code(3);

/// After this long, a diff settles for being right rather than short.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
pub(crate) struct Fmt {
    /// Files and folders (default: this folder), or "-" for standard input
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Write nothing, and exit with 3 if a file is not formatted
    #[arg(long)]
    check: bool,
    /// Show the changes
    #[arg(long)]
    diff: bool,
    /// Go into the folders below, except hidden ones
    #[arg(long)]
    recursive: bool,
    /// With false, do not name the files that differ
    #[arg(long, default_value = "true")]
    list: bool,
    /// With false, leave the files as they are
    #[arg(long, default_value = "true")]
    write: bool,
}

impl Execute for Fmt {
    async fn execute(
        mut self,
        context: &Context,
        diagnostics: &mut Diagnostics,
    ) -> Option<Outcome> {
        let terminal = &context.terminal;
        let is_piped = self.targets.first().is_some_and(|it| it == Path::new("-"));
        if self.targets.is_empty() {
            self.targets.push(".".into());
        }
        let mut differs = false;
        if is_piped {
            (self.list, self.write) = (false, false);
            let formatted = read_input().and_then(|bytes| self.format("<stdin>", bytes, terminal));
            differs = diagnostics.take(formatted).flatten().is_some();
        } else {
            for path in self.files(diagnostics) {
                differs |= diagnostics.take(self.format_file(&path, terminal)) == Some(true);
            }
        }
        Some(match diagnostics.has_errors() {
            true => FAILED,
            false if self.check && differs => UNFORMATTED,
            false => Outcome::Done,
        })
    }
}

impl Fmt {
    fn files(&self, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for target in self.targets.iter().map(|target| shortened(target)) {
            match fs::metadata(Path::new(".").join(&target)) {
                Ok(found) if found.is_dir() => self.add_folder(&target, &mut files, diagnostics),
                Ok(_) if is_native(&target) => files.push(target),
                Ok(_) => {
                    let (name, endings) = (target.display(), ENDINGS.join(", "));
                    let detail = format!("The name of {name} ends in none of {endings}.");
                    diagnostics.push(Diagnostic::error("Unsupported kind of file", detail));
                }
                Err(error) => diagnostics.push(failure("read", &target, &error)),
            }
        }
        files
    }

    /// Links to folders are not followed, so that there is no loop.
    fn add_folder(&self, folder: &Path, files: &mut Vec<PathBuf>, diagnostics: &mut Diagnostics) {
        let entries = fs::read_dir(Path::new(".").join(folder));
        let entries = entries.and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|error| failure("read", folder, &error));
        let mut entries = diagnostics.take(entries).unwrap_or_default();
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = folder.join(entry.file_name());
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true if self.recursive => self.add_folder(&path, files, diagnostics),
                false if is_native(&path) => files.push(path),
                _ => {}
            }
        }
    }

    /// Says whether the file differed.
    fn format_file(&self, path: &Path, terminal: &Terminal) -> Result<bool, Diagnostics> {
        let name = path.to_string_lossy();
        let bytes = Disk::new(".").read(&name);
        let bytes = bytes.map_err(|error| failure("read", path, &error))?;
        let Some(formatted) = self.format(&name, bytes, terminal)? else {
            return Ok(false);
        };
        if self.write && !self.check {
            fs::write(path, formatted).map_err(|error| failure("write", path, &error))?;
        }
        Ok(true)
    }

    /// Prints what the options ask for, and returns the new text if it differs.
    fn format(
        &self,
        name: &str,
        bytes: Vec<u8>,
        terminal: &Terminal,
    ) -> Result<Option<String>, Diagnostics> {
        let before = String::from_utf8_lossy(&bytes).into_owned();
        let after = firma_syntax::format(&SourceFile::from_bytes(name, bytes)?)?;
        let differs = before != after;
        if differs && self.list {
            terminal.print(&format!("{name}\n"));
        }
        if differs && self.diff && (self.list || !self.check) {
            let diff = TextDiff::configure()
                .timeout(DIFF_PATIENCE)
                .diff_lines(&before, &after);
            let (old, new) = (format!("old/{name}"), format!("new/{name}"));
            terminal.print(&diff.unified_diff().header(&old, &new).to_string());
        }
        if !(self.list || self.write || self.diff || self.check) {
            terminal.print(after.strip_suffix('\n').unwrap_or(&after));
            terminal.print("\n");
        }
        Ok(differs.then_some(after))
    }
}

fn is_native(path: &Path) -> bool {
    let name = path.to_string_lossy();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The path as it is listed: from the working directory, which itself is the empty path.
fn shortened(path: &Path) -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).unwrap_or(path);
    path.strip_prefix(".")
        .unwrap_or(path)
        .components()
        .collect()
}

fn read_input() -> Result<Vec<u8>, Diagnostics> {
    let mut bytes = Vec::new();
    let mut input = io::stdin().take(MAX_FILE_BYTES as u64 + 1);
    let read = input.read_to_end(&mut bytes);
    read.map_err(|error| failure("read", Path::new("the input"), &error))?;
    Ok(bytes)
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let detail = format!("Cannot {verb} {}: {error}.", path.display());
    Diagnostic::error(format!("Failed to {verb} a file"), detail)
}
