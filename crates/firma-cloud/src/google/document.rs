//! From a JSON document of credentials to a token.

use std::io;

use firma_http::Url;
use reqsign_google::{
    AuthorizedUserCredentialProvider, OAuth2Credentials, ServiceAccount,
    ServiceAccountTokenCredentialProvider, StaticCredentialProvider,
};
use rsa::RsaPrivateKey;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::{EncodePrivateKey, LineEnding};
use serde_json::{Value, json};

use super::issuer::Issuer;
use super::{Credentials, PLATFORM, Token};
use crate::answer::{call, field};
use crate::parse_url;
use crate::renewable::Expiring;
use crate::surroundings::post_form;

const SOURCE: &str = "the file of Google credentials";
const IMPERSONATION: &str = "service_account_impersonation_url";

impl Credentials {
    pub(super) fn of_document(&self, document: &Value, scope: &str) -> Token {
        if document["type"] == "external_account" {
            return self.exchange(document, scope);
        }
        if document[IMPERSONATION].is_null() {
            return self.grant(document, scope);
        }
        let own = match document.get("source_credentials") {
            Some(source) => self.of_document(source, PLATFORM)?,
            None => self.grant(document, PLATFORM)?,
        };
        let url = url(document, IMPERSONATION)?;
        self.impersonate(url, &own.value, &document["delegates"], scope)
    }

    fn grant(&self, document: &Value, scope: &str) -> Token {
        let text = |name| field(document, name, SOURCE);
        let mut names = ["token_uri", "token_url"].into_iter();
        let url = match names.find(|it| text(it).is_ok()) {
            Some(name) => url(document, name)?,
            None => parse_url("oauth2.googleapis.com/token", SOURCE)?,
        };
        let issuer = Issuer::new(&self.environment, self.client.clone(), None);
        match text("type")?.as_str() {
            "service_account" => {
                let provider = ServiceAccountTokenCredentialProvider::new(ServiceAccount {
                    client_email: text("client_email")?,
                    private_key: in_pkcs8(text("private_key")?),
                });
                let provider = provider.with_scope(scope).with_token_uri(url);
                issuer.token(provider.map_err(io::Error::other)?)
            }
            "authorized_user" => {
                let provider = AuthorizedUserCredentialProvider::new(OAuth2Credentials {
                    refresh_token: text("refresh_token")?,
                    client_id: text("client_id")?,
                    client_secret: text("client_secret")?,
                });
                issuer.token(provider.with_token_uri(url).map_err(io::Error::other)?)
            }
            // `reqsign` does not know this type.
            "external_account_authorized_user" => {
                let token = text("refresh_token")?;
                let fields = [("grant_type", "refresh_token"), ("refresh_token", &token)];
                let request = post_form(url, &fields)
                    .basic_auth(&text("client_id")?, &text("client_secret")?);
                Expiring::of_oauth(&call(&self.client, &request)?)
            }
            other => Err(unsupported(&format!("the type {other:?}"))),
        }
    }

    /// Workload identity federation, which trades another issuer's token for Google's.
    fn exchange(&self, document: &Value, scope: &str) -> Token {
        // The library's error would not say what is missing.
        for name in ["audience", "subject_token_type", "token_url"] {
            field(document, name, SOURCE)?;
        }
        // Google's libraries percent-encode a token from AWS, and `reqsign` does not.
        let source = &document["credential_source"];
        if !source["environment_id"].is_null() {
            return Err(unsupported("a credential_source in AWS"));
        }
        if (["file", "url", "executable"].iter()).all(|kind| source[kind].is_null()) {
            return Err(unsupported(
                "a credential_source other than a file, a URL or a program",
            ));
        }
        let project = field(document, "workforce_pool_user_project", SOURCE).ok();
        let options = project.map(|it| json!({"userProject": it}).to_string());
        let issuer = Issuer::new(&self.environment, self.client.clone(), options);
        issuer.token(StaticCredentialProvider::new(document.to_string()).with_scope(scope))
    }
}

fn url(document: &Value, name: &str) -> io::Result<Url> {
    parse_url(&field(document, name, SOURCE)?, name)
}

/// `reqsign` reads only that form. A key that a user has made and uploaded may be in PKCS #1.
fn in_pkcs8(pem: String) -> String {
    let key = RsaPrivateKey::from_pkcs1_pem(&pem).ok();
    let converted = key.and_then(|key| key.to_pkcs8_pem(LineEnding::LF).ok());
    converted.map_or(pem, |it| it.to_string())
}

fn unsupported(what: &str) -> io::Error {
    io::Error::other(format!(
        "{SOURCE} has {what}, which firma does not support. Set GOOGLE_OAUTH_ACCESS_TOKEN to \
         what \"gcloud auth print-access-token\" prints"
    ))
}
