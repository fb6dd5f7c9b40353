//! One call of the engine on one instance, with all that settling it may need.

pub(crate) mod activity;
pub(crate) mod logged_ids;
pub(crate) mod lookups;
pub(crate) mod sending;
pub(crate) mod shared;
pub(crate) mod spare;
pub(crate) mod wait;

use std::cell::Cell;
use std::sync::Arc;

use firma_journal::{Fate, Look, Timestamp};
use firma_provider::contract::{normalize_legacy, proposed_new};
use firma_provider::{
    Log, Object, Operation, PlanRequest, Planned, Provider, ProviderSchema, ReadRequest, Reply,
};
use firma_value::Value;
use firma_value::schema::{Block, Schema};

use self::shared::Shared;
use self::spare::SpareProcess;
use crate::recipe::{Habits, Selection};
use crate::values::id::id_of;

pub(crate) struct Call<'a> {
    pub(crate) shared: &'a Shared,
    /// The provider itself, unwrapped.
    pub(crate) provider: &'a dyn Provider,
    pub(crate) spare: &'a SpareProcess,
    /// That of both processes.
    pub(crate) log: &'a Log,
    /// Whether the cloud has answered this provider in this run.
    pub(crate) has_reached: &'a Cell<bool>,
    pub(crate) operation: &'a dyn Operation,
    pub(crate) type_name: &'a str,
    pub(crate) schemas: Arc<ProviderSchema>,
    pub(crate) schema: Arc<Schema>,
    pub(crate) recipes: Selection<'a>,
    pub(crate) habits: &'a Habits,
}

impl Call<'_> {
    pub(crate) fn block(&self) -> &Block {
        &self.schema.block
    }

    pub(crate) async fn read(&self, provider: &dyn Provider, current: &Object) -> Reply<Object> {
        let type_name = self.type_name;
        let request = ReadRequest { type_name, current };
        let mut reply = provider.read(self.operation, request).await;
        if let Some(object) = &mut reply.value {
            self.has_reached.set(true);
            object.value = self.operation.own_part(&object.value);
        }
        reply
    }

    /// Plans `config` again, from an object that a read has just found.
    pub(crate) async fn replan(
        &self,
        provider: &dyn Provider,
        prior: &Object,
        config: &Value,
    ) -> Reply<Planned> {
        let request = PlanRequest {
            type_name: self.type_name,
            prior,
            proposed: &proposed_new(self.block(), &prior.value, config),
            config,
            planned_private: &[],
        };
        provider.plan(self.operation, request).await
    }

    /// What last became of this object, as far as recent runs know.
    pub(crate) fn fate(&self, object: &Value) -> Option<Fate> {
        let (address, provider) = (self.operation.address(), self.operation.provider());
        self.shared.journal.fate(address, provider, id_of(object)?)
    }

    /// Whether the look found an object, and not just a stale view of one that we had deleted.
    pub(crate) fn saw_another(&self, look: &Look) -> bool {
        let (journal, operation) = (&self.shared.journal, self.operation);
        let fate = |id| journal.fate(operation.address(), operation.provider(), id);
        (look.found.as_deref()).is_some_and(|id| !matches!(fate(id), Some(Fate::Gone(_))))
    }

    /// Notes what has just become of an object.
    pub(crate) fn set_fate(&self, object: &Value, fate: fn(Timestamp) -> Fate) {
        let (address, provider) = (self.operation.address(), self.operation.provider());
        if let Some(id) = id_of(object) {
            (self.shared.journal).set_fate(address, provider, id, fate(self.shared.now()));
        }
    }

    /// An object as a refresh would store it.
    pub(crate) fn normalize(&self, object: Object) -> Object {
        let value = normalize_legacy(self.block(), &object.value);
        Object { value, ..object }
    }

    pub(crate) async fn is_interrupted(&self) -> bool {
        self.unless_interrupted(async {}).await.is_none()
    }

    /// The result of `work`, unless the run is interrupted first. Only for work that writes
    /// nothing.
    pub(crate) async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.operation.interrupted() => None,
            result = work => Some(result),
        }
    }
}
