//! Amazon Web Services.

mod arguments;
mod chain;
mod clock;
mod connector;
mod endpoint;
mod profile;
mod providers;
mod signature;
mod sts;

use std::collections::BTreeMap;
use std::time::Duration;
use std::{io, thread};

use aws_credential_types::Credentials;
use firma_environment::Environment;
use firma_http::{Client, Options, Request, Response, Url};
use jiff::Timestamp;

pub use self::arguments::role_attributes;
use self::clock::{Clock, is_refusal};
use self::connector::Connector;
use self::profile::Profiles;
use crate::lent::LentClient;
use crate::renewable::{Expiring, Renewable};
use crate::{error_code, read_text};

/// A role, and the terms on which to assume it.
pub use aws_sdk_sts::operation::assume_role::builders::AssumeRoleInputBuilder as Role;
pub use aws_sdk_sts::types::{PolicyDescriptorType as Policy, Tag};

type Found = io::Result<Credentials>;

/// Errors that pass, although their status does not say so.
const PASSING: &[&str] = &[
    "ConditionalRequestConflict",
    "IDPCommunicationError",
    "OperationAborted",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestTimeout",
    "Throttling",
    "ThrottlingException",
];

/// Keys that the user has given.
#[derive(Clone)]
pub struct Keys {
    /// The access key's ID.
    pub id: String,
    /// Its secret.
    pub secret: String,
    /// The token of a session.
    pub token: Option<String>,
}

/// A token from an identity provider.
#[derive(Clone)]
pub enum WebIdentity {
    /// The token itself.
    Token(String),
    /// A file that holds it, which is read anew each time.
    File(String),
}

/// What the user has said. Whatever is unset comes from the environment and the shared files.
#[derive(Clone, Default)]
pub struct Config {
    /// The region.
    pub region: Option<String>,
    /// The region in which roles are assumed.
    pub sts_region: Option<String>,
    /// Keys, which come before all others.
    pub keys: Option<Keys>,
    /// A profile, which comes before keys in the environment.
    pub profile: Option<String>,
    /// In place of `~/.aws/config`.
    pub config_files: Vec<String>,
    /// In place of `~/.aws/credentials`.
    pub credentials_files: Vec<String>,
    /// A role to assume with a token, in place of any other credentials.
    pub web_identity: Option<(Role, WebIdentity)>,
    /// A role to assume last of all.
    pub role: Option<Role>,
    /// URLs by service: `s3`, `dynamodb`, `sts`, `sso`.
    pub endpoints: BTreeMap<&'static str, String>,
    /// Whether to use FIPS endpoints.
    pub fips: Option<bool>,
    /// Whether to use endpoints that have IPv6 too.
    pub dual_stack: Option<bool>,
    /// Whether EC2's metadata service must not be asked.
    pub skip_metadata: Option<bool>,
    /// The URL of that service.
    pub metadata_endpoint: Option<String>,
    /// `IPv4` or `IPv6`, which chooses its default URL.
    pub metadata_mode: Option<String>,
    /// A file of certificate authorities.
    pub ca_bundle: Option<String>,
    /// How to connect.
    pub http: Options,
}

/// A way to AWS. It looks for credentials when it first needs them.
pub struct Session {
    environment: Environment,
    config: Config,
    profiles: Profiles,
    region: String,
    client: Client,
    keys: Renewable<Credentials>,
    clock: Clock,
}

impl Session {
    /// Reads the shared files, but reaches no server.
    pub fn new(mut config: Config, environment: &Environment) -> io::Result<Self> {
        let profiles = Profiles::load(&config, environment)?;
        let region = (config.region.clone())
            .or_else(|| environment.variable("AWS_REGION").map(String::from))
            .or_else(|| profiles.setting("AWS_DEFAULT_REGION", "region"))
            .ok_or_else(|| io::Error::other("no region is set, as by AWS_REGION"))?;
        let bundle = config.ca_bundle.clone();
        if let Some(path) = bundle.or_else(|| profiles.setting("AWS_CA_BUNDLE", "ca_bundle")) {
            config.http.tls.authorities = Some(read_text(environment, &path)?.into_bytes());
        }
        Ok(Self {
            environment: environment.clone(),
            client: Client::new(config.http.clone(), environment).map_err(io::Error::other)?,
            keys: Renewable::new(),
            clock: Clock::default(),
            config,
            profiles,
            region,
        })
    }

