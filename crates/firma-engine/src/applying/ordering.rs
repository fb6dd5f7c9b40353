//! The order of an apply. It follows from the plan and the configuration that the plan holds.
//!
//! Creates and updates follow the graph. Deletions are placed among them by
//! [`super::deletion_order`].

use std::fmt;
use std::rc::Rc;

use firma_config::address::{ModuleInstance, ProviderConfig, ResourceInstance, Target};
use firma_syntax::Diagnostic;
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::deletion_order::DeletionOrder;
use super::reprieves::Reprieves;
use super::twins::TwinOrder;
use super::{Applier, Operation, action_order};
use crate::eval::Frame;
use crate::graph::{Exclusions, Graph, Kind, Need, Selection, Targets};
use crate::plan::{Action, Change, Plan, PlanMode};
use crate::schedule::{StepId, Strength};
use crate::walk::{Task, Walk};

/// The nodes that the changes and outputs of `plan` need.
pub(super) fn selection(graph: &Graph, plan: &Plan) -> Selection {
    let selection = match plan.mode {
        PlanMode::Normal => Exclusions::with_dependents(graph, &plan.excludes)
            .selection(graph, &Targets::new(&plan.targets)),
        PlanMode::Destroy | PlanMode::RefreshOnly => Selection::inputs(graph),
    };
    let written =
        (plan.changes.iter()).filter(|it| !matches!(it.action, Action::Delete | Action::Forget));
    let invoked = plan
        .invocations
        .iter()
        .filter(|it| it.of_deletion().is_none());
    let evaluated = written
        .map(|it| &it.address)
        .chain(invoked.map(|it| &it.address));
    let written = evaluated.filter_map(|it| graph.resource_at(&it.config()));
    let providers = (plan.changes.iter().map(|change| &change.provider))
        .chain(plan.invocations.iter().map(|it| &it.provider));
    selection
        .with(graph, written.map(|it| it.end))
        .with_providers(graph, providers)
}

/// Where an instance's value comes from.
pub(super) enum Source<'a> {
    Plan(&'a Value),
    Step(StepId),
}

/// The steps of a plan's changes.
pub(super) struct Operations<'a> {
    sources: FxHashMap<&'a ResourceInstance, Source<'a>>,
    /// The steps that delete, by index of change.
    deletions: FxHashMap<usize, StepId>,
    pub(super) deletion_order: DeletionOrder,
    pub(super) reprieves: Reprieves,
    pub(super) twins: TwinOrder,
}

impl<'a> Operations<'a> {
    /// Adds every step of the apply to `walk`.
    pub(super) fn schedule(
        walk: &Walk<'_, Applier<'_>>,
        plan: &'a Plan,
    ) -> Result<Self, Diagnostic> {
        let frames = add_frames(walk, plan)?;
        let bystanders = plan
            .bystanders
            .iter()
            .map(|(address, value)| (address, Source::Plan(value)));
        let mut operations = Self {
            sources: bystanders.collect(),
            deletions: FxHashMap::default(),
            deletion_order: DeletionOrder::default(),
            reprieves: Reprieves::of(walk.pass, plan),
            twins: TwinOrder::default(),
        };
        let has_deletions = plan.changes.iter().any(|change| change.action.deletes());

        for (index, change) in plan.changes.iter().enumerate() {
            let write = operations.add_write(walk, index, change)?;
            let delete = (change.action.deletes() && !plan.waiting.keeps_old_object(change))
                .then(|| operations.add_delete(walk, index, change));
            let delete = delete.transpose()?;
            operations.deletions.extend(delete.map(|it| (index, it)));
            if let (Some(write), Some(delete)) = (write, delete) {
                let (first, then) = match change.action {
                    Action::CreateThenDelete => (write, delete),
                    _ => (delete, write),
                };
                walk.schedule().order(first, then, Strength::Required);
            }
            let is_undecided = operations.reprieves.is_undecided(index);
            if let Some(delete) = delete.filter(|_| is_undecided) {
                walk.schedule().bar(delete);
            }
            if has_deletions {
                (operations.deletion_order).add(walk, plan, change, (write, delete), is_undecided);
            }
        }
        for invocation in &plan.invocations {
            let change = invocation.of_deletion().and_then(|it| plan.cause_of(it));
            if let Some(delete) = change.and_then(|it| operations.deletion_of(it)) {
                let provider = provider_step(walk, &invocation.provider)?;
                walk.schedule().order(provider, delete, Strength::Required);
            }
        }
        action_order::keep_what_they_need(walk, plan, |it| operations.deletion_of(it));
        for frame in &frames {
            walk.link_frame(frame, |owner, need| {
                operations.step_for_one(walk.pass.graph, owner, need)
            });
        }
        bar_waiting(walk, plan)?;
        if has_deletions {
            operations.deletion_order.order(walk);
            let cycle = walk.schedule().break_cycles().err();
            cycle.map_or(Ok(()), |cycle| Err(explain(walk, plan, &cycle)))?;
            if walk.pass.settings.finishes {
                operations.twins = TwinOrder::add(walk, plan, &operations);
            }
        }
        Ok(operations)
    }

