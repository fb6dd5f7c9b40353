//! Signature Version 4.

use firma_http::Request;
use firma_http::url::Position;
use jiff::Timestamp;
use ring::{digest, hmac};

use super::Keys;
use crate::encode;

/// The path is signed as it is sent. That is S3's rule; the other services here have only `/`.
pub(super) fn sign(
    request: Request,
    keys: &Keys,
    region: &str,
    service: &str,
    now: Timestamp,
) -> Request {
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let payload = sha256(&request.body);
    let mut request = request.header("x-amz-date", &time);
    if service == "s3" {
        request = request.header("x-amz-content-sha256", &payload);
    }
    if let Some(token) = &keys.token {
        request = request.header("x-amz-security-token", token);
    }

    let headers = canonical_headers(&request);
    let names: Vec<&str> = headers.iter().map(|(name, _)| name.as_str()).collect();
    let names = names.join(";");
    let lines: String = headers.iter().map(|(k, v)| format!("{k}:{v}\n")).collect();
    let (method, path, query) = (
        &request.method,
        request.url.path(),
        canonical_query(&request),
    );
    let canonical = format!("{method}\n{path}\n{query}\n{lines}\n{names}\n{payload}");

    let scope = [&time[..8], region, service, "aws4_request"];
    let key = (scope.iter()).fold(format!("AWS4{}", keys.secret).into_bytes(), |key, part| {
        authenticate(&key, part)
    });
    let (scope, hash) = (scope.join("/"), sha256(canonical.as_bytes()));
    let signature = authenticate(&key, &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{hash}"));
    let value = format!(
        "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
        keys.id,
        hex::encode(signature)
    );
    request.header("Authorization", value)
}

fn canonical_headers(request: &Request) -> Vec<(String, String)> {
    let host = &request.url[Position::BeforeHost..Position::AfterPort];
    let tidy = |(name, value): &(String, String)| {
        let words: Vec<&str> = value.split_whitespace().collect();
        (name.to_ascii_lowercase(), words.join(" "))
    };
    let mut headers: Vec<_> = request.headers.iter().map(tidy).collect();
    headers.push(("host".into(), host.into()));
    headers.sort();
    headers
}

fn canonical_query(request: &Request) -> String {
    let pairs = request.url.query_pairs();
    let mut pairs: Vec<_> = pairs.map(|(k, v)| (encode(&k), encode(&v))).collect();
    pairs.sort();
    let pairs: Vec<_> = pairs.iter().map(|(k, v)| format!("{k}={v}")).collect();
    pairs.join("&")
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

fn authenticate(key: &[u8], text: &str) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    hmac::sign(&key, text.as_bytes()).as_ref().to_vec()
}
