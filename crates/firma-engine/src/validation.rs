//! Checks a configuration with one unknown instance for each block, and no provider configured.

use firma_config::address::Mode;
use firma_config::{IgnoreChanges, ProviderBlock, Subject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Marks;
use firma_value::schema::Member;

use crate::engine::Engine;
use crate::eval::{BlockInstance, Guarded, Place, Run, Stage};
use crate::graph::{Graph, ResourceNode, Selection, unsupported_attribute};
use crate::instance::Instance;
use crate::moves::Moves;
use crate::providers::Server;
use crate::slot::Slot;
use crate::walk::{Phase, Walk};

pub(crate) async fn validate(engine: &Engine, graph: &Graph) -> Diagnostics {
    let run = Run::new(engine, graph, Stage::Validate, None);
    run.report(Moves::new(&engine.config).err().unwrap_or_default());
    let walk = Walk::new(&run, Selection::all(graph));
    walk.add_root();
    walk.run(&Validation).await;
    crate::imports::validate(&run);
    // A test may expect a condition to fail this early, and still look at the module.
    if engine.harness.is_some() {
        run.keep(None);
    }
    run.take_diagnostics()
}

struct Validation;

impl Phase for Validation {
    type Work = BlockInstance;

    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        walk.add_members(block, |_| block.clone());
        Ok(())
    }

    /// An invalid block has a value all the same, so what depends on it is checked in this run too.
    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        block: BlockInstance,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        let resource = walk.run.graph.resource(block.resource);
        let address = block.address(walk.run, 0);
        let instance = Instance::declared(walk.run, resource, address, &slot);
        let (place, value) = (block.place(walk.run, 0), instance.unknown());
        let value = match resource.address.resource.mode {
            Mode::Ephemeral => value.with_marks(Marks::EPHEMERAL),
            _ => value,
        };
        let lifecycle = &resource.block.lifecycle;
        let after = place.checking(Subject::SelfObject, &value);
        block.group.set_member(0, value);
        let checks = [
            place.check(Guarded::ResourceBefore, &lifecycle.preconditions),
            match instance.configuration(&place, &resource.block) {
                Ok(config) => instance.validate(&config).await,
                Err(errors) => Err(errors),
            },
            after.check(Guarded::ResourceAfter, &lifecycle.postconditions),
            instance.validate_provisioners(&after),
        ];
        walk.run
            .report(checks.into_iter().filter_map(Result::err).flatten());
        walk.run.report(ignored_in_vain(resource));
        Ok(())
    }

    async fn provider(
        &self,
        place: Place<'_>,
        server: &Server,
        block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        // A module on its own may leave the provider's configuration to its caller.
        if block.is_some_and(|block| !block.body.is_empty())
            && let Err(errors) = server.check(&place, block).await
        {
            place.run.report(errors);
        }
        Ok(())
    }
}

/// The entries of `ignore_changes` that name nothing, or nothing that a configuration can set.
fn ignored_in_vain(resource: &ResourceNode) -> Vec<Diagnostic> {
    let IgnoreChanges::Paths(paths) = &resource.block.lifecycle.ignore_changes else {
        return Vec::new();
    };
    let (type_name, schema) = (&resource.address.resource.type_name, &resource.schema.block);
    let complaints = paths.iter().filter_map(|path| {
        let name = &path.root;
        let found = match schema.member(name) {
            None => unsupported_attribute(type_name, name, schema.members().map(|(name, _)| name)),
            Some(Member::Attribute(it)) if !it.optional && !it.required => {
                let detail =
                    format!("Only the provider sets {name}, so there is nothing to ignore.");
                Diagnostic::warning("Redundant ignore_changes element", detail).hint("Remove it.")
            }
            Some(_) => return None,
        };
        Some(found.at(&path.span))
    });
    complaints.collect()
}
