//! Which services a host offers, and which token may go to each.

use std::collections::BTreeMap;

use firma_http::Url;
use firma_http::url::Position;
use serde_json::Value;

use super::{Remote, json, remember, resolve};

const DOCUMENT: &str = ".well-known/terraform.json";
/// To Terraform, this stands for the host of the `cloud` block or the backend `remote`.
const GENERIC_HOST: &str = "localterraform.com";

/// The base URL of a service.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) url: Url,
    /// The host whose token goes with each request.
    pub(super) token_host: Option<String>,
}

impl Endpoint {
    /// A service that gets the token of its own host, and that only over HTTPS.
    pub(crate) fn new(mut url: Url) -> Self {
        if !url.path().ends_with('/') {
            url.set_path(&format!("{}/", url.path()));
        }
        let token_host = (url.scheme() == "https").then(|| host_of(&url).to_owned());
        Self { url, token_host }
    }
}

/// The host of `url`, with a port that is not the default.
pub(crate) fn host_of(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

#[derive(Clone)]
pub(super) struct Services {
    /// What relative URLs start from.
    base: Url,
    by_name: BTreeMap<String, Value>,
}

impl Remote<'_> {
    /// What `host` says of the service `name`, and the URL that its links start from.
    pub(crate) fn service(&self, host: &str, name: &str) -> Result<Option<(Url, Value)>, String> {
        let Services { base, mut by_name } =
            remember(&self.services, host, || self.discover(host))?;
        Ok(by_name.remove(name).map(|value| (base, value)))
    }

    /// A service that is given by its URL, such as `providers.v1`.
    ///
    /// A host can send its token on to its subdomains. Only a `host` block in the user's own
    /// configuration can send it further.
    pub(crate) fn endpoint(&self, host: &str, name: &str) -> Result<Endpoint, String> {
        let Some((base, Value::String(link))) = self.service(host, name)? else {
            return Err(format!("{host} does not offer the service {name}"));
        };
        let mut endpoint = Endpoint::new(resolve(&base, &link)?);
        let serving = endpoint.token_host.as_deref();
        let is_below = serving.is_some_and(|serving| serving.ends_with(&format!(".{host}")));
        if (is_below || self.config.hosts.contains_key(host)) && self.token(host)?.is_some() {
            endpoint.token_host = Some(host.to_owned());
        }
        Ok(endpoint)
    }

    fn discover(&self, host: &str) -> Result<Services, String> {
        let root = Url::parse(&format!("https://{host}/"));
        let root = root.map_err(|error| format!("{host} is not a host name: {error}"))?;
        if let Some(services) = self.config.hosts.get(host) {
            let (base, by_name) = (resolve(&root, DOCUMENT)?, services.clone());
            return Ok(Services { base, by_name });
        }
        if host == GENERIC_HOST {
            return Err(format!(
                "{host} as a name for the backend's host is not supported; write that host's name"
            ));
        }
        let response = self.ask(&Endpoint::new(root), DOCUMENT)?;
        let response = response.ok_or(format!("{host} is no registry: it has no /{DOCUMENT}"))?;
        Ok(Services {
            by_name: json(&response)?,
            base: response.url,
        })
    }
}