    /// The URL of a bucket. Unless `path_style`, its name goes into the host's if it can.
    pub fn bucket_url(&self, bucket: &str, path_style: bool) -> io::Result<Url> {
        endpoint::of_bucket(self.endpoint("s3")?, bucket, path_style)
    }

    /// The URL of a service, such as `dynamodb`.
    pub fn endpoint(&self, service: &str) -> io::Result<Url> {
        self.endpoint_in(service, &self.region)
    }

    /// Adds the headers that prove who sends `request`. Nothing may be added afterwards.
    fn sign(&self, service: &str, request: Request) -> io::Result<Request> {
        let (keys, time) = (self.keys()?, self.clock.now().into());
        signature::sign(request, keys, time, &self.region, service)
            .map_err(|error| io::Error::other(format!("the request cannot be signed: {error}")))
    }

    /// Signs `request` and sends it, again if the service asks for patience.
    pub fn send(&self, service: &str, request: Request) -> io::Result<Response> {
        let retries = self.config.http.retry.retries;
        self.send_by(service, request, |client, it| persist(client, retries, &it))
    }

    /// Signs `request` and has `send` send it, with a client that trusts `AWS_CA_BUNDLE`. If this
    /// machine's clock turns out to be wrong, that is done once more by the server's.
    pub fn send_by(
        &self,
        service: &str,
        request: Request,
        send: impl Fn(&Client, Request) -> io::Result<Response>,
    ) -> io::Result<Response> {
        let attempt = || {
            let response = send(&self.client, self.sign(service, request.clone())?)?;
            self.clock.heed(&response);
            Ok(response)
        };
        self.clock
            .correcting(attempt, |it| it.as_ref().is_ok_and(is_refusal))
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.environment.variable(name).map(String::from)
    }

    fn keys(&self) -> Found {
        self.keys.get(|| {
            let value = self.find_keys()?;
            let until = value.expiry().and_then(|it| Timestamp::try_from(it).ok());
            let until = until.map(|it| it.checked_sub(self.clock.skew()).unwrap_or(it));
            Ok(Expiring { value, until })
        })
    }

    fn connector(&self) -> Connector {
        let (client, retries) = (self.client.clone(), self.config.http.retry.retries);
        let clock = self.clock.clone();
        let send = move |request| persist(&client, retries, &request).inspect(|it| clock.heed(it));
        Connector::new(LentClient::new(send))
    }
}

fn persist(client: &Client, retries: u32, request: &Request) -> io::Result<Response> {
    let send = || client.send(request).map_err(io::Error::other);
    for retried in 0..retries {
        let response = send()?;
        let code = (!response.is_success()).then(|| error_code(&response));
        if !code.flatten().is_some_and(|it| PASSING.contains(&&*it)) {
            return Ok(response);
        }
        thread::sleep(Duration::from_millis(200 << retried.min(6)));
    }
    send()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_and_programs_are_those_of_the_environment() {
        let folder = tempfile::tempdir().unwrap();
        let profile = "[default]\nregion = far-1\ncredential_process = . ./print";
        let program = r#"printf '{"AccessKeyId": "%s", "SecretAccessKey": "s"}' "$WHO""#;
        fs::write(folder.path().join("config"), profile).unwrap();
        fs::write(folder.path().join("print"), program).unwrap();
        let variables = [
            ("AWS_CONFIG_FILE", "config"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("WHO", "GIVEN"),
        ];
        let environment = Environment::new(folder.path(), variables);
        let session = Session::new(Config::default(), &environment).unwrap();
        let request = Request::get("http://127.0.0.1".parse().unwrap());
        let headers = BTreeMap::from_iter(session.sign("s3", request).unwrap().headers);
        assert!(headers["authorization"].contains("Credential=GIVEN/"));
        assert!(headers["authorization"].contains("/far-1/s3/"));
    }
}
