//! The cryptography of TLS: ring's, and what Go accepts beyond it.
//!
//! ring lacks the curve P-521, and ECDSA over SHA-512. It also lacks post-quantum key exchange,
//! but the library that has all three takes minutes to compile.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::SignatureScheme;
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::alg_id::{ECDSA_P256, ECDSA_P384, ECDSA_P521};
use rustls::pki_types::alg_id::{ECDSA_SHA256, ECDSA_SHA384, ECDSA_SHA512};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

use super::secp521r1::KeyExchange;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub(super) static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    #[allow(deprecated)]
    let mut provider = crypto::ring::default_provider();
    // Last, so that it costs nothing unless a server asks for it.
    provider.kx_groups.push(&KeyExchange);
    provider.signature_verification_algorithms = extend(provider.signature_verification_algorithms);
    Arc::new(provider)
});

/// In TLS 1.3 a scheme stands for its first algorithm. In TLS 1.2 it names only the hash.
fn extend(usual: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    static P521_SHA256: Ecdsa = Ecdsa(Curve::P521, ECDSA_SHA256, &SHA256);
    static P521_SHA384: Ecdsa = Ecdsa(Curve::P521, ECDSA_SHA384, &SHA384);
    static P521_SHA512: Ecdsa = Ecdsa(Curve::P521, ECDSA_SHA512, &SHA512);
    static P384_SHA512: Ecdsa = Ecdsa(Curve::P384, ECDSA_SHA512, &SHA512);
    static P256_SHA512: Ecdsa = Ecdsa(Curve::P256, ECDSA_SHA512, &SHA512);
    let added: [(SignatureScheme, Algorithm); 5] = [
        (SignatureScheme::ECDSA_NISTP256_SHA256, &P521_SHA256),
        (SignatureScheme::ECDSA_NISTP384_SHA384, &P521_SHA384),
        (SignatureScheme::ECDSA_NISTP521_SHA512, &P521_SHA512),
        (SignatureScheme::ECDSA_NISTP521_SHA512, &P384_SHA512),
        (SignatureScheme::ECDSA_NISTP521_SHA512, &P256_SHA512),
    ];
    let new_scheme = (SignatureScheme::ECDSA_NISTP521_SHA512, &[][..]);
    let schemes = usual.mapping.iter().copied().chain([new_scheme]);
    let mapping = schemes.map(|(scheme, known)| {
        let more = added.iter().filter(|it| it.0 == scheme).map(|it| it.1);
        let algorithms: Vec<Algorithm> = known.iter().copied().chain(more).collect();
        (scheme, &*algorithms.leak())
    });
    let all = usual.all.iter().copied().chain(added.map(|it| it.1));
    WebPkiSupportedAlgorithms {
        all: Vec::from_iter(all).leak(),
        mapping: Vec::from_iter(mapping).leak(),
    }
}

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

/// A curve, the name of a signature, and its hash.
#[derive(Debug)]
struct Ecdsa(Curve, AlgorithmIdentifier, &'static digest::Algorithm);

impl Ecdsa {
    fn verify(&self, key: &[u8], digest: &[u8], der: &[u8]) -> Result<(), p521::ecdsa::Error> {
        macro_rules! verify_with {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                    .verify_prehash(digest, &$curve::ecdsa::Signature::from_der(der)?)
            };
        }
        match self.0 {
            Curve::P256 => verify_with!(p256),
            Curve::P384 => verify_with!(p384),
            Curve::P521 => verify_with!(p521),
        }
    }
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let digest = digest::digest(self.2, message);
        let verdict = self.verify(public_key, digest.as_ref(), signature);
        verdict.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => ECDSA_P256,
            Curve::P384 => ECDSA_P384,
            Curve::P521 => ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }
}
