//! Signing with the key of a storage account.

use std::collections::BTreeMap;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use firma_http::Request;
use ring::hmac;

/// The standard headers that are signed, in the order in which they are.
const STANDARD: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

/// The key of a storage account.
pub struct SharedKey {
    account: String,
    key: hmac::Key,
}

impl SharedKey {
    /// `key` is in Base64.
    pub fn new(account: &str, key: &str) -> io::Result<Self> {
        let key = BASE64_STANDARD.decode(key.trim());
        let key = key.map_err(|_| io::Error::other("the access key is not in Base64"))?;
        Ok(Self {
            account: account.into(),
            key: hmac::Key::new(hmac::HMAC_SHA256, &key),
        })
    }

    /// Signs `request`, which must have `x-ms-date`. Nothing may be added afterwards.
    pub fn sign(&self, request: Request) -> Request {
        let tidy = |(name, value): &(String, String)| (name.to_lowercase(), value.trim().into());
        let mut headers: BTreeMap<String, String> = request.headers.iter().map(tidy).collect();
        if !request.body.is_empty() {
            headers.insert("content-length".into(), request.body.len().to_string());
        }
        let mut lines = vec![request.method.clone()];
        lines.extend(STANDARD.map(|name| headers.remove(name).unwrap_or_default()));
        let mut own: Vec<_> = headers
            .iter()
            .filter(|it| it.0.starts_with("x-ms-"))
            .collect();
        // The service puts an underscore before the digits, where ASCII has it after them.
        own.sort_by_key(|(name, _)| name.replace('_', "/"));
        lines.extend(own.iter().map(|(name, value)| format!("{name}:{value}")));
        lines.push(format!("/{}{}", self.account, request.url.path()));
        let query = request.url.query_pairs();
        let query: BTreeMap<_, _> = query.map(|(name, it)| (name.to_lowercase(), it)).collect();
        lines.extend(query.iter().map(|(name, value)| format!("{name}:{value}")));
        let signature = BASE64_STANDARD.encode(hmac::sign(&self.key, lines.join("\n").as_bytes()));
        request.header(
            "Authorization",
            format!("SharedKey {}:{signature}", self.account),
        )
    }
}
