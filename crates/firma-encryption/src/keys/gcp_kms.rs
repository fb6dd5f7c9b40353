//! The key provider `gcp_kms`: a random key that Cloud KMS wraps.

use std::io;

use firma_cloud::arguments::{Arguments, block, optional, required};
use firma_cloud::google::{Config, Credentials};
use firma_cloud::{call, encode, parse_url};
use firma_http::{Client, Options};
use firma_value::Type;
use serde_json::{Value, json};

use super::{ANSWER, Kind, METADATA, Provider, length, post};
use crate::aes::random;
use crate::envelope::{base64, bytes_at};

const DELEGATES: &str = "impersonate_service_account_delegates";

pub(super) const KIND: Kind = Kind {
    name: "gcp_kms",
    schema: || {
        block([
            required("kms_encryption_key"),
            optional(Type::Number, "key_length"),
            optional(
                Type::String,
                "credentials access_token impersonate_service_account",
            ),
            optional(Type::list(Type::String), DELEGATES),
        ])
    },
    chains: false,
    prepare: |arguments| Ok(Box::new(Kms::new(arguments)?)),
};

struct Kms {
    client: Client,
    credentials: Credentials,
    /// The key's name, as the path of a URL.
    key: String,
    key_length: usize,
}

impl Kms {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let accounts = [
            "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        ];
        let config = Config {
            access_token: arguments.text_or("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
            credentials: arguments.text_or("credentials", &["GOOGLE_CREDENTIALS"]),
            impersonate: arguments.text_or("impersonate_service_account", &accounts),
            delegates: arguments.texts(DELEGATES),
        };
        let (environment, name) = (
            arguments.environment,
            arguments.required("kms_encryption_key")?,
        );
        Ok(Self {
            client: Client::new(Options::default(), environment).map_err(io::Error::other)?,
            credentials: Credentials::find(config, environment)?.for_keys(),
            key: Vec::from_iter(name.split('/').map(encode)).join("/"),
            key_length: length(arguments, "key_length", None, 1..=1024)?,
        })
    }

    fn call(&self, verb: &str, body: &Value) -> io::Result<Value> {
        let url = format!("https://cloudkms.googleapis.com/v1/{}:{verb}", self.key);
        let request = post(
            parse_url(&url, "kms_encryption_key")?,
            "application/json",
            body,
        );
        call(&self.client, &self.credentials.authorize(request)?)
    }
}

impl Provider for Kms {
    fn issue(&self, _: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        let key = random(self.key_length)?;
        let answer = self.call("encrypt", &json!({ "plaintext": base64(&key) }))?;
        let wrapped = base64(bytes_at(&answer, "ciphertext", ANSWER)?);
        Ok((key, json!({ "ciphertext": wrapped })))
    }

    fn recover(&self, metadata: &Value, _: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let wrapped = base64(bytes_at(metadata, "ciphertext", METADATA)?);
        let answer = self.call("decrypt", &json!({ "ciphertext": wrapped }))?;
        bytes_at(&answer, "plaintext", ANSWER)
    }
}
