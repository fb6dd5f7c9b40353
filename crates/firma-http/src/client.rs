//! Sending a request: attempts, redirects, and reading the answer.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use firma_environment::Environment;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    ConnectProxyConnector, Connector, SocksConnector, TcpConnector,
};
use ureq::{Agent, AsSendBody, Body, http};

use crate::connector::TlsConnector;
use crate::proxy::Proxies;
use crate::{Error, Request, Response, Retry, Tls};

const MAX_REDIRECTS: usize = 10;

/// How a [`Client`] connects.
#[derive(Clone)]
pub struct Options {
    /// Authorities and client certificates.
    pub tls: Tls,
    /// The name that a server's certificate must have, in place of the URL's host.
    pub server_name: Option<String>,
    /// Attempts after the first.
    pub retry: Retry,
    /// The longest that finding the host may take, and the longest that connecting may.
    pub connect_timeout: Duration,
    /// The longest that the server may be silent. A long answer that keeps coming has no limit.
    pub idle_timeout: Duration,
    /// Whether `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` apply.
    pub use_proxies: bool,
    /// Replaces `HTTP_PROXY`.
    pub http_proxy: Option<String>,
    /// Replaces `HTTPS_PROXY`.
    pub https_proxy: Option<String>,
    /// Replaces `NO_PROXY`.
    pub no_proxy: Option<String>,
    /// A proxy for every request, even one to this machine, in place of all those.
    pub only_proxy: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tls: Tls::default(),
            server_name: None,
            retry: Retry::default(),
            connect_timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_secs(60),
            use_proxies: true,
            http_proxy: None,
            https_proxy: None,
            no_proxy: None,
            only_proxy: None,
        }
    }
}

/// A client. Its clones share their connections, and it can be used from many threads.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    proxies: Arc<Proxies>,
    retry: Retry,
}

impl Client {
    /// Fails only if a certificate or a key in `options` cannot be used.
    pub fn new(options: Options, environment: &Environment) -> Result<Self, Error> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .max_redirects(0)
            .proxy(None)
            .user_agent(user_agent(environment))
            .timeout_resolve(Some(options.connect_timeout))
            .timeout_connect(Some(options.connect_timeout))
            .timeout_per_read(Some(options.idle_timeout))
            .timeout_per_write(Some(options.idle_timeout))
            .build();
        let proxies = options
            .use_proxies
            .then(|| Proxies::new(&options, environment));
        let connector = ()
            .chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(TlsConnector::new(options.tls, environment)?.expecting(options.server_name));
        Ok(Self {
            agent: Agent::with_parts(config, connector, DefaultResolver::default()),
            proxies: Arc::new(proxies.unwrap_or_default()),
            retry: options.retry,
        })
    }

    /// Sends `request`, follows redirects, and reads the answer. When the retries run out, the
    /// last answer or error is returned.
    pub fn send(&self, request: &Request) -> Result<Response, Error> {
        self.persist(request, &mut |response, body| {
            keep(response, body, request.limit)
        })
    }

    /// Like [`Self::send`], but a 2xx body replaces the contents of `file`. `progress` is told the
    /// bytes so far and in all; a retry starts again from none.
    pub fn download(
        &self,
        request: &Request,
        file: &mut File,
        progress: &mut dyn FnMut(u64, Option<u64>),
    ) -> Result<Response, Error> {
        self.persist(request, &mut |response, body| {
            if !response.is_success() {
                return keep(response, body, request.limit.min(1 << 20));
            }
            let emptied = file.set_len(0).and_then(|()| file.rewind());
            emptied.map_err(Error::permanent)?;
            copy(body, file, request.limit, progress)
        })
    }

    fn persist(
        &self,
        request: &Request,
        read: &mut dyn FnMut(&mut Response, Body) -> Result<(), Error>,
    ) -> Result<Response, Error> {
        let retry = Retry {
            retries: request.retries.unwrap_or(self.retry.retries),
            ..self.retry
        };
        let mut retried = 0;
        loop {
            let outcome = self.follow(request).and_then(|(mut response, body)| {
                read(&mut response, body).map_err(|error| error.at(&response.url))?;
                Ok(response)
            });
            match retry.wait(retried, request.repeatable, &outcome) {
                Some(wait) => thread::sleep(wait),
                None => return outcome,
            }
            retried += 1;
        }
    }

    fn follow(&self, first: &Request) -> Result<(Response, Body), Error> {
        let mut request = first.clone().lift_user();
        for _ in 0..=MAX_REDIRECTS {
            let here = |error: Error| error.at(&request.url);
            let (response, body) = self.exchange(&request).map_err(here)?;
            let next = match response.header("location") {
                Some(location) => request.redirected(response.status, location),
                None => Ok(None),
            };
            match next.map_err(here)? {
                Some(next) => request = next,
                None => return Ok((response, body)),
            }
        }
        Err(Error::permanent("it redirects too many times").at(&first.url))
    }

    fn exchange(&self, request: &Request) -> Result<(Response, Body), Error> {
        if !matches!(request.url.scheme(), "http" | "https") {
            return Err(Error::permanent("this is not an HTTP or HTTPS URL"));
        }
        let answer = match request.method.as_str() {
            "GET" | "HEAD" | "DELETE" if request.body.is_empty() => self.run(request, ()),
            _ => self.run(request, request.body.as_slice()),
        };
        let (head, body) = answer?.into_parts();
        let response = Response {
            status: head.status.as_u16(),
            url: request.url.clone(),
            body: Vec::new(),
            headers: head.headers,
        };
        Ok((response, body))
    }

    fn run(&self, request: &Request, body: impl AsSendBody) -> Result<http::Response<Body>, Error> {
        let mut builder = http::Request::builder()
            .method(request.method.as_str())
            .uri(request.url.as_str());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let built = builder.body(body).map_err(Error::permanent)?;
        let proxy = self.proxies.choose(&request.url)?;
        let configured = self.agent.configure_request(built).proxy(proxy).build();
        Ok(self.agent.run(configured)?)
    }
}

fn user_agent(environment: &Environment) -> String {
    let more = environment
        .variable("TF_APPEND_USER_AGENT")
        .unwrap_or_default();
    let words = [concat!("firma/", env!("CARGO_PKG_VERSION"))].into_iter();
    Vec::from_iter(words.chain(more.split_whitespace())).join(" ")
}

fn keep(response: &mut Response, body: Body, limit: u64) -> Result<(), Error> {
    copy(body, &mut response.body, limit, &mut |_, _| {})
}

fn copy(
    body: Body,
    sink: &mut dyn Write,
    limit: u64,
    progress: &mut dyn FnMut(u64, Option<u64>),
) -> Result<(), Error> {
    let total = body.content_length();
    let mut reader = body.into_reader();
    let mut buffer = vec![0; 64 << 10];
    let mut done = 0;
    loop {
        if done.max(total.unwrap_or(0)) > limit {
            let reason = format!("the answer is longer than {limit} bytes");
            return Err(Error::permanent(reason));
        }
        progress(done, total);
        let bytes = reader.read(&mut buffer)?;
        if bytes == 0 {
            return Ok(());
        }
        sink.write_all(&buffer[..bytes]).map_err(Error::permanent)?;
        done += bytes as u64;
    }
}