    pub(super) fn source_of(&self, address: &ResourceInstance) -> Option<&Source<'a>> {
        self.sources.get(address)
    }

    /// The step that creates, updates or reads an instance.
    pub(super) fn write_of(&self, address: &ResourceInstance) -> Option<StepId> {
        match self.source_of(address)? {
            Source::Step(step) => Some(*step),
            Source::Plan(_) => None,
        }
    }

    /// The step that deletes the object of the change at `index`.
    pub(super) fn deletion_of(&self, index: usize) -> Option<StepId> {
        self.deletions.get(&index).copied()
    }

    /// Holds back the data sources of `check` blocks until the step that this returns is finished.
    pub(super) fn hold_checks(&self, walk: &Walk<'_, Applier<'_>>, plan: &Plan) -> StepId {
        let mut schedule = walk.schedule();
        let gate = schedule.add_gate(Task::Join);
        for change in plan.changes.iter().filter(|it| it.action == Action::Read) {
            let resource = walk.pass.graph.resource_at(&change.address.config());
            if resource.is_some_and(|it| it.block.check.is_some())
                && let Some(read) = self.write_of(&change.address)
            {
                schedule.order(gate, read, Strength::Required);
            }
        }
        gate
    }

    /// A change that does nothing needs a step only to check its conditions, with final values.
    fn add_write(
        &mut self,
        walk: &Walk<'_, Applier<'_>>,
        index: usize,
        change: &'a Change,
    ) -> Result<Option<StepId>, Diagnostic> {
        let has_no_block = change.action == Action::NoOp && change.generated_config().is_some();
        if matches!(change.action, Action::Delete | Action::Forget) || has_no_block {
            return Ok(None);
        }
        let (graph, address) = (walk.pass.graph, &change.address);
        let frame = walk.pass.eval.frame(&address.module);
        let found = frame.zip(graph.resource_at(&address.config()));
        let (frame, resource) = found.ok_or_else(|| foreign(address))?;
        if change.action == Action::NoOp && !resource.has_conditions() {
            self.sources.insert(address, Source::Plan(&change.after));
            return Ok(None);
        }
        let mut schedule = walk.schedule();
        let step = schedule.add(Task::Work(Operation::Write(index)));
        schedule.order(frame.step(graph, resource.start), step, Strength::Required);
        schedule.order(step, frame.step(graph, resource.end), Strength::Required);
        if self.reprieves.is_undecided(index) {
            let second_look = schedule.add(Task::Work(Operation::Reconsider(index)));
            schedule.order(
                frame.step(graph, resource.start),
                second_look,
                Strength::Required,
            );
            schedule.order(second_look, step, Strength::Required);
        }
        self.sources.insert(address, Source::Step(step));
        Ok(Some(step))
    }

    fn add_delete(
        &self,
        walk: &Walk<'_, Applier<'_>>,
        index: usize,
        change: &Change,
    ) -> Result<StepId, Diagnostic> {
        let provider = provider_step(walk, &change.provider)?;
        let mut schedule = walk.schedule();
        let step = schedule.add(Task::Work(Operation::Delete(index)));
        schedule.order(provider, step, Strength::Required);
        // The current object sorts before the deposed ones, so its step exists by now.
        if let (Some(_), Some(Source::Step(write))) =
            (&change.deposed, self.source_of(&change.address))
        {
            schedule.order(*write, step, Strength::Preferred);
        }
        Ok(step)
    }

    /// The step to wait for in place of a resource's end, when one instance is all that is needed.
    fn step_for_one(&self, graph: &Graph, frame: &Frame, need: &Need) -> Option<StepId> {
        let (Kind::ResourceEnd(id), Some(_)) = (&graph.node(need.node).kind, &need.key) else {
            return None;
        };
        let resource = graph.resource(*id);
        let address = ResourceInstance {
            module: frame.address.clone(),
            resource: resource.address.resource.clone(),
            key: need.key.clone(),
        };
        Some(match self.source_of(&address)? {
            Source::Step(step) => *step,
            Source::Plan(_) => frame.step(graph, resource.start),
        })
    }
}

