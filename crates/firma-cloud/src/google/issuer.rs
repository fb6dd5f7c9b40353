//! Getting a token from one of `reqsign`'s providers, which is lent firma's environment and client.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use bytes::Bytes;
use firma_environment::Environment;
use firma_http::{Client, Request};
use jiff::Timestamp;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Env, Error, FileRead, HttpSend, ProvideCredential,
};
use reqsign_google::Credential;

use super::Token;
use crate::lent::LentClient;
use crate::renewable::Expiring;
use crate::{encode, read_text};

/// All that a provider may reach.
#[derive(Clone, Debug)]
pub(super) struct Issuer {
    environment: Environment,
    client: LentClient,
}

impl Issuer {
    /// `options` is that field of an exchange of tokens, which `reqsign` does not know.
    pub(super) fn new(environment: &Environment, client: Client, options: Option<String>) -> Self {
        let send = move |mut request: Request| {
            if let Some(options) = &options
                && request.body.starts_with(b"grant_type=")
            {
                (request.body).extend(format!("&options={}", encode(options)).bytes());
            }
            client.send(&request).map_err(io::Error::other)
        };
        Self {
            environment: environment.clone(),
            client: LentClient::new(send),
        }
    }

    pub(super) fn token(self, provider: impl ProvideCredential<Credential = Credential>) -> Token {
        let context = Context::new()
            .with_env(self.clone())
            .with_file_read(self.clone())
            .with_http_send(self.clone())
            .with_command_execute(self.clone());
        let found = self.client.run(async {
            let unusable = |error| format!("the Google credentials cannot be used: {error}");
            let found = provider.provide_credential(&context).await;
            found.map_err(unusable).map_err(io::Error::other)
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
        Ok(self.client.send(&request)?)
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
