//! The way to a Consul agent, and its calls for keys.

use std::{fs, io};

use firma_cloud::{json, parse_url, read_text};
use firma_http::{Client, Identity, Options, Request, Response, Tls, Url, redact};
use serde_json::Value;

use crate::arguments::{Arguments, url_path, wrong};
use crate::digest::from_base64;

pub(super) struct Agent {
    client: Client,
    /// It has the prefix of a proxy's path, and the query that every request carries.
    root: Url,
    token: Option<String>,
    user: Option<(String, String)>,
}

/// A key with its value.
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) value: Vec<u8>,
    /// That of its last change.
    pub(super) index: u64,
    /// The one that holds it as a lock.
    pub(super) session: Option<String>,
}

/// How a transaction has ended.
pub(super) enum Verdict {
    /// With the index of its first operation's key.
    Done(Option<u64>),
    /// A condition does not hold, and nothing was done.
    Refused,
    TooLarge,
}

impl Agent {
    pub(super) fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let from_file = || {
            let file = arguments.variable("CONSUL_HTTP_TOKEN_FILE");
            (file.map(|it| read_text(arguments.environment, &it))).transpose()
        };
        let token = match arguments.text("access_token") {
            Some(token) => Some(token),
            None => from_file()?.filter(|it| !it.is_empty()),
        };
        let user = arguments.text_or("http_auth", &["CONSUL_HTTP_AUTH"]);
        let options = Options {
            tls: tls(arguments)?,
            server_name: arguments
                .variable("CONSUL_TLS_SERVER_NAME")
                .map(without_port),
            ..Options::default()
        };
        Ok(Self {
            client: Client::new(options, arguments.environment).map_err(io::Error::other)?,
            root: root(arguments)?,
            token: token.or(arguments.variable("CONSUL_HTTP_TOKEN")),
            user: user.map(|text| {
                let (name, password) = text.split_once(':').unwrap_or((&text, ""));
                (name.to_owned(), password.to_owned())
            }),
        })
    }

    pub(super) fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.root.clone();
        let prefix = self.root.path().trim_end_matches('/');
        url.set_path(&format!("{prefix}/v1/{path}"));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub(super) fn send(
        &self,
        method: &str,
        path: &str,
        query: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> io::Result<Response> {
        let mut request = Request::new(method, self.url(path, query)).body(body);
        if let Some(token) = &self.token {
            request = request.header("X-Consul-Token", token);
        }
        if let Some((name, password)) = &self.user {
            request = request.basic_auth(name, password);
        }
        (self.client.send(&request.repeatable(true))).map_err(io::Error::other)
    }

    /// The elements of the answer about `key`. They are never those of a deposed leader.
    pub(super) fn read(&self, key: &str, query: &[(&str, &str)]) -> io::Result<Vec<Value>> {
        let query = [query, &[("consistent", "")]].concat();
        let response = self.send("GET", &path_of(key)?, &query, "")?;
        match response.status {
            200 => Ok(serde_json::from_value(json(&response)?).unwrap_or_default()),
            // Any other server's 404 must not pass for an empty state.
            404 if response.header("x-consul-index").is_some() => Ok(Vec::new()),
            _ => Err(refusal(&response)),
        }
    }

    pub(super) fn entry(&self, key: &str) -> io::Result<Option<Entry>> {
        self.read(key, &[])?.first().map(entry).transpose()
    }

    /// Those whose keys start with `prefix`, as they were at one moment.
    pub(super) fn entries(&self, prefix: &str) -> io::Result<Vec<Entry>> {
        let found = self.read(prefix, &[("recurse", "")])?;
        found.iter().map(entry).collect()
    }

    /// Answers false if the value is too large for this server.
    pub(super) fn set(&self, key: &str, value: &[u8]) -> io::Result<bool> {
        let response = self.send("PUT", &path_of(key)?, &[], value)?;
        match response.status {
            200 | 413 => Ok(response.status == 200),
            _ => Err(refusal(&response)),
        }
    }

    /// Does all of these operations on keys, or none.
    pub(super) fn transact(&self, operations: Vec<Value>) -> io::Result<Verdict> {
        let wrapped = operations
            .into_iter()
            .map(|it| serde_json::json!({"KV": it}));
        let response = self.send("PUT", "txn", &[], Value::from_iter(wrapped).to_string())?;
        match response.status {
            200 => Ok(Verdict::Done(
                json(&response)?["Results"][0]["KV"]["ModifyIndex"].as_u64(),
            )),
            409 if !is_denial(&response) => Ok(Verdict::Refused),
            413 => Ok(Verdict::TooLarge),
            _ => Err(refusal(&response)),
        }
    }
}

