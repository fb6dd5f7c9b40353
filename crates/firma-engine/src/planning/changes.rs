//! Collects the changes of a round, and makes a plan of them.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ModuleInstance};
use firma_syntax::Diagnostic;
use firma_value::{Marks, Value};

use super::{Planner, Relevant};
use crate::eval::Run;
use crate::graph::{ModuleId, Name};
use crate::instance::Instance;
use crate::{Action, Change, EphemeralInputs, Identities, Plan};

impl Planner<'_> {
    /// A change of `instance` that has no reason and replaces nothing.
    pub(super) fn change(
        &self,
        instance: &Instance<'_>,
        action: Action,
        before: Value,
        after: Value,
    ) -> Change {
        let is_managed = instance.address.resource.mode == Mode::Managed;
        Change {
            address: instance.address.clone(),
            moved_from: self
                .origins
                .get(&instance.address)
                .filter(|_| is_managed && !instance.run.destroying)
                .cloned(),
            deposed: instance.deposed.clone(),
            provider: instance.server.address.clone(),
            action,
            reason: None,
            before,
            after,
            requires_replace: Vec::new(),
            private: Vec::new(),
            importing: (self.imports.of(&instance.address)).filter(|_| instance.deposed.is_none()),
            identities: Identities::default(),
        }
    }

    /// Adds `change` to the plan, unless it destroys what must not be destroyed.
    pub(super) fn add(&self, instance: &Instance<'_>, change: Change) -> Result<(), Diagnostic> {
        let is_protected = instance
            .resource
            .is_some_and(|it| it.block.lifecycle.prevent_destroy);
        let cleans_up = instance.run.destroying && instance.run.engine.harness.is_some();
        if change.action.deletes() && is_protected && !cleans_up && change.deposed.is_none() {
            let verb = if change.action.is_replace() {
                "replace"
            } else {
                "destroy"
            };
            let detail =
                format!("The plan would {verb} {instance}, which has prevent_destroy set.");
            let hint = "Undo the change, leave it out with -target, or lift prevent_destroy.";
            return Err(instance
                .error("Instance cannot be destroyed", detail)
                .hint(hint));
        }
        if change.action == Action::Update || change.action.is_replace() {
            self.updated
                .borrow_mut()
                .insert(change.address.abs_resource());
        }
        let key = (change.address.clone(), change.deposed.clone());
        self.changes.borrow_mut().insert(key, Box::new(change));
        Ok(())
    }

    /// The plan of this round, less what is found once all changes are known.
    pub(super) fn finish(self, run: &Run<'_>) -> Plan {
        let outputs = self.output_changes(run.graph);
        let root = run.frame(&ModuleInstance::root());
        let module = run.graph.module(ModuleId::ROOT);
        let given = run.inputs.iter().map(|(name, it)| (name, it.value()));
        let ephemeral = EphemeralInputs::among(&module.module, given);
        let stored = module
            .module
            .variables
            .keys()
            .filter(|it| !ephemeral.contains(it));
        let variables = stored.filter_map(|name| {
            let node = module.named(&Name::Variable(name.clone()))?;
            Some((
                name.clone(),
                root.as_ref()?
                    .value(run.graph, node)?
                    .without_marks(Marks::EPHEMERAL),
            ))
        });
        let inputs = self
            .options
            .inputs
            .iter()
            .filter(|(name, _)| !ephemeral.contains(name));
        let bystanders = self.bystanders.into_inner().into_iter();
        Plan {
            mode: self.options.mode,
            changes: (self.changes.into_inner().into_values().map(|it| *it)).collect(),
            drift: self.drift.into_inner().into_values().collect(),
            relevant: Relevant::new(),
            outputs,
            prior_state: self.state.into_inner(),
            targets: self.options.targets.clone(),
            excludes: self.options.excludes.clone(),
            variables: variables.collect(),
            inputs: inputs
                .map(|(name, it)| (name.clone(), it.value.clone()))
                .collect(),
            ephemeral,
            checks: run.check_results(&[]),
            invocations: Vec::new(),
            timestamp: self.options.timestamp.clone(),
            module_instances: run.module_instances(),
            claims: None,
            doubts: BTreeMap::new(),
            bystanders: bystanders
                .map(|(address, known)| (address, known.value))
                .collect(),
        }
    }
}
