//! The client's own keys on the curve P-521: those of a handshake, and that of its certificate.

use p521::ecdh::EphemeralSecret;
use p521::ecdsa::signature::Signer as _;
use p521::elliptic_curve::Generate;
use p521::{PublicKey, SecretKey, ecdsa};
use rustls::crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::pki_types::{SubjectPublicKeyInfoDer, alg_id};
use rustls::sign::{Signer, SigningKey, public_key_to_spki};
use rustls::{Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};

/// In TLS 1.2, a server uses a certificate on this curve only if the client offers this too.
#[derive(Debug)]
pub(super) struct KeyExchange;

impl SupportedKxGroup for KeyExchange {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let secret = EphemeralSecret::try_generate().map_err(|_| Error::FailedToGetRandomBytes)?;
        let public = secret.public_key().to_sec1_bytes();
        Ok(Box::new(Share { secret, public }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct Share {
    secret: EphemeralSecret,
    public: Box<[u8]>,
}

impl ActiveKeyExchange for Share {
    fn complete(self: Box<Self>, theirs: &[u8]) -> Result<SharedSecret, Error> {
        // TLS allows only points that are not compressed, as ours is not.
        let point = PublicKey::from_sec1_bytes(theirs).ok();
        let point = point.filter(|_| theirs.len() == self.public.len());
        let shared = (self.secret).diffie_hellman(&point.ok_or(PeerMisbehaved::InvalidKeyShare)?);
        Ok(SharedSecret::from(&shared.raw_secret_bytes()[..]))
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

/// The private key of a client certificate.
#[derive(Clone, derive_more::Debug)]
#[debug("PrivateKey")]
pub(super) struct PrivateKey(ecdsa::SigningKey);

impl PrivateKey {
    /// Reads PKCS #8 or SEC 1. `None` if that is not a key on this curve.
    pub(super) fn read(der: &[u8]) -> Option<Self> {
        Some(Self(SecretKey::from_der(der).ok()?.into()))
    }
}

impl SigningKey for PrivateKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let is_offered = offered.contains(&self.scheme());
        is_offered.then(|| Box::new(self.clone()) as Box<dyn Signer>)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        let point = self.0.verifying_key().to_sec1_point(false);
        Some(public_key_to_spki(&alg_id::ECDSA_P521, point))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for PrivateKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: Result<ecdsa::Signature, _> = self.0.try_sign(message);
        let signature = signature.map_err(|error| Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ECDSA_NISTP521_SHA512
    }
}
