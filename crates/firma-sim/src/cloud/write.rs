//! The provider's side of a write: its requests, the wait and the read after them, and all that
//! can go wrong.

use firma_journal::Write;
use firma_provider::{Applied, ApplyRequest, Complaint, Object, Operation, Verdict};
use firma_value::Value;
use tokio::time::Instant;

use super::api::{Api, lasting_fault};
use super::provider::{Process, no_answer, with};
use super::read::brief;
use super::wire::{APPLY, Call, Stop};
use super::words::Step;
use super::{Changes, Fields, Kind, Naming, Progress, Remote, Rollout, Traits, text};
use crate::referee::owner_of;
use crate::world::World;

/// A write of an object in the hands of a provider.
struct Writing<'a> {
    world: &'a World,
    call: &'a Call<'a>,
    api: Api<'a>,
    traits: &'a Traits,
    owner: String,
    prior: &'a Value,
    /// With null for what is unknown.
    planned: Value,
}

/// What a provider answers to a write that fails.
pub(super) enum Failure {
    Error { object: Value, words: String },
    Dead,
}

impl Call<'_> {
    /// The answer with this object to a request that failed.
    pub(super) fn failure(&self, step: Step, subject: &str, stop: Stop, object: &Value) -> Failure {
        match stop {
            Stop::Fault(fault) => Failure::Error {
                object: object.clone(),
                words: self.words(subject).error(step, &fault),
            },
            Stop::Dead => Failure::Dead,
        }
    }
}

impl Process {
    pub(super) async fn write(
        &self,
        operation: &dyn Operation,
        request: ApplyRequest<'_>,
    ) -> Applied {
        let (prior, planned) = (&request.prior.value, &request.planned.value);
        let write = match (prior.is_null(), planned.is_null()) {
            (true, _) => Write::Create,
            (_, true) => Write::Delete,
            _ => Write::Update,
        };
        let (world, address, verb) = (&self.world, operation.address(), write.name());
        let id = text(prior, "id");
        world.tell(format_args!("{address}: {verb} {id} {}", brief(planned)));
        let (call, kind) = (
            Call::new(self, APPLY, request.type_name),
            Kind::named(request.type_name),
        );
        let cut_off = |verdict| (prior.clone(), Some(no_answer()), verdict);
        let (value, error, verdict) = if self.is_dead.get() {
            cut_off(Verdict::Unsent)
        } else {
            let referee = &world.referee;
            referee.check_write(world, operation, write, request).await;
            let owner = owner_of(address);
            let answer = match kind {
                Some(kind) => Writing::new(&call, kind, owner, request).make(write).await,
                None => call.write_members(&owner, write, request).await,
            };
            match answer {
                Ok(value) => (value, None, Verdict::Answered),
                Err(Failure::Error { object, words }) => {
                    call.log_error(&words);
                    (object, Some(Complaint::error(words, "")), Verdict::Answered)
                }
                Err(Failure::Dead) => cut_off(Verdict::Unanswered),
            }
        };
        let (id, words) = (text(&value, "id"), error.as_ref().map(|it| &it.summary));
        world.tell(format_args!("{address}: {verb} answers {id:?}, {words:?}"));
        Applied {
            object: Object::new(value),
            complaints: error.into_iter().collect(),
            legacy: kind.is_none_or(|kind| world.cloud.traits(kind).is_legacy),
            verdict,
        }
    }
}

impl<'a> Writing<'a> {
    fn new(call: &'a Call<'a>, kind: Kind, owner: String, request: ApplyRequest<'a>) -> Self {
        let world = &call.process.world;
        Self {
            world,
            call,
            api: call.process.api(kind),
            traits: world.cloud.traits(kind),
            owner,
            prior: &request.prior.value,
            planned: request.planned.value.unknown_as_null(),
        }
    }

    async fn make(&self, write: Write) -> Result<Value, Failure> {
        match write {
            Write::Create => self.create().await,
            Write::Update => self.update().await,
            Write::Delete => self.delete().await,
        }
    }

