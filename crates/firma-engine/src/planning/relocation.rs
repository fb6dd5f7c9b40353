//! Moves the objects of a state, and has providers convert those that get another type or provider.
//!
//! Conversions are made one by one, before any other call.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderSource, ResourceInstance};
use firma_state::{InstanceState, State};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::moves::Moves;
use crate::objects::{Instance, RegistryNames, storage};
use crate::pass::Pass;
use crate::plan::PlanOptions;
use crate::schedule::NoSlot;

/// Moves the objects of `state`, and returns the old address of each new one.
pub(super) async fn relocate(
    pass: &Pass<'_>,
    moves: &Moves<'_>,
    state: &mut State,
    options: &PlanOptions,
    diagnostics: &mut Diagnostics,
) -> Option<BTreeMap<ResourceInstance, ResourceInstance>> {
    diagnostics.take(check_settled(moves, options))?;
    let stored = (!moves.is_empty()).then(|| state.clone());
    let origins = moves.apply(state, diagnostics);
    if let Some(stored) = stored {
        let converted = convert(pass, &stored, &origins, state).await;
        diagnostics.extend(pass.eval.take_diagnostics());
        diagnostics.take(converted)?;
    }
    Some(origins)
}

/// Only the type that sent a write can find out what came of it.
fn check_settled(moves: &Moves<'_>, options: &PlanOptions) -> Result<(), Diagnostics> {
    let errors = options.unsettled.iter().filter_map(|(from, _)| {
        let to = moves.destination(from);
        let detail =
            format!("An earlier run left a write to {from} open, and {to} has another type.");
        let error = Diagnostic::error("Cannot move an object whose write is in doubt", detail)
            .hint("Apply once with the old block, and then make the move.");
        (to.resource.type_name != from.resource.type_name).then_some(error)
    });
    errors.collect::<Diagnostics>().into_result(())
}

/// `state` is `stored` after the moves, and `origins` has the old address of each new one.
async fn convert(
    pass: &Pass<'_>,
    stored: &State,
    origins: &BTreeMap<ResourceInstance, ResourceInstance>,
    state: &mut State,
) -> Result<(), Diagnostics> {
    let (registries, mut errors) = (RegistryNames::of(stored), Diagnostics::new());
    for (to, from) in origins {
        let Some((provider, objects)) = stored.provider(from).zip(state.instance(to)) else {
            continue;
        };
        let (source, resource) = (
            provider.source.canonical(),
            pass.graph.resource_at(&to.config()),
        );
        let changes_provider = resource.is_some_and(|it| it.server.address.source != source);
        let changes_type = to.resource.type_name != from.resource.type_name;
        if !changes_type && (!changes_provider || to.abs_resource() == from.abs_resource()) {
            continue;
        }
        match resource {
            // A data source is read anew.
            _ if to.resource.mode == Mode::Data => drop(state.remove_instance(to)),
            None => errors.push(undeclared(from, to)),
            Some(resource) => {
                let instance = Instance::declared(pass, resource, to.clone(), &NoSlot);
                if let Some(objects) =
                    errors.take(convert_all(&instance, from, &source, objects).await)
                {
                    state.set_instance(
                        to,
                        &registries.as_stored(&instance.server.address),
                        objects,
                    );
                }
            }
        }
    }
    errors.into_result(())
}

fn undeclared(from: &ResourceInstance, to: &ResourceInstance) -> Diagnostic {
    let detail = format!("{from} is moved to {to}, which has another type and no block.");
    Diagnostic::error("Cannot move to an undeclared resource", detail)
        .hint("Declare that resource, or remove the moved block.")
}

async fn convert_all(
    instance: &Instance<'_>,
    from: &ResourceInstance,
    source: &ProviderSource,
    objects: &InstanceState,
) -> Result<InstanceState, Diagnostics> {
    let mut objects = objects.clone();
    for object in (objects.current.iter_mut()).chain(objects.deposed.values_mut()) {
        *object = storage::convert(instance, from, source, object)
            .await?
            .into();
    }
    Ok(objects)
}
