//! Getting a token from a host, keeping it, and forgetting it.

mod oauth;

use std::fs;
use std::path::PathBuf;

use firma_environment::Saved;
use firma_http::{Request, Url};
use firma_syntax::Diagnostic;
use serde_json::{Map, Value, json};

pub use self::oauth::Authorization;
use crate::cli_config::normal_host;
use crate::remote::{Remote, credentials, json, printable, resolve, successful};
use crate::{Locations, files};

/// The user's standing with one host.
pub struct Account<'a> {
    remote: Remote<'a>,
    host: String,
}

/// How a host hands out tokens.
pub enum Login {
    /// The user approves in a browser, which then calls firma back.
    Browser(Authorization),
    /// The user makes a token on a web page, and pastes it.
    Paste(TokenPage),
}

/// The page on which HCP Terraform and Terraform Enterprise make tokens.
pub struct TokenPage {
    /// Its address.
    pub url: Url,
    /// Says whose a token is.
    details: Url,
}

impl<'a> Account<'a> {
    /// Fails if the host's credentials stand in a file that the user writes by hand.
    pub fn new(locations: &'a Locations, host: &str) -> Result<Self, Diagnostic> {
        let invalid =
            || Diagnostic::error("Invalid hostname", format!("{host:?} is not a host name."));
        let account = Self {
            host: normal_host(host).ok_or_else(invalid)?,
            remote: Remote::new(locations)?,
        };
        match account.remote.config.tokens.get(&account.host) {
            Some(stored) if Ok(&stored.file) != account.file().as_ref() => {
                let summary = format!("Credentials for {host} are manually configured");
                let detail = format!("They are in {}.", stored.file.display());
                Err(Diagnostic::error(summary, detail).hint("Remove that credentials block first."))
            }
            _ => Ok(account),
        }
    }

    /// The host's name, in its normal spelling.
    pub fn host(&self) -> &str {
        &self.host
    }

    fn file(&self) -> Result<PathBuf, String> {
        let home = self
            .remote
            .locations
            .home
            .as_ref()
            .ok_or("HOME is not set")?;
        Ok((self.remote.locations.config_dir(home)).join("credentials.tfrc.json"))
    }

    /// The helper that keeps this host's token, unless the file already does.
    fn helper(&self) -> Option<&crate::cli_config::Helper> {
        let config = &self.remote.config;
        (config.helper.as_ref()).filter(|_| !config.tokens.contains_key(&self.host))
    }

    /// Where the token is kept, in words that follow "in".
    pub fn store(&self) -> Result<String, Diagnostic> {
        match (self.helper(), self.file()) {
            (Some(helper), _) => Ok(format!("the credentials helper {}", helper.name)),
            (None, Ok(file)) => Ok(file.display().to_string()),
            (None, Err(reason)) => Err(self.failure("keep a token for", &reason)),
        }
    }

    /// Why later commands would not use the token that is kept.
    pub fn shadowed(&self) -> Option<Diagnostic> {
        let locations = self.remote.locations;
        let detail = if credentials::in_environment(locations, &self.host).is_some() {
            format!(
                "{} is set, and takes its place.",
                credentials::variable_for(&self.host)
            )
        } else if locations.cli_config_file.is_some() && self.helper().is_none() {
            "While TF_CLI_CONFIG_FILE is set, no other file is read.".to_owned()
        } else {
            return None;
        };
        Some(Diagnostic::warning(
            "The stored token will not be used",
            detail,
        ))
    }

