//! Digests and keys, in the forms that the services' headers take.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};

pub(crate) fn sha256(bytes: &[u8]) -> Vec<u8> {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().to_vec()
}

pub(crate) fn md5(bytes: &[u8]) -> Vec<u8> {
    Md5::digest(bytes).to_vec()
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// Line breaks in `text` are skipped, as Go skips them.
pub(crate) fn from_base64(text: &str) -> io::Result<Vec<u8>> {
    let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
    bytes.map_err(|_| io::Error::other("a value is not in Base64"))
}

/// A key of 256 bits, which the argument `name` gives in Base64.
pub(crate) fn customer_key(name: &str, text: &str) -> io::Result<Vec<u8>> {
    let key = BASE64_STANDARD.decode(text).ok();
    let invalid = || io::Error::other(format!("{name} must be 32 bytes in Base64"));
    key.filter(|key| key.len() == 32).ok_or_else(invalid)
}
