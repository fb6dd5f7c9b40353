//! The [`Provider`] trait in terms of protocol messages.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::Version;
use firma_config::address::Mode;
use firma_lang::provided::Refusal;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::approvals::Approvals;
use super::codec::{self, Codec};
use super::functions::Functions;
use super::said::{Failure, Said};
use super::session::{Installed, Session};
use super::wire::{self, Call};
use crate::{
    Applied, ApplyRequest, BlockRequest, Complaint, Complaints, ImportKey, ImportRequest, Imported,
    Lease, ListRequest, Listing, LogTap, MoveRequest, Object, Opened, Operation, PlanRequest,
    Planned, Provider, ProviderSchema, ReadDataRequest, ReadRequest, Reply, UpgradeRequest,
    ValidateRequest, contract,
};

/// A provider in a process of its own.
pub(crate) struct Plugin {
    pub(super) session: Session,
    functions: Functions,
    approvals: Approvals,
    may_defer: Cell<bool>,
}

impl Plugin {
    pub(crate) fn new(installed: Rc<Installed>) -> Self {
        Self {
            functions: Functions::new(installed.clone()),
            session: Session::new(installed),
            approvals: Approvals::default(),
            may_defer: Cell::new(false),
        }
    }

    fn capabilities(&self) -> Option<wire::ClientCapabilities> {
        Some(wire::ClientCapabilities::new(self.may_defer.get()))
    }

    async fn encode_config(&self, config: &Value) -> Result<Option<wire::DynamicValue>, Complaint> {
        let schemas = &self.session.description().await?.schema;
        if let Some(log) = self.session.debug_log() {
            log.confide(config, Some(&schemas.provider().block));
            log.confide_credentials(config);
        }
        Codec::for_provider(self.session.source(), schemas).encode(config)
    }

    pub(super) async fn codec<'a>(
        &'a self,
        mode: Mode,
        type_name: &'a str,
    ) -> Result<Codec<'a>, Complaint> {
        let description = self.session.description().await?;
        let codec =
            Codec::for_resource(self.session.source(), &description.schema, mode, type_name)?;
        Ok(codec.confiding_in(self.session.debug_log(), mode))
    }

    /// Joins the result of a call with all that was said during it.
    async fn gather<T>(&self, call: impl AsyncFnOnce(&mut Said) -> Result<T, Failure>) -> Reply<T> {
        let mut said = Said::default();
        let value = match call(&mut said).await {
            Ok(value) => Some(value),
            Err(Failure::Refused) => None,
            Err(Failure::Broken(complaint)) => {
                said.0.push(complaint);
                None
            }
        };
        said.0.extend(self.session.take_news());
        Reply {
            value,
            complaints: said.0,
        }
    }
}

#[async_trait(?Send)]
impl Provider for Plugin {
    fn inner(&self) -> &dyn Provider {
        &crate::Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        match self.session.description().await {
            Ok(description) => Ok(description.schema.clone()),
            Err(complaint) => Err(complaint.to_diagnostic().into()),
        }
    }

    async fn manual(&self) -> Result<serde_json::Value, Diagnostics> {
        let manual = super::manual::manual(&self.session).await;
        manual.map_err(|complaint| complaint.to_diagnostic().into())
    }

