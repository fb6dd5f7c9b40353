//! Gets a module's package, by whichever way its address calls for.

use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use firma_config::{Package, PackageSource, Version};
use firma_syntax::Diagnostic;
use sha2::digest::DynDigest;
use tempfile::TempDir;

use super::address::{Address, redact_source};
use super::buckets::Stored;
use super::manifest::clean;
use super::{git, registry, web};
use crate::archive::{self, Format, Links};
use crate::event::Tell;
use crate::files;
use crate::remote::Remote;

/// How often one server may point to another.
const MAX_REFERRALS: usize = 10;

/// A package on disk, which is removed when this is dropped.
pub(super) struct Download {
    scratch: TempDir,
    /// The folder within it that a registry pointed to.
    subdir: String,
}

impl Download {
    /// Its folder, or a link to a folder on this machine.
    pub(super) fn files(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    /// The path within it of the module that a source's `subdir` names.
    pub(super) fn module_folder(&self, subdir: &str) -> Result<String, String> {
        find_folder(&self.files(), &format!("./{}/{subdir}", self.subdir))
    }
}

pub(super) struct Fetcher<'a> {
    pub(super) remote: &'a Remote<'a>,
    /// What the progress of a download is shown as.
    pub(super) name: &'a str,
    pub(super) tell: Tell<'a>,
}

impl Fetcher<'_> {
    /// Fetches into a new folder within `dir`.
    pub(super) fn fetch(
        &self,
        package: &Package,
        version: Option<&Version>,
        dir: &Path,
    ) -> Result<Download, String> {
        let (url, subdir) = match (package, version) {
            (Package::Registry { host, name }, Some(version)) => {
                let source = registry::locate(self.remote, host, name, version)?;
                (source.package.address(), source.subdir)
            }
            _ => (package.address(), String::new()),
        };
        let scratch =
            files::scratch_in(dir).map_err(|error| format!("{}: {error}", dir.display()))?;
        let download = Download { scratch, subdir };
        self.get(&url, &download.files(), 0)?;
        Ok(download)
    }

    /// Makes `target`, and may leave other files beside it.
    fn get(&self, url: &str, target: &Path, referrals: usize) -> Result<(), String> {
        let mut address = Address::new(url);
        let format = match address.take("archive").as_deref() {
            None => Format::of_file(address.place.split('#').next().unwrap_or_default()),
            Some("false" | "0") => None,
            Some(name) => Format::of_file(&format!(".{name}"))
                .map(Some)
                .ok_or(format!(
                    "{name:?} is not a kind of archive that holds a folder"
                ))?,
        };
        let checksum = address.take("checksum");
        let Some(format) = format.filter(|_| address.kind != "git") else {
            return match checksum {
                Some(_) => Err("only an archive can have a checksum".into()),
                None => self.get_folder(address, target, referrals),
            };
        };
        let archive = self.get_file(address, target.with_extension("archive"))?;
        checksum.map_or(Ok(()), |checksum| verify(&archive, &checksum))?;
        archive::unpack(&archive, format, target, Links::Within).map_err(|error| error.to_string())
    }

    /// Gives `path`, once the file is saved there, or the path of a file on this machine.
    fn get_file(&self, address: Address<'_>, path: PathBuf) -> Result<PathBuf, String> {
        match address.kind {
            "file" => return local_path(&address),
            "http" | "https" => {
                (self.remote).download(address.url()?, None, &path, self.name, self.tell)?
            }
            "s3" | "gcs" => Stored::new(self, address)
                .and_then(|stored| stored.save(&path))
                .map_err(|error| error.to_string())?,
            other => return Err(unsupported(other)),
        }
        Ok(path)
    }

    fn get_folder(
        &self,
        address: Address<'_>,
        target: &Path,
        referrals: usize,
    ) -> Result<(), String> {
        match address.kind {
            "file" => symlink(local_path(&address)?, target).map_err(|error| error.to_string()),
            "git" => git::clone(self.remote.locations, address, target),
            "s3" | "gcs" => Stored::new(self, address)
                .and_then(|stored| stored.save_all(target))
                .map_err(|error| error.to_string()),
            "http" | "https" if referrals >= MAX_REFERRALS => {
                Err(format!("it refers onward more than {MAX_REFERRALS} times"))
            }
            "http" | "https" => {
                let source = web::referral(self.remote, address.url()?)?;
                self.get_referred(&source, target, referrals + 1)
            }
            other => Err(unsupported(other)),
        }
    }

    /// The folder that a web server points to is the whole package.
    fn get_referred(
        &self,
        source: &PackageSource,
        target: &Path,
        referrals: usize,
    ) -> Result<(), String> {
        let whole = target.with_file_name(format!("referred-{referrals}"));
        self.get(&source.package.address(), &whole, referrals)?;
        let folder = whole.join(find_folder(&whole, &source.subdir)?);
        let moved = match whole.is_symlink() {
            true => folder.canonicalize().and_then(|real| symlink(real, target)),
            false => folder
                .canonicalize()
                .and_then(|real| fs::rename(real, target)),
        };
        moved.map_err(|error| error.to_string())
    }
}

