//! The `provider_installation` block of the CLI configuration. Its other settings are passed over.

mod pattern;
mod syntax;

use std::fs;
use std::path::{Path, PathBuf};

use firma_config::address::ProviderSource;
use firma_syntax::{Diagnostic, Diagnostics, SourceFile};

use self::pattern::Pattern;
use self::syntax::{Item, Mistake, Value};
use crate::{Locations, errors, files};

/// A `provider_installation` block.
#[derive(Debug, Default)]
pub(crate) struct Installation {
    pub(crate) methods: Vec<Method>,
    /// The canonical names in `dev_overrides`.
    pub(crate) overridden: Vec<ProviderSource>,
}

/// One place that providers come from.
#[derive(Clone, Debug)]
pub(crate) struct Method {
    pub(crate) kind: Kind,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Folder(PathBuf),
    /// A method that needs the network, by the name of its block.
    Remote(String),
}

impl Method {
    /// A method for every provider.
    pub(crate) fn unfiltered(kind: Kind) -> Self {
        Self {
            kind,
            include: Vec::new(),
            exclude: Vec::new(),
        }
    }

    pub(crate) fn serves(&self, source: &ProviderSource) -> bool {
        let included = self.include.iter().any(|pattern| pattern.matches(source));
        (included || self.include.is_empty()) && !self.excludes(source)
    }

    pub(crate) fn excludes(&self, source: &ProviderSource) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(source))
    }
}

/// Reads the user's `provider_installation` block, if there is one.
pub(crate) fn load(
    locations: &Locations,
    warnings: &mut Diagnostics,
) -> Result<Option<Installation>, Diagnostic> {
    let mut installation = None;
    for path in config_files(locations)? {
        let read = files::if_present(fs::read(&path));
        match read.map_err(|error| errors::cannot("read", &path, &error))? {
            Some(bytes) => {
                let file = SourceFile::from_bytes(path.display().to_string(), bytes)?;
                read_file(file.text(), &mut installation).map_err(|at| invalid(&path, &at))?;
            }
            None if locations.cli_config_file.is_some() => warnings.push(Diagnostic::warning(
                "Unable to open CLI configuration file",
                format!(
                    "TF_CLI_CONFIG_FILE names {}, which does not exist.",
                    path.display()
                ),
            )),
            None => {}
        }
    }
    Ok(installation)
}

fn config_files(locations: &Locations) -> Result<Vec<PathBuf>, Diagnostic> {
    let home = match (&locations.cli_config_file, &locations.home) {
        (Some(file), _) => return Ok(vec![file.clone()]),
        (None, Some(home)) => home,
        (None, None) => return Ok(Vec::new()),
    };
    let folder = home.join(".terraform.d");
    let names =
        files::names_in(&folder).map_err(|error| errors::cannot("read", &folder, &error))?;
    let more = names
        .iter()
        .filter(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"))
        .map(|name| folder.join(name));
    Ok([home.join(".terraformrc")]
        .into_iter()
        .chain(more)
        .collect())
}

fn invalid(path: &Path, mistake: &Mistake) -> Diagnostic {
    let Mistake { line, what } = mistake;
    let detail = format!("On line {line} of {}: {what}.", path.display());
    Diagnostic::error("Invalid CLI configuration", detail)
}

fn read_file(text: &str, installation: &mut Option<Installation>) -> Result<(), Mistake> {
    let items = syntax::parse(text)?;
    for item in items.iter().filter(|i| i.key == "provider_installation") {
        for body in bodies(item)? {
            if installation.replace(read_installation(body)?).is_some() {
                return Err(item.mistake("there may be only one provider_installation block"));
            }
        }
    }
    Ok(())
}

fn read_installation(items: &[Item]) -> Result<Installation, Mistake> {
    let mut installation = Installation::default();
    for item in items {
        for body in bodies(item)? {
            if item.key == "dev_overrides" {
                for entry in body {
                    let source = entry.key.parse::<ProviderSource>();
                    let source = source.map_err(|error| entry.mistake(error.to_string()))?;
                    installation.overridden.push(source.canonical());
                }
            } else {
                installation.methods.push(read_method(item, body)?);
            }
        }
    }
    Ok(installation)
}

fn read_method(block: &Item, body: &[Item]) -> Result<Method, Mistake> {
    let setting = |name: &str| body.iter().rfind(|item| item.key == name);
    let kind = match (block.key.as_str(), setting("path").map(|item| &item.value)) {
        ("filesystem_mirror", Some(Value::Text(path))) => Kind::Folder(path.into()),
        ("filesystem_mirror", _) => {
            return Err(block.mistake("filesystem_mirror needs a \"path\" in quotes"));
        }
        ("direct" | "network_mirror" | "oci_mirror", _) => Kind::Remote(block.key.clone()),
        (other, _) => return Err(block.mistake(format!("{other:?} is no installation method"))),
    };
    Ok(Method {
        kind,
        include: setting("include").map_or(Ok(Vec::new()), patterns)?,
        exclude: setting("exclude").map_or(Ok(Vec::new()), patterns)?,
    })
}

fn patterns(item: &Item) -> Result<Vec<Pattern>, Mistake> {
    let not_a_list = || item.mistake(format!("{} must be a list of strings", item.key));
    let Value::List(values) = &item.value else {
        return Err(not_a_list());
    };
    let pattern = |value: &Value| match value {
        Value::Text(text) => Pattern::parse(text).ok_or_else(|| {
            item.mistake(format!(
                "{text:?} is not a pattern such as \"hashicorp/*\" or \"example.com/*/*\""
            ))
        }),
        _ => Err(not_a_list()),
    };
    values.iter().map(pattern).collect()
}

/// The body of a block, or the several that JSON writes as a list.
fn bodies(item: &Item) -> Result<Vec<&[Item]>, Mistake> {
    let values = match &item.value {
        Value::List(values) => values,
        one => std::slice::from_ref(one),
    };
    let bodies = values.iter().map(|value| match value {
        Value::Object(items) => Ok(items.as_slice()),
        _ => Err(item.mistake(format!("{} must be a block", item.key))),
    });
    bodies.collect()
}
