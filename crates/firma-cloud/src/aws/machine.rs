//! The credentials of a container or an EC2 instance.

use std::io;
use std::net::IpAddr;

use firma_http::{Request, Url};

use super::chain::{Found, of_json};
use super::{Keys, Session};
use crate::answer::{call, json};
use crate::renewable::Expiring;
use crate::surroundings::metadata_client;
use crate::{encode, parse_url, read_text};

/// The addresses of the agents of ECS and EKS.
const AGENTS: [&str; 3] = ["169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"];

fn is_safe_for_a_token(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    url.scheme() == "https"
        || host == "localhost"
        || AGENTS.contains(&host)
        || address.is_ok_and(|it| it.is_loopback())
}

impl Session {
    pub(super) fn of_container(&self) -> io::Result<Option<Expiring<Keys>>> {
        let relative = self.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
        let relative = relative.map(|path| format!("http://{}{path}", AGENTS[0]));
        let Some(url) = relative.or_else(|| self.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
        else {
            return Ok(None);
        };
        let what = "the address of the container's credentials";
        let url = parse_url(&url, what)?;
        if !is_safe_for_a_token(&url) {
            let reason = format!("{what} must be HTTPS, loopback, or that of ECS or EKS");
            return Err(io::Error::other(reason));
        }
        let token = match self.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
            Some(path) => Some(read_text(&self.environment, &path)?),
            None => self.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
        };
        let mut request = Request::get(url);
        (request.headers).extend(token.map(|token| ("Authorization".into(), token)));
        let answer = json(&call(&metadata_client(&self.environment)?, &request)?)?;
        of_json(&answer, "Token", "the container's credentials").map(Some)
    }

    pub(super) fn of_instance(&self) -> Found {
        let is_off = || {
            self.variable("AWS_EC2_METADATA_DISABLED")
                .is_some_and(|it| is_true(&it))
        };
        if self.config.skip_metadata.unwrap_or_else(is_off) {
            return Err(io::Error::other("EC2's metadata service is turned off"));
        }
        let found = self.ask_instance();
        found.map_err(|error| io::Error::other(format!("EC2's metadata service has none: {error}")))
    }

    fn ask_instance(&self) -> Found {
        let (client, base) = (metadata_client(&self.environment)?, self.metadata_url()?);
        let at = |path: &str| base.join(path).map_err(io::Error::other);
        let ask = Request::new("PUT", at("/latest/api/token")?);
        let ask = ask.header("x-aws-ec2-metadata-token-ttl-seconds", "300");
        let only_v2 = "AWS_EC2_METADATA_V1_DISABLED";
        // Version 1 takes no token. It serves where the answer with one has too many hops to go.
        let token = match call(&client, &ask) {
            Ok(answer) => Some(answer.text().into_owned()),
            Err(error) if self.profiles.is_on(only_v2, "ec2_metadata_v1_disabled") => {
                return Err(error);
            }
            Err(_) => None,
        };
        let get = |role: &str| {
            let path = format!("/latest/meta-data/iam/security-credentials/{role}");
            let mut request = Request::get(at(&path)?);
            let token = token.clone();
            (request.headers).extend(token.map(|it| ("x-aws-ec2-metadata-token".into(), it)));
            call(&client, &request)
        };
        let role = encode(get("")?.text().lines().next().unwrap_or_default());
        of_json(&json(&get(&role)?)?, "Token", "the instance's role")
    }

    fn metadata_url(&self) -> io::Result<Url> {
        let setting = |given: &Option<String>, name: &str| {
            let variable = format!("AWS_{}", name.to_uppercase());
            (given.clone()).or_else(|| self.profiles.setting(&variable, name))
        };
        let url = setting(
            &self.config.metadata_endpoint,
            "ec2_metadata_service_endpoint",
        );
        let mode = setting(
            &self.config.metadata_mode,
            "ec2_metadata_service_endpoint_mode",
        );
        let default = match mode.is_some_and(|it| it.eq_ignore_ascii_case("ipv6")) {
            true => "http://[fd00:ec2::254]",
            false => "http://169.254.169.254",
        };
        let url = url.or_else(|| self.variable("AWS_METADATA_URL"));
        parse_url(url.as_deref().unwrap_or(default), "its address")
    }
}

fn is_true(text: &str) -> bool {
    text.eq_ignore_ascii_case("true")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_token_does_not_cross_a_network_in_clear() {
        let is_safe = |url: &str| is_safe_for_a_token(&url.parse().unwrap());
        assert!(["https://a.test", "http://127.0.0.2:1", "http://[::1]"].map(is_safe) == [true; 3]);
        assert!(["http://a.test", "http://localhost.a.test"].map(is_safe) == [false; 2]);
    }
}
