//! The key provider `azure_vault`: a random key that Azure Key Vault or a managed HSM wraps.

use std::io;
use std::sync::OnceLock;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firma_cloud::arguments::{Arguments, block, optional, required, wrong};
use firma_cloud::azure::login::{login, text};
use firma_cloud::azure::{Cloud, Credentials, Login};
use firma_cloud::{call, field, parse_url};
use firma_environment::Environment;
use firma_http::{Client, Options, Url};
use firma_value::Type;
use serde_json::{Value, json};

use super::{ANSWER, Kind, METADATA, Provider, length, post};
use crate::aes::random;
use crate::envelope::{base64, bytes_at};

/// What a symmetric key's answer has beside the value: its name there, and in the metadata.
const EXTRAS: [(&str, &str); 3] = [
    ("iv", "iv"),
    ("tag", "authentication_tag"),
    ("aad", "additional_authenticated_data"),
];

pub(super) const KIND: Kind = Kind {
    name: "azure_vault",
    schema: || {
        let strings = "subscription_id tenant_id environment metadata_host client_id
            client_id_file_path client_secret client_secret_file_path client_certificate
            client_certificate_path client_certificate_password oidc_request_token
            oidc_request_url oidc_token oidc_token_file_path msi_endpoint";
        let switches = "symmetric use_cli use_oidc use_msi use_aks_workload_identity";
        block([
            required("vault_uri vault_key_name"),
            optional(Type::Number, "key_length symmetric_key_size"),
            optional(Type::String, strings),
            optional(Type::Bool, switches),
        ])
    },
    chains: false,
    prepare: |arguments| Ok(Box::new(Vault::new(arguments)?)),
};

struct Vault {
    environment: Environment,
    client: Client,
    url: Url,
    /// What its tokens are for, which is the vault's domain less the vault's name.
    resource: String,
    key_name: String,
    key_length: usize,
    algorithm: String,
    cloud: Cloud,
    metadata_host: Option<String>,
    login: Login,
    credentials: OnceLock<Credentials>,
}

impl Vault {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let url = parse_url(&arguments.required("vault_uri")?, "vault_uri")?;
        let domain = url.domain().filter(|_| url.scheme() == "https");
        let (_, domain) = (domain.and_then(|it| it.split_once('.')))
            .ok_or_else(|| wrong("vault_uri must be like https://NAME.vault.azure.net"))?;
        let key_name = arguments.required("vault_key_name")?;
        if !is_name(&key_name) {
            return Err(wrong(
                "vault_key_name may have only ASCII letters, digits and dashes",
            ));
        }
        let algorithm = match arguments.count("symmetric_key_size", &[])? {
            _ if !arguments.is_on("symmetric") => "RSA-OAEP-256".into(),
            Some(bits @ (128 | 192 | 256)) => format!("A{bits}GCM"),
            _ => {
                return Err(wrong(
                    "symmetric needs a symmetric_key_size of 128, 192 or 256",
                ));
            }
        };
        let metadata_host = text(arguments, "metadata_host");
        let cloud = text(arguments, "environment").filter(|_| metadata_host.is_none());
        let environment = arguments.environment.clone();
        Ok(Self {
            client: Client::new(Options::default(), &environment).map_err(io::Error::other)?,
            environment,
            resource: format!("https://{domain}"),
            url,
            key_name,
            key_length: length(arguments, "key_length", None, 1..=1024)?,
            algorithm,
            cloud: Cloud::named(cloud.as_deref().unwrap_or("public"))?,
            metadata_host,
            login: login(arguments)?,
            credentials: OnceLock::new(),
        })
    }

    fn credentials(&self) -> io::Result<&Credentials> {
        if let Some(known) = self.credentials.get() {
            return Ok(known);
        }
        let cloud = match &self.metadata_host {
            Some(host) => Cloud::described_by(&self.client, host)?,
            None => self.cloud.clone(),
        };
        let (client, login) = (self.client.clone(), self.login.clone());
        let new = || Credentials::new(&self.environment, client, &cloud, login, &self.resource);
        Ok(self.credentials.get_or_init(new))
    }

    /// `path` follows the key's name.
    fn call(&self, path: &str, body: &Value) -> io::Result<Value> {
        let mut url = self.url.clone();
        url.set_path(&format!("/keys/{}/{path}", self.key_name));
        url.set_query(Some("api-version=7.5"));
        let request = post(url, "application/json", body);
        call(&self.client, &self.credentials()?.authorize(request)?)
    }
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// The vault writes bytes in the alphabet for URLs.
fn answered(answer: &Value, name: &str) -> io::Result<Vec<u8>> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(field(answer, name, ANSWER)?.trim_end_matches('='));
    bytes.map_err(|_| wrong(format!("{name:?} in {ANSWER} is not Base64")))
}

impl Provider for Vault {
    fn issue(&self, _: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        let key = random(self.key_length)?;
        let body = json!({ "alg": self.algorithm, "value": BASE64_URL_SAFE_NO_PAD.encode(&key) });
        let answer = self.call("encrypt", &body)?;
        // It is https://VAULT/keys/NAME/VERSION.
        let id = field(&answer, "kid", ANSWER)?;
        let mut metadata = json!({
            "ciphertext": base64(answered(&answer, "value")?),
            "key_version": id.split('/').nth(5).unwrap_or_default(),
            "algo": self.algorithm,
        });
        for (theirs, ours) in EXTRAS {
            metadata[ours] = json!(answered(&answer, theirs).ok().map(base64));
        }
        Ok((key, metadata))
    }

    fn recover(&self, metadata: &Value, _: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let stored =
            |name| bytes_at(metadata, name, METADATA).map(|it| BASE64_URL_SAFE_NO_PAD.encode(it));
        let algorithm = field(metadata, "algo", METADATA).unwrap_or(self.algorithm.clone());
        let mut body = json!({ "alg": algorithm, "value": stored("ciphertext")? });
        for (theirs, ours) in EXTRAS {
            if let Ok(text) = stored(ours) {
                body[theirs] = text.into();
            }
        }
        let path = match metadata["key_version"].as_str().unwrap_or_default() {
            "" => "decrypt".into(),
            version if is_name(version) => format!("{version}/decrypt"),
            _ => return Err(wrong(format!("{METADATA} names no version of a key"))),
        };
        answered(&self.call(&path, &body)?, "value")
    }
}
