//! Aliases of a provider that may turn out to have no instance. Each would cost a process, so it is
//! configured only when an instance needs it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_syntax::Diagnostics;
use firma_value::Value;
use tokio::sync::OnceCell;

use super::worksheet::Worksheet;
use crate::graph::{Graph, Kind, NodeId};
use crate::objects::{DeclaredProvider, Instance, Setup};

pub(super) struct Dormancy {
    /// The configurations that stored objects, ephemeral resources or actions need.
    needed: BTreeSet<ProviderConfig>,
    sleepers: RefCell<BTreeMap<ProviderConfig, Rc<Sleeper>>>,
}

struct Sleeper {
    node: NodeId,
    config: Value,
    woken: OnceCell<Result<(), Diagnostics>>,
}

impl Dormancy {
    pub(super) fn new(graph: &Graph, stored: &BTreeMap<ResourceInstance, ProviderConfig>) -> Self {
        let of_aliases = stored
            .iter()
            .map(|(it, by)| graph.manager_of(it, by))
            .filter(|it| it.alias.is_some());
        let others = (graph.resources())
            .filter(|it| !matches!(it.address.resource.mode, Mode::Managed | Mode::Data));
        Self {
            needed: of_aliases
                .chain(others.map(|it| it.server.address.clone()))
                .collect(),
            sleepers: RefCell::default(),
        }
    }

    /// Whether `provider` is left unconfigured for now. One that rests on a change is not, since its
    /// refusal may mean that it has to wait.
    pub(super) async fn put_off(
        &self,
        sheet: &Worksheet<'_>,
        node: NodeId,
        provider: &DeclaredProvider<'_>,
    ) -> Result<bool, Diagnostics> {
        let (graph, address) = (provider.pass.graph, &provider.server.address);
        let is_pending =
            |it| (sheet.decisions.borrow()).is_pending(graph, it, provider.scope.frame);
        if address.alias.is_none()
            || provider.pass.settings.test.is_some()
            || self.needed.contains(address)
            || self.needed.contains(&address.with_key(None))
            || graph.behind_provider(node).into_iter().any(is_pending)
        {
            return Ok(false);
        }
        let (config, woken) = (provider.decode()?, OnceCell::new());
        let is_known = config.is_wholly_known();
        if is_known {
            // Even one that is configured already, since the sleeper's own process must not start.
            let checker = graph.any_server(&address.source).unwrap_or(provider.server);
            provider.setup().check(checker, &config).await?;
            let sleeper = Rc::new(Sleeper {
                node,
                config,
                woken,
            });
            self.sleepers.borrow_mut().insert(address.clone(), sleeper);
        }
        Ok(is_known)
    }

    /// Configures the provider of `instance`, if that has been put off.
    pub(super) async fn wake(
        &self,
        sheet: &Worksheet<'_>,
        instance: &Instance<'_>,
    ) -> Result<(), Diagnostics> {
        let (pass, server) = (instance.pass, &*instance.server);
        let Some(sleeper) = self.sleepers.borrow().get(&server.address).cloned() else {
            return Ok(());
        };
        let block = match &pass.graph.node(sleeper.node).kind {
            Kind::Provider(_, block) => block.as_deref(),
            _ => None,
        };
        let setup = Setup {
            pass,
            server,
            block,
        };
        let configure = || Box::pin(setup.configure(sleeper.config.clone(), sheet.request.defers));
        sleeper.woken.get_or_init(configure).await.clone()
    }
}
