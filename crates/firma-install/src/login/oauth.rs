//! OAuth's authorization code grant, with a proof key (RFC 7636) and a callback on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firma_http::url::form_urlencoded;
use firma_http::{Request, Url};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::remote::{Remote, json, printable, resolve, successful};

/// Browsers open connections that they never use.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_REQUEST_BYTES: u64 = 64 << 10;

/// The service `login.v1`.
#[derive(Deserialize)]
struct Service {
    client: String,
    grant_types: Option<Vec<String>>,
    authz: Option<String>,
    token: String,
    ports: Option<[u16; 2]>,
    scopes: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
}

/// A login that waits for the user's browser.
pub struct Authorization {
    /// The page to open.
    pub url: Url,
    token_url: Url,
    client: String,
    callback: String,
    listener: TcpListener,
    state: String,
    verifier: String,
}

impl Authorization {
    /// `None` if the host does not offer this grant.
    pub(super) fn begin(base: &Url, service: serde_json::Value) -> Result<Option<Self>, String> {
        let service: Service = serde_json::from_value(service)
            .map_err(|error| format!("its login.v1 service is not valid: {error}"))?;
        let is_offered =
            (service.grant_types).is_none_or(|all| all.iter().any(|it| it == "authz_code"));
        let Some(page) = service.authz.filter(|_| is_offered) else {
            return Ok(None);
        };
        let (mut url, token_url) = (resolve(base, &page)?, resolve(base, &service.token)?);
        if url.scheme() != "https" || token_url.scheme() != "https" {
            return Err("its login.v1 service does not use HTTPS".into());
        }
        let [first, last] = service.ports.unwrap_or([0, 0]);
        let mut listeners =
            (first..=last).flat_map(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)));
        let listener = listeners.next();
        let listener = listener.ok_or(format!("no port from {first} to {last} is free"))?;
        let port = listener
            .local_addr()
            .map_err(|error| error.to_string())?
            .port();
        let callback = format!("http://localhost:{port}/login");
        let (state, verifier) = (random()?, random()?);
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &service.client)
            .append_pair("redirect_uri", &callback)
            .append_pair("state", &state)
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
            )
            .append_pair("code_challenge_method", "S256")
            .extend_pairs(service.scopes.map(|scopes| ("scope", scopes.join(" "))));
        Ok(Some(Self {
            url,
            token_url,
            client: service.client,
            callback,
            listener,
            state,
            verifier,
        }))
    }

    pub(super) fn finish(&self, remote: &Remote<'_>) -> Result<String, String> {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "authorization_code")
            .append_pair("code", &self.await_code()?)
            .append_pair("client_id", &self.client)
            .append_pair("redirect_uri", &self.callback)
            .append_pair("code_verifier", &self.verifier)
            .finish();
        let request = Request::new("POST", self.token_url.clone())
            .header("Content-Type", "application/x-www-form-urlencoded")
            .header("Accept", "application/json")
            .body(form);
        let grant: Grant = json(&successful(remote.send(request)?)?)?;
        Ok(grant.access_token)
    }

    /// Any program on this machine can call back, so only a call with the right state counts.
    fn await_code(&self) -> Result<String, String> {
        loop {
            let (mut stream, _) = self.listener.accept().map_err(|error| error.to_string())?;
            let query = read_query(&stream).filter(|it| it.get("state") == Some(&self.state));
            let (status, text) = match query {
                Some(_) => (
                    "200 OK",
                    "You can close this page, and return to the terminal.",
                ),
                None => (
                    "400 Bad Request",
                    "This is not the login that firma is waiting for.",
                ),
            };
            let head = format!("Content-Type: text/plain\r\nContent-Length: {}", text.len());
            // The browser may have gone, and the code is good all the same.
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\n{head}\r\nConnection: close\r\n\r\n{text}"
            );
            if let Some(mut query) = query {
                let error = query.remove("error").unwrap_or("no reason".into());
                let refusal = format!("it refused, giving {}", printable(&error));
                return query.remove("code").ok_or(refusal);
            }
        }
    }
}

fn read_query(stream: &TcpStream) -> Option<HashMap<String, String>> {
    stream.set_read_timeout(Some(REQUEST_TIMEOUT)).ok()?;
    let lines = BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines();
    let head: Vec<String> = lines
        .map_while(Result::ok)
        .take_while(|it| !it.is_empty())
        .collect();
    let query = head.first()?.split(' ').nth(1)?.strip_prefix("/login?")?;
    Some(
        form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
    )
}

fn random() -> Result<String, String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| format!("there is no randomness: {error}"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
