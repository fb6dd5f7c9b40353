//! Talking to registries, mirrors and web servers. Errors are reasons, to be put in a sentence.

pub(crate) mod credentials;
mod discovery;
mod netrc;
mod service;

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use firma_environment::Saved;
use firma_http::{Client, Options, Request, Response, Url, redact};
use firma_syntax::{Diagnostic, Diagnostics};
use serde::de::DeserializeOwned;

pub(crate) use self::discovery::{Endpoint, host_of};
pub use self::service::find_service;
use crate::cli_config::CliConfig;
use crate::event::{Event, Tell, Transfer};
use crate::{Locations, archive, cli_config};

pub(crate) const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
pub(crate) const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";

/// The most that an answer may hold that is not a package.
const MAX_DOCUMENT_BYTES: u64 = 64 << 20;

/// What was found out for each host, so that it is asked once.
type Memo<T> = Mutex<HashMap<String, Result<T, String>>>;

/// The network as one command sees it. It can be used from many threads.
pub(crate) struct Remote<'a> {
    pub(crate) locations: &'a Locations,
    pub(crate) config: CliConfig,
    client: OnceLock<Result<Client, String>>,
    services: Memo<discovery::Services>,
    tokens: Memo<Option<String>>,
    warnings: Mutex<Diagnostics>,
}

impl<'a> Remote<'a> {
    pub(crate) fn new(locations: &'a Locations) -> Result<Self, Diagnostic> {
        let mut warnings = Diagnostics::new();
        Ok(Self {
            locations,
            config: cli_config::load(locations, &mut warnings)?,
            client: OnceLock::new(),
            services: Memo::default(),
            tokens: Memo::default(),
            warnings: Mutex::new(warnings),
        })
    }

    /// Does a command's `work`, and reports its warnings and then its errors.
    pub(crate) fn with<T>(
        locations: &'a Locations,
        diagnostics: &mut Diagnostics,
        work: impl FnOnce(&Self) -> Result<T, Diagnostics>,
    ) -> Option<T> {
        let remote = diagnostics.take(Self::new(locations))?;
        let outcome = work(&remote);
        let warnings = remote.warnings.into_inner();
        diagnostics.extend(warnings.unwrap_or_else(PoisonError::into_inner));
        diagnostics.take(outcome)
    }