    /// After its first request, a create may wait, set the link, and make a step that no plan sees.
    async fn create(&self) -> Result<Value, Failure> {
        let (kind, fields) = (self.api.kind, Fields::of(&self.planned));
        let mut first = fields.clone();
        if kind.naming() != Naming::Digest && self.world.dice.chance(30) {
            first.link.clear();
        }
        let (id, object) = self.begin(&first, &fields).await?;
        if kind == Kind::Table {
            self.call.process.log(&format!("[INFO] Made table {id}"));
        }
        let mut made = with(&self.planned, "id", Value::string(id.as_str()));
        if self.traits.has_secret {
            made = with(&made, "secret", Value::string(object.secret.as_str()));
        }
        if self.traits.rolls_out {
            self.wait(&id, object.rollout, &made).await?;
        }
        if first != fields {
            let link = fields.changes_from(&first);
            self.change(Step::Modify, &id, &link, &made).await?;
        }
        if kind == Kind::Firewall {
            let revoke = || Ok((self.api.revoke(&self.owner, &id)?, String::new()));
            let revoked = self.call.send(Step::Revoke, &id, revoke).await;
            revoked.map_err(|stop| self.call.failure(Step::Revoke, &id, stop, &made))?;
        }
        self.read_back(&id, &made).await
    }

    /// The request that makes the object. Only one that cannot make a second is ever repeated.
    async fn begin(&self, first: &Fields, all: &Fields) -> Result<(String, Remote), Failure> {
        let (call, name) = (self.call, &all.name);
        let create = || {
            let (id, object) = self.api.create(&self.owner, first.clone())?;
            let asked = all.changes_from(&Fields::default());
            self.world.referee.note_asked(&id, asked);
            let body = call.describe(&id, &object);
            Ok(((id, object), body))
        };
        let created = match self.api.kind.allows_twins() {
            true => call.send(Step::Create, name, create).await,
            false => call.send_persistently(Step::Create, name, create).await,
        };
        created.map_err(|stop| call.failure(Step::Create, name, stop, self.prior))
    }

    /// The content has a request of its own, unless all is rolled out together. The legacy SDK
    /// answers a failed update with the planned values.
    async fn update(&self) -> Result<Value, Failure> {
        let id = text(self.prior, "id");
        let changes = Fields::of(&self.planned).changes_from(&Fields::of(self.prior));
        self.world.referee.note_asked(id, changes.clone());
        // A plan that reads nothing does not know what someone else has changed.
        if self.is_not_as_known(|it| it.unchanged.is_some()) {
            self.world.referee.note_surprise();
        }
        let is_apart = |it: &(&str, String)| it.0 == "content" && !self.traits.rolls_out;
        let (content, rest): (Changes, Changes) = changes.into_iter().partition(is_apart);
        let on_failure = match self.traits.is_legacy {
            true => &self.planned,
            false => self.prior,
        };
        for (step, changes) in [(Step::Modify, rest), (Step::Put, content)] {
            if !changes.is_empty()
                && let Some(rollout) = self.change(step, id, &changes, on_failure).await?
            {
                self.wait(id, rollout, on_failure).await?;
            }
        }
        self.read_back(id, &self.planned).await
    }

    async fn change(
        &self,
        step: Step,
        id: &str,
        changes: &Changes,
        on_failure: &Value,
    ) -> Result<Option<Rollout>, Failure> {
        let update = || {
            let rollout = (self.api).update(&self.owner, id, changes, !self.prior.is_null())?;
            Ok((rollout, String::new()))
        };
        let changed = self.call.send(step, id, update).await;
        changed.map_err(|stop| self.call.failure(step, id, stop, on_failure))
    }

