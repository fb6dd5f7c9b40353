//! Checksums, identifiers, password hashes and decryption.

use firma_value::Value;
use md5::Md5;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BigUint, Pkcs1v15Encrypt, RsaPrivateKey};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::call::{Call, failed, invalid};
use super::encoding::{from_base64, into_text, to_base64};
use super::files;
use super::signature::{Function, Outcome, number, textual};

const DEFAULT_BCRYPT_COST: u32 = 10;
const MAX_BCRYPT_BYTES: usize = 72;

pub(super) fn functions() -> Vec<Function> {
    let of_text = |name, body| textual(name, &["str"], body);
    let of_file = |name, body| textual(name, &["path"], body);
    vec![
        of_text("md5", |call| Ok(hex(&Md5::digest(call.text(0))))),
        of_text("sha1", |call| Ok(hex(&Sha1::digest(call.text(0))))),
        of_text("sha256", |call| Ok(hex(&Sha256::digest(call.text(0))))),
        of_text("sha512", |call| Ok(hex(&Sha512::digest(call.text(0))))),
        of_text("base64sha256", |call| {
            Ok(to_base64(&Sha256::digest(call.text(0))))
        }),
        of_text("base64sha512", |call| {
            Ok(to_base64(&Sha512::digest(call.text(0))))
        }),
        of_file("filemd5", |call| Ok(hex(&digest_file::<Md5>(call)?))),
        of_file("filesha1", |call| Ok(hex(&digest_file::<Sha1>(call)?))),
        of_file("filesha256", |call| Ok(hex(&digest_file::<Sha256>(call)?))),
        of_file("filesha512", |call| Ok(hex(&digest_file::<Sha512>(call)?))),
        of_file("filebase64sha256", |call| {
            Ok(to_base64(&digest_file::<Sha256>(call)?))
        }),
        of_file("filebase64sha512", |call| {
            Ok(to_base64(&digest_file::<Sha512>(call)?))
        }),
        of_text("bcrypt", bcrypt).and_many(number("cost")).impure(),
        textual("rsadecrypt", &["ciphertext", "privatekey"], rsadecrypt),
        textual("uuid", &[], |_| Ok(Uuid::new_v4().to_string().into())).impure(),
        textual("uuidv5", &["namespace", "name"], uuidv5),
    ]
}

fn hex(bytes: &[u8]) -> Value {
    hex::encode(bytes).into()
}

/// Reads the file in pieces, because it is often a large archive.
fn digest_file<D: Digest + std::io::Write>(call: &Call) -> Outcome<Vec<u8>> {
    let mut digest = D::new();
    files::copy(call.environment(), call.text(0), &mut digest)?;
    Ok(digest.finalize().to_vec())
}

fn bcrypt(call: &Call) -> Outcome {
    let cost = match call.len() {
        1 => DEFAULT_BCRYPT_COST,
        2 => match call.integer(1)? {
            // Terraform takes a cost below the least as the default.
            ..4 => DEFAULT_BCRYPT_COST,
            cost @ 4..=31 => cost as u32,
            _ => return Err(failed("the cost is at most 31")),
        },
        _ => return Err(failed("there can be only one cost")),
    };
    if call.text(0).len() > MAX_BCRYPT_BYTES {
        return Err(failed(format!(
            "the string is longer than {MAX_BCRYPT_BYTES} bytes"
        )));
    }
    let hash = bcrypt::hash_with_result(call.text(0), cost);
    let hash = hash.map_err(|error| failed("the hash could not be made").because(error))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

fn rsadecrypt(call: &Call) -> Outcome {
    let ciphertext = from_base64(call.text(0)).map_err(|failure| failure.blaming(0))?;
    let key = private_key(call.text(1)).ok_or_else(|| {
        invalid(
            1,
            "an RSA key with no passphrase, in PKCS #1, PKCS #8 or OpenSSH form, is required",
        )
    })?;
    let plain = key.decrypt_blinded(&mut rsa::rand_core::OsRng, Pkcs1v15Encrypt, &ciphertext);
    into_text(plain.map_err(|_| failed("the ciphertext was not made for this key"))?)
}

/// Reads the first key in `text`, which may be indented or have other lines around it.
fn private_key(text: &str) -> Option<RsaPrivateKey> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .skip_while(|line| !line.starts_with("-----BEGIN "));
    let label = lines.next()?;
    let body: String = lines
        .take_while(|line| !line.starts_with("-----END "))
        .collect();
    let bytes = from_base64(&body).ok()?;
    match label {
        "-----BEGIN RSA PRIVATE KEY-----" => RsaPrivateKey::from_pkcs1_der(&bytes).ok(),
        "-----BEGIN PRIVATE KEY-----" => RsaPrivateKey::from_pkcs8_der(&bytes).ok(),
        "-----BEGIN OPENSSH PRIVATE KEY-----" => openssh_key(&bytes),
        _ => None,
    }
}

fn openssh_key(bytes: &[u8]) -> Option<RsaPrivateKey> {
    let key = ssh_key::PrivateKey::from_bytes(bytes).ok()?;
    let ssh_key::private::RsaKeypair { public, private } = key.key_data().rsa()?;
    let [n, e, d, p, q] = [&public.n, &public.e, &private.d, &private.p, &private.q]
        .map(|integer| BigUint::from_bytes_be(integer.as_bytes()));
    RsaPrivateKey::from_components(n, e, d, vec![p, q]).ok()
}

fn uuidv5(call: &Call) -> Outcome {
    let namespace = match call.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => other.parse().map_err(|_| {
            failed("the namespace must be dns, url, oid, x500 or a UUID").quoting(other)
        })?,
    };
    Ok(Uuid::new_v5(&namespace, call.text(1).as_bytes())
        .to_string()
        .into())
}