/// The step that configures `provider`.
fn provider_step(
    walk: &Walk<'_, Applier<'_>>,
    provider: &ProviderConfig,
) -> Result<StepId, Diagnostic> {
    let graph = walk.pass.graph;
    let step = graph.provider(provider).and_then(|(node, _)| {
        let home = &graph.module(graph.node(*node).module).path;
        Some(walk.pass.eval.frame(&home.unkeyed())?.step(graph, *node))
    });
    step.ok_or_else(|| foreign(provider))
}

/// Keeps the apply from what waits for a later round, and so from all that needs it.
fn bar_waiting(walk: &Walk<'_, Applier<'_>>, plan: &Plan) -> Result<(), Diagnostic> {
    let (graph, eval) = (walk.pass.graph, &walk.pass.eval);
    let step_of = |target: &Target| {
        let (module, node) = match target {
            Target::Module(call) => {
                let caller = graph.module(graph.module_at(&call.path())?).caller.as_ref();
                (call.parent()?, caller?.start)
            }
            Target::Resource(it) => (it.module.clone(), graph.resource_at(&it.config())?.start),
            Target::Instance(it) => (it.module.clone(), graph.resource_at(&it.config())?.end),
        };
        Some(eval.frame(&module)?.step(graph, node))
    };
    for target in &plan.waiting.held {
        (walk.schedule()).bar(step_of(target).ok_or_else(|| foreign(target))?);
    }
    Ok(())
}

fn add_frames(walk: &Walk<'_, Applier<'_>>, plan: &Plan) -> Result<Vec<Rc<Frame>>, Diagnostic> {
    let addresses = [ModuleInstance::root()]
        .into_iter()
        .chain(plan.module_instances.iter().cloned());
    let add = |address: ModuleInstance| {
        let module = walk
            .pass
            .graph
            .module_at(&address.path())
            .ok_or_else(|| foreign(&address))?;
        let parent = address
            .parent()
            .map(|it| walk.pass.eval.frame(&it).ok_or_else(|| foreign(&it)));
        Ok(walk.add_frame(module, address, parent.transpose()?))
    };
    addresses.map(add).collect()
}

fn foreign(address: &impl fmt::Display) -> Diagnostic {
    let detail = format!("The plan has {address}, which its configuration does not declare.");
    Diagnostic::error("Damaged plan", detail).hint("Make a new plan.")
}

fn explain(walk: &Walk<'_, Applier<'_>>, plan: &Plan, cycle: &[StepId]) -> Diagnostic {
    let schedule = walk.schedule();
    let names = cycle.iter().filter_map(|step| match schedule.task(*step) {
        Task::Node(_, node) => Some(walk.pass.graph.label(*node)?.0),
        Task::Work(Operation::Write(index)) => Some(plan.changes[*index].address.to_string()),
        Task::Work(Operation::Delete(index)) => {
            Some(format!("{} (destroy)", plan.changes[*index].address))
        }
        Task::Join | Task::Open(..) | Task::Work(_) => None,
    });
    let names: Vec<_> = names.collect();
    let path: String = names
        .iter()
        .map(|name| format!("  {name} must come before\n"))
        .collect();
    let first = names.first().map_or("", String::as_str);
    let detail = format!("These changes have no possible order:\n{path}  {first}");
    Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail)
        .hint("Make them in two applies, the first with -target.")
}