    async fn validate_provider(&self, config: &Value) -> Complaints {
        let reply = self.gather(async |said| {
            let config = self.encode_config(config).await?;
            let request = wire::ValidateProviderRequest { config };
            let (session, call) = (&self.session, Call::VALIDATE_PROVIDER);
            let remarks = |it: wire::ValidateProviderResponse| it.diagnostics;
            // Of a configured provider, this call is also how callers learn whether it still lives.
            said.note(&match self.approvals.is_configured() {
                true => remarks(session.ask(call, request).await?),
                false => (self.approvals.validate(session, call, request, remarks)).await?,
            })
        });
        reply.await.complaints
    }

    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        let call = match request.mode {
            Mode::Managed => Call::VALIDATE_RESOURCE,
            Mode::Data => Call::VALIDATE_DATA,
            Mode::Ephemeral => Call::VALIDATE_EPHEMERAL,
            Mode::Action => Call::VALIDATE_ACTION,
            Mode::List => Call::VALIDATE_LIST,
        };
        let reply = self.gather(async |said| {
            let codec = self.codec(request.mode, request.type_name).await?;
            let request = wire::ValidateRequest {
                type_name: codec.type_name(),
                config: codec.encode(request.config)?,
                capabilities: (request.mode == Mode::Managed)
                    .then(|| wire::ClientCapabilities::new(false)),
            };
            let remarks = |it: wire::DiagnosticsResponse| it.diagnostics;
            said.note(
                &(self
                    .approvals
                    .validate(&self.session, call, request, remarks))
                .await?,
            )
        });
        reply.await.complaints
    }

    async fn configure(&self, config: &Value) -> Complaints {
        let reply = self.gather(async |said| {
            let request = wire::ConfigureRequest {
                terraform_version: Version::LANGUAGE.to_string(),
                config: self.encode_config(config).await?,
                capabilities: self.capabilities(),
            };
            let complaints = self.session.configure(request).await;
            self.approvals.configured();
            said.0.extend(complaints?);
            Ok(())
        });
        reply.await.complaints
    }

    fn allow_deferral(&self, is_allowed: bool) {
        self.may_defer.set(is_allowed);
    }

    async fn reset(&self) {
        self.session.reset().await;
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        self.gather(async |said| {
            let codec = self.codec(Mode::Managed, request.type_name).await?;
            let value = self.upgrade_attributes(&codec, request, said).await?;
            let identity = match request.identity {
                Some(stored) => self.upgrade_identity(&codec, stored, said).await?,
                None => None,
            };
            Ok(Object {
                value,
                private: request.private.to_vec(),
                identity,
            })
        })
        .await
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        self.gather(async |said| {
            let codec = self.codec(Mode::Managed, request.type_name).await?;
            let request = wire::ReadRequest {
                type_name: codec.type_name(),
                state: codec.encode_known(&request.current.value)?,
                private: request.current.private.clone(),
                provider_meta: codec.encode_meta(operation)?,
                identity: codec.encode_identity(request.current.identity.as_ref())?,
                capabilities: self.capabilities(),
            };
            let response: wire::ReadResponse = self.session.ask(Call::READ, request).await?;
            said.note(&response.diagnostics)?;
            codec.refuse_deferral(response.deferred)?;
            Ok(codec.decode_object(response.state, response.private, response.identity)?)
        })
        .await
    }

    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        self.gather(async |said| {
            // A provider that has not asked to plan destroys may crash on a null proposal.
            if request.proposed.is_null()
                && !self.session.description().await?.capabilities.plan_destroy
            {
                let object = Object {
                    value: request.proposed.clone(),
                    ..request.prior.clone()
                };
                return Ok(Planned {
                    object,
                    requires_replace: Vec::new(),
                    legacy: false,
                });
            }
            let codec = self.codec(Mode::Managed, request.type_name).await?;
            let open = |value| contract::open_computed_blocks(codec.block(), value);
            let request = wire::PlanRequest {
                type_name: codec.type_name(),
                prior: codec.encode(&request.prior.value)?,
                proposed: codec.encode(&open(request.proposed))?,
                config: codec.encode(&open(request.config))?,
                planned_private: request.planned_private.to_vec(),
                private: request.prior.private.clone(),
                provider_meta: codec.encode_meta(operation)?,
                identity: codec.encode_identity(request.prior.identity.as_ref())?,
                capabilities: self.capabilities(),
            };
            let response: wire::PlanResponse = self.session.ask(Call::PLAN, request).await?;
            said.note(&response.diagnostics)?;
            codec.refuse_deferral(response.deferred)?;
            Ok(Planned {
                object: codec.decode_object(response.state, response.private, response.identity)?,
                requires_replace: response.requires_replace.iter().map(codec::path).collect(),
                legacy: response.legacy,
            })
        })
        .await
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        self.write(operation, request).await
    }

    fn is_attached(&self) -> bool {
        self.session.is_attached()
    }

    fn tap_log(&self, tap: LogTap) {
        self.session.tap_log(tap);
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        self.gather(async |said| {
            let codec = self.codec(Mode::Managed, request.type_name).await?;
            let (id, identity) = match request.key {
                ImportKey::Id(id) => (id.to_owned(), None),
                ImportKey::Identity(identity) => {
                    (String::new(), codec.encode_identity(Some(identity))?)
                }
            };
            let request = wire::ImportRequest {
                type_name: codec.type_name(),
                id,
                capabilities: self.capabilities(),
                identity,
            };
            let response: wire::ImportResponse = self.session.ask(Call::IMPORT, request).await?;
            said.note(&response.diagnostics)?;
            codec.refuse_deferral(response.deferred)?;
            let mut imported = Vec::new();
            for found in response.resources {
                let codec = self.codec(Mode::Managed, &found.type_name).await?;
                let object = codec.decode_object(found.state, found.private, found.identity)?;
                imported.push(Imported {
                    type_name: found.type_name,
                    object,
                });
            }
            Ok(imported)
        })
        .await
    }

    async fn list(&self, request: ListRequest<'_>) -> Reply<Listing> {
        self.gather(async |said| self.listing(request, said).await)
            .await
    }

    async fn move_object(&self, request: MoveRequest<'_>) -> Reply<Object> {
        self.gather(async |said| {
            let capabilities = &self.session.description().await?.capabilities;
            if !capabilities.move_resource_state {
                return Err(request.unsupported().into());
            }
            let codec = self.codec(Mode::Managed, request.type_name).await?;
            let request = wire::MoveRequest::from(request);
            let response: wire::MoveResponse = self.session.ask(Call::MOVE, request).await?;
            said.note(&response.diagnostics)?;
            Ok(codec.decode_object(response.state, response.private, response.identity)?)
        })
        .await
    }

    async fn generate_config(&self, type_name: &str, object: &Value) -> Reply<Option<Value>> {
        self.gather(async |said| {
            let capabilities = &self.session.description().await?.capabilities;
            if !capabilities.generate_resource_config {
                return Ok(None);
            }
            let codec = self.codec(Mode::Managed, type_name).await?;
            let request = wire::GenerateConfigRequest {
                type_name: codec.type_name(),
                state: codec.encode_known(object)?,
            };
            let response: wire::GenerateConfigResponse =
                self.session.ask(Call::GENERATE_CONFIG, request).await?;
            said.note(&response.diagnostics)?;
            Ok(Some(codec.decode(response.config)?))
        })
        .await
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        self.gather(async |said| {
            let codec = self.codec(Mode::Data, request.type_name).await?;
            let request = wire::ReadDataRequest {
                type_name: codec.type_name(),
                config: codec.encode_known(request.config)?,
                capabilities: self.capabilities(),
                provider_meta: codec.encode_meta(operation)?,
            };
            let response: wire::ReadDataResponse =
                self.session.ask(Call::READ_DATA, request).await?;
            said.note(&response.diagnostics)?;
            codec.refuse_deferral(response.deferred)?;
            Ok(codec.decode(response.state)?)
        })
        .await
    }

    fn call_function(
        &self,
        name: &str,
        arguments: &[Value],
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        self.functions.call(name, arguments, is_interrupted)
    }

    async fn open_ephemeral(&self, request: BlockRequest<'_>) -> Reply<Opened> {
        self.gather(async |said| self.open(request, said).await)
            .await
    }

    async fn renew_ephemeral(&self, type_name: &str, lease: &Lease) -> Reply<Lease> {
        self.gather(async |said| self.renew(type_name, lease, said).await)
            .await
    }

    async fn close_ephemeral(&self, type_name: &str, lease: &Lease) -> Complaints {
        let reply = self.gather(async |said| self.release(type_name, lease, said).await);
        reply.await.complaints
    }

    async fn plan_action(&self, request: BlockRequest<'_>) -> Complaints {
        let reply = self.gather(async |said| self.rehearse(request, said).await);
        reply.await.complaints
    }

    async fn invoke_action(
        &self,
        request: BlockRequest<'_>,
        progress: &dyn Fn(String),
    ) -> Complaints {
        let reply = self.gather(async |said| self.invoke(request, progress, said).await);
        reply.await.complaints
    }

    async fn stop(&self) -> Complaints {
        match self.session.stop().await {
            Ok(wire::StopResponse { error }) if error.is_empty() => Complaints::default(),
            Ok(wire::StopResponse { error }) => {
                Complaint::error("Failed to stop provider", error).into()
            }
            Err(complaint) => complaint.into(),
        }
    }

    async fn close(&self) {
        tokio::join!(self.functions.close(), self.session.close());
    }
}
