//! The provider of the simulated cloud. It has the faults of real ones, and no others.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_provider::{
    Applied, ApplyRequest, Complaint, Complaints, Factory, ImportRequest, Imported, Log, LogTap,
    Object, Operation, PlanRequest, Planned, Provider, ProviderSchema, RawAttributes,
    ReadDataRequest, ReadRequest, Reply, UpgradeRequest, ValidateRequest,
};
use firma_syntax::Diagnostics;
use firma_value::{Path, Type, Value, json};

use super::api::Api;
use super::{ARGUMENTS, Fields, Kind, Naming, collection, text};
use crate::world::World;

/// Starts processes of the provider.
pub(crate) struct Launcher(pub(crate) Rc<World>);

#[async_trait(?Send)]
impl Factory for Launcher {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        self.0.referee.check_launch();
        Ok(Rc::new(Process {
            world: self.0.clone(),
            is_dead: Cell::new(false),
            log: RefCell::default(),
        }))
    }
}

pub(super) struct Process {
    pub(super) world: Rc<World>,
    pub(super) is_dead: Cell<bool>,
    /// One log for all calls, as a real process has.
    log: RefCell<Log>,
}

impl Process {
    pub(super) fn api(&self, kind: Kind) -> Api<'_> {
        let world = &self.world;
        Api { world, kind }
    }

    pub(super) fn log(&self, line: &str) {
        self.log.borrow().push(line);
    }

    pub(super) fn die(&self) {
        self.world.tell(format_args!("a provider process dies"));
        self.world.referee.note_surprise();
        self.is_dead.set(true);
    }

    pub(super) fn check_alive(&self) -> Result<(), Complaint> {
        match self.is_dead.get() {
            true => Err(no_answer()),
            false => Ok(()),
        }
    }

    fn try_plan(&self, request: PlanRequest<'_>) -> Result<Planned, Complaint> {
        self.check_alive()?;
        let Some(kind) = Kind::named(request.type_name) else {
            return Ok(collection::plan(request));
        };
        let traits = self.world.cloud.traits(kind);
        let (prior, legacy) = (&request.prior.value, traits.is_legacy);
        let (mut value, mut requires_replace) = (request.proposed.clone(), Vec::new());
        if prior.is_null() {
            for (name, _) in traits.block.attributes().iter().filter(|it| it.1.computed) {
                value = with(&value, name, Value::unknown(Type::String));
            }
        } else if !value.is_null() {
            for name in ARGUMENTS.into_iter().filter(|it| prior.get(it).is_some()) {
                let is_known = value.get(name).is_some_and(Value::is_known);
                let is_same = is_known && text(&value, name) == text(prior, name);
                let is_fixed =
                    kind.naming() == Naming::Digest || ["name", "parent"].contains(&name);
                if let Some(kept) = prior.get(name).filter(|_| is_same && legacy) {
                    value = with(&value, name, kept.clone());
                }
                requires_replace.extend((is_fixed && !is_same).then(|| Path::attribute(name)));
            }
            // The legacy SDK plans the old status, and then returns a new one.
            if let Some(status) = traits.status.filter(|_| !legacy && value != *prior) {
                value = with(&value, status, Value::unknown(Type::String));
            }
        }
        Ok(Planned {
            object: Object::new(value),
            requires_replace,
            legacy,
        })
    }
}

pub(super) fn no_answer() -> Complaint {
    Complaint::error("Plugin did not respond", "")
}

pub(super) fn with(object: &Value, name: &str, value: Value) -> Value {
    let changed = object.with_attribute(name, value);
    changed.expect("the schema has the attribute")
}

#[async_trait(?Send)]
impl Provider for Process {
    fn inner(&self) -> &dyn Provider {
        &firma_provider::Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        Ok(self.world.cloud.schemas.clone())
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        self.check_alive().err().into_iter().collect()
    }

    async fn validate_resource(&self, _: ValidateRequest<'_>) -> Complaints {
        self.check_alive().err().into_iter().collect()
    }

    async fn configure(&self, _: &Value) -> Complaints {
        self.check_alive().err().into_iter().collect()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        let RawAttributes::Json(stored) = request.attributes else {
            unreachable!("firma writes no flatmap");
        };
        let schema = (self.world.cloud.schemas).resource(Mode::Managed, request.type_name);
        let schema = schema.expect("only types of the schema are asked for");
        let value = json::decode(stored, schema.block.implied_type());
        let value = value.map_err(|error| Complaint::error("Bad state", error.to_string()));
        self.check_alive().and(value).map(Object::new).into()
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        self.try_read(operation, request).await.into()
    }

    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let is_wish = request.prior.value.is_null() && request.config.is_wholly_known();
        if let Some(kind) = Kind::named(request.type_name).filter(|_| is_wish) {
            self.world.referee.note_wish(operation, request.config);
            (self.api(kind)).maybe_add_namesake(Fields::of(request.config));
        }
        self.try_plan(request).into()
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        self.write(operation, request).await
    }

    fn tap_log(&self, tap: LogTap) {
        self.log.replace(tap.log);
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        self.try_import(request).await.into()
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        self.try_read_data(operation, request).await.into()
    }

    async fn close(&self) {
        self.is_dead.set(true);
    }
}
