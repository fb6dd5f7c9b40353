//! OpenTofu's `for_each` on a provider, and which of the instances serves what.
//!
//! The graph has one node and one server for the block. That server is only asked for schemas and
//! validation; the node's step starts and configures one more for each key.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{InstanceKey, ProviderConfig, ResourceInstance};
use firma_config::{ProviderBlock, Selector};
use firma_lang::Memo;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Type;
use futures_util::future::join_all;

use crate::eval::{BlockInstance, Frame, Iteration, Place, Run, Stage};
use crate::graph::{Graph, ResourceNode};
use crate::providers::Server;
use crate::walk::Phase;

/// Each instance of a provider is a process.
const MAX_INSTANCES: usize = 500;

/// Does what `phase` does about a provider, for each instance of its block.
pub(crate) async fn attend(
    phase: &impl Phase,
    place: Place<'_>,
    server: &Server,
    block: Option<&ProviderBlock>,
) -> Result<(), Diagnostics> {
    let Some(repeated) = block.filter(|it| it.repetition.has_keys()) else {
        return phase.provider(place, server, block).await;
    };
    let expansion = place.expand(&repeated.repetition)?;
    let place_of = |position| place.clone().within(expansion.iteration(position));
    if place.run.stage == Stage::Validate {
        return phase.provider(place_of(0), server, block).await;
    }
    if expansion.len() > MAX_INSTANCES {
        let detail =
            format!("Each is a process, and firma's limit is {MAX_INSTANCES} for one block.");
        let error = Diagnostic::error("Too many provider instances", detail);
        return Err(error.at(&repeated.span).into());
    }
    let addresses = expansion.keys().map(|key| server.address.with_key(key));
    let instances = place
        .run
        .engine
        .providers
        .serve(addresses.collect())
        .await?;
    let attended = instances.values().filter_map(|instance| {
        let position = expansion.position(instance.address.key.as_ref())?;
        Some(phase.provider(place_of(position), instance, block))
    });
    let errors = join_all(attended).await.into_iter().filter_map(Result::err);
    let errors: Diagnostics = errors.flatten().collect();
    server.instances.replace(Some(instances));
    errors.into_result(())
}

impl Server {
    /// The server of the instance with `key`; itself if its block has no `for_each`, or if that has
    /// not been evaluated yet.
    pub(crate) fn instance(self: &Rc<Self>, key: Option<InstanceKey>) -> Option<Rc<Self>> {
        match &*self.instances.borrow() {
            Some(instances) => instances.get(&self.address.with_key(key)).cloned(),
            None => Some(self.clone()),
        }
    }
}

impl ResourceNode {
    /// Who manages its object that `stored` last wrote, unless its instance is declared and says.
    ///
    /// A key comes from `each`, so that of an instance which is gone is only in the state.
    pub(crate) fn manager(&self, stored: &ProviderConfig) -> ProviderConfig {
        match self.selector.is_some() || stored.key.is_some() {
            true => stored.canonical(),
            false => self.server.address.clone(),
        }
    }

    /// The server of one of its declared instances.
    pub(crate) fn server_of(&self, run: &Run<'_>, address: &ResourceInstance) -> Rc<Server> {
        let found = (self.selector.as_ref()).and_then(|_| BlockInstance::of(run, address));
        let chosen =
            found.and_then(|(block, position)| block.group.servers.get()?.get(position).cloned());
        chosen.unwrap_or_else(|| self.server.clone())
    }
}

impl Graph {
    /// The server of `provider`, by which `address` was stored or planned.
    pub(crate) fn server_for(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
    ) -> Result<Rc<Server>, Diagnostic> {
        let absent = |summary: &str, subject: String, hint: &str| {
            let detail = format!(
                "{subject} is in the state, and only {provider} can read or delete it, \
                 but that configuration has been removed."
            );
            Diagnostic::error(summary, detail).hint(hint)
        };
        let Some((node, server)) = self.provider(&provider.canonical()) else {
            let hint = "Put the provider block back until the resource has been destroyed.";
            let subject = address.abs_resource().to_string();
            return Err(absent("Provider configuration not present", subject, hint));
        };
        let has_keys = matches!(&self.node(*node).kind,
            crate::graph::Kind::Provider(_, Some(block)) if block.repetition.has_keys());
        let instance = server.instance(provider.key.clone());
        instance
            .filter(|_| has_keys == provider.key.is_some())
            .ok_or_else(|| {
                let hint =
                    "Keep that instance of the provider until the object has been destroyed.";
                absent("Provider instance not present", address.to_string(), hint)
            })
    }
}

impl BlockInstance {
    /// Evaluates the key of the provider for each instance, if the block or its module has one.
    pub(crate) fn choose_servers(&self, run: &Run<'_>) -> Result<(), Diagnostics> {
        let resource = run.graph.resource(self.resource);
        let Some(selector) = &resource.selector else {
            return Ok(());
        };
        let (memo, size) = (Memo::default(), self.group.expansion.len());
        let choose = |position| {
            let place = place_of_call(run, &self.frame, selector, &memo);
            let place = place.unwrap_or_else(|| self.place(run, position));
            choose(&place, selector, &resource.server)
        };
        let servers = (0..size).map(choose).collect::<Result<_, _>>()?;
        self.group.servers.get_or_init(|| servers);
        Ok(())
    }
}

/// Where the arguments are evaluated of the call above `frame` that has the key.
fn place_of_call<'a>(
    run: &'a Run<'a>,
    frame: &'a Frame,
    selector: &Selector,
    memo: &'a Memo,
) -> Option<Place<'a>> {
    let called = frame.enclosing(run.graph.module_at(selector.call.as_ref()?)?)?;
    let iteration = called.iteration.get().cloned().unwrap_or(Iteration::None);
    Some(Place::new(run, called.parent.as_deref()?, memo).within(iteration))
}

fn choose(
    place: &Place<'_>,
    selector: &Selector,
    server: &Rc<Server>,
) -> Result<Rc<Server>, Diagnostics> {
    const INVALID: &str = "Invalid provider instance key";
    let error = |summary: &str, detail: String| {
        let error = Diagnostic::error(summary, detail).at(&selector.key.span);
        Err(place.showing(&selector.key, error).into())
    };
    let value = place.typed(&selector.key, &Type::String, INVALID)?;
    let key: Arc<str> = match value.as_shared_str() {
        _ if value.is_marked() => {
            return error(
                INVALID,
                "It is stored, so it cannot be sensitive or ephemeral.".into(),
            );
        }
        _ if place.run.stage == Stage::Validate => return Ok(server.clone()),
        None => return error(INVALID, "It is not known until apply.".into()),
        Some(key) => key.clone(),
    };
    let detail = format!("The for_each of {} has no key {key:?}.", server.address);
    match server.instance(Some(InstanceKey::Str(key))) {
        Some(instance) => Ok(instance),
        None => error("Provider instance not present", detail),
    }
}
