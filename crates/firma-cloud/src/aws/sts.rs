//! Assuming roles, by STS's own client: the providers of `aws-config` lack some of the terms.

use std::error::Error;
use std::io;

use aws_config::identity::IdentityCache;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_sdk_sts::{Client, Config, types};
use aws_smithy_async::time::StaticTimeSource;
use jiff::Timestamp;

use super::connector::cause;
use super::{Found, Role, Session, WebIdentity};
use crate::read_text;

impl Session {
    /// The ID of the account that the credentials belong to.
    fn account(&self) -> io::Result<String> {
        let answer = self.ask(Some(self.keys()?), |sts| sts.get_caller_identity().send())?;
        (answer.account).ok_or_else(|| io::Error::other("the answer of STS has no account"))
    }

    /// The account, unless it is `forbidden`, or some are `allowed` and it is not among them.
    pub fn permitted_account(
        &self,
        allowed: &[String],
        forbidden: &[String],
    ) -> io::Result<String> {
        let account = self.account()?;
        if forbidden.contains(&account) || !(allowed.is_empty() || allowed.contains(&account)) {
            return Err(io::Error::other(format!(
                "the AWS account {account} is not allowed"
            )));
        }
        Ok(account)
    }

    pub(super) fn assume(&self, role: &Role, keys: Credentials) -> Found {
        let named = role.clone().role_session_name(session_name(role));
        let answer = self.ask(Some(keys), |sts| {
            let named = named.clone();
            async move { named.send_with(&sts).await }
        });
        keys_in(role, answer.map(|it| it.credentials))
    }

    pub(super) fn assume_with(&self, role: &Role, identity: &WebIdentity) -> Found {
        let token = match identity {
            WebIdentity::Token(token) => token.clone(),
            WebIdentity::File(path) => read_text(&self.environment, path)?,
        };
        let answer = self.ask(None, |sts| {
            sts.assume_role_with_web_identity()
                .set_role_arn(role.get_role_arn().clone())
                .role_session_name(session_name(role))
                .set_duration_seconds(*role.get_duration_seconds())
                .set_policy(role.get_policy().clone())
                .set_policy_arns(role.get_policy_arns().clone())
                .web_identity_token(&token)
                .send()
        });
        keys_in(role, answer.map(|it| it.credentials))
    }

    fn ask<T: Send, E: Error, F: Future<Output = Result<T, E>> + Send>(
        &self,
        keys: Option<Credentials>,
        question: impl Fn(Client) -> F,
    ) -> io::Result<T> {
        let attempt = || self.ask_once(keys.clone(), &question);
        self.clock.correcting(attempt, Result::is_err)
    }

    fn ask_once<T: Send, E: Error, F: Future<Output = Result<T, E>> + Send>(
        &self,
        keys: Option<Credentials>,
        question: impl FnOnce(Client) -> F,
    ) -> io::Result<T> {
        let region = self.config.sts_region.as_ref().unwrap_or(&self.region);
        let connector = self.connector();
        let mut config = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(region.clone()))
            .endpoint_url(self.endpoint_in("sts", region)?)
            .time_source(StaticTimeSource::new(self.clock.now().into()))
            .identity_cache(IdentityCache::no_cache())
            .http_client(connector.clone());
        if let Some(keys) = keys {
            config = config.credentials_provider(keys);
        }
        let answer = question(Client::from_conf(config.build()));
        connector.client.run(async { answer.await.map_err(cause) })
    }
}

fn session_name(role: &Role) -> String {
    let made_up = || format!("firma-{}", Timestamp::now().as_millisecond());
    role.get_role_session_name().clone().unwrap_or_else(made_up)
}

fn keys_in(role: &Role, answer: io::Result<Option<types::Credentials>>) -> Found {
    let arn = role.get_role_arn().as_deref().unwrap_or_default();
    let failed = |error| io::Error::other(format!("cannot assume the role {arn}: {error}"));
    let empty = || failed(io::Error::other("the answer of STS has no credentials"));
    let found = answer.map_err(failed)?.ok_or_else(empty)?;
    let (id, secret) = (found.access_key_id, found.secret_access_key);
    let (token, until) = (Some(found.session_token), found.expiration.try_into().ok());
    Ok(Credentials::new(id, secret, token, until, "STS"))
}
