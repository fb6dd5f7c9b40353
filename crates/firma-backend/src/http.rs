//! The backend `http`: one state at one address.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use firma_http::{Client, Identity, Options, Request, Response, Retry, Tls, Url, redact};
use firma_state::{LockInfo, Revision};
use firma_value::Type;

use crate::arguments::{Arguments, wrong};
use crate::backend::Holder;
use crate::digest::{base64, md5};
use crate::kind::{Kind, block, optional};
use crate::remote::{Attempt, Item, Service, Slot, Stored};

pub(crate) const KIND: Kind = Kind {
    name: "http",
    schema: || {
        let strings = "address update_method lock_address lock_method unlock_address unlock_method
            username password client_ca_certificate_pem client_certificate_pem
            client_private_key_pem";
        block([
            optional(Type::String, strings),
            optional(Type::Number, "retry_max retry_wait_min retry_wait_max"),
            optional(Type::map(Type::String), "headers"),
            optional(Type::Bool, "skip_cert_verification"),
        ])
    },
    names_state: "address",
    of_opentofu: &["headers"],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Http::new(arguments)?))),
};

struct Http {
    client: Client,
    user: Option<(String, String)>,
    headers: Vec<(String, String)>,
    update: Route,
    lock: Option<Route>,
    unlock: Option<Route>,
}

#[derive(Clone)]
struct Route {
    method: String,
    url: Url,
}

/// Each argument has a variable to fall back on.
fn variable_of(name: &str) -> String {
    format!("TF_HTTP_{}", name.to_uppercase())
}

fn text(arguments: Arguments<'_>, name: &str) -> Option<String> {
    arguments.text_or(name, &[&variable_of(name)])
}

fn options(arguments: Arguments<'_>) -> io::Result<Options> {
    let count = |name, default| {
        let count = arguments.count(name, &[&variable_of(name)]);
        count.map(|it| it.unwrap_or(default))
    };
    let pem = |name| text(arguments, name).map(String::into_bytes);
    let identity = match (pem("client_certificate_pem"), pem("client_private_key_pem")) {
        (Some(certificates), Some(key)) => Some(Identity { certificates, key }),
        (None, None) => None,
        _ => {
            return Err(wrong(
                "client_certificate_pem and client_private_key_pem need each other",
            ));
        }
    };
    Ok(Options {
        tls: Tls {
            authorities: pem("client_ca_certificate_pem"),
            identity,
            skip_verification: arguments.is_on("skip_cert_verification"),
        },
        retry: Retry {
            retries: count("retry_max", 2)?,
            min_wait: Duration::from_secs(count("retry_wait_min", 1)?.into()),
            max_wait: Duration::from_secs(count("retry_wait_max", 30)?.into()),
        },
        ..Options::default()
    })
}

impl Http {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let route = |address: &str, method: &str, default: &str| {
            let method = text(arguments, method).unwrap_or(default.into());
            let parse = |given: String| match Url::parse(&given) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Route { method, url }),
                _ => Err(wrong(format!("{address} is not an HTTP or HTTPS URL"))),
            };
            text(arguments, address).map(parse).transpose()
        };
        let update = route("address", "update_method", "POST")?;
        let password = text(arguments, "password").unwrap_or_default();
        let headers = arguments.pairs("headers");
        let has = |wanted| {
            headers
                .iter()
                .any(|(name, _)| name.eq_ignore_ascii_case(wanted))
        };
        if has("content-type") || has("content-md5") {
            return Err(wrong("headers must not have Content-Type or Content-MD5"));
        }
        if has("authorization") && text(arguments, "username").is_some() {
            return Err(wrong(
                "username and the header Authorization exclude each other",
            ));
        }
        Ok(Self {
            headers,
            client: Client::new(options(arguments)?, arguments.environment)
                .map_err(io::Error::other)?,
            user: text(arguments, "username").map(|name| (name, password)),
            update: update.ok_or_else(|| wrong("neither address nor TF_HTTP_ADDRESS is set"))?,
            lock: route("lock_address", "lock_method", "LOCK")?,
            unlock: route("unlock_address", "unlock_method", "UNLOCK")?,
        })
    }

    fn send(&self, mut request: Request) -> io::Result<Response> {
        request.headers.extend(self.headers.clone());
        if let Some((name, password)) = &self.user {
            request = request.basic_auth(name, password);
        }
        (self.client.send(&request.repeatable(true))).map_err(io::Error::other)
    }

    fn send_json(&self, route: &Route, body: &[u8]) -> io::Result<Response> {
        let request = Request::new(&route.method, route.url.clone())
            .header("Content-Type", "application/json")
            .header("Content-MD5", base64(&md5(body)));
        self.send(request.body(body))
    }

    fn download(&self) -> io::Result<Option<Stored>> {
        let response = self.send(Request::get(self.update.url.clone()))?;
        match response.status {
            200 if !response.body.is_empty() => Ok(Some(Stored {
                version: version(&response.body),
                bytes: response.body,
            })),
            200 | 204 | 404 => Ok(None),
            _ => Err(refusal(&response)),
        }
    }
}

