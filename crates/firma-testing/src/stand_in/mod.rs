//! The provider that a test puts in front of each real one.
//!
//! It answers for what is mocked or overridden, and passes on the rest. Its own objects carry a
//! mark, so that no real provider is ever asked about one, and no real object is taken for one.

mod invent;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::{Mode, ResourceInstance};
use firma_provider::{
    Applied, ApplyRequest, BlockRequest, Complaint, Complaints, ImportKey, ImportRequest, Imported,
    Lease, MoveRequest, Object, Opened, Operation, PlanRequest, Planned, Provider, RawAttributes,
    ReadDataRequest, ReadRequest, Recovered, Reply, UpgradeRequest, Verdict,
};
use firma_value::schema::Schema;
use firma_value::{Value, json};

use self::invent::{Filling, Inventor};
use crate::mocking::{Overrides, Script, Values};

/// The private data of an object that was made up.
pub(crate) const MADE_UP: &[u8] = b"firma: made up";

/// Begins the private data of an import that waits for the read, which tells its address.
const IMPORTING: &[u8] = b"firma: importing ";

pub(crate) struct StandIn {
    real: Rc<dyn Provider>,
    /// With one, the real provider is never configured.
    mock: Option<Rc<Script>>,
    overrides: Rc<Overrides>,
    seed: u64,
    /// The id, or else the identity, of each import that waits.
    imports: RefCell<Vec<Result<String, Value>>>,
}

fn is_made_up(object: &Object) -> bool {
    object.private == MADE_UP
}

fn made_up(value: Value) -> Object {
    let private = MADE_UP.to_vec();
    Object {
        private,
        ..Object::new(value)
    }
}

impl StandIn {
    pub(crate) fn new(
        real: Rc<dyn Provider>,
        mock: Option<Rc<Script>>,
        overrides: Rc<Overrides>,
        seed: u64,
    ) -> Self {
        let imports = RefCell::default();
        Self {
            real,
            mock,
            overrides,
            seed,
            imports,
        }
    }

    fn overridden(&self, address: &ResourceInstance) -> Option<&Values> {
        let of_mock = || self.mock.as_ref()?.overrides.of(address);
        self.overrides.of(address).or_else(of_mock)
    }

    /// What to make up for `address`, unless it is the real provider's.
    fn values(&self, address: &ResourceInstance) -> Option<Values> {
        let kind = (address.resource.mode, address.resource.type_name.clone());
        let defaults = || {
            Some(
                self.mock
                    .as_ref()?
                    .defaults
                    .get(&kind)
                    .cloned()
                    .unwrap_or_default(),
            )
        };
        self.overridden(address).cloned().or_else(defaults)
    }

    /// Like [`Self::values`], for a change from `prior` to `wanted`. Who made an object deletes it.
    fn values_for_change(
        &self,
        address: &ResourceInstance,
        prior: &Object,
        wanted: &Value,
    ) -> Option<Values> {
        match (is_made_up(prior), wanted.is_null() && self.mock.is_none()) {
            (true, _) if !prior.value.is_null() => Some(self.values(address).unwrap_or_default()),
            (false, true) => None,
            _ => self.values(address),
        }
    }

    async fn schema_of(&self, mode: Mode, type_name: &str) -> Result<Arc<Schema>, Complaint> {
        let all = self.real.schema().await.ok();
        all.and_then(|it| it.resource(mode, type_name).ok().cloned())
            .ok_or_else(|| {
                let detail = format!("The provider has no schema for {type_name}.");
                Complaint::error("Invalid resource type", detail)
            })
    }

    async fn invent(
        &self,
        address: &ResourceInstance,
        filling: Filling,
        object: &Value,
        values: &Values,
    ) -> Result<Value, Complaint> {
        let schema = self
            .schema_of(address.resource.mode, &address.resource.type_name)
            .await?;
        let filled =
            Inventor::new(filling, (self.seed, address)).fill(&schema.block, object, values)?;
        Ok(schema.block.without_write_only(&filled))
    }

