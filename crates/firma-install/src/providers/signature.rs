//! The publisher's OpenPGP signature on a list of checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::KeyDetails;

/// The id of the key among `keys`, which are armoured, that signed `document`.
///
/// As in Terraform, a key that has expired still vouches, because old releases are never signed
/// again. One that was revoked does not.
pub(super) fn signer(document: &[u8], signature: &[u8], keys: &[&str]) -> Result<String, String> {
    let signatures: Vec<DetachedSignature> = DetachedSignature::from_reader_many(signature)
        .and_then(|(signatures, _)| signatures.collect())
        .map_err(|_| "the signature of its checksums cannot be read")?;
    let rings = keys
        .iter()
        .flat_map(|key| SignedPublicKey::from_string_many(key));
    let mut keys = rings.flat_map(|(ring, _)| ring.flatten());
    let found = keys.find(|key| signatures.iter().any(|it| signed(key, it, document)));
    let key =
        found.ok_or("its checksums are signed by none of the keys that the registry names")?;
    Ok(key.legacy_key_id().to_string().to_uppercase())
}

fn signed(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    let is_revocation = |it: &Signature| it.typ() == Some(SignatureType::SubkeyRevocation);
    let by_subkey = |subkey: &SignedPublicSubKey| {
        signature.verify(&subkey.key, document).is_ok()
            && !subkey.signatures.iter().any(is_revocation)
            && subkey.verify_bindings(&key.primary_key).is_ok()
    };
    let covers_text = matches!(
        signature.signature.typ(),
        Some(SignatureType::Binary | SignatureType::Text)
    );
    covers_text
        && key.details.revocation_signatures.is_empty()
        && (signature.verify(&key.primary_key, document).is_ok()
            || key.public_subkeys.iter().any(by_subkey))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::signer;

    #[test]
    fn a_subkey_vouches_after_it_has_expired_but_not_once_it_is_revoked() {
        let path = |name| format!("{}/tests/signatures/{name}", env!("CARGO_MANIFEST_DIR"));
        let text = |name| fs::read_to_string(path(name)).unwrap();
        let signature = fs::read(path("sums.sig")).unwrap();
        let check = |sums: &str, key| signer(sums.as_bytes(), &signature, &["junk", &text(key)]);
        assert_eq!(check(&text("sums"), "expired.asc"), Ok(text("id")));
        check("other checksums", "expired.asc").unwrap_err();
        check(&text("sums"), "revoked-subkey.asc").unwrap_err();
        check(&text("sums"), "revoked.asc").unwrap_err();
    }
}
