//! What is sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::Error;

/// Headers that hold no secret, and so follow a redirect to another origin.
const PUBLIC_HEADERS: [&str; 3] = ["accept", "range", "user-agent"];

/// A request. It has no `Debug`, because it may hold credentials.
#[derive(Clone)]
pub struct Request {
    /// Any method, such as `GET` or `LOCK`.
    pub method: String,
    /// A user and password in it are sent as basic authentication.
    pub url: Url,
    /// Names and values, in order.
    pub headers: Vec<(String, String)>,
    /// The body, which may be empty.
    pub body: Vec<u8>,
    pub(crate) repeatable: bool,
    pub(crate) retries: Option<u32>,
    pub(crate) limit: u64,
}

impl Request {
    /// A request whose answer may hold 1 GiB. Only `GET` and `HEAD` are [`Self::repeatable`].
    pub fn new(method: &str, url: Url) -> Self {
        Self {
            method: method.to_owned(),
            url,
            headers: Vec::new(),
            body: Vec::new(),
            repeatable: matches!(method, "GET" | "HEAD"),
            retries: None,
            limit: 1 << 30,
        }
    }

    /// A `GET`.
    pub fn get(url: Url) -> Self {
        Self::new("GET", url)
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Adds basic authentication.
    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.header("Authorization", format!("Basic {pair}"))
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Whether to send it again after a failure that leaves open if the server acted on it.
    /// A refused connection and a 429 are retried either way.
    pub fn repeatable(mut self, repeatable: bool) -> Self {
        self.repeatable = repeatable;
        self
    }

    /// How many attempts may follow the first, if not as many as the client allows.
    pub fn retries(mut self, retries: Option<u32>) -> Self {
        self.retries = retries;
        self
    }

    /// The most bytes that the body of the answer may hold.
    pub fn limit(mut self, bytes: u64) -> Self {
        self.limit = bytes;
        self
    }

    /// Turns the URL's user and password into a header, unless there is one.
    pub(crate) fn lift_user(mut self) -> Self {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = decode(self.url.username());
        let password = decode(self.url.password().unwrap_or_default());
        // These fail only for a URL that can have no user.
        let _ = self.url.set_username("");
        let _ = self.url.set_password(None);
        let mut names = self.headers.iter().map(|(name, _)| name);
        let has_header = names.any(|name| name.eq_ignore_ascii_case("authorization"));
        if has_header || (user.is_empty() && password.is_empty()) {
            return self;
        }
        self.basic_auth(&user, &password)
    }

    /// The request that a redirect asks for, or `None` if it must not be followed.
    pub(crate) fn redirected(&self, status: u16, location: &str) -> Result<Option<Self>, Error> {
        let is_read = matches!(self.method.as_str(), "GET" | "HEAD");
        // The other redirects would turn a write into a read, whose success would then mislead.
        if !(matches!(status, 307 | 308) || is_read && matches!(status, 301..=303)) {
            return Ok(None);
        }
        let url = self.url.join(location);
        let url = url.map_err(|_| Error::permanent("it redirects to an invalid URL"))?;
        if self.url.scheme() == "https" && url.scheme() != "https" {
            return Err(Error::permanent("it redirects from HTTPS to plain HTTP"));
        }
        let mut next = self.clone();
        if url.origin() != self.url.origin() {
            if !self.body.is_empty() {
                return Ok(None);
            }
            let is_public = |name: &str| PUBLIC_HEADERS.contains(&&*name.to_ascii_lowercase());
            next.headers.retain(|(name, _)| is_public(name));
        }
        next.url = url;
        Ok(Some(next.lift_user()))
    }
}