    async fn delete(&self) -> Result<Value, Failure> {
        let id = text(self.prior, "id");
        let hits_successor = self.is_not_as_known(|_| true);
        let delete = || Ok((self.api.delete(&self.owner, id)?, String::new()));
        let deleted = self.call.send(Step::Delete, id, delete).await;
        deleted.map_err(|stop| self.call.failure(Step::Delete, id, stop, self.prior))?;
        if !hits_successor {
            self.world.referee.note_answered_deletion(id);
        }
        Ok(self.planned.clone())
    }

    /// Whether the object under the prior id has other arguments than the prior ones, and `is_meant`.
    fn is_not_as_known(&self, is_meant: impl Fn(&Remote) -> bool) -> bool {
        let object = self.world.cloud.get(text(self.prior, "id"));
        object.is_some_and(|it| it.fields != Fields::of(self.prior) && is_meant(&it))
    }

    /// Polls until the rollout ends. Only the first poll of a new object can lag.
    async fn wait(&self, id: &str, rollout: Rollout, object: &Value) -> Result<(), Failure> {
        let (world, words) = (self.world, self.call.words(id));
        let failed_poll = |stop| self.call.failure(Step::Read, id, stop, object);
        if rollout.is_create && world.dice.chance(50) {
            let first = self.call.fetch(self.api.kind, id).await;
            if first.map_err(failed_poll)?.is_none() {
                world.referee.note_surprise();
                return Err(self.after_write(object, words.missed_wait()));
            }
        }
        let times_out = world.dice.chance(world.weather.get().failed_rollout / 4);
        if !times_out {
            let left = rollout.ends.saturating_duration_since(Instant::now());
            world.take_time(left).await;
        }
        let poll = || {
            let body = world.cloud.get(id).map(|it| self.call.describe(id, &it));
            Ok((Instant::now() >= rollout.ends, body.unwrap_or_default()))
        };
        let has_ended = self.call.send(Step::Read, id, poll).await;
        let words = match has_ended.map_err(failed_poll)? {
            true if !rollout.fails => return Ok(()),
            true => {
                let reason = lasting_fault(world, text(&self.planned, "note"));
                words.failed_wait(rollout.is_create, &reason)
            }
            false => words.timed_out(rollout.is_create),
        };
        world.referee.note_reported_rollout(rollout);
        let failure = self.after_write(object, words);
        let is_dropped = matches!(&failure, Failure::Error { object, .. } if object.is_null());
        if is_dropped && rollout.progress() == Progress::Failed {
            self.api.abandon(id);
        }
        Err(failure)
    }

    /// Most writes end with a read. Providers report its miss as an error, or drop the object.
    async fn read_back(&self, id: &str, written: &Value) -> Result<Value, Failure> {
        let (world, kind) = (self.world, self.api.kind);
        let skips = kind == Kind::Grant || world.dice.chance(25);
        if let Some(mut object) = world.cloud.get(id).filter(|_| skips) {
            object.fields = Fields::of(written);
            return Ok(self.traits.read(written, id, &object));
        }
        let read = self.call.fetch(kind, id).await;
        let read = read.map_err(|stop| self.call.failure(Step::Read, id, stop, written))?;
        if let Some(object) = read {
            return Ok(self.traits.read(written, id, &object));
        }
        world.referee.note_surprise();
        if world.dice.chance(60) {
            let is_listing = kind.naming() == Naming::Digest;
            return Err(self.after_write(written, self.call.words(id).missed_read(is_listing)));
        }
        if kind == Kind::Gateway {
            let line = format!("[WARN] Gateway ({id}) not found, removing from state");
            self.call.process.log(&line);
        }
        Ok(Value::null(written.ty().clone()))
    }

    /// An error after the cloud has accepted the write. Some creates keep the id only at their end.
    fn after_write(&self, object: &Value, words: String) -> Failure {
        let is_dropped = self.prior.is_null() && self.world.dice.chance(25);
        if is_dropped {
            self.world.referee.note_seeker(&self.owner);
            self.world.referee.note_surprise();
        }
        let object = if is_dropped { self.prior } else { object }.clone();
        Failure::Error { object, words }
    }
}
