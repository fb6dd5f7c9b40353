//! The provider `terraform.io/builtin/terraform`, which needs no process.

mod data;
mod manual;
mod remote_state;
mod store;
mod tfvars;

use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_lang::provided::Refusal;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value};

use self::data::Data;
pub use self::remote_state::StateReader;
use crate::{
    Applied, ApplyRequest, Complaint, Complaints, IdentitySchema, ImportKey, ImportRequest,
    Imported, MoveRequest, Object, Operation, PlanRequest, Planned, Provider, ProviderSchema,
    ReadDataRequest, ReadRequest, Reply, SchemaError, UpgradeRequest, ValidateRequest, Verdict,
};

const DATA: &str = "terraform_data";
const REMOTE_STATE: &str = "terraform_remote_state";

/// The built-in provider. It manages `terraform_data`, and reads `terraform_remote_state`.
pub struct Builtin {
    schema: Arc<ProviderSchema>,
    data: Block,
    states: Option<Rc<dyn StateReader>>,
}

impl Builtin {
    /// The provider, which has nothing to configure.
    pub fn new() -> Self {
        Self::with_stores(false)
    }

    /// The same, with a choice of whether `terraform_data` has the block `store`.
    pub fn with_stores(has_stores: bool) -> Self {
        let mut data = Block::of_attributes([
            ("id", Attribute::computed(Type::String)),
            ("input", Attribute::optional(Type::Dynamic)),
            ("output", Attribute::computed(Type::Dynamic)),
            ("triggers_replace", Attribute::optional(Type::Dynamic)),
        ]);
        if has_stores {
            data = data.with_block(store::NAME, store::schema());
        }
        let identity = IdentitySchema {
            version: 0,
            ty: Type::object([("id", Type::String)]),
            required_for_import: vec!["id".into()],
        };
        let unversioned = |block| Schema { version: 0, block };
        let schema = ProviderSchema::new(Schema::default())
            .with_resource(Mode::Managed, DATA, unversioned(data.clone()))
            .with_identity(DATA, identity)
            .with_resource(
                Mode::Data,
                REMOTE_STATE,
                unversioned(remote_state::schema()),
            );
        let functions = tfvars::signatures().into_iter();
        let schema = functions.fold(schema, |all, (name, it)| all.with_function(name, it));
        Self {
            schema: Arc::new(schema),
            data,
            states: None,
        }
    }

    /// What `ignore_changes` takes its values from, if `object` has something in its `store`. The
    /// write-only input is null there, which as an argument would ask for the store to be emptied.
    pub fn as_configured(object: &Value) -> Option<Value> {
        object.with_attribute(store::NAME, store::as_configured(object.get(store::NAME)?)?)
    }

    /// Whether `path` leads to the `store` of an object, or into it.
    pub fn is_in_store(path: &Path) -> bool {
        path.starts_with(&Path::attribute(store::NAME))
    }

    /// Lets `terraform_remote_state` work. Without a reader it is refused.
    pub(crate) fn reading(self, states: Option<Rc<dyn StateReader>>) -> Self {
        Self { states, ..self }
    }

    fn reader(&self, mode: Mode, type_name: &str) -> Option<&dyn StateReader> {
        let is_remote_state = mode == Mode::Data && type_name == REMOTE_STATE;
        self.states.as_deref().filter(|_| is_remote_state)
    }
}

impl Default for Builtin {
    fn default() -> Self {
        Self::new()
    }
}

#[async_trait(?Send)]
impl Provider for Builtin {
    fn inner(&self) -> &dyn Provider {
        &crate::Lacking
    }

    async fn manual(&self) -> Result<serde_json::Value, Diagnostics> {
        Ok(manual::manual(&self.schema))
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        Ok(self.schema.clone())
    }

    async fn validate_provider(&self, _config: &Value) -> Complaints {
        Complaints::default()
    }

    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        if let Some(reader) = self.reader(request.mode, request.type_name) {
            let complaint = remote_state::validate(reader, request.config).err();
            return complaint.into_iter().collect();
        }
        if let Err(complaint) = supported(request.mode, request.type_name) {
            return complaint.into();
        }
        let own = ["id", "output"].map(|name| (name, Path::attribute(name)));
        let computed = own
            .into_iter()
            .chain(store::OUTPUTS.map(|name| (name, store::path(name))));
        let is_set = |path: &Path| request.config.at(path).is_some_and(|it| !it.is_null());
        let read_only = |(name, path)| Complaint {
            path: Some(path),
            ..Complaint::error(
                format!("{name:?} attribute is read-only"),
                format!("{DATA} sets it by itself. Remove the argument."),
            )
        };
        computed
            .filter(|(_, path)| is_set(path))
            .map(read_only)
            .collect()
    }

    async fn configure(&self, _config: &Value) -> Complaints {
        Complaints::default()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        self.decode_stored(request).into()
    }

    async fn read(&self, _operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        supported(Mode::Managed, request.type_name)
            .map(|()| request.current.clone())
            .into()
    }

    async fn plan(&self, _operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        self.plan_data(request).into()
    }

    async fn apply(&self, _operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let (object, complaints) = match self.apply_data(request) {
            Ok(object) => (object, Complaints::default()),
            Err(complaint) => (request.prior.clone(), complaint.into()),
        };
        Applied {
            object,
            complaints,
            legacy: false,
            verdict: Verdict::Answered,
        }
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        let data = match request.key {
            ImportKey::Id(id) => Data::of(&Value::object([("id", Value::string(id))])),
            ImportKey::Identity(identity) => Data::of(identity),
        };
        let imported = Imported {
            type_name: DATA.to_owned(),
            object: data.into_object(&self.data),
        };
        supported(Mode::Managed, request.type_name)
            .map(|()| vec![imported])
            .into()
    }

    async fn move_object(&self, request: MoveRequest<'_>) -> Reply<Object> {
        self.convert_null_resource(request).into()
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        match self.reader(Mode::Data, request.type_name) {
            Some(reader) => remote_state::read(reader, operation.address(), request.config)
                .await
                .into(),
            None => Reply::failed(refusal(Mode::Data, request.type_name)),
        }
    }

    fn call_function(
        &self,
        name: &str,
        arguments: &[Value],
        _is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        tfvars::call(name, arguments)
    }
}

fn supported(mode: Mode, type_name: &str) -> Result<(), Complaint> {
    match (mode, type_name) {
        (Mode::Managed, DATA) => Ok(()),
        _ => Err(refusal(mode, type_name)),
    }
}

fn refusal(mode: Mode, type_name: &str) -> Complaint {
    match (mode, type_name) {
        (Mode::Data, REMOTE_STATE) => Complaint::error(
            "Unsupported data source",
            format!("{REMOTE_STATE} has no backend to read from in this run."),
        ),
        _ => SchemaError::UnknownType.complaint(&ProviderSource::builtin(), mode, type_name),
    }
}