fn path_of(key: &str) -> io::Result<String> {
    Ok(format!("kv/{}", url_path(key)?))
}

fn entry(found: &Value) -> io::Result<Entry> {
    let index = found["ModifyIndex"].as_u64();
    Ok(Entry {
        key: found["Key"].as_str().unwrap_or_default().into(),
        value: from_base64(found["Value"].as_str().unwrap_or_default())?,
        index: index.ok_or_else(|| wrong("the server's answer has no ModifyIndex"))?,
        session: found["Session"].as_str().map(String::from),
    })
}

/// A transaction has the same status for this as for a condition that fails.
fn is_denial(response: &Response) -> bool {
    response.text().contains("Permission denied")
}

/// Consul explains itself in plain text. A proxy's page is left out.
pub(super) fn refusal(response: &Response) -> io::Error {
    let (url, status) = (redact(&response.url), response.status_line());
    if is_denial(response) {
        let text = format!("{url} answered {status}: Permission denied");
        return io::Error::new(io::ErrorKind::PermissionDenied, text);
    }
    let body = response.text();
    let is_plain = |it: &&str| it.len() < 200 && it.starts_with(char::is_alphabetic);
    match body.lines().next().filter(is_plain) {
        Some(line) => {
            let line = line.trim_end_matches('.').replace(char::is_control, " ");
            wrong(format!("{url} answered {status}: {line}"))
        }
        None => wrong(format!("{url} answered {status}")),
    }
}

/// TLS is used if anything asks for it, even with an address that starts with `http://`.
fn root(arguments: Arguments<'_>) -> io::Result<Url> {
    let address = arguments.text_or("address", &["CONSUL_HTTP_ADDR"]);
    let address = address.unwrap_or("127.0.0.1:8500".into());
    let is_secure = match arguments.text("scheme").as_deref() {
        Some(scheme @ ("http" | "https")) => scheme == "https",
        Some(_) => return Err(wrong("scheme must be http or https")),
        None => arguments.variable_switch("CONSUL_HTTP_SSL")? == Some(true),
    };
    let (scheme, place) = match address.split_once("://").unwrap_or(("http", &address)) {
        ("unix", _) => return Err(wrong("an address with unix:// is not supported")),
        ("http", place) if is_secure => ("https", place),
        given => given,
    };
    let mut url = parse_url(&format!("{scheme}://{place}"), "address")?;
    let scopes = [
        ("dc", arguments.text("datacenter")),
        ("ns", arguments.variable("CONSUL_NAMESPACE")),
        ("partition", arguments.variable("CONSUL_PARTITION")),
    ];
    for (name, value) in scopes {
        if let Some(value) = value {
            url.query_pairs_mut().append_pair(name, &value);
        }
    }
    Ok(url)
}

fn tls(arguments: Arguments<'_>) -> io::Result<Tls> {
    let file = |name, variable| {
        let path = arguments.text_or(name, &[variable]);
        let text = path.map(|it| read_text(arguments.environment, &it).map(String::into_bytes));
        text.transpose()
    };
    let identity = match (
        file("cert_file", "CONSUL_CLIENT_CERT")?,
        file("key_file", "CONSUL_CLIENT_KEY")?,
    ) {
        (Some(certificates), Some(key)) => Some(Identity { certificates, key }),
        (None, None) => None,
        _ => return Err(wrong("cert_file and key_file need each other")),
    };
    let in_folder = |folder: String| {
        let mut all = Vec::new();
        for entry in fs::read_dir(arguments.environment.path(folder))? {
            let path = entry?.path();
            if path.is_file() {
                all.extend(fs::read(path)?.into_iter().chain(*b"\n"));
            }
        }
        io::Result::Ok(all)
    };
    let authorities = match file("ca_file", "CONSUL_CACERT")? {
        Some(pem) => Some(pem),
        None => (arguments
            .variable("CONSUL_CAPATH")
            .map(in_folder)
            .transpose())
        .map_err(|error| wrong(format!("cannot read CONSUL_CAPATH: {error}")))?,
    };
    Ok(Tls {
        authorities,
        identity,
        skip_verification: arguments.variable_switch("CONSUL_HTTP_SSL_VERIFY")? == Some(false),
    })
}

fn without_port(name: String) -> String {
    match name.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host.into(),
        _ => name,
    }
}
