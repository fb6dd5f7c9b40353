//! The ECDSA signatures that GnuPG makes and Terraform accepts, but the crate `pgp` does not: all
//! on the Brainpool curves, and half of those on secp256k1.

use ecdsa::signature::hazmat::PrehashVerifier as _;
use k256::ecdsa::signature::hazmat::PrehashVerifier as _;
use pgp::crypto::ecc_curve::ECCCurve;
use pgp::crypto::hash::HashAlgorithm;
use pgp::crypto::public_key::PublicKeyAlgorithm;
use pgp::errors::Result;
use pgp::ser::Serialize;
use pgp::types::{
    EcdsaPublicParams, Fingerprint, KeyDetails, KeyId, KeyVersion, Mpi, PublicParams,
    SignatureBytes, Timestamp, VerifyingKey,
};

use super::brainpool512::BrainpoolP512r1;

/// MD5, SHA-1 and RIPEMD-160 are shorter.
const SHORTEST_DIGEST: usize = 28;

/// A key that checks signatures as the one within does, and those too.
#[derive(Debug)]
pub(super) struct OnAnyCurve<'a, K>(pub(super) &'a K);

impl<K: VerifyingKey> VerifyingKey for OnAnyCurve<'_, K> {
    fn verify(&self, hash: HashAlgorithm, digest: &[u8], signature: &SignatureBytes) -> Result<()> {
        let (PublicParams::ECDSA(key), SignatureBytes::Mpis(numbers)) =
            (self.public_params(), signature)
        else {
            return self.0.verify(hash, digest, signature);
        };
        let verdict = match (key, &numbers[..], digest.len()) {
            (EcdsaPublicParams::Unsupported { curve, opaque }, [r, s], SHORTEST_DIGEST..) => {
                on_brainpool(curve, opaque, digest, [r, s])
            }
            (EcdsaPublicParams::Secp256k1 { key }, [r, s], SHORTEST_DIGEST..) => {
                on_secp256k1(key, digest, [r, s])
            }
            _ => return self.0.verify(hash, digest, signature),
        };
        verdict.ok_or_else(|| "invalid signature".to_owned().into())
    }
}

fn on_brainpool(curve: &ECCCurve, key: &[u8], digest: &[u8], [r, s]: [&Mpi; 2]) -> Option<()> {
    // The key starts with its length in bits.
    let point = key.get(2..)?;
    macro_rules! verify_on {
        ($curve:ty, $bytes:literal) => {{
            let key = ecdsa::VerifyingKey::<$curve>::from_sec1_bytes(point).ok()?;
            let (r, s) = (padded::<$bytes>(r)?, padded::<$bytes>(s)?);
            let signature = ecdsa::Signature::<$curve>::from_scalars(r, s).ok()?;
            key.verify_prehash(digest, &signature).ok()
        }};
    }
    match curve {
        ECCCurve::BrainpoolP256r1 => verify_on!(bp256::BrainpoolP256r1, 32),
        ECCCurve::BrainpoolP384r1 => verify_on!(bp384::BrainpoolP384r1, 48),
        ECCCurve::BrainpoolP512r1 => verify_on!(BrainpoolP512r1, 64),
        _ => None,
    }
}

/// A signature has two forms. `k256` takes only the lower, as Bitcoin does.
fn on_secp256k1(key: &k256::PublicKey, digest: &[u8], [r, s]: [&Mpi; 2]) -> Option<()> {
    let given = k256::ecdsa::Signature::from_scalars(padded::<32>(r)?, padded::<32>(s)?).ok()?;
    let lower = given.normalize_s().unwrap_or(given);
    (k256::ecdsa::VerifyingKey::from(key).verify_prehash(digest, &lower)).ok()
}

/// OpenPGP writes a number without its leading zeros.
fn padded<const BYTES: usize>(number: &Mpi) -> Option<[u8; BYTES]> {
    let (digits, mut bytes): (&[u8], _) = (number.as_ref(), [0; BYTES]);
    bytes[BYTES.checked_sub(digits.len())?..].copy_from_slice(digits);
    Some(bytes)
}

impl<K: KeyDetails> KeyDetails for OnAnyCurve<'_, K> {
    fn version(&self) -> KeyVersion {
        self.0.version()
    }

    fn legacy_key_id(&self) -> KeyId {
        self.0.legacy_key_id()
    }

    fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }

    fn algorithm(&self) -> PublicKeyAlgorithm {
        self.0.algorithm()
    }

    fn created_at(&self) -> Timestamp {
        self.0.created_at()
    }

    fn legacy_v3_expiration_days(&self) -> Option<u16> {
        self.0.legacy_v3_expiration_days()
    }

    fn public_params(&self) -> &PublicParams {
        self.0.public_params()
    }
}

impl<K: Serialize> Serialize for OnAnyCurve<'_, K> {
    fn to_writer<W: std::io::Write>(&self, writer: &mut W) -> Result<()> {
        self.0.to_writer(writer)
    }

    fn write_len(&self) -> usize {
        self.0.write_len()
    }
}