/// Not a digest, because a server may give back the same state in other bytes.
fn version(state: &[u8]) -> String {
    let Revision { lineage, serial } = serde_json::from_slice(state).unwrap_or_default();
    format!("{lineage} {serial}")
}

/// The body is left out: an unknown server may repeat the state in it.
fn refusal(response: &Response) -> io::Error {
    let (url, status) = (redact(&response.url), response.status_line());
    wrong(format!("{url} answered {status}"))
}

impl Service for Http {
    fn has_workspaces(&self) -> bool {
        false
    }

    fn has_lock(&self) -> bool {
        self.lock.is_some()
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        self.download().map(|_| Vec::new())
    }

    fn location(&self, _: &str) -> String {
        redact(&self.update.url)
    }

    fn journal_location(&self, _: &str) -> Option<String> {
        None
    }

    fn identity(&self, _: &str) -> String {
        let mut url = self.update.url.clone();
        let _ = (url.set_username(""), url.set_password(None));
        url.into()
    }

    fn slot(self: Arc<Self>, _: &str) -> Box<dyn Slot> {
        Box::new(HttpSlot {
            server: self,
            lock_id: None,
        })
    }
}

/// The state is its only item.
struct HttpSlot {
    server: Arc<Http>,
    lock_id: Option<String>,
}

impl Slot for HttpSlot {
    fn get(&mut self, _: Item) -> io::Result<Option<Stored>> {
        self.server.download()
    }

    fn put(&mut self, _: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        if self.server.download()?.map(|it| it.version).as_deref() != over {
            return Ok(None);
        }
        let mut route = self.server.update.clone();
        if let Some(id) = &self.lock_id {
            route.url.query_pairs_mut().append_pair("ID", id);
        }
        let response = self.server.send_json(&route, bytes)?;
        match response.status {
            200 | 201 | 204 => Ok(Some(version(bytes))),
            _ => Err(refusal(&response)),
        }
    }

    fn delete(&mut self, _: Item) -> io::Result<()> {
        Err(wrong("the default workspace cannot be deleted"))
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let route = self.server.lock.as_ref();
        let route = route.ok_or_else(|| wrong("lock_address is not set"))?;
        let response = self.server.send_json(route, &serde_json::to_vec(info)?)?;
        let attempt = match response.status {
            200 => Attempt::Taken(info.id.clone()),
            409 | 423 => Attempt::finding(serde_json::from_slice(&response.body).ok(), info),
            _ => return Err(refusal(&response)),
        };
        if let Attempt::Taken(id) = &attempt {
            self.lock_id = Some(id.clone());
        }
        Ok(attempt)
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        let is_own = self.lock_id.take().is_some();
        let Some(route) = &self.server.unlock else {
            return is_own
                .then_some(true)
                .ok_or_else(|| wrong("unlock_address is not set"));
        };
        let response = self.server.send_json(route, &serde_json::to_vec(holder)?)?;
        match response.status {
            200 | 204 => Ok(true),
            409 | 423 => Ok(false),
            _ => Err(refusal(&response)),
        }
    }
}
