//! Assuming roles.

use std::io;
use std::time::Duration;

use firma_http::Response;
use jiff::Timestamp;

use super::chain::Found;
use super::{Keys, Session, WebIdentity, signature};
use crate::renewable::Expiring;
use crate::surroundings::post_form;
use crate::{read_text, refusal, xml_texts};

/// A role, and the terms on which to assume it.
#[derive(Clone, Default)]
pub struct Role {
    /// Its ARN.
    pub arn: String,
    /// What the session is called.
    pub session_name: Option<String>,
    /// How long the session lasts.
    pub duration: Option<Duration>,
    /// What the role's trust policy may ask for.
    pub external_id: Option<String>,
    /// Who is behind the session.
    pub source_identity: Option<String>,
    /// A policy that narrows the session.
    pub policy: Option<String>,
    /// Managed policies that narrow it.
    pub policy_arns: Vec<String>,
    /// Its tags.
    pub tags: Vec<(String, String)>,
    /// Those that pass on to later sessions.
    pub transitive_tag_keys: Vec<String>,
}

type Fields = Vec<(String, String)>;

impl Role {
    fn fields(&self) -> Fields {
        let made_up = || format!("firma-{}", Timestamp::now().as_millisecond());
        let single = [
            ("RoleArn", Some(self.arn.clone())),
            (
                "RoleSessionName",
                Some(self.session_name.clone().unwrap_or_else(made_up)),
            ),
            (
                "DurationSeconds",
                self.duration.map(|it| it.as_secs().to_string()),
            ),
            ("ExternalId", self.external_id.clone()),
            ("SourceIdentity", self.source_identity.clone()),
            ("Policy", self.policy.clone()),
        ];
        let set = |(name, value): (&str, Option<String>)| Some((name.into(), value?));
        let mut fields: Fields = single.into_iter().filter_map(set).collect();
        for (n, arn) in (1..).zip(&self.policy_arns) {
            fields.push((format!("PolicyArns.member.{n}.arn"), arn.clone()));
        }
        for (n, (key, value)) in (1..).zip(&self.tags) {
            fields.push((format!("Tags.member.{n}.Key"), key.clone()));
            fields.push((format!("Tags.member.{n}.Value"), value.clone()));
        }
        for (n, key) in (1..).zip(&self.transitive_tag_keys) {
            fields.push((format!("TransitiveTagKeys.member.{n}"), key.clone()));
        }
        fields
    }
}

impl Session {
    /// The ID of the account that the credentials belong to.
    pub fn account(&self) -> io::Result<String> {
        let answer = self.ask("GetCallerIdentity", Vec::new(), Some(&self.keys()?))?;
        element(&answer, "Account")
    }

    pub(super) fn assume(&self, role: &Role, keys: &Keys) -> Found {
        keys_in(role, self.ask("AssumeRole", role.fields(), Some(keys)))
    }

    pub(super) fn assume_with(&self, role: &Role, identity: &WebIdentity) -> Found {
        let token = match identity {
            WebIdentity::Token(token) => token.clone(),
            WebIdentity::File(path) => read_text(&self.environment, path)?,
        };
        let mut fields = role.fields();
        fields.push(("WebIdentityToken".into(), token));
        keys_in(role, self.ask("AssumeRoleWithWebIdentity", fields, None))
    }

    fn ask(&self, action: &str, mut fields: Fields, keys: Option<&Keys>) -> io::Result<Response> {
        let region = self.config.sts_region.as_ref().unwrap_or(&self.region);
        let head = [("Action", action), ("Version", "2011-06-15")];
        fields.splice(..0, head.map(|(name, value)| (name.into(), value.into())));
        let mut request = post_form(self.endpoint_in("sts", region)?, &fields);
        if let Some(keys) = keys {
            request = signature::sign(request, keys, region, "sts")?;
        }
        let response = self.persist(&request)?;
        match response.is_success() {
            true => Ok(response),
            false => Err(refusal(&response)),
        }
    }
}

fn keys_in(role: &Role, answer: io::Result<Response>) -> Found {
    let failed = |error| io::Error::other(format!("cannot assume the role {}: {error}", role.arn));
    let answer = answer.map_err(failed)?;
    Ok(Expiring {
        value: Keys {
            id: element(&answer, "AccessKeyId")?,
            secret: element(&answer, "SecretAccessKey")?,
            token: Some(element(&answer, "SessionToken")?),
        },
        until: element(&answer, "Expiration")?.parse().ok(),
    })
}

fn element(answer: &Response, name: &str) -> io::Result<String> {
    let text = xml_texts(answer, name)?
        .pop()
        .map(|it| it.trim().to_owned());
    text.ok_or_else(|| io::Error::other(format!("the answer of STS has no {name}")))
}
