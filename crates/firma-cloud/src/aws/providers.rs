//! The credentials that `aws-config` fetches: a container's, an instance's, IAM Identity Center's.

use std::collections::HashMap;
use std::io;

use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};

use super::connector::{Connector, cause};
use super::profile::Profile;
use super::{Found, Session};
use crate::lent::LentClient;
use crate::surroundings::metadata_client;
use crate::{parse_url, read_text};

const METADATA_OFF: &str = "AWS_EC2_METADATA_DISABLED";

impl Session {
    pub(super) fn of_container(&self) -> io::Result<Option<Credentials>> {
        let names = [
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        ];
        let set = |name| Some((name, self.variable(name)?));
        let Some((name, address)) = names.into_iter().find_map(set) else {
            return Ok(None);
        };
        let token = match self.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
            Some(path) => Some(read_text(&self.environment, &path)?),
            None => self.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
        };
        let variables = [
            (name, Some(address.clone())),
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN", token),
        ];
        let keys = self.provide(self.metadata_connector()?, variables, "");
        keys.map(Some).map_err(|error| {
            // The library quotes an address that it refuses, whose query may hold a secret.
            let reason = error.to_string().replace(&format!("): {address}"), ")");
            io::Error::other(format!("{name} gives no credentials: {reason}"))
        })
    }

    pub(super) fn of_instance(&self) -> Found {
        let off = self.variable(METADATA_OFF);
        let is_off = off.is_some_and(|it| it.eq_ignore_ascii_case("true"));
        if self.config.skip_metadata.unwrap_or(is_off) {
            return Err(io::Error::other("EC2's metadata service is turned off"));
        }
        let setting = |given: &Option<String>, name: &str| {
            let key = name.trim_start_matches("AWS_").to_lowercase();
            given.clone().or_else(|| self.profiles.setting(name, &key))
        };
        let endpoint = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
        let mode = "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE";
        let url = setting(&self.config.metadata_endpoint, endpoint)
            .or_else(|| self.variable("AWS_METADATA_URL"))
            .map(|url| parse_url(&url, "the address of EC2's metadata service"))
            .transpose()?;
        let variables = [
            (METADATA_OFF, Some("false".into())),
            (endpoint, url.map(|it| it.origin().ascii_serialization())),
            (mode, setting(&self.config.metadata_mode, mode)),
        ];
        let mut connector = self.metadata_connector()?;
        connector.needs_no_token =
            !(self.profiles).is_on("AWS_EC2_METADATA_V1_DISABLED", "ec2_metadata_v1_disabled");
        self.provide(connector, variables, "")
            .map_err(|error| io::Error::other(format!("EC2's metadata service has none: {error}")))
    }

    /// With the token that `aws sso login` leaves. A renewed one is saved in its place.
    pub(super) fn of_sign_on(&self, profile: Profile<'_>) -> Found {
        let line = |key| {
            let value = profile.get_with_session(key);
            let value = value.ok_or_else(|| io::Error::other(format!("{key} is not set")))?;
            io::Result::Ok(format!("{key} = {value}\n"))
        };
        // The library refuses a profile that repeats its session's settings, as many tools write.
        let mut text =
            "[default]\n".to_owned() + &line("sso_account_id")? + &line("sso_role_name")?;
        if let Some(name) = profile.get("sso_session") {
            text += &format!("sso_session = {name}\n[sso-session {name}]\n");
        }
        text += &(line("sso_region")? + &line("sso_start_url")?);
        let home = self.environment.home().map(|it| self.environment.path(it));
        let url = |service| io::Result::Ok(self.custom_endpoint(service)?.map(String::from));
        let variables = [
            ("HOME", home.map(|it| it.display().to_string())),
            ("AWS_ENDPOINT_URL_SSO", url("sso")?),
            ("AWS_ENDPOINT_URL_SSO_OIDC", url("sso_oidc")?),
        ];
        self.provide(self.connector(), variables, &text)
    }

    /// The library's chain has another order than Terraform's, and passes over a source that is
    /// set up wrongly. So it is shown the `variables` and the `profile` of one source alone.
    fn provide<'a>(
        &self,
        connector: Connector,
        variables: impl IntoIterator<Item = (&'a str, Option<String>)>,
        profile: &str,
    ) -> Found {
        let mut shown = HashMap::from([(METADATA_OFF.to_owned(), "true".to_owned())]);
        let set = |(name, value): (&str, Option<String>)| Some((name.to_owned(), value?));
        shown.extend(variables.into_iter().filter_map(set));
        let files = EnvConfigFiles::builder().with_contents(EnvConfigFileKind::Config, profile);
        let loader = aws_config::defaults(BehaviorVersion::latest())
            .env(shown.into())
            .profile_files(files.build())
            .region(Region::new(self.region.clone()))
            .http_client(connector.clone());
        connector.client.run(async {
            let provider = loader.load().await.credentials_provider();
            let provider = provider.ok_or(io::ErrorKind::NotFound)?;
            provider.provide_credentials().await.map_err(cause)
        })
    }

    fn metadata_connector(&self) -> io::Result<Connector> {
        let client = metadata_client(&self.environment)?;
        let send = move |request| client.send(&request).map_err(io::Error::other);
        Ok(Connector::new(LentClient::new(send)))
    }
}

#[cfg(test)]
mod tests {
    use firma_environment::Environment;

    use super::*;
    use crate::aws::Config;

    #[test]
    fn a_containers_token_does_not_cross_a_network_in_clear() {
        let environment = Environment::new("/", [("AWS_REGION", "far-1")]);
        let session = Session::new(Config::default(), &environment).unwrap();
        let outcome = |url: &str| {
            let offline = LentClient::new(|_| Err(io::Error::other("it would be sent")));
            let variables = [("AWS_CONTAINER_CREDENTIALS_FULL_URI", Some(url.into()))];
            let found = session.provide(Connector::new(offline), variables, "");
            found.unwrap_err().to_string()
        };
        for url in ["https://a.test", "http://127.0.0.2:1", "http://[::1]"] {
            assert_eq!(outcome(url), "it would be sent");
        }
        assert!(outcome("http://192.0.2.1").ends_with("allowed IP address): http://192.0.2.1"));
    }
}
