//! The key provider `openbao`: a data key that the transit engine of OpenBao or Vault makes.

use std::{fs, io};

use firma_cloud::arguments::{Arguments, block, optional, required, wrong};
use firma_cloud::{encode, field, parse_url, read_text};
use firma_environment::Environment;
use firma_http::{Client, Identity, Options, Response, Url};
use firma_value::Type;
use serde_json::{Value, json};

use super::{ANSWER, Kind, METADATA, Provider, post};
use crate::envelope::{base64, bytes_at};

/// The variables of OpenBao's client that change where a token goes, or what comes back.
const REFUSED: &[&str] = &["TLS_SERVER_NAME", "SRV_LOOKUP", "WRAP_TTL"];

pub(super) const KIND: Kind = Kind {
    name: "openbao",
    schema: || {
        block([
            required("key_name"),
            optional(Type::Number, "key_length"),
            optional(Type::String, "address token transit_engine_path"),
        ])
    },
    chains: false,
    prepare: |arguments| Ok(Box::new(Transit::new(arguments)?)),
};

struct Transit {
    client: Client,
    /// That of the engine.
    url: Url,
    headers: Vec<(&'static str, String)>,
    follows_redirect: bool,
    key_name: String,
    key_length: u32,
}

/// The variables `BAO_*`, each of which may also be called `VAULT_*`.
#[derive(Clone, Copy)]
struct Variables<'a>(&'a Environment);

impl Variables<'_> {
    fn text(self, name: &str) -> Option<String> {
        let with = |prefix| self.0.variable(&format!("{prefix}_{name}"));
        with("BAO").or(with("VAULT")).map(String::from)
    }

    fn is_on(self, name: &str) -> bool {
        (self.text(name)).is_some_and(|it| matches!(&*it.to_lowercase(), "1" | "t" | "true"))
    }

    /// The file that `name` names, or else what `NAME_BYTES` holds.
    fn pem(self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let text = self
            .text(name)
            .map(|path| read_text(self.0, &path))
            .transpose()?;
        Ok((text.or(self.text(&format!("{name}_BYTES")))).map(String::into_bytes))
    }

    fn authorities(self) -> io::Result<Option<Vec<u8>>> {
        let (given, folder) = (self.pem("CACERT")?, self.text("CAPATH"));
        let Some(folder) = folder.filter(|_| given.is_none()) else {
            return Ok(given);
        };
        let unreadable = |error| wrong(format!("cannot read {folder}: {error}"));
        let mut all = Vec::new();
        for entry in fs::read_dir(self.0.path(&folder)).map_err(unreadable)? {
            let path = entry?.path();
            if path.is_file() {
                all.push(fs::read(path).map_err(unreadable)?);
            }
        }
        Ok(Some(all.join(&b'\n')))
    }

    fn options(self) -> io::Result<Options> {
        if let Some(name) = REFUSED.iter().find(|it| self.text(it).is_some()) {
            return Err(wrong(format!(
                "firma supports neither BAO_{name} nor VAULT_{name}"
            )));
        }
        let mut options = Options::default();
        options.tls.authorities = self.authorities()?;
        options.tls.skip_verification = self.is_on("SKIP_VERIFY");
        options.tls.identity = match (self.pem("CLIENT_CERT")?, self.pem("CLIENT_KEY")?) {
            (Some(certificates), Some(key)) => Some(Identity { certificates, key }),
            (None, None) => None,
            _ => return Err(wrong("BAO_CLIENT_CERT and BAO_CLIENT_KEY need each other")),
        };
        options.http_proxy = self.text("PROXY_ADDR").or(self.text("HTTP_PROXY"));
        options.https_proxy.clone_from(&options.http_proxy);
        let retries = self.text("MAX_RETRIES").map_or(Ok(2), |it| it.parse());
        options.retry.retries = retries.map_err(|_| wrong("BAO_MAX_RETRIES is not a number"))?;
        Ok(options)
    }
}

impl Transit {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let variables = Variables(arguments.environment);
        let key_length = match arguments.count("key_length", &[])? {
            None | Some(0) => 32,
            Some(length @ (16 | 32 | 64)) => length,
            Some(_) => return Err(wrong("key_length must be 16, 32 or 64")),
        };
        // As in OpenBao's client, an agent comes before any address.
        let address = (variables.text("AGENT_ADDR"))
            .or(arguments.text("address"))
            .or(variables.text("ADDR"));
        let mut url = parse_url(
            address.as_deref().unwrap_or("127.0.0.1:8200"),
            "the address",
        )?;
        let engine = arguments
            .text("transit_engine_path")
            .unwrap_or("transit".into());
        let base = url.path().trim_end_matches('/').to_owned();
        url.set_path(&format!("{base}/v1/{}", engine.trim_matches('/')));
        let headers = [
            ("X-Vault-Request", Some("true".into())),
            (
                "X-Vault-Token",
                arguments.text("token").or(variables.text("TOKEN")),
            ),
            ("X-Vault-Namespace", variables.text("NAMESPACE")),
        ];
        let headers = headers
            .into_iter()
            .filter_map(|(name, it)| Some((name, it?.trim().into())));
        let client = Client::new(variables.options()?, arguments.environment);
        Ok(Self {
            client: client.map_err(io::Error::other)?,
            url,
            headers: headers.collect(),
            follows_redirect: !variables.is_on("DISABLE_REDIRECTS"),
            key_name: encode(&arguments.required("key_name")?),
            key_length,
        })
    }

    /// The `data` of the answer.
    fn call(&self, operation: &str, body: &Value) -> io::Result<Value> {
        let send = |url| {
            let request = post(url, "application/json", body);
            let request =
                (self.headers.iter()).fold(request, |it, (name, text)| it.header(name, text));
            self.client.send(&request).map_err(io::Error::other)
        };
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/{operation}/{}",
            self.url.path(),
            self.key_name
        ));
        let mut response = send(url)?;
        if let Some(url) = active_node(&response).filter(|_| self.follows_redirect) {
            response = send(url)?;
        }
        match firma_cloud::json(&response) {
            Ok(answer) => Ok(answer["data"].clone()),
            Err(error) => Err(with_complaint(error, &response)),
        }
    }
}

/// Where a node that stands by sends its clients.
fn active_node(response: &Response) -> Option<Url> {
    let location = response
        .header("Location")
        .filter(|_| response.status == 307)?;
    let url = response.url.join(location).ok()?;
    (url.scheme() == "https" || response.url.scheme() == "http").then_some(url)
}

fn with_complaint(error: io::Error, response: &Response) -> io::Error {
    let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let Some(text) = answer["errors"][0].as_str() else {
        return error;
    };
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
    io::Error::other(format!("{error}: {}", words.join(" ")))
}

impl Provider for Transit {
    fn issue(&self, _: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        let data = self.call("datakey/plaintext", &json!({ "bits": self.key_length * 8 }))?;
        let wrapped = base64(field(&data, "ciphertext", ANSWER)?);
        Ok((
            bytes_at(&data, "plaintext", ANSWER)?,
            json!({ "ciphertext": wrapped }),
        ))
    }

    fn recover(&self, metadata: &Value, _: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let wrapped = bytes_at(metadata, "ciphertext", METADATA)?;
        let body = json!({ "ciphertext": String::from_utf8_lossy(&wrapped) });
        bytes_at(&self.call("decrypt", &body)?, "plaintext", ANSWER)
    }
}