    /// An update changes what the configuration says, and nothing that is computed.
    async fn make_plan(
        &self,
        address: &ResourceInstance,
        request: PlanRequest<'_>,
        values: &Values,
    ) -> Result<Object, Complaint> {
        if !request.prior.value.is_null() {
            let schema = self.schema_of(Mode::Managed, request.type_name).await?;
            let value = schema.block.without_write_only(request.proposed);
            return Ok(Object {
                value,
                ..request.prior.clone()
            });
        }
        let filling = if values.during_plan {
            Filling::Nulls
        } else {
            Filling::Defer
        };
        self.invent(address, filling, request.proposed, values)
            .await
            .map(made_up)
    }

    async fn make_change(
        &self,
        address: &ResourceInstance,
        request: ApplyRequest<'_>,
        values: &Values,
    ) -> Result<Object, Complaint> {
        if request.planned.value.is_null() && !is_made_up(request.prior) {
            let detail =
                format!("An earlier run really created {address}, and a mock cannot delete it.");
            return Err(Complaint::error(
                "Real object under a mock provider",
                detail,
            ));
        }
        let value = self
            .invent(address, Filling::Unknowns, &request.planned.value, values)
            .await?;
        Ok(Object {
            value,
            ..request.planned.clone()
        })
    }

    async fn decode(&self, request: UpgradeRequest<'_>) -> Result<Object, Complaint> {
        let schema = self.schema_of(Mode::Managed, request.type_name).await?;
        let unreadable = |reason: String| {
            let detail = format!(
                "The mock of {} cannot be read: {reason}.",
                request.type_name
            );
            Complaint::error("Invalid resource state", detail)
        };
        let RawAttributes::Json(text) = request.attributes else {
            return Err(unreadable("it is not JSON".into()));
        };
        let value = json::decode(text, schema.block.implied_type());
        let value = value.map_err(|error| unreadable(error.to_string()))?;
        let private = request.private.to_vec();
        Ok(Object {
            private,
            ..Object::new(value)
        })
    }

    /// Ends an import that has waited to learn whether its instance is overridden.
    async fn finish_import(
        &self,
        operation: &dyn Operation,
        request: ReadRequest<'_>,
        key: Result<String, Value>,
    ) -> Reply<Object> {
        let (address, type_name) = (operation.address(), request.type_name);
        if let Some(values) = self.overridden(address) {
            let value = self
                .invent(address, Filling::Nulls, &request.current.value, values)
                .await;
            return value.map(made_up).into();
        }
        if self.mock.is_some() {
            let detail =
                format!("A mock has nothing to import. Add an override_resource for {address}.");
            return Reply::failed(Complaint::error("Invalid import request", detail));
        }
        let key = key
            .as_ref()
            .map_or_else(ImportKey::Identity, |id| ImportKey::Id(id));
        let Reply { value, complaints } = self.real.import(ImportRequest { type_name, key }).await;
        let Some(found) = value else {
            return Reply::failed(complaints);
        };
        match found.iter().find(|it| it.type_name == type_name) {
            Some(Imported { object, .. }) => {
                self.real
                    .read(
                        operation,
                        ReadRequest {
                            type_name,
                            current: object,
                        },
                    )
                    .await
            }
            None => Reply::ok(gone(request.current)),
        }
    }

    fn waiting_import(&self, object: &Object) -> Option<Result<String, Value>> {
        let position = str::from_utf8(object.private.strip_prefix(IMPORTING)?).ok()?;
        self.imports
            .borrow()
            .get(position.parse::<usize>().ok()?)
            .cloned()
    }
}

fn gone(object: &Object) -> Object {
    Object::new(Value::null(object.value.ty().clone()))
}

#[async_trait(?Send)]
impl Provider for StandIn {
    fn inner(&self) -> &dyn Provider {
        &*self.real
    }

    async fn validate_provider(&self, config: &Value) -> Complaints {
        match self.mock {
            Some(_) => Complaints::default(),
            None => self.real.validate_provider(config).await,
        }
    }