    pub(crate) fn warn(&self, warning: Diagnostic) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The registry to ask for names on `host`. Terraform's public names go to OpenTofu's
    /// registry, which is open to any client, unless the user has said otherwise.
    pub(crate) fn registry_for<'h>(&self, host: &'h str) -> &'h str {
        let is_chosen = self.config.hosts.contains_key(host)
            || self.locations.environment.variable("FIRMA_REGISTRY") == Some(host);
        match host {
            TERRAFORM_REGISTRY if !is_chosen => OPENTOFU_REGISTRY,
            host => host,
        }
    }

    pub(crate) fn client(&self) -> Result<&Client, String> {
        let client = self.client.get_or_init(|| {
            if self.locations.offline {
                return Err("FIRMA_OFFLINE forbids using the network".into());
            }
            let environment = &self.locations.environment;
            if let Some(other) = (environment.variable("FIRMA_REGISTRY"))
                .filter(|host| ![TERRAFORM_REGISTRY, OPENTOFU_REGISTRY].contains(host))
            {
                return Err(format!(
                    "FIRMA_REGISTRY is {other:?}, not {TERRAFORM_REGISTRY} or {OPENTOFU_REGISTRY}"
                ));
            }
            let mut options = Options::default();
            if let Some(retries) = self
                .number("TF_REGISTRY_DISCOVERY_RETRY")?
                .or(self.config.retries)
            {
                options.retry.retries = retries;
            }
            let timeout = self.number("TF_REGISTRY_CLIENT_TIMEOUT")?;
            if let Some(seconds @ 1..) = timeout.or(self.config.timeout_seconds) {
                options.idle_timeout = Duration::from_secs(seconds.into());
            }
            Client::new(options, environment).map_err(|error| error.to_string())
        });
        client.as_ref().map_err(Clone::clone)
    }

    /// The number in the environment variable `name`.
    pub(crate) fn number(&self, name: &str) -> Result<Option<u32>, String> {
        let number = self.locations.environment.variable(name).map(str::parse);
        (number.transpose()).map_err(|_| format!("{name} is not a whole number"))
    }

    pub(crate) fn send(&self, request: Request) -> Result<Response, String> {
        let response = self.client()?.send(&request.limit(MAX_DOCUMENT_BYTES));
        response.map_err(|error| error.to_string())
    }

    /// A successful answer of a service, or `None` if it has no such thing.
    pub(crate) fn ask(&self, service: &Endpoint, path: &str) -> Result<Option<Response>, String> {
        let mut request = Request::get(resolve(&service.url, path)?);
        request = request.header(
            "X-Terraform-Version",
            firma_config::Version::LANGUAGE.to_string(),
        );
        let token = match &service.token_host {
            Some(host) => self.token(host)?,
            None => None,
        };
        if let Some(token) = &token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = self.send(request)?;
        match (response.status, &service.token_host) {
            (404 | 410, _) => Ok(None),
            (401 | 403, Some(host)) => Err(format!(
                "{}, {}; run \"firma login {host}\", or set {}",
                refused(&response),
                token.map_or("and there is no token for it", |_| "in spite of a token"),
                credentials::variable_for(host),
            )),
            _ => successful(response).map(Some),
        }
    }

    /// A request for a file, which carries no token.
    fn file_request(&self, url: Url) -> Result<Request, String> {
        let login = match (url.username(), url.password()) {
            ("", None) => netrc::login(self.locations, &url)?,
            _ => None,
        };
        Ok(match login {
            Some((user, password)) => Request::get(url).basic_auth(&user, &password),
            None => Request::get(url),
        })
    }

    /// A small file.
    pub(crate) fn read(&self, url: Url) -> Result<Response, String> {
        successful(self.send(self.file_request(url)?)?)
    }

    /// Saves a package at `path`, and tells of the progress under `name`.
    pub(crate) fn download(
        &self,
        url: Url,
        retries: Option<u32>,
        path: &Path,
        name: &str,
        tell: Tell<'_>,
    ) -> Result<(), String> {
        successful(save(
            self.client()?,
            self.file_request(url)?.retries(retries),
            path,
            name,
            tell,
        )?)
        .map(drop)
    }

    fn token(&self, host: &str) -> Result<Option<String>, String> {
        remember(&self.tokens, host, || {
            credentials::token(self.locations, &self.config, host)
        })
    }
}

/// Like [`Remote::download`], but for any request, and an answer of any status is no error.
pub(crate) fn save(
    client: &Client,
    request: Request,
    path: &Path,
    name: &str,
    tell: Tell<'_>,
) -> Result<Response, String> {
    let mut file = File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let transfer = |state| tell(Event::Transfer(name.to_owned(), state));
    let mut progress = |done, total| transfer(Transfer::At(done, total));
    let response = client.download(&request.limit(archive::MAX_BYTES), &mut file, &mut progress);
    transfer(Transfer::Ended);
    response.map_err(|error| error.to_string())
}

fn remember<T: Clone>(
    memo: &Memo<T>,
    host: &str,
    find: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    let mut memo = memo.lock().unwrap_or_else(PoisonError::into_inner);
    memo.entry(host.to_owned()).or_insert_with(find).clone()
}

pub(crate) fn successful(response: Response) -> Result<Response, String> {
    match response.is_success() {
        true => Ok(response),
        false => Err(refused(&response)),
    }
}

fn refused(response: &Response) -> String {
    let url = redact(&response.url);
    format!("{url} answered {}", response.status_line())
}

/// The error quotes nothing of the answer, which may hold a token or a signed URL.
pub(crate) fn json<T: DeserializeOwned>(response: &Response) -> Result<T, String> {
    serde_json::from_slice(response.body.without_bom()).map_err(|error| {
        format!(
            "the answer of {} is not the JSON that the protocol calls for (line {}, column {})",
            redact(&response.url),
            error.line(),
            error.column()
        )
    })
}

/// Where a link in the document at `base` leads.
pub(crate) fn resolve(base: &Url, link: &str) -> Result<Url, String> {
    let url = base.join(link);
    url.map_err(|error| format!("{} names an invalid URL: {error}", redact(base)))
}

/// A server's text, with nothing in it that would steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
