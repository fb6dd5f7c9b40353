//! Has providers convert the objects that `moved` blocks give another type or another provider.
//!
//! Conversions are made one by one, before any other call.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderSource, ResourceInstance};
use firma_provider::MoveRequest;
use firma_state::{InstanceState, State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::eval::Run;
use crate::instance::Instance;
use crate::moves::Moves;
use crate::planning::Request;
use crate::slot::NoSlot;
use crate::stored::{Spelling, raw};

/// Only the type that sent a write can find out what came of it.
pub(super) fn check_settled(moves: &Moves<'_>, options: &Request) -> Result<(), Diagnostics> {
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
pub(super) async fn convert(
    run: &Run<'_>,
    stored: &State,
    origins: &BTreeMap<ResourceInstance, ResourceInstance>,
    state: &mut State,
) -> Result<(), Diagnostics> {
    let (spelling, mut errors) = (Spelling::of(stored), Diagnostics::new());
    for (to, from) in origins {
        let Some((provider, objects)) = stored.provider(from).zip(state.instance(to)) else {
            continue;
        };
        let (source, resource) = (
            provider.source.canonical(),
            run.graph.resource_at(&to.config()),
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
                let instance = Instance::declared(run, resource, to.clone(), &NoSlot);
                if let Some(objects) = errors.take(instance.convert(from, &source, objects).await) {
                    state.set_instance(to, &spelling.spell(&instance.server.address), objects);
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

impl Instance<'_> {
    async fn convert(
        &self,
        from: &ResourceInstance,
        source: &ProviderSource,
        objects: &InstanceState,
    ) -> Result<InstanceState, Diagnostics> {
        let mut objects = objects.clone();
        for object in objects
            .current
            .iter_mut()
            .chain(objects.deposed.values_mut())
        {
            *object = self.convert_one(from, source, object).await?.into();
        }
        Ok(objects)
    }

    async fn convert_one(
        &self,
        from: &ResourceInstance,
        source: &ProviderSource,
        stored: &StoredObject,
    ) -> Result<StoredObject, Diagnostics> {
        let request = MoveRequest {
            type_name: self.type_name(),
            source,
            stored: raw(&from.resource.type_name, stored),
        };
        let object = self.accept(self.client().move_object(request).await)?;
        if object.value.is_null() || !object.value.is_wholly_known() {
            let detail = format!("The provider did not return a whole object for that of {from}.");
            return Err(self.error("Provider returned invalid value", detail).into());
        }
        Ok(self.restore(&self.known(object, &stored.sensitive_paths), stored)?)
    }
}
