//! The publisher's OpenPGP signature on a list of checksums.

mod brainpool512;
mod curves;

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{KeyDetails, Timestamp};

use self::curves::OnAnyCurve;

/// The key that vouches for a document.
#[derive(Debug, PartialEq)]
pub(super) struct Signer {
    pub(super) id: String,
    /// As in Terraform, it vouches all the same, because old releases are never signed again.
    pub(super) has_expired: bool,
}

/// The key among `keys`, which are armoured, that signed `document`. One that was revoked does not
/// count.
pub(super) fn signer(document: &[u8], signature: &[u8], keys: &[&str]) -> Result<Signer, String> {
    let signatures: Vec<DetachedSignature> = DetachedSignature::from_reader_many(signature)
        .and_then(|(signatures, _)| signatures.collect())
        .map_err(|_| "the signature of its checksums cannot be read")?;
    let rings = keys
        .iter()
        .flat_map(|key| SignedPublicKey::from_string_many(key));
    let keys = rings.flat_map(|(ring, _)| ring.flatten());
    let signers = keys.filter_map(|key| {
        let mut signatures = signatures.iter();
        signatures.find_map(|it| vouching(&key, &it.signature, document))
    });
    // A registry may still list a key as it was before its life was prolonged.
    let found = signers.min_by_key(|it| it.has_expired);
    found.ok_or("its checksums are signed by none of the keys that the registry names".into())
}

fn vouching(key: &SignedPublicKey, signature: &Signature, document: &[u8]) -> Option<Signer> {
    if !key.details.revocation_signatures.is_empty() {
        return None;
    }
    let by_primary = signature.verify(&OnAnyCurve(&key.primary_key), document);
    let subkey = match by_primary {
        Ok(()) => None,
        Err(_) => Some(key.public_subkeys.iter().find(|subkey| {
            signature.verify(&OnAnyCurve(&subkey.key), document).is_ok() && is_bound(subkey, key)
        })?),
    };
    let certifications = key.details.users.iter().flat_map(|it| &it.signatures);
    let own = (certifications.chain(&key.details.direct_signatures)).filter(|it| {
        it.issuer_key_id().contains(&&key.legacy_key_id())
            || it.issuer_fingerprint().contains(&&key.fingerprint())
    });
    Some(Signer {
        id: key.legacy_key_id().to_string().to_uppercase(),
        has_expired: has_expired(key.created_at(), own)
            || subkey.is_some_and(|it| has_expired(it.created_at(), it.signatures.iter())),
    })
}

/// Whether `key` has signed for `subkey` and not revoked it, and one that is meant for signing has
/// signed for `key` in turn.
fn is_bound(subkey: &SignedPublicSubKey, key: &SignedPublicKey) -> bool {
    let (primary, sub) = (&OnAnyCurve(&key.primary_key), &OnAnyCurve(&subkey.key));
    let agrees = |back: &Signature| back.verify_primary_key_binding(sub, primary).is_ok();
    let binds = |it: &Signature| {
        it.typ() == Some(SignatureType::SubkeyBinding)
            && it.verify_subkey_binding(primary, sub).is_ok()
            && (!it.key_flags().sign() || it.embedded_signature().is_some_and(agrees))
    };
    !subkey.signatures.is_empty() && subkey.signatures.iter().all(binds)
}

/// The newest of its owner's `signatures` on a key says how long it lasts.
fn has_expired<'a>(created: Timestamp, signatures: impl Iterator<Item = &'a Signature>) -> bool {
    let newest = signatures.max_by_key(|it| it.created().map(Timestamp::as_secs));
    let life = newest.and_then(|it| it.key_expiration_time()?.as_secs());
    life.is_some_and(|it| created.as_secs().saturating_add(it) < Timestamp::now().as_secs())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::{Signer, signer};

    fn path(name: &str) -> PathBuf {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/signatures");
        folder.join(name)
    }

    fn text(name: &str) -> String {
        fs::read_to_string(path(name)).unwrap()
    }

    fn check(sums: &str, signature: &str, key: &str) -> Result<Signer, String> {
        let signature = fs::read(path(signature)).unwrap();
        signer(sums.as_bytes(), &signature, &["junk", &text(key)])
    }

    #[test]
    fn a_subkey_vouches_after_it_has_expired_but_not_once_it_is_revoked() {
        let (id, has_expired) = (text("id"), true);
        let found = check(&text("sums"), "sums.sig", "expired.asc");
        assert_eq!(found, Ok(Signer { id, has_expired }));
        check("other checksums", "sums.sig", "expired.asc").unwrap_err();
        check(&text("sums"), "sums.sig", "revoked-subkey.asc").unwrap_err();
        check(&text("sums"), "sums.sig", "revoked.asc").unwrap_err();
    }

    #[test]
    fn a_key_of_each_kind_that_gnupg_makes_vouches_and_so_does_its_subkey() {
        let kinds = Vec::from_iter(fs::read_dir(path("kinds")).unwrap());
        assert_eq!(kinds.len(), 9);
        for kind in kinds {
            let kind = format!("kinds/{}", kind.unwrap().file_name().display());
            let key = format!("{kind}/key.asc");
            for signature in ["primary", "subkey"].map(|it| format!("{kind}/{it}.sig")) {
                let found = check(&text("sums"), &signature, &key);
                assert_eq!(found.map(|it| it.has_expired), Ok(false), "{signature}");
            }
            // The digest still fits, so only the curve's arithmetic can find this out.
            let mut damaged = fs::read(path(&format!("{kind}/primary.sig"))).unwrap();
            let at = damaged.len() - 2;
            damaged[at] ^= 1;
            signer(text("sums").as_bytes(), &damaged, &[&text(&key)]).unwrap_err();
        }
    }
}
