//! The sources of modules that must be installed: registry addresses, URLs and their shorthands.

use std::str::FromStr;
use std::sync::Arc;

use firma_syntax::Diagnostic;

use crate::address::ModulePath;
use crate::files::join;
use crate::{Constraints, ModuleSource, Version};

const DEFAULT_REGISTRY: &str = "registry.terraform.io";

/// Knows where the modules that are not local have been installed.
pub trait Packages {
    /// The folder of the module at `path`, from the root module's.
    fn folder(&self, path: &ModulePath, source: &PackageSource) -> Result<String, Diagnostic>;
}

/// A `source` that is not a relative path. A URL may hold a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageSource {
    /// What is downloaded.
    pub package: Package,
    /// The module's folder within it, which is empty for the top and never leads outside.
    pub subdir: String,
    /// The call's `version`.
    pub constraints: Constraints,
    /// The call's `source`, as it was written.
    pub written: Arc<str>,
    /// The call's `version`, as it was written.
    pub written_version: Option<Arc<str>>,
}

/// A tree of files that is downloaded as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Package {
    /// A module in a registry.
    Registry {
        /// In lower case, with a port if it has one.
        host: String,
        /// `NAMESPACE/NAME/SYSTEM`.
        name: String,
    },
    /// `[KIND::]URL`, with any shorthand spelt out.
    Url(String),
}

impl Package {
    /// Its address in full, with any password that it has.
    pub fn address(&self) -> String {
        match self {
            Self::Registry { host, name } => format!("{host}/{name}"),
            Self::Url(url) => url.clone(),
        }
    }
}

impl ModuleSource {
    /// The spelling that Terraform records and compares.
    pub fn normal_form(&self) -> String {
        match self {
            Self::Package(source) => source.normal_form(),
            Self::Local(path) => match join(".", path) {
                path if path.starts_with("../") => path,
                path => format!("./{path}"),
            },
        }
    }
}

impl PackageSource {
    /// The spelling that Terraform records and compares.
    pub fn normal_form(&self) -> String {
        let package = self.package.address();
        if self.subdir.is_empty() {
            return package;
        }
        let (place, query) = split_query(&package);
        format!("{place}//{}{query}", self.subdir)
    }

    /// Whether the call's `version` allows this one.
    pub fn allows(&self, version: &Version) -> bool {
        self.constraints.allows(version)
    }

    /// Reads a source that cannot be a registry address, such as one that a server gave.
    pub fn url(text: &str) -> Result<Self, String> {
        let (address, subdir) = split_subdir(text);
        let (kind, address) = match address.split_once("::") {
            Some((kind, rest)) if is_word(kind, "") => (Some(kind), rest),
            _ => (None, address.as_str()),
        };
        let (implied, url, folder) = spell_out(address)?;
        let url = match kind.or(implied) {
            Some(kind) => format!("{kind}::{url}"),
            None => url,
        };
        Self::new(text, Package::Url(url), &join(folder, subdir))
    }

    fn new(written: &str, package: Package, subdir: &str) -> Result<Self, String> {
        let subdir = join(".", subdir);
        if subdir.split('/').any(|part| part == "..") {
            return Err("the folder after // leads outside the package".into());
        }
        Ok(Self {
            package,
            subdir: if subdir == "." { String::new() } else { subdir },
            constraints: Constraints::default(),
            written: written.into(),
            written_version: None,
        })
    }
}

impl FromStr for PackageSource {
    /// The reason, which quotes nothing of the text.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (address, subdir) = split_subdir(text);
        match in_registry(&address) {
            Some(package) => Self::new(text, package, subdir),
            None => Self::url(text),
        }
    }
}

/// `[HOST/]NAMESPACE/NAME/SYSTEM`.
fn in_registry(address: &str) -> Option<Package> {
    let (host, name) = match address.matches('/').count() {
        2 => (DEFAULT_REGISTRY, address),
        3 => address.split_once('/')?,
        _ => return None,
    };
    let host = host.strip_suffix(":443").unwrap_or(host).to_lowercase();
    let (domain, port) = host.split_once(':').unwrap_or((&host, "443"));
    let is_host = domain.contains('.')
        && domain.split('.').all(|label| is_word(label, "-"))
        && port.parse::<u16>().is_ok()
        && !matches!(domain, "github.com" | "bitbucket.org");
    let (owner, system) = name.rsplit_once('/')?;
    let is_name = owner.split('/').all(|part| is_word(part, "-_"))
        && is_word(system, "")
        && system == system.to_lowercase();
    let name = name.to_owned();
    (is_host && is_name).then_some(Package::Registry { host, name })
}