    /// Asks the host how to log in.
    pub fn begin(&self) -> Result<Login, Diagnostic> {
        let begin = || {
            if let Some((base, service)) = self.remote.service(&self.host, "login.v1")?
                && let Some(authorization) = Authorization::begin(&base, service)?
            {
                return Ok(Login::Browser(authorization));
            }
            let Some((base, Value::String(link))) = self.remote.service(&self.host, "tfe.v2")?
            else {
                let variable = credentials::variable_for(&self.host);
                return Err(format!(
                    "it offers no way to log in; get a token from it, and set {variable}"
                ));
            };
            let api = resolve(&base, &format!("{}/", link.trim_end_matches('/')))?;
            Ok(Login::Paste(TokenPage {
                url: resolve(&api, "/app/settings/tokens?source=terraform-login")?,
                details: resolve(&api, "account/details")?,
            }))
        };
        begin().map_err(|reason| self.failure("log in to", &reason))
    }

    /// Waits for the browser, and gives the token.
    pub fn authorize(&self, authorization: &Authorization) -> Result<String, Diagnostic> {
        let token = authorization.finish(&self.remote);
        token.map_err(|reason| self.failure("log in to", &reason))
    }

    /// The name of the user whose token this is.
    pub fn owner(&self, page: &TokenPage, token: &str) -> Result<String, Diagnostic> {
        let ask = || {
            let request = Request::get(page.details.clone());
            let request = request.header("Authorization", format!("Bearer {token}"));
            let details: Value = json(&successful(self.remote.send(request)?)?)?;
            let name = details["data"]["attributes"]["username"].as_str();
            Ok(printable(name.ok_or("its answer names no user")?))
        };
        ask().map_err(|reason: String| self.failure("check the token with", &reason))
    }

    /// Keeps `token` for later commands.
    pub fn save(&self, token: &str) -> Result<(), Diagnostic> {
        let entry = json!({ "token": token });
        let saved = match self.helper() {
            Some(helper) => self.tell(helper, "store", &entry.to_string()),
            None => self.edit(Some(entry)).map(drop),
        };
        saved.map_err(|reason| self.failure("keep the token for", &reason))
    }

    /// Forgets the token, and says whether there may have been one.
    pub fn forget(&self) -> Result<bool, Diagnostic> {
        let forgotten = match self.helper() {
            Some(helper) => self.tell(helper, "forget", "").map(|()| true),
            None => self.edit(None),
        };
        forgotten.map_err(|reason| self.failure("forget the token for", &reason))
    }

    fn tell(
        &self,
        helper: &crate::cli_config::Helper,
        verb: &str,
        input: &str,
    ) -> Result<(), String> {
        credentials::run(self.remote.locations, helper, verb, &self.host, input).map(drop)
    }

    /// Replaces the host's entry, keeps all else in the file, and says whether it had one.
    fn edit(&self, entry: Option<Value>) -> Result<bool, String> {
        let path = self.file()?;
        // People keep the file elsewhere, and link to it.
        let path = path.canonicalize().unwrap_or(path);
        let unusable = |reason: &dyn std::fmt::Display| format!("{}: {reason}", path.display());
        let text =
            files::if_present(fs::read_to_string(&path)).map_err(|error| unusable(&error))?;
        let text = text.as_deref().unwrap_or_default().without_bom();
        let mut document: Map<String, Value> = match text.trim() {
            "" => Map::new(),
            text => serde_json::from_str(text).map_err(|_| unusable(&"it is not a JSON object"))?,
        };
        let hosts = document
            .entry("credentials")
            .or_insert(json!({}))
            .as_object_mut();
        let hosts = hosts.ok_or_else(|| unusable(&"\"credentials\" is not an object"))?;
        let before = hosts.len();
        hosts.retain(|name, _| normal_host(name).as_ref() != Some(&self.host));
        let had_one = hosts.len() < before;
        if had_one || entry.is_some() {
            hosts.extend(entry.map(|entry| (self.host.clone(), entry)));
            let text = format!("{:#}\n", Value::Object(document));
            files::replace_with_mode(&path, &text, 0o600).map_err(|error| unusable(&error))?;
        }
        Ok(had_one)
    }

    fn failure(&self, verb: &str, reason: &str) -> Diagnostic {
        let detail = format!("firma cannot {verb} {}: {reason}.", self.host);
        Diagnostic::error("Failed to change credentials", detail)
    }
}
