//! Starts one provider for each configuration, and keeps it from validation to apply.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{ProviderConfig, ProviderSource, Resource};
use firma_provider::{Factory, ProviderSchema};
use firma_syntax::Diagnostics;
use firma_value::schema::Schema;
use futures_util::future::join_all;

use super::server::{Server, Servers};
use super::test_hooks::TestHooks;

/// Starts providers, and keeps them until the run ends.
pub(crate) struct Providers {
    factory: Rc<dyn Factory>,
    test: Option<Rc<dyn TestHooks>>,
    servers: RefCell<Servers>,
}

impl Providers {
    pub(crate) fn new(factory: Rc<dyn Factory>, test: Option<Rc<dyn TestHooks>>) -> Self {
        Self {
            factory,
            test,
            servers: RefCell::default(),
        }
    }

    /// A server for each of `wanted`, whose sources are canonical.
    pub(crate) async fn serve(
        &self,
        wanted: BTreeSet<ProviderConfig>,
    ) -> Result<Servers, Diagnostics> {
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
        if let Some(test) = &self.test {
            provider = test.provider(&address, provider);
        }
        let schema = match provider.schema().await {
            Ok(schema) => schema,
            Err(errors) => {
                provider.close().await;
                return Err(errors);
            }
        };
        let server = Rc::new(Server::new(address.clone(), provider, schema));
        self.servers.borrow_mut().insert(address, server.clone());
        Ok(server)
    }

    /// The schemas of all that have been served so far.
    pub(crate) fn schemas(&self) -> Schemas {
        let servers = self.servers.borrow();
        let entry = |server: &Rc<Server>| (server.address.source.clone(), server.schema.clone());
        Schemas(servers.values().map(entry).collect())
    }

    /// Resets those that something has waited for. Kubernetes' would never look for a kind again
    /// that it has once missed.
    pub(crate) async fn reset_refusers(&self) {
        let mut servers = Vec::from_iter(self.servers.borrow().values().cloned());
        servers.retain(|it| it.has_refused());
        join_all(servers.iter().map(|server| server.reset())).await;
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
