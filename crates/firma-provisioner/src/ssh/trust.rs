//! What a server is trusted with: being the host that was meant, and using the local agent.

use std::path::PathBuf;

use russh::client::{ChannelOpenHandle, Handler, Msg, Session};
use russh::keys::{Algorithm, Certificate, HashAlg, PublicKey, PublicKeyOrCertificate};
use russh::{Channel, Preferred};
use tokio::net::UnixStream;

/// The client's view of one server.
pub(super) struct Server {
    pub(super) host: String,
    /// Its own key, or that of the authority which signs it. With none, any server is taken.
    pub(super) key: Option<PublicKey>,
    /// The socket of the agent that is forwarded to it.
    pub(super) agent: Option<PathBuf>,
}

impl Server {
    /// A server has keys of several kinds, and shows the first kind that is asked for.
    pub(super) fn algorithms(&self) -> Preferred {
        let mut preferred = Preferred::default();
        if let Some(key) = &self.key {
            let is_alike = |it: &Algorithm| match key.algorithm() {
                Algorithm::Rsa { .. } => matches!(it, Algorithm::Rsa { .. }),
                other => other == *it,
            };
            preferred.key.to_mut().sort_by_key(|it| !is_alike(it));
            preferred.host_key_certificates = preferred.key.clone();
        }
        preferred
    }

    fn is_certified(&self, certificate: &Certificate, authority: &PublicKey) -> bool {
        let hosts = certificate.valid_principals();
        certificate
            .validate([&authority.fingerprint(HashAlg::Sha256)])
            .is_ok()
            && certificate.cert_type().is_host()
            && certificate.critical_options().is_empty()
            && (hosts.is_empty() || hosts.iter().any(|it| it.eq_ignore_ascii_case(&self.host)))
    }
}

impl Handler for Server {
    type Error = russh::Error;

    async fn check_server_key(
        &mut self,
        shown: &PublicKeyOrCertificate,
    ) -> Result<bool, Self::Error> {
        let Some(known) = &self.key else {
            return Ok(true);
        };
        Ok(match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.key_data() == known.key_data(),
            PublicKeyOrCertificate::Certificate(it) => {
                it.public_key() == known.key_data() || self.is_certified(it, known)
            }
        })
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        // Dropping the reply refuses.
        if let Some(socket) = &self.agent
            && let Ok(mut agent) = UnixStream::connect(socket).await
        {
            reply.accept().await;
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut agent).await
            });
        }
        Ok(())
    }
}
