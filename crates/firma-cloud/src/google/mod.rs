//! Google Cloud.

mod document;
mod issuer;

use std::io;

use firma_environment::Environment;
use firma_http::{Client, Options, Request, Url};
use reqsign_google::VmMetadataCredentialProvider;
use serde_json::{Value, json};

use self::issuer::Issuer;
use crate::answer::{call, field};
use crate::renewable::{Expiring, Renewable};
use crate::surroundings::{metadata_client, read_optional};
use crate::{contents, encode, parse_url, read_text};

const STORAGE: &str = "https://www.googleapis.com/auth/devstorage.read_write";
const KEYS: &str = "https://www.googleapis.com/auth/cloudkms";
/// What it takes to impersonate.
const PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const GCLOUD: &str = "~/.config/gcloud/application_default_credentials.json";

type Token = io::Result<Expiring<String>>;

/// What the user has said. With nothing, the application default credentials are used.
#[derive(Clone, Default)]
pub struct Config {
    /// An OAuth token, which comes first.
    pub access_token: Option<String>,
    /// A document of credentials, or the path of one.
    pub credentials: Option<String>,
    /// A service account to act as.
    pub impersonate: Option<String>,
    /// The accounts through which to reach it.
    pub delegates: Vec<String>,
}

/// Credentials for Cloud Storage, or [for Cloud KMS](Self::for_keys).
pub struct Credentials {
    environment: Environment,
    config: Config,
    document: Option<Value>,
    client: Client,
    scope: &'static str,
    token: Renewable<String>,
}

impl Credentials {
    /// Reads the files, but reaches no server.
    pub fn find(config: Config, environment: &Environment) -> io::Result<Self> {
        let text = if config.access_token.is_some() {
            None
        } else if let Some(setting) = &config.credentials {
            Some(contents(environment, setting)?)
        } else if let Some(path) = environment.variable("GOOGLE_APPLICATION_CREDENTIALS") {
            Some(read_text(environment, path)?)
        } else {
            read_optional(environment, GCLOUD)?
        };
        let invalid = "the Google credentials are neither JSON nor the path of a file of JSON";
        let document = text.map(|text| serde_json::from_str(&text)).transpose();
        Ok(Self {
            environment: environment.clone(),
            config,
            document: document.map_err(|_| io::Error::other(invalid))?,
            client: Client::new(Options::default(), environment).map_err(io::Error::other)?,
            scope: STORAGE,
            token: Renewable::new(),
        })
    }

    /// The same for Cloud KMS.
    pub fn for_keys(self) -> Self {
        Self {
            scope: KEYS,
            ..self
        }
    }

    /// Adds a token to `request`.
    pub fn authorize(&self, mut request: Request) -> io::Result<Request> {
        let token = self.token.get(|| match &self.config.impersonate {
            Some(account) => self.act_as(account),
            None => self.own_token(self.scope),
        })?;
        let own = (self.document.as_ref()).filter(|_| self.config.impersonate.is_none());
        let project = own.and_then(|it| field(it, "quota_project_id", "").ok());
        let chosen = self.environment.variable("GOOGLE_CLOUD_QUOTA_PROJECT");
        if let Some(project) = chosen.or(project.as_deref()) {
            request = request.header("x-goog-user-project", project);
        }
        Ok(request.header("Authorization", format!("Bearer {token}")))
    }

    fn own_token(&self, scope: &str) -> Token {
        match (&self.config.access_token, &self.document) {
            (Some(token), _) => Ok(Expiring::never(token.trim().into())),
            (None, Some(document)) => self.of_document(document, scope),
            (None, None) => self.of_machine(scope).map_err(|error| {
                io::Error::other(format!(
                    "no Google credentials are in the arguments, the environment or gcloud's \
                     files, and the metadata service has none: {error}"
                ))
            }),
        }
    }

    fn act_as(&self, account: &str) -> Token {
        let name = |account: &str| format!("projects/-/serviceAccounts/{account}");
        let path = format!("{}:generateAccessToken", name(&encode(account)));
        let url = parse_url(&format!("iamcredentials.googleapis.com/v1/{path}"), account)?;
        let delegates: Vec<_> = self.config.delegates.iter().map(|it| name(it)).collect();
        let own = self.own_token(PLATFORM)?.value;
        self.impersonate(url, &own, &json!(delegates), self.scope)
    }

    fn impersonate(&self, url: Url, own: &str, delegates: &Value, scope: &str) -> Token {
        let request = Request::new("POST", url)
            .header("Content-Type", "application/json")
            .header("Authorization", format!("Bearer {own}"))
            .body(json!({"scope": [scope], "delegates": delegates}).to_string());
        let answer = call(&self.client, &request.repeatable(true))?;
        Ok(Expiring {
            value: field(&answer, "accessToken", "the answer to the impersonation")?,
            until: answer["expireTime"].as_str().and_then(|it| it.parse().ok()),
        })
    }

    fn of_machine(&self, scope: &str) -> Token {
        let host = self.environment.variable("GCE_METADATA_HOST");
        let provider = VmMetadataCredentialProvider::new()
            .with_endpoint(host.unwrap_or("169.254.169.254"))
            .with_scope(scope);
        Issuer::new(&self.environment, metadata_client(&self.environment)?, None).token(provider)
    }
}
