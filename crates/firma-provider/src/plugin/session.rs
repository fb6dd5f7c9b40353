//! Starts a plugin when it is first needed, and gets its schemas at the least cost.

use std::path::PathBuf;
use std::rc::Rc;

use firma_config::address::ProviderSource;
use prost::Message;
use tokio::sync::OnceCell;

use super::cache::{CacheEntry, RawSchemas};
use super::codec;
use super::connection::Connection;
use super::description::Description;
use super::error::CallError;
use super::wire::{Call, IdentitySchemasResponse, SchemaResponse};
use crate::{Complaint, PluginSettings};

/// An installed provider, which all of its configurations share.
pub(crate) struct Installed {
    source: ProviderSource,
    executable: PathBuf,
    settings: PluginSettings,
    description: OnceCell<Description>,
}

impl Installed {
    pub(crate) fn new(
        source: ProviderSource,
        executable: PathBuf,
        settings: PluginSettings,
    ) -> Self {
        Self {
            source,
            executable,
            settings,
            description: OnceCell::new(),
        }
    }
}

/// At most one process of an installed provider.
pub(crate) struct Session {
    installed: Rc<Installed>,
    connection: OnceCell<Result<Connection, Complaint>>,
    /// Set once this process has been asked for its schemas.
    asked_for_schemas: OnceCell<()>,
}

impl Session {
    pub(crate) fn new(installed: Rc<Installed>) -> Self {
        Self {
            installed,
            connection: OnceCell::new(),
            asked_for_schemas: OnceCell::new(),
        }
    }

    pub(crate) fn source(&self) -> &ProviderSource {
        &self.installed.source
    }

    pub(crate) async fn description(&self) -> Result<&Description, Complaint> {
        self.installed
            .description
            .get_or_try_init(|| Box::pin(self.describe()))
            .await
    }

    /// The process, fit for any call.
    pub(crate) async fn ready(&self) -> Result<&Connection, Complaint> {
        let description = self.description().await?;
        let connection = self.connect().await?;
        // Providers that do not say otherwise may set themselves up in this call.
        if !description.capabilities.get_provider_schema_optional {
            let ask = || Box::pin(self.send(connection, Call::SCHEMA, ()));
            self.asked_for_schemas.get_or_try_init(ask).await?;
        }
        Ok(connection)
    }

    pub(crate) async fn call<Q, A>(&self, call: Call, request: Q) -> Result<A, Complaint>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        self.send(self.ready().await?, call, request).await
    }

    /// The process, if it has been started and has not hung up.
    pub(crate) fn running(&self) -> Option<&Connection> {
        self.connection
            .get()?
            .as_ref()
            .ok()
            .filter(|connection| !connection.is_closed())
    }

    pub(crate) async fn close(&self) {
        let never_start = async || {
            let detail = format!(
                "Provider {} was called after it had been closed.",
                self.source()
            );
            Err(Complaint::error("Plugin error", detail))
        };
        if let Ok(connection) = self.connection.get_or_init(never_start).await {
            connection.close().await;
        }
    }

    async fn send<Q, A>(
        &self,
        connection: &Connection,
        call: Call,
        request: Q,
    ) -> Result<A, Complaint>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let answer = connection.call(call, request).await;
        answer.map_err(|error| error.complaint(self.source(), call.name(connection.protocol)))
    }

    async fn connect(&self) -> Result<&Connection, Complaint> {
        let connection = self
            .connection
            .get_or_init(|| Box::pin(self.launch()))
            .await;
        connection.as_ref().map_err(Complaint::clone)
    }

    async fn launch(&self) -> Result<Connection, Complaint> {
        let Installed {
            source,
            executable,
            settings,
            ..
        } = &*self.installed;
        Connection::open(executable, settings.handshake_limit)
            .await
            .map_err(|error| {
                let detail = format!(
                    "Provider {source} did not start from {}.\n\n{error}",
                    executable.display()
                );
                Complaint::error("Failed to start provider", detail)
            })
    }

    async fn describe(&self) -> Result<Description, Complaint> {
        let Installed {
            source,
            executable,
            settings,
            ..
        } = &*self.installed;
        let entry = settings
            .cache_dir
            .as_ref()
            .and_then(|cache_dir| CacheEntry::locate(cache_dir, executable));
        if let Some(Ok(description)) = entry
            .as_ref()
            .and_then(CacheEntry::read)
            .map(Description::new)
        {
            return Ok(description);
        }
        let schemas = self.fetch_schemas().await?;
        if let Some(entry) = entry {
            let _ = entry.write(&schemas);
        }
        Description::new(schemas).map_err(|reason| {
            let detail = format!("The schema of provider {source} is malformed: {reason}.");
            Complaint::error("Failed to load plugin schemas", detail)
        })
    }

    async fn fetch_schemas(&self) -> Result<RawSchemas, Complaint> {
        let connection = self.connect().await?;
        let schemas: SchemaResponse = self.send(connection, Call::SCHEMA, ()).await?;
        let _ = self.asked_for_schemas.set(());
        let identities: IdentitySchemasResponse =
            match connection.call(Call::IDENTITY_SCHEMAS, ()).await {
                Ok(identities) => identities,
                Err(CallError::Unimplemented) => IdentitySchemasResponse::default(),
                Err(error) => {
                    let call = Call::IDENTITY_SCHEMAS.name(connection.protocol);
                    return Err(error.complaint(self.source(), call));
                }
            };
        let complaints =
            codec::complaints(&[&schemas.diagnostics[..], &identities.diagnostics].concat());
        if complaints.has_errors() {
            let mut detail = format!("Provider {} could not describe itself.", self.source());
            for error in complaints.errors() {
                detail += format!("\n\n{}\n{}", error.summary, error.detail).trim_end();
            }
            return Err(Complaint::error("Failed to load plugin schemas", detail));
        }
        Ok(RawSchemas {
            protocol: connection.protocol as u32,
            schemas,
            identities,
        })
    }
}
