//! Layers around the real code that each break one rule, to show that the referee notices.

use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_engine::{Event, EventKind, Observer};
use firma_journal::{Part, Storage};
use firma_provider::{
    Applied, ApplyRequest, Cause, Complaints, Factory, ImportRequest, Imported, Notice, Object,
    Operation, PlanRequest, Planned, Provider, ProviderSchema, ReadDataRequest, ReadRequest,
    Recovered, Reply, UpgradeRequest, ValidateRequest, Verdict,
};
use firma_syntax::Diagnostics;
use firma_value::Value;

/// A way to break firma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    /// Appends to the journal are acknowledged before they are durable.
    SkipSync,
    /// The times of recent writes are not kept, so a refresh believes a stale read.
    ForgetRecentWrites,
    /// A create that returns neither an object nor an error is sent again, after a wait.
    CreateAgain,
    /// A create in doubt counts as made, under an id of firma's own.
    MakeUpId,
    /// "Already exists" counts as a lost write.
    AdoptExisting,
    /// An update is made by deleting and creating.
    ReplaceToUpdate,
    /// Every write is read back, to be safe.
    AlwaysReadBack,
    /// Every write is followed by a pause, to be safe.
    AlwaysPause,
    /// Repairs are not told.
    KeepQuiet,
    /// An update is reported as made, and never sent.
    SkipUpdate,
}

pub(crate) fn around_storage(it: Option<Sabotage>, inner: Box<dyn Storage>) -> Box<dyn Storage> {
    match it {
        Some(it) => Box::new(Saboteur::<dyn Storage>(it, inner.into())),
        None => inner,
    }
}

pub(crate) fn around_observer(it: Option<Sabotage>, inner: Rc<dyn Observer>) -> Rc<dyn Observer> {
    match it {
        Some(it) => Rc::new(Saboteur(it, inner)),
        None => inner,
    }
}

/// Wraps `providers` with `wrap`, and puts a saboteur below or above that.
pub(crate) fn around_wrapper(
    sabotage: Option<Sabotage>,
    providers: Rc<dyn Factory>,
    wrap: impl FnOnce(Rc<dyn Factory>) -> Rc<dyn Factory>,
) -> Rc<dyn Factory> {
    match sabotage {
        None => wrap(providers),
        Some(it @ Sabotage::MakeUpId) => Rc::new(Saboteur(it, wrap(providers))),
        Some(it) => wrap(Rc::new(Saboteur(it, providers))),
    }
}

/// Stands in front of a part, and acts only if the sabotage is one of that part.
struct Saboteur<T: ?Sized>(Sabotage, Rc<T>);

#[async_trait(?Send)]
impl Storage for Saboteur<dyn Storage> {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        match (self.0, part) {
            (Sabotage::ForgetRecentWrites, Part::Recent) => Ok(None),
            _ => self.1.read(part).await,
        }
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.1.replace(part, bytes).await
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        match self.0 {
            Sabotage::SkipSync => Ok(()),
            _ => self.1.append(part, bytes).await,
        }
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.1.remove(part).await
    }
}

impl Observer for Saboteur<dyn Observer> {
    fn observe(&self, event: Event<'_>) {
        let is_repair = matches!(event.kind, EventKind::Notice(Notice::Settled { .. }));
        if !is_repair || self.0 != Sabotage::KeepQuiet {
            self.1.observe(event);
        }
    }
}

#[async_trait(?Send)]
impl Factory for Saboteur<dyn Factory> {
    async fn start(&self, source: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Rc::new(Saboteur(self.0, self.1.start(source).await?)))
    }
}

/// The answer that a write was made as planned, with this id if it needs one.
fn as_planned(request: ApplyRequest<'_>, id: &str) -> Applied {
    let fill = &mut |_: &_, part: Value| match part.is_known() {
        true => part,
        false => Value::string(id),
    };
    Applied {
        object: Object::new(request.planned.value.transform(fill)),
        complaints: Complaints::default(),
        legacy: true,
        verdict: Verdict::Answered,
    }
}

#[async_trait(?Send)]
impl Provider for Saboteur<dyn Provider> {
    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let creates = request.prior.value.is_null();
        let updates = !creates && !request.planned.value.is_null();
        match self.0 {
            Sabotage::SkipUpdate if updates => return as_planned(request, ""),
            Sabotage::ReplaceToUpdate if updates => {
                let none = &Object::new(Value::null(request.prior.value.ty().clone()));
                let (mut delete, mut create) = (request, request);
                (delete.planned, create.prior) = (none, none);
                self.1.apply(operation, delete).await;
                return self.1.apply(operation, create).await;
            }
            _ => {}
        }
        let mut applied = self.1.apply(operation, request).await;
        let is_lost = creates && applied.object.value.is_null();
        match self.0 {
            Sabotage::MakeUpId if is_lost && applied.verdict == Verdict::InDoubt => {
                applied = as_planned(request, "made-up");
            }
            Sabotage::CreateAgain if is_lost && !applied.complaints.has_errors() => {
                let (cause, budget) = (Cause::LostWrite, Duration::ZERO);
                operation.tell(Notice::Waiting { cause, budget });
                applied = self.1.apply(operation, request).await;
            }
            Sabotage::AdoptExisting => {
                (applied.complaints).retain(|it| !it.summary.starts_with("AlreadyExists"));
            }
            Sabotage::AlwaysReadBack if !applied.object.value.is_null() => {
                let (type_name, current) = (request.type_name, &applied.object);
                let read = ReadRequest { type_name, current };
                self.1.read(operation, read).await;
            }
            Sabotage::AlwaysPause => tokio::time::sleep(Duration::from_secs(1)).await,
            _ => {}
        }
        applied
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        self.1.read(operation, request).await
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        self.1.schema().await
    }

    async fn validate_provider(&self, config: &Value) -> Complaints {
        self.1.validate_provider(config).await
    }

    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        self.1.validate_resource(request).await
    }

    async fn configure(&self, config: &Value) -> Complaints {
        self.1.configure(config).await
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        self.1.upgrade(request).await
    }

    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        self.1.plan(operation, request).await
    }

    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        self.1.recover(operation).await
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        self.1.import(request).await
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        self.1.read_data(operation, request).await
    }

    async fn stop(&self) -> Complaints {
        self.1.stop().await
    }

    async fn close(&self) {
        self.1.close().await;
    }
}
