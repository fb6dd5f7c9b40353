//! The providers of a run: one for each configuration, kept from validation to apply.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::ProviderBlock;
use firma_config::address::{Mode, ProviderConfig, ProviderSource, Resource};
use firma_lang::locate;
use firma_provider::{Complaint, Complaints, Factory, Provider, ProviderSchema, SchemaError};
use firma_syntax::{Body, Diagnostic, Diagnostics, Span};
use firma_value::schema::{Block, Schema};
use firma_value::{Marks, Value};
use futures_util::future::join_all;

use crate::eval::{Answers, Place};

/// The provider that serves one configuration.
pub(crate) struct Server {
    pub(crate) address: ProviderConfig,
    pub(crate) provider: Rc<dyn Provider>,
    pub(crate) schema: Arc<ProviderSchema>,
    pub(crate) answers: Answers,
    /// The servers of its instances, once the `for_each` of its block has been evaluated.
    pub(crate) instances: RefCell<Option<BTreeMap<ProviderConfig, Rc<Server>>>>,
    /// What it was last configured with.
    configured: RefCell<Option<Value>>,
}

impl Server {
    /// The schema of the type of `resource`.
    pub(crate) fn schema_of(&self, resource: &Resource) -> Result<Arc<Schema>, Diagnostic> {
        let found = self.schema.resource(resource.mode, &resource.type_name);
        found.cloned().map_err(|error| match error {
            SchemaError::UnknownType => self.unknown_type(resource),
            SchemaError::Malformed(_) => {
                let detail = format!("{:?} cannot be used: {error}.", resource.type_name);
                Diagnostic::error("Invalid provider schema", detail)
            }
        })
    }

    /// What it was last configured with, if it has been.
    pub(crate) fn configuration(&self) -> Option<Value> {
        self.configured.borrow().clone()
    }

    /// Evaluates and checks the provider's block. With none, its configuration is empty.
    pub(crate) async fn check(
        &self,
        place: &Place<'_>,
        block: Option<&ProviderBlock>,
    ) -> Result<Value, Diagnostics> {
        let config = self.decode(place, block)?;
        let complaints = self.provider.validate_provider(&config).await;
        place.run.sift(self.placed(place, &complaints, block))?;
        Ok(config)
    }

    /// Configures the provider, unless it already has the configuration that `block` gives.
    pub(crate) async fn configure(
        &self,
        place: &Place<'_>,
        block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        if *self.configured.borrow() == Some(self.decode(place, block)?) {
            return Ok(());
        }
        let config = self.check(place, block).await?;
        let complaints = self.provider.configure(&config).await;
        place.run.sift(self.placed(place, &complaints, block))?;
        self.configured.replace(Some(config));
        Ok(())
    }

    fn decode(
        &self,
        place: &Place<'_>,
        block: Option<&ProviderBlock>,
    ) -> Result<Value, Diagnostics> {
        let schema = &self.schema.provider().block;
        let given = (place.run.engine.harness.as_ref())
            .and_then(|it| it.configuration(&self.address, schema));
        if let Some(config) = given.or_else(|| Some(place.decode(&block?.body, schema))) {
            let config = config?;
            let secrets = &place.run.engine.secrets;
            secrets.ephemeral.note(&config, Marks::EPHEMERAL);
            (secrets.credentials).note(&schema.mark_sensitive(&config), Marks::SENSITIVE);
            place.run.engine.observer.confide(&config, Some(schema));
            return Ok(config.unmarked());
        }
        let attributes = schema.attributes().iter().filter(|(_, it)| it.required);
        let blocks = schema.blocks().iter().filter(|(_, it)| it.min_items > 0);
        let required = attributes
            .map(|(name, _)| &**name)
            .chain(blocks.map(|(name, _)| &**name));
        let required: Vec<_> = required.collect();
        if required.is_empty() {
            return Ok(schema.empty_value());
        }
        let (source, required) = (&self.address.source, required.join(", "));
        let detail = format!("The provider {source} has no block, but requires: {required}.");
        let hint = format!("Add a provider {:?} block to the root module.", source.name);
        Err(Diagnostic::error("Invalid provider configuration", detail)
            .hint(hint)
            .into())
    }

    fn placed(
        &self,
        place: &Place<'_>,
        complaints: &Complaints,
        block: Option<&ProviderBlock>,
    ) -> Diagnostics {
        let source = block.map(|it| (&it.body, &it.span));
        let schema = &self.schema.provider().block;
        let secrets = &place.run.engine.secrets;
        let said = complaints.iter().map(|it| placed(it, source, schema));
        said.map(|it| secrets.hide_in(it).about(&self.address))
            .collect()
    }

