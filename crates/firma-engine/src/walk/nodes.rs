//! The steps that need no provider: they give a node its value, or decide a block's instances.

use std::fmt;
use std::rc::Rc;

use firma_config::Repetition;
use firma_config::address::Mode;
use firma_lang::Memo;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::{Phase, Task, Walk};
use crate::eval::{BlockInstance, Expansion, Flaw, Frame, Group, Scope};
use crate::graph::{Kind, ModuleId, NodeId, ResourceNode};

/// The most steps that one walk may have. An instance of a resource is a step or two, and an
/// instance of a module has about one for each declaration in it.
pub(crate) const MAX_STEPS: usize = 5_000_000;

impl<P: Phase> Walk<'_, P> {
    /// Runs a node that needs no provider.
    pub(super) fn evaluate(
        &self,
        phase: &P,
        frame: &Rc<Frame>,
        node: NodeId,
    ) -> Result<(), Diagnostics> {
        let graph = self.pass.graph;
        if !P::IS_LIVE || self.obstacle(frame, node).is_none() || !frame.is_uncertain(graph) {
            return self.evaluate_strictly(phase, frame, node);
        }
        // The module may turn out to have no instance, and then nothing in it is wrong.
        match graph.node(node).kind {
            Kind::Check(_) => {}
            _ if self.evaluate_strictly(phase, frame, node).is_ok() => {}
            Kind::ResourceStart(_) | Kind::CallStart(_) => {
                frame.set_group(graph, node, Rc::new(Group::new(Expansion::Unknown)));
            }
            _ => frame.set_value(graph, node, Value::dynamic()),
        }
        Ok(())
    }

    fn evaluate_strictly(
        &self,
        phase: &P,
        frame: &Rc<Frame>,
        node: NodeId,
    ) -> Result<(), Diagnostics> {
        let (graph, memo) = (self.pass.graph, Memo::default());
        let scope = Scope::new(&self.pass.eval, frame, &memo);
        let value = match &graph.node(node).kind {
            Kind::Variable(variable) => scope.variable(variable)?,
            Kind::Local(local) => scope.evaluate(&local.expr)?,
            Kind::Output(output, _) => {
                let value = scope.output(output, phase.enforces(node))?;
                if frame.parent.is_none() && !output.ephemeral {
                    phase.root_output(output, &value)?;
                }
                value
            }
            Kind::ResourceStart(id) => {
                return self.start_resource(phase, &scope, frame, graph.resource(*id));
            }
            Kind::Check(check) => return scope.assert(check),
            Kind::Triggers(_) => return Ok(()),
            Kind::CallStart(child) => return self.start_call(phase, &scope, frame, *child),
            Kind::Provider(..) | Kind::ResourceEnd(_) | Kind::CallOutput(..) | Kind::CallEnd(_) => {
                return Ok(());
            }
        };
        self.pass.settings.observer.confide(&value, None);
        frame.set_value(graph, node, value);
        Ok(())
    }

    fn expand(
        &self,
        phase: &P,
        scope: &Scope<'_>,
        start: NodeId,
        repetition: &Repetition,
    ) -> Result<Expansion, Diagnostics> {
        match scope.expand(repetition) {
            Err(Flaw::Unknown(errors)) => {
                phase.postpone(self, (scope.frame, start), repetition, errors)?;
                Ok(Expansion::sample(repetition))
            }
            expansion => Ok(phase.instances_to_walk(start, repetition, expansion?)),
        }
    }

    fn start_resource(
        &self,
        phase: &P,
        scope: &Scope<'_>,
        frame: &Rc<Frame>,
        resource: &ResourceNode,
    ) -> Result<(), Diagnostics> {
        let expansion = self.expand(phase, scope, resource.start, &resource.block.repetition)?;
        if P::IS_LIVE && expansion.len() > 0 {
            self.pass.graph.wake(frame.module, &resource.block.span)?;
        }
        self.make_room(expansion.len())
            .map_err(|error| error.at(&resource.block.span))?;
        let group = Rc::new(Group::new(expansion));
        frame.set_group(self.pass.graph, resource.start, group.clone());
        let block = BlockInstance {
            frame: frame.clone(),
            resource: resource.id,
            group,
        };
        phase.admit(self, &block)?;
        let waits = self.obstacle(frame, resource.start).is_some();
        if !waits {
            block.choose_servers(&self.pass.eval)?;
        }
        match resource.address.resource.mode {
            Mode::Ephemeral if P::IS_LIVE && !waits && phase.brings_up(resource.end) => {
                self.add_tasks(&block, |position| Task::Open(block.clone(), position));
                Ok(())
            }
            Mode::Action if P::IS_LIVE => Ok(()),
            _ => phase.expanded(self, &block),
        }
    }

    fn start_call(
        &self,
        phase: &P,
        scope: &Scope<'_>,
        frame: &Rc<Frame>,
        child: ModuleId,
    ) -> Result<(), Diagnostics> {
        let module = self.pass.graph.module(child);
        let Some(caller) = &module.caller else {
            return Ok(());
        };
        let call = &caller.call;
        let expansion = self.expand(phase, scope, caller.start, &call.repetition)?;
        for position in 0..expansion.len() {
            let address = frame
                .address
                .child(call.name.clone(), expansion.key(position));
            let instance = match self.pass.eval.frame(&address) {
                Some(planned) => planned,
                None if P::HAS_AGENDA => {
                    return Err(expansion_changed(&address).at(&call.span).into());
                }
                None => {
                    let steps = module.nodes().len().max(1) * (expansion.len() - position);
                    self.make_room(steps)
                        .map_err(|error| error.at(&call.span))?;
                    let instance = self.add_frame(child, address, Some(frame.clone()));
                    self.link_frame(&instance, |_, _| None);
                    instance
                }
            };
            instance
                .iteration
                .get_or_init(|| expansion.iteration(position));
        }
        frame.set_group(
            self.pass.graph,
            caller.start,
            Rc::new(Group::new(expansion)),
        );
        Ok(())
    }

    fn make_room(&self, steps: usize) -> Result<(), Diagnostic> {
        if P::HAS_AGENDA || self.schedule().len() + steps <= MAX_STEPS {
            return Ok(());
        }
        self.halt();
        Err(too_many_instances())
    }
}

pub(crate) fn too_many_instances() -> Diagnostic {
    let detail = format!(
        "With these instances the run passes firma's limit of {MAX_STEPS} steps: \
         one for each resource instance, and for each declaration in each module instance."
    );
    Diagnostic::error("Too many instances", detail).hint("Split the configuration.")
}

/// The error for an instance that the plan and the configuration, evaluated again, disagree on.
pub(crate) fn expansion_changed(address: &impl fmt::Display) -> Diagnostic {
    let detail = format!(
        "count or for_each now gives other instances than when the plan was made, \
         starting with {address}. It may rest on a file that has changed since."
    );
    Diagnostic::error("Instances differ from the plan", detail).hint("Make a new plan.")
}
