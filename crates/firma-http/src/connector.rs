//! Puts TLS on ureq's connections. Its own connector takes no verifier of certificates.

use std::io::{Read, Write};
use std::sync::{Arc, OnceLock};

use firma_environment::Environment;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use crate::{Error, Tls};

const BUFFER_BYTES: usize = 128 << 10;

#[derive(derive_more::Debug)]
#[debug("TlsConnector")]
pub(crate) struct TlsConnector {
    settings: Tls,
    server_name: Option<String>,
    environment: Environment,
    /// Made when first needed, since reading the system's authorities takes time.
    config: OnceLock<Result<Arc<ClientConfig>, Error>>,
}

impl TlsConnector {
    /// Fails if the certificates that `settings` hold cannot be used.
    pub(crate) fn new(settings: Tls, environment: &Environment) -> Result<Self, Error> {
        let connector = Self {
            settings,
            server_name: None,
            environment: environment.clone(),
            config: OnceLock::new(),
        };
        if connector.settings.authorities.is_some() || connector.settings.identity.is_some() {
            connector.config()?;
        }
        Ok(connector)
    }

    /// With a name, it asks every server for that one.
    pub(crate) fn expecting(self, server_name: Option<String>) -> Self {
        Self {
            server_name,
            ..self
        }
    }

    fn config(&self) -> Result<Arc<ClientConfig>, Error> {
        let make = || self.settings.client_config(&self.environment).map(Arc::new);
        self.config.get_or_init(make).clone()
    }

    fn handshake(
        &self,
        details: &ConnectionDetails<'_>,
        plain: Box<dyn Transport>,
    ) -> Result<Box<dyn Transport>, ureq::Error> {
        let host = self.server_name.as_deref().or(details.uri.host());
        let host = host.unwrap_or_default();
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(other)?;
        let session = ClientConnection::new(self.config().map_err(other)?, name).map_err(other)?;
        let socket = TransportAdapter::new(plain, details.current_time.clone());
        let mut stream = StreamOwned::new(session, socket);
        stream.sock.set_timeout(details.timeout);
        stream.conn.complete_io(&mut stream.sock)?;
        Ok(Box::new(Encrypted {
            stream,
            buffers: LazyBuffers::new(BUFFER_BYTES, BUFFER_BYTES),
        }))
    }
}

fn other(error: impl std::error::Error + Send + Sync + 'static) -> ureq::Error {
    ureq::Error::Other(Box::new(error))
}

impl<In: Transport> Connector<In> for TlsConnector {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        match chained.map(Transport::boxed) {
            Some(plain) if details.needs_tls() => self.handshake(details, plain).map(Some),
            unchanged => Ok(unchanged),
        }
    }
}

#[derive(derive_more::Debug)]
#[debug("Encrypted")]
struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, bytes: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..bytes])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let bytes = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(bytes);
        Ok(bytes != 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}