    async fn configure(&self, config: &Value) -> Complaints {
        match self.mock {
            Some(_) => Complaints::default(),
            None => self.real.configure(config).await,
        }
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        match self.mock.is_some() || request.private == MADE_UP {
            true => self.decode(request).await.into(),
            false => self.real.upgrade(request).await,
        }
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        if let Some(key) = self.waiting_import(request.current) {
            return self.finish_import(operation, request, key).await;
        }
        match (
            self.values(operation.address()),
            is_made_up(request.current),
        ) {
            (Some(_), _) => Reply::ok(request.current.clone()),
            (None, true) => Reply::ok(gone(request.current)),
            (None, false) => self.real.read(operation, request).await,
        }
    }

    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let address = operation.address();
        let Some(values) = self.values_for_change(address, request.prior, request.proposed) else {
            return self.real.plan(operation, request).await;
        };
        let planned = |object| Planned {
            object,
            requires_replace: Vec::new(),
            legacy: true,
        };
        self.make_plan(address, request, &values)
            .await
            .map(planned)
            .into()
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let address = operation.address();
        let Some(values) = self.values_for_change(address, request.prior, &request.planned.value)
        else {
            return self.real.apply(operation, request).await;
        };
        let (object, complaints, verdict) = match self.make_change(address, request, &values).await
        {
            Ok(object) => (object, Complaints::default(), Verdict::Answered),
            Err(error) => (request.prior.clone(), error.into(), Verdict::Unsent),
        };
        Applied {
            object,
            complaints,
            legacy: true,
            verdict,
        }
    }

    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        if self.mock.is_some() {
            let detail = format!(
                "A real write to {} is in doubt, and a mock cannot settle it.",
                operation.address()
            );
            return Reply::failed(Complaint::error(
                "Real object under a mock provider",
                detail,
            ));
        }
        self.real.recover(operation).await
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        if self.mock.is_none() && !self.overrides.has_type(request.type_name) {
            return self.real.import(request).await;
        }
        let schema = self.schema_of(Mode::Managed, request.type_name).await;
        let mut imports = self.imports.borrow_mut();
        let private = [IMPORTING, imports.len().to_string().as_bytes()].concat();
        imports.push(match request.key {
            ImportKey::Id(id) => Ok(id.to_owned()),
            ImportKey::Identity(identity) => Err(identity.clone()),
        });
        let waiting = |schema: Arc<Schema>| Imported {
            type_name: request.type_name.to_owned(),
            object: Object {
                private,
                ..Object::new(schema.block.empty_value())
            },
        };
        schema.map(|it| vec![waiting(it)]).into()
    }

    async fn move_object(&self, request: MoveRequest<'_>) -> Reply<Object> {
        if request.stored.private != MADE_UP {
            return self.real.move_object(request).await;
        }
        let stored = UpgradeRequest {
            private: &[],
            ..request.stored
        };
        let mut reply = self
            .real
            .move_object(MoveRequest { stored, ..request })
            .await;
        reply.value = reply.value.map(|it| made_up(it.value));
        reply
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        let address = operation.address();
        match self.values(address) {
            Some(values) => self
                .invent(address, Filling::Nulls, request.config, &values)
                .await
                .into(),
            None => self.real.read_data(operation, request).await,
        }
    }

    async fn open_ephemeral(&self, request: BlockRequest<'_>) -> Reply<Opened> {
        if self.mock.is_none() {
            return self.real.open_ephemeral(request).await;
        }
        let inventor = Inventor::new(Filling::Nulls, (self.seed, request.type_name));
        let schema = self.schema_of(Mode::Ephemeral, request.type_name).await;
        let value =
            schema.and_then(|it| inventor.fill(&it.block, request.config, &Values::default()));
        value
            .map(|value| Opened {
                value,
                lease: Lease::default(),
            })
            .into()
    }

    async fn close_ephemeral(&self, type_name: &str, lease: &Lease) -> Complaints {
        match self.mock {
            Some(_) => Complaints::default(),
            None => self.real.close_ephemeral(type_name, lease).await,
        }
    }

    async fn plan_action(&self, request: BlockRequest<'_>) -> Complaints {
        match self.mock {
            Some(_) => Complaints::default(),
            None => self.real.plan_action(request).await,
        }
    }

    async fn invoke_action(
        &self,
        request: BlockRequest<'_>,
        progress: &dyn Fn(String),
    ) -> Complaints {
        match self.mock {
            Some(_) => Complaints::default(),
            None => self.real.invoke_action(request, progress).await,
        }
    }
}