/// Letters and digits, with any of `inner` between them.
fn is_word(text: &str, inner: &str) -> bool {
    let is_inner = |c| inner.contains(c);
    !text.is_empty()
        && text.trim_matches(is_inner) == text
        && text.chars().all(|c| c.is_alphanumeric() || is_inner(c))
}

/// The query keeps its `?`.
fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

/// Takes `//FOLDER` out of a source.
fn split_subdir(text: &str) -> (String, &str) {
    let (place, query) = split_query(text);
    let start = place.find("://").map_or(0, |at| at + "://".len());
    match place[start..].split_once("//") {
        Some((head, subdir)) => (format!("{}{head}{query}", &place[..start]), subdir),
        None => (text.to_owned(), ""),
    }
}

/// The kind that a shorthand implies, its URL, and the folder that it names within the package.
fn spell_out(address: &str) -> Result<(Option<&'static str>, String, &str), String> {
    let (place, query) = split_query(address);
    let scheme = place.split_once(':').map_or("", |(scheme, _)| scheme);
    if scheme.starts_with(char::is_alphabetic) && is_word(scheme, "+-.") {
        return Ok((None, address.to_owned(), ""));
    }
    if place.starts_with('/') {
        return Ok((None, format!("file://{address}"), ""));
    }
    if let Some((host, path)) = place.strip_prefix("git@").and_then(|it| it.split_once(':')) {
        let path = path.strip_prefix('/').unwrap_or(path);
        let url = format!("ssh://git@{host}/{path}{}", normal_query(query));
        return Ok((Some("git"), url, ""));
    }
    let repository = |path: &str| {
        let path = path.strip_suffix(".git").unwrap_or(path);
        format!("https://{path}.git{query}")
    };
    let (host, path) = place.split_once('/').unwrap_or((place, ""));
    let labels: Vec<&str> = host.split('.').collect();
    let s3 = |url: String| Ok((Some("s3"), format!("https://{url}{query}"), ""));
    match labels[..] {
        ["github", "com"] => match path.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, name, ref folder @ ..] => {
                let url = repository(&format!("{host}/{owner}/{name}"));
                Ok((Some("git"), url, folder.first().copied().unwrap_or("")))
            }
            _ => Err("a repository on GitHub is written github.com/OWNER/NAME".into()),
        },
        ["bitbucket", "org"] => Ok((Some("git"), repository(place), "")),
        [.., "googleapis", "com"] => {
            let url = format!("https://www.googleapis.com/{path}{query}");
            Ok((Some("gcs"), url, ""))
        }
        [_, "amazonaws", "com"] => s3(place.to_owned()),
        [bucket, service, "amazonaws", "com"] => {
            s3(format!("{service}.amazonaws.com/{bucket}/{path}"))
        }
        [bucket, "s3", region, "amazonaws", "com"] => {
            s3(format!("s3.{region}.amazonaws.com/{bucket}/{path}"))
        }
        _ => Err("it is no registry address or URL, and a local path starts with ./ or ../".into()),
    }
}

/// Terraform sorts and escapes the query of an scp-like address.
fn normal_query(query: &str) -> String {
    let Some(query) = query.strip_prefix('?').filter(|query| !query.is_empty()) else {
        return String::new();
    };
    let mut pairs: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    let mut text = form_urlencoded::Serializer::new(String::new());
    format!("?{}", text.extend_pairs(pairs).finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_have_a_normal_form_which_reads_back_the_same() {
        for case in include_str!("../tests/cases/sources.txt").lines() {
            let (written, normal) = case.split_once(' ').unwrap();
            let read = |text: &str| text.parse().map(|it: PackageSource| it.normal_form());
            match normal.strip_prefix("error: ") {
                Some(reason) => assert!(read(written).unwrap_err().contains(reason), "{case}"),
                None => {
                    assert_eq!(read(written).unwrap(), normal);
                    assert_eq!(read(normal).unwrap(), normal);
                }
            }
        }
    }
}
