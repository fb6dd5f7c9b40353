//! Tokens from Microsoft Entra ID.

use std::io;

use firma_environment::Environment;
use firma_http::{Client, Request};
use serde_json::Value;

use super::Cloud;
use crate::answer::{call, field};
use crate::renewable::{Expiring, Renewable, after};
use crate::surroundings::{metadata_client, post_form, run};
use crate::{encode, parse_url, read_text};

const AUDIENCE: &str = "api://AzureADTokenExchange";
const AZ: &str = "the Azure CLI, az,";

/// An application in a tenant.
#[derive(Clone)]
pub struct Principal {
    /// The tenant's ID.
    pub tenant: String,
    /// The application's ID.
    pub client: String,
}

/// Where a token of another issuer comes from. Such tokens are short-lived.
#[derive(Clone)]
pub enum Federation {
    /// It is given.
    Token(String),
    /// This file has it.
    File(String),
    /// A pipeline gives it out: GitHub Actions, or Azure Pipelines if there is a `connection`.
    Pipeline {
        /// Where to ask.
        url: String,
        /// What to ask with.
        token: String,
        /// The ID of a service connection.
        connection: Option<String>,
    },
}

/// A way to sign in.
#[derive(Clone)]
pub enum Login {
    /// With a client secret.
    Secret(Principal, String),
    /// With OpenID Connect.
    Federated(Principal, Federation),
    /// As the machine's managed identity.
    Managed {
        /// Which, if it has several.
        client: Option<String>,
        /// Where to ask, if not at the usual address.
        endpoint: Option<String>,
    },
    /// As whoever has run `az login`.
    Cli {
        /// The subscription, if not its default one.
        subscription: Option<String>,
        /// The tenant, which counts only with no subscription.
        tenant: Option<String>,
    },
}

/// A login for one resource, such as `https://storage.azure.com`.
pub struct Credentials {
    environment: Environment,
    client: Client,
    login: Login,
    authority: String,
    resource: String,
    token: Renewable<String>,
}

impl Credentials {
    /// Reaches no server yet.
    pub fn new(
        environment: &Environment,
        client: Client,
        cloud: &Cloud,
        login: Login,
        resource: &str,
    ) -> Self {
        Self {
            environment: environment.clone(),
            client,
            login,
            authority: cloud.login.clone(),
            resource: resource.into(),
            token: Renewable::new(),
        }
    }

    /// Adds a token to `request`.
    pub fn authorize(&self, request: Request) -> io::Result<Request> {
        let token = self.token.get(|| self.sign_in())?;
        Ok(request.header("Authorization", format!("Bearer {token}")))
    }

    /// The subscription that the login itself has chosen, which only the CLI does.
    pub fn subscription(&self) -> io::Result<Option<String>> {
        match self.login {
            Login::Cli { .. } => field(&self.az(&["account", "show"])?, "id", AZ).map(Some),
            _ => Ok(None),
        }
    }

    fn sign_in(&self) -> io::Result<Expiring<String>> {
        let answer = match &self.login {
            Login::Secret(principal, secret) => self.grant(principal, &[("client_secret", secret)]),
            Login::Federated(principal, federation) => {
                let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
                let token = self.assertion(federation)?;
                let proof = [
                    ("client_assertion_type", kind),
                    ("client_assertion", &token),
                ];
                self.grant(principal, &proof)
            }
            Login::Managed { client, endpoint } => {
                let usual = "http://169.254.169.254/metadata/identity/oauth2/token";
                let mut url = parse_url(endpoint.as_deref().unwrap_or(usual), "msi_endpoint")?;
                url.query_pairs_mut()
                    .append_pair("api-version", "2018-02-01")
                    .append_pair("resource", &self.resource)
                    .extend_pairs(client.iter().map(|id| ("client_id", id)));
                let request = Request::get(url).header("Metadata", "true");
                call(&metadata_client(&self.environment)?, &request)
            }
            Login::Cli {
                subscription,
                tenant,
            } => {
                let scope = format!("--scope={}/.default", self.resource);
                let flag = |name, value: &Option<_>| Some(format!("--{name}={}", value.as_ref()?));
                let choice = flag("subscription", subscription).or(flag("tenant", tenant));
                let mut words = vec!["account", "get-access-token", &scope];
                words.extend(choice.as_deref());
                let mut answer = self.az(&words)?;
                let value = field(&answer, "accessToken", AZ)?;
                // Before 2.54 it tells only a local time, but a token has five minutes left.
                if answer["expires_on"].is_null() {
                    let until = after(360);
                    return Ok(Expiring { value, until });
                }
                answer["access_token"] = value.into();
                Ok(answer)
            }
        };
        Expiring::of_oauth(&answer?)
    }

    fn grant(&self, principal: &Principal, proof: &[(&str, &str)]) -> io::Result<Value> {
        let tenant = encode(&principal.tenant);
        let url = format!("{}/{tenant}/oauth2/v2.0/token", self.authority);
        let scope = format!("{}/.default", self.resource);
        let fields = [
            ("grant_type", "client_credentials"),
            ("client_id", &principal.client),
            ("scope", &scope),
        ];
        let request = post_form(parse_url(&url, "the login")?, &[&fields, proof].concat());
        call(&self.client, &request)
    }

    fn assertion(&self, federation: &Federation) -> io::Result<String> {
        let (url, token, connection) = match federation {
            Federation::Token(token) => return Ok(token.clone()),
            Federation::File(path) => return read_text(&self.environment, path),
            Federation::Pipeline {
                url,
                token,
                connection,
            } => (url, token, connection),
        };
        let (method, name, defaults) = match connection {
            Some(id) => {
                let defaults = vec![("api-version", "7.1"), ("serviceConnectionId", id)];
                ("POST", "oidcToken", defaults)
            }
            None => ("GET", "value", vec![("audience", AUDIENCE)]),
        };
        let mut url = parse_url(url, "oidc_request_url")?;
        for (key, value) in defaults {
            if !url.query_pairs().any(|(given, _)| given == key) {
                url.query_pairs_mut().append_pair(key, value);
            }
        }
        let request = Request::new(method, url)
            .header("Authorization", format!("Bearer {token}"))
            .header("Content-Type", "application/json")
            .repeatable(true);
        field(
            &call(&self.client, &request)?,
            name,
            "the pipeline's answer",
        )
    }

    fn az(&self, words: &[&str]) -> io::Result<Value> {
        let mut command = self.environment.command("az");
        run(AZ, command.args(words).arg("--output=json"))
    }
}
