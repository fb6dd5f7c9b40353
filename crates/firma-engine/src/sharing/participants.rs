//! Resources, instances and actions in the terms of ownership.

use firma_config::IgnoreChanges;
use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_converge::ownership::{Fate, Ledger, Ownership, Participant};
use firma_syntax::Diagnostics;

use crate::graph::{Graph, ResourceNode};
use crate::objects::Instance;
use crate::plan::Action;

/// Whether the type of `resource` takes part in any collection.
pub(super) fn takes_part(ownership: &Ownership, resource: &ResourceNode) -> bool {
    let (name, source) = (&resource.address.resource, &resource.server.address.source);
    name.mode == Mode::Managed
        && ownership.concerns(source, &name.type_name, &resource.schema.block)
}

/// An instance of `resource`, without what its `ignore_changes` leaves to others.
pub(super) fn of_block(
    ownership: &Ownership,
    resource: &ResourceNode,
    address: &ResourceInstance,
    provider: &ProviderConfig,
) -> Option<Participant> {
    let participant = ownership.participant(address, provider, &resource.schema.block)?;
    Some(match &resource.block.lifecycle.ignore_changes {
        IgnoreChanges::Paths(paths) if paths.is_empty() => participant,
        ignored => participant.ignoring(|name| ignored.covers(name)),
    })
}

/// An instance of the state, whose block may be gone.
pub(super) fn of_stored(
    ownership: &Ownership,
    graph: &Graph,
    address: &ResourceInstance,
    provider: &ProviderConfig,
) -> Option<Participant> {
    if let Some(resource) = graph.resource_at(&address.config()) {
        return of_block(ownership, resource, address, &resource.manager(provider));
    }
    let (_, server) = graph.provider(&provider.canonical())?;
    let schema = server.schema_of(&address.resource).ok()?;
    ownership.participant(address, &provider.canonical(), &schema.block)
}

/// `instance`, if it takes part in a collection and convergence is on.
pub(super) fn of(instance: &Instance<'_>) -> Option<Participant> {
    let ownership = instance.pass.settings.ownership.as_deref()?;
    match instance.resource {
        Some(it) => of_block(ownership, it, &instance.address, &instance.server.address),
        None => whole(instance),
    }
}

/// Like [`of`], for a create or a deletion, which `ignore_changes` does not restrain.
pub(super) fn whole(instance: &Instance<'_>) -> Option<Participant> {
    let ownership = instance.pass.settings.ownership.as_deref()?;
    let (address, provider) = (&instance.address, &instance.server.address);
    let participant = ownership.participant(address, provider, instance.layout())?;
    Some(participant.deposed(instance.deposed.is_some()))
}

pub(super) fn fate(action: Action) -> Fate {
    match action {
        Action::Create => Fate::Arrives,
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::CreateThenForget => {
            Fate::Replaced
        }
        Action::Delete | Action::Forget => Fate::Leaves,
        Action::NoOp | Action::Read | Action::Update => Fate::Stays,
    }
}

/// The warnings about blocks that manage one collection, each at the block of its owner.
pub(super) fn overlaps(graph: &Graph, ledger: &Ledger) -> Diagnostics {
    let warnings = ledger.overlaps().into_iter().map(|overlap| {
        let mut warning = overlap.warning();
        let resource = graph.resource_at(&overlap.owner().config());
        warning.span = resource.map(|it| it.block.span.clone());
        warning
    });
    warnings.collect()
}
