//! Whom the client trusts, and who it says it is.

mod algorithms;
mod secp521r1;

use std::env::split_paths;
use std::sync::Arc;

use firma_environment::Environment;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, InconsistentKeys, RootCertStore,
    SignatureScheme,
};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use self::algorithms::PROVIDER;
use crate::Error;

/// The settings of TLS. By default the system's authorities are trusted, or those in
/// `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[derive(Clone, Default)]
pub struct Tls {
    /// Certificates in PEM to trust in place of those.
    pub authorities: Option<Vec<u8>>,
    /// A client certificate.
    pub identity: Option<Identity>,
    /// Accept any certificate.
    pub skip_verification: bool,
}

/// A client certificate.
#[derive(Clone)]
pub struct Identity {
    /// Its chain, in PEM.
    pub certificates: Vec<u8>,
    /// Its private key, in PEM.
    pub key: Vec<u8>,
}

impl Tls {
    /// These settings for rustls, which other protocols than HTTP can use too.
    pub fn client_config(&self, environment: &Environment) -> Result<ClientConfig, Error> {
        self.config(environment, true)
    }

    /// Like [`Self::client_config`], but a certificate from [`Self::authorities`] may have any
    /// name. An authority of the system's vouches for anyone, so with those the name is checked.
    pub fn client_config_for_any_name(
        &self,
        environment: &Environment,
    ) -> Result<ClientConfig, Error> {
        self.config(environment, self.authorities.is_none())
    }

    fn config(&self, environment: &Environment, checks_name: bool) -> Result<ClientConfig, Error> {
        let trusted = match &self.authorities {
            Some(pem) => certificates(pem, "the certificate authority")?,
            None if self.skip_verification => Vec::new(),
            None => usual_authorities(environment),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let verifier = Verifier {
            skip: self.skip_verification,
            checks_name,
            trusted,
            roots,
            algorithms: PROVIDER.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .map_err(Error::permanent)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some(identity) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        let shown = SingleCertAndKey::from(identity.read()?);
        Ok(builder.with_client_cert_resolver(Arc::new(shown)))
    }
}

impl Identity {
    fn read(&self) -> Result<CertifiedKey, Error> {
        let unusable = |error: rustls::Error| {
            Error::permanent(format!("the client certificate cannot be used: {error}"))
        };
        let chain = certificates(&self.certificates, "the client certificate")?;
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| Error::permanent("the client's private key is not a key in PEM"))?;
        let usual = PROVIDER.key_provider.load_private_key(key.clone_key());
        let key = usual.or_else(
            |error| match secp521r1::PrivateKey::read(key.secret_der()) {
                Some(key) => Ok(Arc::new(key) as Arc<dyn SigningKey>),
                None => Err(unusable(error)),
            },
        )?;
        let certified = CertifiedKey::new(chain, key);
        match certified.keys_match() {
            Err(error) if error == InconsistentKeys::KeyMismatch.into() => Err(unusable(error)),
            // The server judges the rest. rustls cannot read a certificate of version 1, which
            // older releases of OpenSSL make by default.
            _ => Ok(certified),
        }
    }
}

fn usual_authorities(environment: &Environment) -> Vec<CertificateDer<'static>> {
    let file = (environment.raw("SSL_CERT_FILE")).map(|it| environment.path(it));
    let folders = environment.variable_os("SSL_CERT_DIR");
    if file.is_none() && folders.is_none() {
        return load_native_certs().certs;
    }
    let mut trusted = load_certs_from_paths(file.as_deref(), None).certs;
    let folders = split_paths(folders.unwrap_or_default());
    for folder in folders.filter(|it| !it.as_os_str().is_empty()) {
        trusted.extend(load_certs_from_paths(None, Some(&environment.path(folder))).certs);
    }
    trusted
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::permanent(format!("{what} is not in PEM"))),
    }
}

/// The usual checks, except that a server may show a trusted certificate itself. That is what
/// `openssl req -x509` makes, and Terraform accepts it.
#[derive(Debug)]
struct Verifier {
    skip: bool,
    checks_name: bool,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.skip {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(shown)?;
        let (roots, all) = (&self.roots, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all) {
            // The dates are checked before this is.
            Err(error) if is_an_authority(&error) => {
                if !self.trusted.iter().any(|trusted| trusted == shown) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            verdict => verdict?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn is_an_authority(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
}
