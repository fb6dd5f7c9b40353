//! Checks a configuration with one unknown instance for each block, and no provider configured.

use std::rc::Rc;

use firma_config::address::Mode;
use firma_config::{IgnoreChanges, Subject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::schema::Member;
use firma_value::{Marks, Value};

use crate::eval::{BlockInstance, Inspection, Terms, imports};
use crate::graph::{Graph, ResourceNode, Selection, unsupported_attribute};
use crate::moves::Moves;
use crate::objects::{Declared, listing, provisioners};
use crate::pass::{Context, Pass};
use crate::providers::Server;
use crate::schedule::Slot;
use crate::walk::{Phase, ProviderUse, Walk};

/// Gives the values if a test is run, which may expect a condition to fail this early, and still
/// look at the module.
pub(super) async fn validate(
    context: &Context,
    graph: &Rc<Graph>,
    diagnostics: &mut Diagnostics,
) -> Option<Inspection> {
    let terms = Terms {
        for_any_inputs: true,
        ..Terms::default()
    };
    let pass = Pass::new(context, graph, terms, Selection::all(graph));
    (pass.eval).report(Moves::new(&context.config).err().unwrap_or_default());
    let walk = Walk::new(&pass);
    walk.add_root();
    walk.run(&Validation).await;
    imports::validate(&pass.eval);
    diagnostics.extend(pass.eval.take_diagnostics());
    pass.settings.test.as_ref().and_then(|_| pass.inspection())
}

struct Validation;

impl Phase for Validation {
    type Work = BlockInstance;

    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        walk.add_members(block, |_| block.clone());
        Ok(())
    }

    /// An invalid block has a value all the same, so that what depends on it is checked too.
    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        block: BlockInstance,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        let mut declared = Declared::at(walk.pass, &block, 0, &slot);
        if declared.resource.address.resource.mode == Mode::Action {
            declared.call_from(&Value::dynamic());
        }
        let (instance, resource) = (&declared.instance, declared.resource);
        let value = instance.unknown();
        let value = match resource.address.resource.mode {
            Mode::Ephemeral => value.with_marks(Marks::EPHEMERAL),
            Mode::List => listing::unknown(instance)?,
            _ => value,
        };
        let after = declared.scope.checking(Subject::SelfObject, &value);
        declared.set_value(value);
        let lifecycle = &resource.block.lifecycle;
        let checks = [
            declared.scope.validate_conditions(&lifecycle.preconditions),
            async { declared.configuration()?.validate(instance).await }.await,
            after.validate_conditions(&lifecycle.postconditions),
            provisioners::validate(instance, &after),
            listing::Extent::of(&declared).map(drop),
            (lifecycle.prevent_destroy.iter())
                .try_for_each(|it| declared.scope.prevent_destroy(it).map(drop)),
        ];
        (walk.pass.eval).report(checks.into_iter().filter_map(Result::err).flatten());
        walk.pass.eval.report(ignored_in_vain(resource));
        Ok(())
    }

    fn use_of(&self, _: &Graph, _: &Server) -> ProviderUse {
        ProviderUse::Check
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
