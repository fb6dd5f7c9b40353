//! Where credentials are looked for, in the order that Terraform has.

use std::io;
use std::time::Duration;

use serde_json::Value;

use super::profile::Section;
use super::{Keys, Role, Session, WebIdentity};
use crate::answer::field;
use crate::renewable::Expiring;
use crate::surroundings::run;

pub(super) type Found = io::Result<Expiring<Keys>>;

impl Session {
    pub(super) fn find_keys(&self) -> Found {
        let keys = self.own_keys()?;
        match &self.config.role {
            Some(role) => self.assume(role, &keys.value),
            None => Ok(keys),
        }
    }

    fn own_keys(&self) -> Found {
        if let Some((role, identity)) = &self.config.web_identity {
            return self.assume_with(role, identity);
        }
        if let Some(keys) = &self.config.keys {
            return Ok(Expiring::never(keys.clone()));
        }
        if self.config.profile.is_none() {
            if let Some(keys) = self.in_environment() {
                return Ok(keys);
            }
            if let Some(file) = self.variable("AWS_WEB_IDENTITY_TOKEN_FILE") {
                let unset = || io::Error::other("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
                let role = Role {
                    arn: self.variable("AWS_ROLE_ARN").ok_or_else(unset)?,
                    session_name: self.variable("AWS_ROLE_SESSION_NAME"),
                    ..Role::default()
                };
                return self.assume_with(&role, &WebIdentity::File(file));
            }
        }
        match &self.profiles.chosen {
            Some(name) => self.of_profile(name, &[]),
            None if self.profiles.section("profile", "default").is_some() => {
                self.of_profile("default", &[])
            }
            None => self.of_machine(),
        }
    }

    /// `users` are the profiles that have led to this one, each by its `source_profile`.
    fn of_profile(&self, name: &str, users: &[&str]) -> Found {
        let invalid = |what: &str| io::Error::other(format!("the AWS profile {name:?} {what}"));
        let profile = self.profiles.section("profile", name);
        let profile = profile.ok_or_else(|| invalid("does not exist"))?;
        let get = |key: &str| profile.get(key).map(String::as_str);
        if let Some(keys) = in_profile(profile).filter(|_| !users.is_empty()) {
            return Ok(keys);
        }
        if users.contains(&name) {
            return Err(invalid("is its own source, and has no keys"));
        }
        let role = role_of(profile);
        let for_a_role = [
            "source_profile",
            "credential_source",
            "web_identity_token_file",
        ];
        if role.is_none() && for_a_role.into_iter().any(|key| get(key).is_some()) {
            return Err(invalid("has no role_arn"));
        }
        if role.is_some() && get("mfa_serial").is_some() {
            return Err(invalid(&format!("needs an MFA code. {WAY_ROUND}")));
        }
        let keys = if let Some(source) = get("source_profile") {
            self.of_profile(source, &[users, &[name]].concat())?
        } else if let Some(keys) = in_profile(profile) {
            keys
        } else if let Some(source) = get("credential_source") {
            let keys = match source {
                "Environment" => self.in_environment(),
                "EcsContainer" => self.of_container()?,
                "Ec2InstanceMetadata" => Some(self.of_instance()?),
                _ => return Err(invalid("has an unknown credential_source")),
            };
            keys.ok_or_else(|| invalid(&format!("finds no credentials in {source}")))?
        } else if let (Some(file), Some(role)) = (get("web_identity_token_file"), &role) {
            return self.assume_with(role, &WebIdentity::File(file.into()));
        } else if get("sso_session").or(get("sso_start_url")).is_some() {
            let keys = self.of_sign_on(profile);
            keys.map_err(|error| invalid(&format!("needs \"aws sso login\": {error}")))?
        } else if let Some(line) = get("credential_process") {
            let what = format!("the credential_process of the AWS profile {name:?}");
            let printed = run(&what, self.environment.command("sh").args(["-c", line]))?;
            of_json(&printed, "SessionToken", &what)?
        } else if get("login_session").is_some() {
            return Err(invalid(&format!("has a login_session. {WAY_ROUND}")));
        } else {
            self.of_machine()?
        };
        role.map_or(Ok(keys.clone()), |role| self.assume(&role, &keys.value))
    }

    fn in_environment(&self) -> Option<Expiring<Keys>> {
        Some(Expiring::never(Keys {
            id: self
                .variable("AWS_ACCESS_KEY_ID")
                .or_else(|| self.variable("AWS_ACCESS_KEY"))?,
            secret: self
                .variable("AWS_SECRET_ACCESS_KEY")
                .or_else(|| self.variable("AWS_SECRET_KEY"))?,
            token: self.variable("AWS_SESSION_TOKEN"),
        }))
    }

    fn of_machine(&self) -> Found {
        if let Some(keys) = self.of_container()? {
            return Ok(keys);
        }
        self.of_instance().map_err(|error| {
            io::Error::other(format!(
                "no AWS credentials are in the arguments, the environment or a profile, and {error}"
            ))
        })
    }
}

const WAY_ROUND: &str = "firma does not support that; use another profile whose \
    credential_process is \"aws configure export-credentials --profile NAME\"";

fn in_profile(profile: &Section) -> Option<Expiring<Keys>> {
    Some(Expiring::never(Keys {
        id: profile.get("aws_access_key_id")?.clone(),
        secret: profile.get("aws_secret_access_key")?.clone(),
        token: profile.get("aws_session_token").cloned(),
    }))
}

fn role_of(profile: &Section) -> Option<Role> {
    let seconds = profile.get("duration_seconds");
    Some(Role {
        arn: profile.get("role_arn")?.clone(),
        session_name: profile.get("role_session_name").cloned(),
        external_id: profile.get("external_id").cloned(),
        duration: seconds.and_then(|it| it.parse().ok().map(Duration::from_secs)),
        ..Role::default()
    })
}

/// The form that processes and metadata services share, but for the name of the token.
pub(super) fn of_json(object: &Value, token: &str, source: &str) -> Found {
    Ok(Expiring {
        value: Keys {
            id: field(object, "AccessKeyId", source)?,
            secret: field(object, "SecretAccessKey", source)?,
            token: field(object, token, source).ok(),
        },
        until: object["Expiration"].as_str().and_then(|it| it.parse().ok()),
    })
}
