//! Makes calls on a process that is fit for them, and gets a provider's schemas at the least cost.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::rc::Rc;

use firma_config::address::ProviderSource;
use prost::Message;
use tokio::sync::{Notify, OnceCell, RwLock, RwLockReadGuard};

use super::cache::{CacheEntry, RawSchemas};
use super::codec;
use super::description::Description;
use super::error::CallError;
use super::succession::{Life, Succession};
use super::tenancy::{Tenancy, Tenant};
use super::wire::{
    ActionEvent, ApplyRequest, ApplyResponse, BlockRequest, Call, ConfigureRequest,
    DiagnosticsResponse, IdentitySchemasResponse, SchemaResponse, StopResponse,
};
use crate::{Complaint, Complaints, DebugLog, LogTap, PluginSettings, Running};

/// Where a provider's processes come from.
#[derive(Clone)]
pub(crate) enum Program {
    /// Each is started from this executable.
    File(PathBuf),
    /// There is one, which is not firma's.
    Running(Running),
}

/// An installed provider, which all of its configurations share.
pub(crate) struct Installed {
    pub(super) source: ProviderSource,
    pub(super) program: Program,
    /// That of its package, if that was verified.
    pub(crate) checksum: Option<String>,
    pub(super) settings: PluginSettings,
    /// How many sessions it has had.
    pub(super) configurations: Cell<usize>,
    description: OnceCell<Description>,
    tenancy: Tenancy,
}

impl Installed {
    pub(crate) fn new(source: ProviderSource, program: Program, settings: PluginSettings) -> Self {
        Self {
            source,
            program,
            tenancy: Tenancy::default(),
            checksum: None,
            settings,
            configurations: Cell::new(0),
            description: OnceCell::new(),
        }
    }

    /// Its description, if a session has asked for that.
    pub(super) fn described(&self) -> Option<&Description> {
        self.description.get()
    }
}

/// One configuration of an installed provider. It has at most one process at a time.
pub(crate) struct Session {
    installed: Rc<Installed>,
    processes: Succession,
    /// What the provider last accepted, for any process that takes over.
    configuration: RefCell<Option<ConfigureRequest>>,
    /// Its hold on a process that is not firma's.
    tenant: Cell<Option<Rc<Tenant>>>,
    /// Calls share this, but for one that is made again after a crash.
    turns: RwLock<()>,
    /// Whether the provider has been asked to stop.
    pub(crate) is_stopped: Cell<bool>,
}

/// The right to send one write to a process that was alive just now.
pub(crate) struct WriteTurn<'a> {
    session: &'a Session,
    life: Rc<Life>,
    _shared: RwLockReadGuard<'a, ()>,
}

impl WriteTurn<'_> {
    /// A write that gets no answer may have had any effect, so it is never sent again.
    pub(crate) async fn send(&self, request: ApplyRequest) -> Result<ApplyResponse, Complaint> {
        self.session.send(&self.life, Call::APPLY, request).await
    }

    /// An action is a write too.
    pub(crate) async fn invoke(
        &self,
        request: BlockRequest,
        receive: impl FnMut(ActionEvent),
    ) -> Result<(), Complaint> {
        let call = Call::INVOKE_ACTION;
        let ended = self.life.connection.stream(call, &request, receive).await;
        ended.map_err(|error| self.session.complaint(&self.life, call, error))
    }
}

impl Session {
    pub(crate) fn new(installed: Rc<Installed>) -> Self {
        Self {
            processes: Succession::new(installed.clone()),
            installed,
            configuration: RefCell::default(),
            tenant: Cell::default(),
            turns: RwLock::default(),
            is_stopped: Cell::new(false),
        }
    }

    pub(crate) fn tap_log(&self, tap: LogTap) {
        self.processes.tap_log(tap);
    }

    pub(crate) fn source(&self) -> &ProviderSource {
        &self.installed.source
    }

    pub(crate) fn is_attached(&self) -> bool {
        matches!(self.installed.program, Program::Running(_))
    }

    pub(crate) fn debug_log(&self) -> Option<&DebugLog> {
        self.installed.settings.debug_log.as_ref()
    }

    pub(crate) async fn description(&self) -> Result<&Description, Complaint> {
        self.installed
            .description
            .get_or_try_init(|| Box::pin(self.describe()))
            .await
    }

