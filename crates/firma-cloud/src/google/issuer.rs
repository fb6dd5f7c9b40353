//! Getting a token from one of `reqsign`'s providers, which is lent firma's environment and client.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io, thread};

use bytes::Bytes;
use firma_environment::Environment;
use firma_http::{Client, Request};
use jiff::Timestamp;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Env, Error, FileRead, HttpSend, ProvideCredential,
};
use reqsign_google::Credential;

use super::Token;
use crate::answer::call;
use crate::renewable::Expiring;
use crate::surroundings::header_pairs;
use crate::{encode, parse_url, read_text};

/// All that a provider may reach.
#[derive(Clone)]
pub(super) struct Issuer {
    environment: Environment,
    client: Client,
    /// The field `options` of an exchange of tokens, which `reqsign` does not know.
    pub(super) exchange_options: Option<String>,
    /// Why a request has failed. The providers drop that, or quote the whole answer.
    failure: Arc<Mutex<Option<io::Error>>>,
}

impl Issuer {
    pub(super) fn new(environment: &Environment, client: &Client) -> Self {
        Self {
            environment: environment.clone(),
            client: client.clone(),
            exchange_options: None,
            failure: Arc::default(),
        }
    }

    pub(super) fn token(self, provider: impl ProvideCredential<Credential = Credential>) -> Token {
        let context = Context::new()
            .with_env(self.clone())
            .with_file_read(self.clone())
            .with_http_send(self.clone())
            .with_command_execute(self.clone());
        let found = block_on(provider.provide_credential(&context))?.map_err(|error| {
            let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
            let unusable = || format!("the Google credentials cannot be used: {error}");
            failure
                .take()
                .unwrap_or_else(|| io::Error::other(unusable()))
        })?;
        let token = found.and_then(|it| it.token);
        let token = token.ok_or_else(|| io::Error::other("the answer has no token"))?;
        // A token that does not say how long it lasts is used once.
        let until = token.expires_at.map_or(0, |it| it.as_second());
        Ok(Expiring {
            value: token.access_token,
            until: Timestamp::from_second(until).ok(),
        })
    }

    fn send(&self, given: &http::Request<Bytes>) -> io::Result<http::Response<Bytes>> {
        let url = parse_url(&given.uri().to_string(), "an address in the credentials")?;
        let mut request = Request::new(given.method().as_str(), url).body(given.body().clone());
        request.headers = header_pairs(given.headers());
        if let Some(options) = &self.exchange_options
            && request.body.starts_with(b"grant_type=")
        {
            (request.body).extend(format!("&options={}", encode(options)).bytes());
        }
        let response = call(&self.client, &request.repeatable(true))?;
        Ok(http::Response::new(response.body.into()))
    }
}

/// On a thread of its own, since the caller's may be running a runtime already.
fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> io::Result<T> {
    let run = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        Ok(builder.enable_all().build()?.block_on(work))
    };
    let outcome = thread::scope(|scope| scope.spawn(run).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Env for Issuer {
    fn var(&self, name: &str) -> Option<String> {
        self.environment.variable(name).map(String::from)
    }

    fn vars(&self) -> HashMap<String, String> {
        let names = self.environment.variables().map(|(name, _)| name);
        (names.filter_map(|name| Some((name.into(), self.var(name)?)))).collect()
    }

    fn home_dir(&self) -> Option<PathBuf> {
        self.environment.home().map(PathBuf::from)
    }
}

impl FileRead for Issuer {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>, Error> {
        Ok(read_text(&self.environment, path)?.into())
    }
}

impl HttpSend for Issuer {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, Error> {
        self.send(&request).map_err(|error| {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            Error::unexpected("a request has failed")
        })
    }
}

/// What the program says on its standard error reaches the user. It is killed when its time is up.
impl CommandExecute for Issuer {
    async fn command_execute(&self, program: &str, words: &[&str]) -> Result<CommandOutput, Error> {
        let mut command = tokio::process::Command::from(self.environment.command(program));
        command.args(words).kill_on_drop(true);
        let child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = child.wait_with_output().await?;
        Ok(CommandOutput {
            status: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

impl fmt::Debug for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Issuer")
    }
}
