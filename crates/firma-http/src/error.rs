//! Why a request got no answer.

use std::{fmt, io};

use url::{Position, Url};

/// A request that got no whole answer. A status such as 404 is an answer, and not an error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What the failure says of the request.
    pub kind: ErrorKind,
    message: String,
}

/// What a failure says of the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No connection was made, so the server saw nothing.
    Unreached,
    /// The connection broke or went silent. The server may have acted on the request.
    Interrupted,
    /// Trying again cannot help: a bad URL, certificate, redirect or size, or a full disk.
    Permanent,
}

impl Error {
    pub(crate) fn permanent(message: impl fmt::Display) -> Self {
        Self {
            kind: ErrorKind::Permanent,
            message: message.to_string(),
        }
    }

    pub(crate) fn at(self, url: &Url) -> Self {
        Self {
            message: format!("{}: {}", redact(url), self.message),
            ..self
        }
    }
}

impl From<ureq::Error> for Error {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{Interrupted, Permanent, Unreached};
        use ureq::Error as E;
        use ureq::Timeout::{Connect, Resolve};
        let (kind, message) = match error {
            E::Io(error) => return error.into(),
            E::HostNotFound => (Unreached, "the host was not found".to_owned()),
            E::Timeout(Resolve | Connect) => (Unreached, "connecting timed out".to_owned()),
            E::ConnectionFailed | E::ConnectProxyFailed(_) => (Unreached, error.to_string()),
            E::Timeout(_) => (Interrupted, "the server stopped answering".to_owned()),
            E::Protocol(_) | E::BodyStalled => (Interrupted, error.to_string()),
            // This error quotes the whole URL.
            E::BadUri(_) => (Permanent, "this is not a valid URL".to_owned()),
            _ => (Permanent, error.to_string()),
        };
        Self { kind, message }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind as Io;
        let error = match error.downcast::<ureq::Error>() {
            Ok(inner) => return inner.into(),
            Err(error) => error,
        };
        if let Some(tls) = (error.get_ref()).and_then(|e| e.downcast_ref::<rustls::Error>()) {
            return Self::permanent(match tls {
                rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer) => {
                    "the server's certificate is signed by an unknown authority \
                     (SSL_CERT_FILE can name a private one)"
                        .to_owned()
                }
                _ => format!("TLS failed: {tls}"),
            });
        }
        let kind = match error.kind() {
            Io::ConnectionRefused | Io::AddrNotAvailable => ErrorKind::Unreached,
            _ => ErrorKind::Interrupted,
        };
        let message = error.to_string();
        Self { kind, message }
    }
}

/// `url` without the parts that may be secret: its user, password, query and fragment.
pub fn redact(url: &Url) -> String {
    let place = &url[Position::BeforeHost..Position::AfterPath];
    format!("{}://{place}", url.scheme())
}
