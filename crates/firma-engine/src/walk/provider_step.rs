//! The step of a provider configuration.
//!
//! With OpenTofu's `for_each`, the graph has one node and one server for the block. That server is
//! only asked for schemas and validation; the step starts one more for each key.

use firma_syntax::{Diagnostic, Diagnostics};
use futures_util::future::join_all;

use super::{Phase, ProviderUse, Walk};
use crate::eval::Flaw;
use crate::graph::{Dormant, NodeId};
use crate::objects::DeclaredProvider;

/// Each instance of a provider is a process.
const MAX_INSTANCES: usize = 500;

/// Does what `phase` does about a provider, for each instance of its block.
///
/// A live walk comes to a provider only if something needs it. Any other comes to all.
pub(super) async fn attend<P: Phase>(
    walk: &Walk<'_, P>,
    phase: &P,
    node: NodeId,
    provider: DeclaredProvider<'_>,
) -> Result<(), Diagnostics> {
    let (pass, module) = (provider.pass, provider.scope.frame.module);
    let linked = (provider.block).map_or(Ok(()), |it| pass.graph.wake(module, &it.span));
    if P::IS_LIVE || !pass.graph.is_unused_provider(node) {
        linked?;
        return attend_instances(walk, phase, node, provider).await;
    }
    if linked.is_ok()
        && let Err(errors) = attend_instances(walk, phase, node, provider).await
    {
        (pass.eval).report(errors.into_iter().map(|it| Dormant::Provider.excuse(it)));
    }
    Ok(())
}

async fn attend_instances<P: Phase>(
    walk: &Walk<'_, P>,
    phase: &P,
    node: NodeId,
    provider: DeclaredProvider<'_>,
) -> Result<(), Diagnostics> {
    let (pass, server, frame) = (provider.pass, provider.server, provider.scope.frame);
    if walk.obstacle(frame, node).is_some() {
        return Ok(());
    }
    let Some(repeated) = provider.block.filter(|it| it.repetition.has_keys()) else {
        return ready(walk, phase, node, provider).await;
    };
    let expansion = match provider.scope.expand(&repeated.repetition) {
        Err(Flaw::Unknown(errors)) => {
            return phase.postpone(walk, (frame, node), &repeated.repetition, errors);
        }
        expansion => expansion?,
    };
    let instance_at = |position, server| DeclaredProvider {
        scope: provider.scope.clone().within(expansion.iteration(position)),
        server,
        ..provider
    };
    if pass.eval.terms.for_any_inputs {
        return ready(walk, phase, node, instance_at(0, server)).await;
    }
    if expansion.len() > MAX_INSTANCES {
        let detail =
            format!("Each is a process, and firma's limit is {MAX_INSTANCES} for one block.");
        let error = Diagnostic::error("Too many provider instances", detail);
        return Err(error.at(&repeated.span).into());
    }
    let addresses = expansion.keys().map(|key| server.address.with_key(key));
    let instances = pass.context.providers.serve(addresses.collect()).await?;
    let attended = instances.values().filter_map(|instance| {
        let position = expansion.position(instance.address.key.as_ref())?;
        Some(ready(walk, phase, node, instance_at(position, instance)))
    });
    let errors = join_all(attended).await.into_iter().filter_map(Result::err);
    let errors: Diagnostics = errors.flatten().collect();
    server.set_instances(instances);
    errors.into_result(())
}

async fn ready<P: Phase>(
    walk: &Walk<'_, P>,
    phase: &P,
    node: NodeId,
    provider: DeclaredProvider<'_>,
) -> Result<(), Diagnostics> {
    let pass = provider.pass;
    match phase.use_of(pass.graph, provider.server) {
        ProviderUse::Configure => phase.configure(walk, node, &provider).await?,
        // A module on its own may leave the provider's configuration to its caller.
        ProviderUse::Check if provider.block.is_some_and(|it| !it.body.is_empty()) => {
            match provider.check().await {
                Err(errors) if pass.graph.is_unused_provider(node) => return Err(errors),
                checked => pass.eval.report(checked.err().unwrap_or_default()),
            }
        }
        ProviderUse::Check | ProviderUse::None => {}
    }
    Ok(())
}