pub(super) fn failure(package: &Package, reason: &dyn Display) -> Diagnostic {
    let shown = redact_source(&package.address());
    let detail = format!("{shown} cannot be installed: {reason}.");
    Diagnostic::error("Failed to download module", detail)
}

fn unsupported(kind: &str) -> String {
    let hint = match kind {
        "ssh" => "put git:: in front",
        _ => "after \"terraform get\" or \"tofu get\", firma uses what that installed",
    };
    format!("{kind} sources are not supported; {hint}")
}

fn local_path(address: &Address<'_>) -> Result<PathBuf, String> {
    let path = address.url()?.to_file_path();
    let path = path.map_err(|()| "a file URL starts with file:///")?;
    match fs::metadata(&path) {
        Ok(_) => Ok(path),
        Err(error) => Err(format!("{}: {error}", path.display())),
    }
}

/// The one folder below `root` that `pattern` names. A `*` stands for any part of a name.
fn find_folder(root: &Path, pattern: &str) -> Result<String, String> {
    let pattern = clean(pattern);
    let mut found = vec![".".to_owned()];
    for part in pattern.split('/').filter(|part| *part != ".") {
        for folder in std::mem::take(&mut found) {
            let names = files::names_in(&root.join(&folder)).map_err(|error| error.to_string())?;
            let matching = names.iter().filter(|name| matches(part, name));
            found.extend(matching.map(|name| format!("{folder}/{name}")));
        }
    }
    found.retain(|folder| root.join(folder).is_dir());
    match &found[..] {
        [folder] if is_within(&root.join(folder), root) => Ok(folder.clone()),
        [_] => Err(format!(
            "its folder {pattern} is a link that leads outside it"
        )),
        [] => Err(format!("it has no folder {pattern}")),
        _ => Err(format!("it has several folders that match {pattern}")),
    }
}

fn is_within(path: &Path, root: &Path) -> bool {
    matches!((path.canonicalize(), root.canonicalize()), (Ok(path), Ok(root)) if path.starts_with(&root))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after = |text, piece| Some(str::split_once(text, piece)?.1);
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, after).is_some())
}

/// `expected` is `[ALGORITHM:]HEX`.
fn verify(file: &Path, expected: &str) -> Result<(), String> {
    fn digest<D: DynDigest + Default + io::Write>(file: &Path) -> io::Result<String> {
        let mut hasher = D::default();
        io::copy(&mut File::open(file)?, &mut hasher)?;
        let bytes = hasher.finalize_reset();
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }
    let (algorithm, expected) = expected.split_once(':').unwrap_or(("", expected));
    let found = match (algorithm, expected.len()) {
        ("md5", _) | ("", 32) => digest::<md5::Md5>(file),
        ("sha1", _) | ("", 40) => digest::<sha1::Sha1>(file),
        ("sha256", _) | ("", 64) => digest::<sha2::Sha256>(file),
        ("sha512", _) | ("", 128) => digest::<sha2::Sha512>(file),
        _ => return Err("only md5, sha1, sha256 and sha512 are supported as its checksum".into()),
    };
    match found.map_err(|error| error.to_string())? {
        found if found.eq_ignore_ascii_case(expected) => Ok(()),
        found => Err(format!("its checksum is {found}, not {expected}")),
    }
}
