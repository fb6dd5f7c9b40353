//! IAM Identity Center, with the token that `aws sso login` leaves.

use std::io::{self, Write};

use firma_http::Request;
use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY as SHA1, digest};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::chain::Found;
use super::profile::Section;
use super::{Keys, Session};
use crate::answer::{self, call, field};
use crate::read_text;
use crate::renewable::{Expiring, after};
use crate::surroundings::{expand, post_json};

const CACHE: &str = "~/.aws/sso/cache";

impl Session {
    pub(super) fn of_sign_on(&self, profile: &Section) -> Found {
        let session = profile.get("sso_session");
        let shared = session.and_then(|name| self.profiles.section("sso-session", name));
        let get = |key: &str| {
            let value = shared.and_then(|it| it.get(key)).or(profile.get(key));
            value.ok_or_else(|| io::Error::other(format!("{key} is not set")))
        };
        let region = get("sso_region")?;
        let token =
            self.sign_on_token(session.map_or_else(|| get("sso_start_url"), Ok)?, region)?;
        let mut url = self.endpoint_in("sso", region)?;
        url.set_path("/federation/credentials");
        url.query_pairs_mut()
            .append_pair("account_id", get("sso_account_id")?)
            .append_pair("role_name", get("sso_role_name")?);
        let request = Request::get(url).header("x-amz-sso_bearer_token", token);
        let answer = &answer::json(&call(&self.client, &request)?)?["roleCredentials"];
        let text = |name| field(answer, name, "the portal's answer");
        let until = answer["expiration"].as_i64();
        Ok(Expiring {
            value: Keys {
                id: text("accessKeyId")?,
                secret: text("secretAccessKey")?,
                token: Some(text("sessionToken")?),
            },
            until: until.and_then(|it| Timestamp::from_millisecond(it).ok()),
        })
    }

    fn sign_on_token(&self, name: &str, region: &str) -> io::Result<String> {
        let path = format!(
            "{CACHE}/{}.json",
            hex::encode(digest(&SHA1, name.as_bytes()))
        );
        let mut cached: Value =
            serde_json::from_str(&read_text(&self.environment, &path)?).unwrap_or_default();
        let token = Expiring {
            value: field(&cached, "accessToken", &path)?,
            until: cached["expiresAt"].as_str().and_then(|it| it.parse().ok()),
        };
        if token.outlasts(SignedDuration::from_secs(10)) {
            return Ok(token.value);
        }
        let text = |name| field(&cached, name, "the token has expired, and its file");
        let body = json!({
            "grantType": "refresh_token",
            "refreshToken": text("refreshToken")?,
            "clientId": text("clientId")?,
            "clientSecret": text("clientSecret")?,
        });
        let mut url = self.endpoint_in("sso_oidc", region)?;
        url.set_path("/token");
        let new = answer::json(&call(&self.client, &post_json(url, &body))?)?;
        let token = field(&new, "accessToken", "the renewed token")?;
        let until = after(new["expiresIn"].as_i64().unwrap_or(0)).unwrap_or_default();
        cached["accessToken"] = json!(token);
        cached["expiresAt"] = json!(format!("{until:.0}"));
        if new["refreshToken"].is_string() {
            cached["refreshToken"] = new["refreshToken"].clone();
        }
        // The old refresh token may be spent, and the provider reads the same file.
        let resolve = |path| self.environment.path(expand(&self.environment, path));
        let mut file = NamedTempFile::new_in(resolve(CACHE))?;
        write!(file, "{cached}")?;
        file.persist(resolve(&path))?;
        Ok(token)
    }
}