    /// Makes a call that changes nothing, and once more if the process dies meanwhile.
    pub(crate) async fn ask<Q, A>(&self, call: Call, request: Q) -> Result<A, Complaint>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        {
            let _shared = self.turns.read().await;
            let life = self.ready().await?;
            match life.connection.call(call, &request).await {
                Err(CallError::Exited(_)) => {}
                answer => return answer.map_err(|error| self.complaint(&life, call, error)),
            }
        }
        // This call may be what kills the provider, and must not take others along again.
        let _alone = self.turns.write().await;
        Box::pin(self.send(&*self.ready().await?, call, request)).await
    }

    /// Makes a call that changes nothing, and hands on each message of its answer. If `receive`
    /// breaks off, the call is cancelled, and gives what that broke off with. It is not made again
    /// after a crash: a part of the answer is out, and other calls need the process.
    pub(crate) async fn ask_until<A: Message + Default, B>(
        &self,
        call: Call,
        request: impl Message,
        mut receive: impl FnMut(A) -> ControlFlow<B>,
    ) -> Result<Option<B>, Complaint> {
        let _shared = self.turns.read().await;
        let life = self.ready().await?;
        let (mut broken_off, enough) = (None, Notify::new());
        let hand_on = |message| {
            if broken_off.is_none() {
                broken_off = receive(message).break_value();
            }
            if broken_off.is_some() {
                enough.notify_one();
            }
        };
        let ended = tokio::select! {
            biased;
            () = enough.notified() => Ok(()),
            ended = life.connection.stream(call, &request, hand_on) => ended,
        };
        match ended {
            Err(error) if broken_off.is_none() => Err(self.complaint(&life, call, error)),
            _ => Ok(broken_off),
        }
    }

    pub(crate) async fn configure(
        &self,
        request: ConfigureRequest,
    ) -> Result<Complaints, Complaint> {
        let send = || async {
            let response: DiagnosticsResponse = self.ask(Call::CONFIGURE, request.clone()).await?;
            Ok::<_, Complaint>(codec::complaints(&response.diagnostics))
        };
        let complaints = if self.is_attached() {
            self.tenant.take();
            let tenant = self.installed.tenancy.join(self.source(), &request)?;
            self.tenant.set(Some(tenant.clone()));
            tenant.answer.get_or_try_init(send).await?.clone()
        } else {
            send().await?
        };
        if !complaints.has_errors() {
            self.configuration.replace(Some(request));
        }
        Ok(complaints)
    }

    pub(crate) async fn write_turn(&self) -> Result<WriteTurn<'_>, Complaint> {
        let shared = self.turns.read().await;
        let life = self.ready().await?;
        // A stop reaches only the calls that the provider has begun.
        if self.is_stopped.get() {
            let detail = "The run was stopped before this write was sent.";
            return Err(Complaint::error("Write cancelled", detail));
        }
        Ok(WriteTurn {
            session: self,
            life,
            _shared: shared,
        })
    }

    /// Asks the process, if there is one, to end the calls under way.
    pub(crate) async fn stop(&self) -> Result<StopResponse, Complaint> {
        self.is_stopped.set(true);
        match self.processes.running().await {
            Some(life) => self.send(&life, Call::STOP, ()).await,
            None => Ok(StopResponse::default()),
        }
    }

    /// Warnings on the processes that have died since this was last asked.
    pub(crate) fn take_news(&self) -> Complaints {
        self.processes.take_news()
    }

    /// Ends the process. The next call starts one that is not configured.
    pub(crate) async fn reset(&self) {
        self.configuration.take();
        self.tenant.take();
        self.processes.retire().await;
    }

    pub(crate) async fn close(&self) {
        self.tenant.take();
        self.processes.close().await;
    }

    /// A process that is fit for any call.
    async fn ready(&self) -> Result<Rc<Life>, Complaint> {
        let description = self.description().await?;
        // Each round uses up a start, of which there are only so many.
        loop {
            let life = self.processes.current().await?;
            let prepare = || Box::pin(self.prepare(&life, description));
            let prepared = life.prepared.get_or_init(prepare).await.clone();
            if !life.connection.is_closed() {
                return prepared.map(|()| life);
            }
        }
    }

    async fn prepare(&self, life: &Life, description: &Description) -> Result<(), Complaint> {
        // Providers that do not say otherwise may set themselves up in this call.
        if !description.capabilities.get_provider_schema_optional && !life.asked_for_schemas.get() {
            let () = self.send(life, Call::SCHEMA, ()).await?;
        }
        let Some(configuration) = self.configuration.borrow().clone() else {
            return Ok(());
        };
        let response: DiagnosticsResponse = self.send(life, Call::CONFIGURE, configuration).await?;
        self.check(
            &codec::complaints(&response.diagnostics),
            "Failed to restart provider",
            "had died, and its new process refused the configuration",
        )
    }

    async fn send<Q, A>(&self, life: &Life, call: Call, request: Q) -> Result<A, Complaint>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let answer = life.connection.call(call, &request).await;
        answer.map_err(|error| self.complaint(life, call, error))
    }

    fn complaint(&self, life: &Life, call: Call, error: CallError) -> Complaint {
        life.connection.complaint(self.source(), call, error)
    }

    /// Joins the errors among `complaints` into one, which says what the provider `did`.
    fn check(&self, complaints: &Complaints, summary: &str, did: &str) -> Result<(), Complaint> {
        if !complaints.has_errors() {
            return Ok(());
        }
        let mut detail = format!("Provider {} {did}.", self.source());
        for error in complaints.errors() {
            detail += format!("\n\n{}\n{}", error.summary, error.detail).trim_end();
        }
        Err(Complaint::error(summary, detail))
    }

    async fn describe(&self) -> Result<Description, Complaint> {
        let Installed {
            source,
            program,
            checksum,
            settings,
            ..
        } = &*self.installed;
        let entry = match program {
            Program::File(path) => CacheEntry::locate(settings, path, checksum.as_deref()),
            // Its author may have changed it since the last run.
            Program::Running(_) => None,
        };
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
        let life = self.processes.current().await?;
        let connection = &life.connection;
        let schemas: SchemaResponse = self.send(&life, Call::SCHEMA, ()).await?;
        life.asked_for_schemas.set(true);
        let identities: IdentitySchemasResponse =
            match connection.call(Call::IDENTITY_SCHEMAS, &()).await {
                Ok(identities) => identities,
                Err(CallError::Unimplemented) => IdentitySchemasResponse::default(),
                Err(error) => return Err(self.complaint(&life, Call::IDENTITY_SCHEMAS, error)),
            };
        let complaints =
            codec::complaints(&[&schemas.diagnostics[..], &identities.diagnostics].concat());
        self.check(
            &complaints,
            "Failed to load plugin schemas",
            "could not describe itself",
        )?;
        Ok(RawSchemas {
            protocol: connection.protocol as u32,
            schemas,
            identities,
        })
    }
}
