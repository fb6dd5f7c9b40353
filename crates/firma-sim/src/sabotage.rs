//! Layers around the real code that each break one rule, to show that the referee notices.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_engine::{Event, EventKind, Observer};
use firma_journal::{Part, Storage};
use firma_provider::{
    Applied, ApplyRequest, Cause, Complaints, Factory, Notice, Object, Operation, Provider,
    ReadRequest, Reply, Verdict,
};
use firma_syntax::Diagnostics;
use firma_value::{Type, Value};

use crate::cloud::{Fields, Kind, Launcher, Sharer};
use crate::world::World;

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
    /// An error is dropped whenever it comes with an object.
    DropErrors,
    /// The same, for updates alone.
    DropUpdateErrors,
    /// What only the create returns is not stored.
    DropSecret,
    /// An update starts from an object that echoes the planned content, and so does not send it.
    TrustEcho,
    /// The look before a create finds nothing, whatever is there.
    LookAway,
    /// The look before a create is made twice, to be safe.
    LookTwice,
    /// The delete of a member is reported as made, and never sent.
    ForgetMember,
    /// So is the create of a member.
    SkipMember,
    /// So is the create of an object that has existed before, and whose read only echoes.
    SkipUnreadableCreate,
}

pub(crate) fn around_storage(world: &Rc<World>, inner: Box<dyn Storage>) -> Box<dyn Storage> {
    match world.sabotage {
        Some(it) => Box::new(Saboteur::<dyn Storage>(it, inner.into(), world.clone())),
        None => inner,
    }
}

pub(crate) fn around_observer(world: &Rc<World>, inner: Rc<dyn Observer>) -> Rc<dyn Observer> {
    match world.sabotage {
        Some(it) => Rc::new(Saboteur(it, inner, world.clone())),
        None => inner,
    }
}

/// Wraps the cloud's providers with `wrap`, and puts a saboteur below or above that.
pub(crate) fn behind_convergence(world: &Rc<World>) -> Rc<dyn Factory> {
    let providers = Rc::new(Launcher(world.clone()));
    match world.sabotage.filter(|it| !it.is_around_convergence()) {
        Some(it) => Rc::new(Saboteur::<dyn Factory>(it, providers, world.clone())),
        None => providers,
    }
}

pub(crate) fn around_convergence(world: &Rc<World>, inner: Rc<dyn Factory>) -> Rc<dyn Factory> {
    match world.sabotage.filter(|it| it.is_around_convergence()) {
        Some(it) => Rc::new(Saboteur(it, inner, world.clone())),
        None => inner,
    }
}

impl Sabotage {
    fn is_around_convergence(self) -> bool {
        matches!(
            self,
            Self::MakeUpId | Self::DropErrors | Self::DropUpdateErrors | Self::DropSecret
        )
    }
}

/// Stands in front of a part, and acts only if the sabotage is one of that part.
struct Saboteur<T: ?Sized>(Sabotage, Rc<T>, Rc<World>);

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

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.1.remove(part).await
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        match self.0 {
            Sabotage::SkipSync => Ok(()),
            _ => self.1.append(part, bytes).await,
        }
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
        let provider = self.1.start(source).await?;
        Ok(Rc::new(Saboteur(self.0, provider, self.2.clone())))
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
    fn inner(&self) -> &dyn Provider {
        &*self.1
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let creates = request.prior.value.is_null();
        let updates = !creates && !request.planned.value.is_null();
        let is_member = Sharer::named(request.type_name).is_some_and(|it| !it.is_owner());
        let is_grant = Kind::named(request.type_name) == Some(Kind::Grant);
        let digest = Fields::of(&request.planned.value).digest();
        match self.0 {
            Sabotage::ForgetMember if is_member && !creates => return as_planned(request, ""),
            Sabotage::SkipMember if is_member && creates => return as_planned(request, "skipped"),
            Sabotage::SkipUnreadableCreate
                if is_grant && creates && self.2.cloud.has_ever_had(&digest) =>
            {
                return as_planned(request, &digest);
            }
            Sabotage::TrustEcho if updates => {
                let content = request.planned.value.get("content").cloned();
                let echo = content.and_then(|it| request.prior.value.with_attribute("content", it));
                let prior = &echo.map_or_else(|| request.prior.clone(), Object::new);
                return (self.1.apply(operation, ApplyRequest { prior, ..request })).await;
            }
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
                (applied.complaints).retain(|it| !it.summary.contains("already exists"));
            }
            Sabotage::DropErrors | Sabotage::DropUpdateErrors
                if (updates || (creates && self.0 == Sabotage::DropErrors))
                    && !applied.object.value.is_null() =>
            {
                (applied.complaints, applied.legacy) = (Complaints::default(), true);
            }
            Sabotage::DropSecret if creates => {
                let value = &mut applied.object.value;
                let without = value.with_attribute("secret", Value::null(Type::String));
                *value = without.unwrap_or_else(|| value.clone());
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
        let is_look = self.2.referee.is_looking(operation);
        let reply = self.1.read(operation, request).await;
        match self.0 {
            Sabotage::LookAway if is_look => {
                Reply::ok(Object::new(Value::null(request.current.value.ty().clone())))
            }
            Sabotage::LookTwice if is_look => self.1.read(operation, request).await,
            _ => reply,
        }
    }
}
