//! From a JSON document of credentials to a token.

use std::io;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firma_environment::Environment;
use firma_http::{Client, Request, Url};
use jiff::Timestamp;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use super::{PLATFORM, Token, impersonate, oauth};
use crate::answer::{call, field};
use crate::surroundings::post_form;
use crate::{parse_url, read_text};

const SOURCE: &str = "the file of Google credentials";
const IMPERSONATION: &str = "service_account_impersonation_url";

pub(super) fn token(
    environment: &Environment,
    client: &Client,
    document: &Value,
    scope: &str,
) -> Token {
    if document[IMPERSONATION].is_null() {
        return own_token(environment, client, document, scope);
    }
    let own = match document.get("source_credentials") {
        Some(source) => token(environment, client, source, PLATFORM)?,
        None => own_token(environment, client, document, PLATFORM)?,
    };
    let url = url(document, IMPERSONATION)?;
    impersonate(client, url, &own.value, &document["delegates"], scope)
}

fn own_token(environment: &Environment, client: &Client, document: &Value, scope: &str) -> Token {
    let text = |name| field(document, name, SOURCE);
    let url = match ["token_uri", "token_url"]
        .into_iter()
        .find(|it| text(it).is_ok())
    {
        Some(name) => url(document, name)?,
        None => parse_url("oauth2.googleapis.com/token", SOURCE)?,
    };
    let request = match text("type")?.as_str() {
        "service_account" => {
            let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
            let assertion = assertion(document, &url, scope)?;
            post_form(url, &[("grant_type", grant), ("assertion", &assertion)])
        }
        "authorized_user" => post_form(
            url,
            &[
                ("grant_type", "refresh_token"),
                ("refresh_token", &text("refresh_token")?),
                ("client_id", &text("client_id")?),
                ("client_secret", &text("client_secret")?),
            ],
        ),
        "external_account_authorized_user" => {
            let token = text("refresh_token")?;
            post_form(
                url,
                &[("grant_type", "refresh_token"), ("refresh_token", &token)],
            )
            .basic_auth(&text("client_id")?, &text("client_secret")?)
        }
        "external_account" => exchange(environment, client, document, url, scope)?,
        other => return Err(unsupported(&format!("the type {other:?}"))),
    };
    oauth(client, &request)
}

fn url(document: &Value, name: &str) -> io::Result<Url> {
    parse_url(&field(document, name, SOURCE)?, name)
}

fn unsupported(what: &str) -> io::Error {
    io::Error::other(format!(
        "{SOURCE} has {what}, which firma does not support. Set GOOGLE_OAUTH_ACCESS_TOKEN to \
         what \"gcloud auth print-access-token\" prints"
    ))
}

/// A JSON Web Token, signed with the key of a service account.
fn assertion(document: &Value, audience: &Url, scope: &str) -> io::Result<String> {
    // Google refuses one from the future, which is where a fast clock would put it.
    let issued = Timestamp::now().as_second() - 10;
    let header = json!({"alg": "RS256", "typ": "JWT", "kid": document["private_key_id"]});
    let claims = json!({
        "iss": field(document, "client_email", SOURCE)?,
        "aud": audience.as_str(),
        "scope": scope,
        "iat": issued,
        "exp": issued + 3600,
    });
    let signed = [header, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    let signed = signed.join(".");
    let unusable = || io::Error::other(format!("the private_key in {SOURCE} is not an RSA key"));
    let pem = field(document, "private_key", SOURCE)?;
    let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
        Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
        Ok(der) => RsaKeyPair::from_pkcs8(der.secret_der()).ok(),
        Err(_) => None,
    };
    let key = key.ok_or_else(unusable)?;
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(
        &RSA_PKCS1_SHA256,
        &SystemRandom::new(),
        signed.as_bytes(),
        &mut signature,
    )
    .map_err(|_| unusable())?;
    Ok(format!(
        "{signed}.{}",
        BASE64_URL_SAFE_NO_PAD.encode(signature)
    ))
}

/// Workload identity federation: the request that trades another issuer's token for Google's.
fn exchange(
    environment: &Environment,
    client: &Client,
    document: &Value,
    url: Url,
    scope: &str,
) -> io::Result<Request> {
    let text = |name| field(document, name, SOURCE);
    let mut fields = vec![
        (
            "grant_type",
            "urn:ietf:params:oauth:grant-type:token-exchange".into(),
        ),
        (
            "requested_token_type",
            "urn:ietf:params:oauth:token-type:access_token".into(),
        ),
        ("audience", text("audience")?),
        ("scope", scope.into()),
        ("subject_token_type", text("subject_token_type")?),
        (
            "subject_token",
            subject(environment, client, &document["credential_source"])?,
        ),
    ];
    if let Ok(project) = text("workforce_pool_user_project") {
        fields.push(("options", json!({"userProject": project}).to_string()));
    }
    Ok(post_form(url, &fields))
}

fn subject(environment: &Environment, client: &Client, source: &Value) -> io::Result<String> {
    let text = if let Some(path) = source["file"].as_str() {
        read_text(environment, path)?
    } else if source["url"].is_string() && source["environment_id"].is_null() {
        let mut request = Request::get(url(source, "url")?);
        for (name, value) in source["headers"].as_object().into_iter().flatten() {
            request = request.header(name, value.as_str().unwrap_or_default());
        }
        call(client, &request)?.text().trim().to_owned()
    } else {
        return Err(unsupported(
            "a credential_source other than a file or a URL",
        ));
    };
    if source["format"]["type"] != "json" {
        return Ok(text);
    }
    let name = field(&source["format"], "subject_token_field_name", SOURCE)?;
    let object = serde_json::from_str(&text).unwrap_or_default();
    field(&object, &name, "the credential_source")
}