    fn unknown_type(&self, resource: &Resource) -> Diagnostic {
        let (name, source) = (&resource.type_name, self.address.source.short());
        let kind = resource.mode.type_noun();
        let mut modes = [Mode::Managed, Mode::Data, Mode::Ephemeral, Mode::Action].into_iter();
        let detail = format!("The provider {source} has no {kind} named {name:?}.");
        let error = Diagnostic::error(format!("Invalid {kind}"), detail);
        if let Some(other) = modes.find(|it| self.schema.resource(*it, name).is_ok()) {
            error.hint(format!(
                "That name is used in a {:?} block.",
                other.keyword()
            ))
        } else {
            error
                .hint("Check the name, and the version of the provider.")
                .suggesting(name, self.schema.type_names(resource.mode))
        }
    }
}

/// A complaint as a diagnostic that points at its attribute in a block's body, or else at the
/// block's header.
pub(crate) fn placed(
    complaint: &Complaint,
    source: Option<(&Body, &Span)>,
    schema: &Block,
) -> Diagnostic {
    let mut diagnostic = complaint.to_diagnostic();
    diagnostic.span = source.map(|(body, header)| {
        let exact = complaint
            .path
            .as_ref()
            .and_then(|path| locate(body, schema, path));
        exact.unwrap_or_else(|| header.clone())
    });
    diagnostic
}

/// Starts providers, and keeps them until the run ends.
pub(crate) struct Providers {
    factory: Rc<dyn Factory>,
    pub(crate) harness: Option<Rc<dyn crate::TestHooks>>,
    servers: RefCell<BTreeMap<ProviderConfig, Rc<Server>>>,
}

impl Providers {
    pub(crate) fn new(factory: Rc<dyn Factory>) -> Self {
        let servers = RefCell::default();
        Self {
            factory,
            harness: None,
            servers,
        }
    }

    /// A server for each of `wanted`, whose sources are canonical.
    pub(crate) async fn serve(
        &self,
        wanted: BTreeSet<ProviderConfig>,
    ) -> Result<BTreeMap<ProviderConfig, Rc<Server>>, Diagnostics> {
        let mut errors = Diagnostics::new();
        let started = join_all(wanted.into_iter().map(|address| self.server(address))).await;
        let servers = started.into_iter().filter_map(|server| errors.take(server));
        let servers = servers
            .map(|server| (server.address.clone(), server))
            .collect();
        errors.into_result(servers)
    }

    async fn server(&self, address: ProviderConfig) -> Result<Rc<Server>, Diagnostics> {
        if let Some(server) = self.servers.borrow().get(&address) {
            return Ok(server.clone());
        }
        let mut provider = self.factory.start(&address.source).await?;
        if let Some(harness) = &self.harness {
            provider = harness.provider(&address, provider);
        }
        let schema = match provider.schema().await {
            Ok(schema) => schema,
            Err(errors) => {
                provider.close().await;
                return Err(errors);
            }
        };
        let server = Rc::new(Server {
            address: address.clone(),
            provider,
            schema,
            answers: Answers::default(),
            instances: RefCell::default(),
            configured: RefCell::default(),
        });
        self.servers.borrow_mut().insert(address, server.clone());
        Ok(server)
    }

    /// The schemas of all that have been served so far.
    pub(crate) fn schemas(&self) -> Schemas {
        let servers = self.servers.borrow();
        let entry = |server: &Rc<Server>| (server.address.source.clone(), server.schema.clone());
        Schemas(servers.values().map(entry).collect())
    }

    /// A provider that will not stop is no different from one that is slow to.
    pub(crate) async fn stop(&self) {
        let servers = Vec::from_iter(self.servers.borrow().values().cloned());
        join_all(servers.iter().map(|server| server.provider.stop())).await;
    }

    pub(crate) async fn close(&self) {
        let servers = self.servers.take();
        join_all(servers.values().map(|server| server.provider.close())).await;
    }
}

/// The schemas of a run's providers.
#[derive(Clone, Default)]
pub struct Schemas(BTreeMap<ProviderSource, Arc<ProviderSchema>>);

impl Schemas {
    /// The schema of a provider's own configuration.
    pub fn provider(&self, source: &ProviderSource) -> Option<&Arc<Schema>> {
        Some(self.0.get(&source.canonical())?.provider())
    }

    /// The schema of the type of `resource`, under any spelling of `source`.
    pub fn get(&self, source: &ProviderSource, resource: &Resource) -> Option<&Arc<Schema>> {
        let provider = self.0.get(&source.canonical())?;
        provider.resource(resource.mode, &resource.type_name).ok()
    }
}

impl FromIterator<(ProviderSource, Arc<ProviderSchema>)> for Schemas {
    fn from_iter<I: IntoIterator<Item = (ProviderSource, Arc<ProviderSchema>)>>(all: I) -> Self {
        Self(all.into_iter().collect())
    }
}
