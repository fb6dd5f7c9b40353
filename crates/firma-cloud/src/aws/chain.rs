//! Where credentials are looked for, in the order that Terraform has.
//!
//! `aws-config` has another, also within a profile, where it prefers a process to keys. It ignores
//! `duration_seconds` and `mfa_serial`, and runs a `credential_process` with the process's own
//! variables.

use std::io;

use aws_credential_types::Credentials;
use jiff::Timestamp;

use super::profile::Profile;
use super::{Found, Keys, Role, Session, WebIdentity};
use crate::answer::field;
use crate::surroundings::run;

impl Session {
    pub(super) fn find_keys(&self) -> Found {
        let keys = self.own_keys()?;
        match &self.config.role {
            Some(role) => self.assume(role, keys),
            None => Ok(keys),
        }
    }

    fn own_keys(&self) -> Found {
        if let Some((role, identity)) = &self.config.web_identity {
            return self.assume_with(role, identity);
        }
        if let Some(Keys { id, secret, token }) = &self.config.keys {
            return Ok(lasting(id, secret, token.as_deref()));
        }
        if self.config.profile.is_none() {
            if let Some(keys) = self.in_environment() {
                return Ok(keys);
            }
            if let Some(file) = self.variable("AWS_WEB_IDENTITY_TOKEN_FILE") {
                let unset = || io::Error::other("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
                let role = Role::default()
                    .role_arn(self.variable("AWS_ROLE_ARN").ok_or_else(unset)?)
                    .set_role_session_name(self.variable("AWS_ROLE_SESSION_NAME"));
                return self.assume_with(&role, &WebIdentity::File(file));
            }
        }
        match &self.profiles.chosen {
            Some(name) => self.of_profile(name, &[]),
            None if self.profiles.named("default").is_some() => self.of_profile("default", &[]),
            None => self.of_machine(),
        }
    }

    /// `users` are the profiles that have led to this one, each by its `source_profile`.
    fn of_profile(&self, name: &str, users: &[&str]) -> Found {
        let invalid = |what: &str| io::Error::other(format!("the AWS profile {name:?} {what}"));
        let profile = self.profiles.named(name);
        let profile = profile.ok_or_else(|| invalid("does not exist"))?;
        let get = |key: &str| profile.get(key);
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
            self.of_process(line, name)?
        } else if get("login_session").is_some() {
            return Err(invalid(&format!("has a login_session. {WAY_ROUND}")));
        } else {
            self.of_machine()?
        };
        role.map_or(Ok(keys.clone()), |role| self.assume(&role, keys))
    }

    fn of_process(&self, line: &str, profile: &str) -> Found {
        let what = format!("the credential_process of the AWS profile {profile:?}");
        let printed = run(&what, self.environment.command("sh").args(["-c", line]))?;
        let text = |name| field(&printed, name, &what);
        let (id, secret) = (text("AccessKeyId")?, text("SecretAccessKey")?);
        let until = text("Expiration").ok().and_then(|it| it.parse().ok());
        let (token, until) = (text("SessionToken").ok(), until.map(Timestamp::into));
        Ok(Credentials::new(id, secret, token, until, "a process"))
    }

    fn in_environment(&self) -> Option<Credentials> {
        let get = |name| self.environment.variable(name);
        let id = get("AWS_ACCESS_KEY_ID").or(get("AWS_ACCESS_KEY"))?;
        let secret = get("AWS_SECRET_ACCESS_KEY").or(get("AWS_SECRET_KEY"))?;
        Some(lasting(id, secret, get("AWS_SESSION_TOKEN")))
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

fn lasting(id: &str, secret: &str, token: Option<&str>) -> Credentials {
    Credentials::new(id, secret, token.map(String::from), None, "the user")
}

fn in_profile(profile: Profile<'_>) -> Option<Credentials> {
    let id = profile.get("aws_access_key_id")?;
    let secret = profile.get("aws_secret_access_key")?;
    Some(lasting(id, secret, profile.get("aws_session_token")))
}

fn role_of(profile: Profile<'_>) -> Option<Role> {
    let get = |key| profile.get(key).map(String::from);
    let role = Role::default()
        .role_arn(get("role_arn")?)
        .set_role_session_name(get("role_session_name"))
        .set_external_id(get("external_id"))
        .set_duration_seconds(get("duration_seconds").and_then(|it| it.parse().ok()));
    Some(role)
}
