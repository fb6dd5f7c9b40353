//! The schemas of one provider.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use firma_config::address::{Mode, ProviderSource};
use firma_lang::provided::Signature;
use firma_value::Type;
use firma_value::schema::Schema;

use crate::Complaint;

type Decoded = Result<Arc<Schema>, String>;
type LazySchema = LazyLock<Decoded, Box<dyn FnOnce() -> Decoded + Send>>;

fn lazy(decode: impl FnOnce() -> Result<Schema, String> + Send + 'static) -> LazySchema {
    LazyLock::new(Box::new(|| decode().map(Arc::new)))
}

/// The schemas of one provider. A run uses few of a large provider's thousands of types, so each
/// is decoded when it is first asked for.
pub struct ProviderSchema {
    provider: Arc<Schema>,
    provider_meta: Option<Arc<Schema>>,
    types: BTreeMap<Mode, BTreeMap<String, LazySchema>>,
    functions: BTreeMap<String, Arc<Signature>>,
    identities: BTreeMap<String, IdentitySchema>,
}

/// Why a type has no schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    /// The provider has no such type.
    #[error("the provider has no such type")]
    UnknownType,
    /// The provider's description of the type makes no sense.
    #[error("the provider's schema is malformed: {0}")]
    Malformed(String),
}

impl SchemaError {
    pub(crate) fn complaint(
        &self,
        source: &ProviderSource,
        mode: Mode,
        type_name: &str,
    ) -> Complaint {
        Complaint::error(
            format!("Invalid {}", mode.type_noun()),
            format!("{type_name:?} cannot be used with {source}: {self}."),
        )
    }
}

/// The attributes that identify an object of one type for all its life.
#[derive(Clone, Debug)]
pub struct IdentitySchema {
    /// Rises when stored identities need an upgrade.
    pub version: u64,
    /// The object type of an identity.
    pub ty: Type,
    /// The attributes without which an import cannot find the object.
    pub required_for_import: Vec<Arc<str>>,
}

impl ProviderSchema {
    /// A provider with this schema for its `provider` block, and no types yet.
    pub fn new(provider: Schema) -> Self {
        Self {
            provider: Arc::new(provider),
            provider_meta: None,
            types: BTreeMap::new(),
            functions: BTreeMap::new(),
            identities: BTreeMap::new(),
        }
    }

    /// Adds the schema of `provider_meta` blocks.
    pub(crate) fn with_provider_meta(mut self, schema: Schema) -> Self {
        self.provider_meta = Some(Arc::new(schema));
        self
    }

    /// Adds a resource type or a data source.
    pub fn with_resource(self, mode: Mode, type_name: impl Into<String>, schema: Schema) -> Self {
        self.with_lazy_resource(mode, type_name.into(), || Ok(schema))
    }

    pub(crate) fn with_lazy_resource(
        mut self,
        mode: Mode,
        type_name: String,
        decode: impl FnOnce() -> Result<Schema, String> + Send + 'static,
    ) -> Self {
        let types = self.types.entry(mode).or_default();
        types.insert(type_name, lazy(decode));
        self
    }

    /// Adds the identity schema of a resource type.
    pub fn with_identity(mut self, type_name: impl Into<String>, schema: IdentitySchema) -> Self {
        self.identities.insert(type_name.into(), schema);
        self
    }

    /// The schema of the `provider` block.
    pub fn provider(&self) -> &Arc<Schema> {
        &self.provider
    }

    /// The schema of `provider_meta` blocks, if the provider takes them.
    pub fn provider_meta(&self) -> Option<&Arc<Schema>> {
        self.provider_meta.as_ref()
    }

    /// The schema of a type of any mode.
    pub fn resource(&self, mode: Mode, type_name: &str) -> Result<&Arc<Schema>, SchemaError> {
        let lazy = (self.types.get(&mode))
            .and_then(|types| types.get(type_name))
            .ok_or(SchemaError::UnknownType)?;
        lazy.as_ref()
            .map_err(|reason| SchemaError::Malformed(reason.clone()))
    }

    /// The names of all types of one mode, in order.
    pub fn type_names(&self, mode: Mode) -> impl Iterator<Item = &str> {
        let types = self.types.get(&mode).into_iter();
        types.flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// The identity schema of a resource type, if it has one.
    pub fn identity(&self, type_name: &str) -> Option<&IdentitySchema> {
        self.identities.get(type_name)
    }

    /// Adds a function.
    pub(crate) fn with_function(mut self, name: impl Into<String>, signature: Signature) -> Self {
        self.functions.insert(name.into(), Arc::new(signature));
        self
    }

    /// The provider's functions, by name.
    pub fn functions(&self) -> &BTreeMap<String, Arc<Signature>> {
        &self.functions
    }
}
