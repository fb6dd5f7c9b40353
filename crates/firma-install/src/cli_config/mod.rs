//! The CLI configuration: installation methods, credentials, hosts and the plugin cache.

mod installation;
mod pattern;
mod syntax;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use firma_environment::Environment;
use firma_http::Url;
use firma_syntax::{Diagnostic, Diagnostics, SourceFile};

pub(crate) use self::installation::{Installation, Kind, Method, mirror_url};
use self::syntax::{Item, Mistake, Value};
use crate::remote::host_of;
use crate::{Locations, errors, files};

/// What all the files say. It has no `Debug`, because it holds tokens.
#[derive(Default)]
pub(crate) struct CliConfig {
    pub(crate) installation: Option<Installation>,
    /// The `credentials` blocks, by host.
    pub(crate) tokens: BTreeMap<String, StoredToken>,
    pub(crate) helper: Option<Helper>,
    /// The services of each `host` block, which stand in for discovery.
    pub(crate) hosts: BTreeMap<String, BTreeMap<String, serde_json::Value>>,
    pub(crate) plugin_cache_dir: Option<PathBuf>,
    /// Whether a package in that folder is taken for a version that nothing locks yet.
    pub(crate) trusts_cache: bool,
    /// The `retry_count` of `registry_protocols`.
    pub(crate) retries: Option<u32>,
    /// Its `request_timeout_seconds`.
    pub(crate) timeout_seconds: Option<u32>,
}

pub(crate) struct StoredToken {
    pub(crate) token: String,
    pub(crate) file: PathBuf,
}

/// A `credentials_helper` block.
pub(crate) struct Helper {
    pub(crate) name: String,
    pub(crate) arguments: Vec<String>,
}

pub(crate) fn load(
    locations: &Locations,
    warnings: &mut Diagnostics,
) -> Result<CliConfig, Diagnostic> {
    let mut config = CliConfig::default();
    for path in config_files(locations)? {
        let read = files::if_present(fs::read(&path));
        match read.map_err(|error| errors::cannot("read", &path, &error))? {
            Some(bytes) => {
                let file = SourceFile::from_bytes(path.display().to_string(), bytes)?;
                let read = config.read(file.text(), &path, &locations.environment);
                read.map_err(|mistake| invalid(&path, &mistake))?;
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
    if let Some(dir) = locations.environment.variable("TF_PLUGIN_CACHE_DIR") {
        config.plugin_cache_dir = Some(dir.into());
    }
    let trust = (locations.environment).variable("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE");
    config.trusts_cache |= trust.is_some_and(|it| it != "0");
    config.trusts_cache &= config.plugin_cache_dir.is_some();
    Ok(config)
}

fn config_files(locations: &Locations) -> Result<Vec<PathBuf>, Diagnostic> {
    let home = match (&locations.cli_config_file, &locations.home) {
        (Some(file), _) => return Ok(vec![file.clone()]),
        (None, Some(home)) => home,
        (None, None) => return Ok(Vec::new()),
    };
    let folder = locations.config_dir(home);
    let names =
        files::names_in(&folder).map_err(|error| errors::cannot("read", &folder, &error))?;
    let more = names
        .iter()
        .filter(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"))
        .map(|name| folder.join(name));
    let main = [".terraformrc", ".tofurc"].map(|name| home.join(name));
    let in_xdg = locations.opentofu_dir().map(|it| it.join("tofurc"));
    let main = main.into_iter().chain(in_xdg).find(|path| path.exists());
    Ok(main.into_iter().chain(more).collect())
}

/// Replaces `$NAME` and `${NAME}`.
fn expand(environment: &Environment, text: &str) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let braced = piece.strip_prefix('{').and_then(|it| it.split_once('}'));
        let end = piece.find(|c: char| c != '_' && !c.is_ascii_alphanumeric());
        let (name, rest) = braced.unwrap_or(piece.split_at(end.unwrap_or(piece.len())));
        expanded.extend([environment.variable(name).unwrap_or_default(), rest]);
    }
    expanded
}

fn invalid(path: &Path, mistake: &Mistake) -> Diagnostic {
    let Mistake { line, what } = mistake;
    let detail = format!("On line {line} of {}: {what}.", path.display());
    Diagnostic::error("Invalid CLI configuration", detail)
}

impl CliConfig {
    fn read(&mut self, text: &str, file: &Path, environment: &Environment) -> Result<(), Mistake> {
        for item in &syntax::parse(text)? {
            match item.key.as_str() {
                "provider_installation" => {
                    for body in item.bodies()? {
                        let block = installation::read(body)?;
                        if self.installation.replace(block).is_some() {
                            let what = "there may be only one provider_installation block";
                            return Err(item.mistake(what));
                        }
                    }
                }
                "credentials" => self.read_credentials(item, file)?,
                "credentials_helper" => self.read_helper(item)?,
                "host" => self.read_hosts(item)?,
                "plugin_cache_dir" => {
                    self.plugin_cache_dir = Some(expand(environment, item.text()?).into());
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.trusts_cache = item.switch()?
                }
                "registry_protocols" => {
                    let number = |key| item.child(key)?.map(Item::number).transpose();
                    self.retries = number("retry_count")?.or(self.retries);
                    self.timeout_seconds =
                        number("request_timeout_seconds")?.or(self.timeout_seconds);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_credentials(&mut self, item: &Item, file: &Path) -> Result<(), Mistake> {
        for block in item.children()? {
            if let Some(token) = block.child("token")? {
                let (token, file) = (token.text()?.to_owned(), file.to_owned());
                self.tokens
                    .insert(host(block)?, StoredToken { token, file });
            }
        }
        Ok(())
    }

    fn read_helper(&mut self, item: &Item) -> Result<(), Mistake> {
        for block in item.children()? {
            let arguments = block.child("args")?.map(Item::texts).transpose()?;
            let helper = Helper {
                name: block.key.clone(),
                arguments: arguments.into_iter().flatten().map(Into::into).collect(),
            };
            if self.helper.replace(helper).is_some() {
                return Err(item.mistake("there may be only one credentials_helper block"));
            }
        }
        Ok(())
    }

    fn read_hosts(&mut self, item: &Item) -> Result<(), Mistake> {
        for block in item.children()? {
            let services = block.child("services")?.map(Item::children).transpose()?;
            let services = services.into_iter().flatten();
            let services = services.map(|service| (service.key.clone(), json(&service.value)));
            self.hosts.insert(host(block)?, services.collect());
        }
        Ok(())
    }
}

fn json(value: &Value) -> serde_json::Value {
    match value {
        Value::Text(text) => text.as_str().into(),
        Value::Word(word) => word.parse().unwrap_or_default(),
        Value::List(values) => values.iter().map(json).collect(),
        Value::Object(items) => (items.iter().map(|it| (&it.key, json(&it.value)))).collect(),
    }
}

fn host(block: &Item) -> Result<String, Mistake> {
    let what = "the label must be a host name, such as \"app.terraform.io\"";
    normal_host(&block.key).ok_or_else(|| block.mistake(what))
}

/// The one spelling of a host name and port, or `None` if `text` is not one.
pub(crate) fn normal_host(text: &str) -> Option<String> {
    let url = Url::parse(&format!("https://{text}/")).ok()?;
    (!text.contains(['/', '\\', '@', '?', '#'])).then(|| host_of(&url).to_owned())
}
