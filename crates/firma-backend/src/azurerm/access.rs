//! Finding a storage account, and being let in.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use firma_cloud::azure::login::{login, text};
use firma_cloud::azure::{Cloud, Credentials, Login, SharedKey};
use firma_cloud::{encode, json, parse_url};
use firma_environment::Environment;
use firma_http::{Client, Options, Request, Response, Url};
use jiff::Timestamp;

use crate::arguments::{Arguments, wrong};

const STORAGE: &str = "https://storage.azure.com";

pub(super) struct Account {
    pub(super) name: String,
    environment: Environment,
    client: Client,
    cloud: Cloud,
    metadata_host: Option<String>,
    means: Means,
    /// Set if the resource manager is asked for the endpoint, and perhaps for a key.
    lookup: Option<Lookup>,
    door: OnceLock<Door>,
}

enum Means {
    Key(String),
    Signature(String),
    Token(Login),
    ListedKey,
}

struct Lookup {
    login: Login,
    subscription: Option<String>,
    group: String,
}

struct Door {
    url: Url,
    proof: Proof,
}

enum Proof {
    Key(SharedKey),
    Signature(String),
    Token(Box<Credentials>),
}

impl Account {
    pub(super) fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let name = arguments.required("storage_account_name")?;
        if !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(wrong(format!(
                "{name:?} is not the name of a storage account"
            )));
        }
        let means = if let Some(key) = text(arguments, "access_key") {
            Means::Key(key)
        } else if let Some(token) = text(arguments, "sas_token") {
            Means::Signature(token.trim().trim_start_matches('?').into())
        } else if arguments.switch_or("use_azuread_auth", "ARM_USE_AZUREAD")? == Some(true) {
            Means::Token(login(arguments)?)
        } else {
            Means::ListedKey
        };
        let asked = arguments.switch_or("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")?;
        let looks_up = asked == Some(true) || matches!(means, Means::ListedKey);
        let lookup = match arguments.text("resource_group_name") {
            _ if !looks_up => None,
            Some(group) => Some(Lookup {
                login: login(arguments)?,
                subscription: text(arguments, "subscription_id"),
                group,
            }),
            None => {
                return Err(wrong(
                    "resource_group_name is needed with lookup_blob_endpoint, and with none of \
                     access_key, sas_token and use_azuread_auth",
                ));
            }
        };
        let hosts = ["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"];
        let metadata_host = arguments.text_or("metadata_host", &hosts);
        let cloud = text(arguments, "environment").filter(|_| metadata_host.is_none());
        let mut options = Options::default();
        options.retry.retries = 5;
        if let Some(seconds) = arguments.count("timeout_seconds", &["ARM_TIMEOUT_SECONDS"])? {
            // Zero stands for no limit.
            let seconds = if seconds == 0 { u32::MAX } else { seconds };
            options.idle_timeout = Duration::from_secs(seconds.into());
        }
        Ok(Self {
            name,
            environment: arguments.environment.clone(),
            client: Client::new(options, arguments.environment).map_err(io::Error::other)?,
            cloud: Cloud::named(cloud.as_deref().unwrap_or("public"))?,
            metadata_host,
            means,
            lookup,
            door: OnceLock::new(),
        })
    }

    /// `path` and `query` are already encoded.
    pub(super) fn request(&self, method: &str, path: &str, query: &str) -> io::Result<Request> {
        let mut url = self.door()?.url.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        url.set_query(Some(query).filter(|it| !it.is_empty()));
        Ok(Request::new(method, url).repeatable(true))
    }

    pub(super) fn send(&self, request: Request) -> io::Result<Response> {
        let date = Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT");
        let mut request = request
            .header("x-ms-version", "2023-11-03")
            .header("x-ms-date", date.to_string());
        let request = match &self.door()?.proof {
            Proof::Key(key) => key.sign(request),
            Proof::Token(credentials) => credentials.authorize(request)?,
            Proof::Signature(token) => {
                let parts: Vec<_> = request.url.query().into_iter().chain([&**token]).collect();
                let query = parts.join("&");
                request.url.set_query(Some(&query));
                request
            }
        };
        self.client.send(&request).map_err(io::Error::other)
    }

    fn door(&self) -> io::Result<&Door> {
        match self.door.get() {
            Some(door) => Ok(door),
            None => self.find_door().map(|door| self.door.get_or_init(|| door)),
        }
    }

    fn find_door(&self) -> io::Result<Door> {
        let cloud = match &self.metadata_host {
            Some(host) => Cloud::described_by(&self.client, host)?,
            None => self.cloud.clone(),
        };
        let (url, listed) = match &self.lookup {
            Some(lookup) => self.look_up(&cloud, lookup)?,
            None => (
                format!("{}.blob.{}", self.name, cloud.storage_domain),
                String::new(),
            ),
        };
        let proof = match &self.means {
            Means::Key(key) => Proof::Key(SharedKey::new(&self.name, key)?),
            Means::ListedKey => Proof::Key(SharedKey::new(&self.name, &listed)?),
            Means::Signature(token) => Proof::Signature(token.clone()),
            Means::Token(login) => {
                let (client, login) = (self.client.clone(), login.clone());
                Proof::Token(Box::new(Credentials::new(
                    &self.environment,
                    client,
                    &cloud,
                    login,
                    STORAGE,
                )))
            }
        };
        let url = parse_url(&url, "the account's endpoint")?;
        Ok(Door { url, proof })
    }

    /// The account's endpoint, and its key if that is wanted.
    fn look_up(&self, cloud: &Cloud, lookup: &Lookup) -> io::Result<(String, String)> {
        let (client, login) = (self.client.clone(), lookup.login.clone());
        let credentials = Credentials::new(&self.environment, client, cloud, login, &cloud.manager);
        let subscription = match lookup.subscription.clone() {
            Some(given) => given,
            None => {
                (credentials.subscription()?).ok_or_else(|| wrong("subscription_id is not set"))?
            }
        };
        let account = format!(
            "{}/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Storage/storageAccounts/{}",
            cloud.manager,
            encode(&subscription),
            encode(&lookup.group),
            self.name
        );
        let ask = |method, rest: &str| {
            let url = format!("{account}{rest}?api-version=2023-01-01");
            let request = Request::new(method, parse_url(&url, "the resource manager")?);
            let request = credentials.authorize(request.repeatable(true))?;
            json(&self.client.send(&request).map_err(io::Error::other)?)
        };
        let about = ask("GET", "")?;
        let url = about["properties"]["primaryEndpoints"]["blob"].as_str();
        let url = url.ok_or_else(|| wrong("the storage account has no endpoint for blobs"))?;
        if !matches!(self.means, Means::ListedKey) {
            return Ok((url.into(), String::new()));
        }
        let listed = ask("POST", "/listKeys")?;
        let mut keys = listed["keys"].as_array().into_iter().flatten();
        let is_full = |it: &str| it.eq_ignore_ascii_case("full");
        let key = keys.find(|key| key["permissions"].as_str().is_some_and(is_full));
        let key = key.and_then(|key| key["value"].as_str());
        let key = key.ok_or_else(|| wrong("the storage account has no key for writing"))?;
        Ok((url.into(), key.into()))
    }
}
