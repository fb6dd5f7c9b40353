//! Applies a plan: evaluates the configuration again, now with real values, and makes the
//! approved changes in an order that respects both the configuration and the stored dependencies.

mod action_order;
mod agenda;
mod bookkeeping;
mod cause;
mod children;
mod delete;
mod deleted;
mod deletion_order;
mod final_plan;
mod hindrances;
mod invoking;
mod mentions;
mod naming;
mod news;
mod ordering;
mod provision;
mod renames;
mod reprieves;
mod rereading;
mod successors;
mod twins;
mod write;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use firma_config::Output;
use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_state::{DeposedKey, InstanceState, State};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{BlockInstance, Inspection, Terms};
use crate::events::StepNews;
use crate::graph::{Graph, ResourceNode, Targets};
use crate::objects::{Declared, Instance, RegistryNames, ephemeral};
use crate::pass::{Context, Pass, terms_of};
use crate::plan::{Action, Change, Insight, Plan, PlanMode, Tally};
use crate::providers::Server;
use crate::schedule::{Route, Slot};
use crate::sharing::{Sharing, order_handovers};
use crate::walk::{Phase, ProviderUse, Walk, expansion_changed};
use cause::History;
pub(crate) use children::endangered;
use hindrances::Reversals;
use invoking::Invoker;
pub(crate) use mentions::strings;
pub(crate) use naming::{has_word, is_inert};
use ordering::{Operations, Source};
use rereading::Rereading;

/// Makes results durable while an apply runs.
#[async_trait(?Send)]
pub trait Recorder {
    /// Takes all objects of an instance that has just changed. Nothing that depends on the change
    /// starts before this returns, and after an error nothing starts at all.
    async fn record(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        objects: &InstanceState,
    ) -> Result<(), Diagnostic>;

    /// Asked before each change and each action. After an error, nothing more starts.
    fn check(&self) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// The result of an apply, whole or not.
pub struct Applied {
    /// What exists now.
    pub state: State,
    /// The changes that succeeded.
    pub tally: Tally,
    /// The instances whose objects a deletion has taken along or changed, and that another round
    /// must restore.
    pub undone: Vec<ResourceInstance>,
    /// The values that the apply got to, if the settings ask for them and it evaluated any.
    pub inspection: Option<Inspection>,
}

impl Applied {
    pub(crate) fn nothing(plan: &Plan) -> Self {
        let (state, tally) = (plan.prior_state.clone(), Tally::default());
        Self {
            state,
            tally,
            undone: Vec::new(),
            inspection: None,
        }
    }
}

pub(crate) async fn apply(
    context: &Context,
    graph: &Rc<Graph>,
    plan: &Plan,
    recorder: &dyn Recorder,
    diagnostics: &mut Diagnostics,
) -> Applied {
    if plan.mode != PlanMode::RefreshOnly {
        return carry_out(context, graph, plan, recorder, diagnostics).await;
    }
    let mut applied = Applied::refreshed(plan, diagnostics);
    applied
        .state
        .set_checks(&plan.checks, &context.config.required_version());
    if !plan.invocations.is_empty() {
        let invoked = carry_out(context, graph, plan, recorder, diagnostics).await;
        (applied.tally, applied.inspection) = (invoked.tally, invoked.inspection);
    }
    applied
}

async fn carry_out(
    context: &Context,
    graph: &Rc<Graph>,
    plan: &Plan,
    recorder: &dyn Recorder,
    diagnostics: &mut Diagnostics,
) -> Applied {
    let pass = start(context, graph, plan);
    let walk = Walk::new(&pass);
    let Some(applier) = diagnostics.take(Applier::new(&walk, plan, recorder)) else {
        return Applied::nothing(plan);
    };
    let write_of = |address: &ResourceInstance| applier.operations.write_of(address);
    let scheduled = action_order::schedule(&walk, plan, write_of);
    if diagnostics.take(scheduled).is_none() {
        return Applied::nothing(plan);
    }
    let deletion_of = |index| applier.operations.deletion_of(index);
    order_handovers(&mut walk.schedule(), plan, write_of, deletion_of);
    let checks = applier.operations.hold_checks(&walk, plan);
    let observer = &*pass.settings.observer;
    observer.agenda(&|| agenda::draw_up(&walk, plan));
    applier.announce_imports(observer);
    walk.run(&applier).await;
    if !pass.eval.has_errors() && applier.end_reprieves() {
        walk.run(&applier).await;
    }
    Box::pin(applier.go_past_failures()).await;
    pass.eval.report(applier.reversals.refusals());
    let mut undone = Vec::new();
    if may_undo(&pass, plan) && !pass.eval.has_errors() {
        undone = Box::pin(applier.reread()).await;
    }
    // It is the destroy that finishes which must tell what is left behind.
    let is_to_be_retried = plan.mode == PlanMode::Destroy && pass.eval.has_errors();
    if !walk.is_stopped() && !is_to_be_retried {
        pass.eval.report(applier.forget_all().await);
    }
    if !pass.eval.has_errors() {
        walk.tell(checks, StepNews::Released);
        walk.schedule().finish(checks);
        walk.run(&applier).await;
    }
    ephemeral::close_all(&pass).await;
    pass.eval.report(applier.actions_left_out());
    applier.state.borrow_mut().set_checks(
        &pass
            .eval
            .check_results(&plan.checks, plan.mode == PlanMode::Destroy),
        &context.config.required_version(),
    );
    if plan.is_partial() {
        let detail = "With -target or -exclude, changes and outputs that the configuration asks \
                      for may be missing.";
        let warning = Diagnostic::warning("Applied changes may be incomplete", detail);
        pass.eval
            .report([warning.hint("Plan without that option to see whether any are.")]);
    }
    diagnostics.extend(pass.eval.take_diagnostics());
    Applied {
        state: applier.state.into_inner(),
        undone,
        inspection: pass.inspection(),
        tally: Tally {
            invoke: applier.invoker.succeeded(),
            ..applier.tally.get()
        },
    }
}

/// Fails if the changes of `plan` have no order, so that this shows before it is approved.
pub(crate) fn rehearse(
    context: &Context,
    graph: &Rc<Graph>,
    plan: &Plan,
) -> Result<(), Diagnostic> {
    if !plan.changes.iter().any(|change| change.action.deletes()) {
        return Ok(());
    }
    let pass = start(context, graph, plan);
    Operations::schedule(&Walk::new(&pass), plan).map(drop)
}

/// What the deletions of `plan` may undo, and what would spare them. Their causes are left out.
pub(crate) fn foresee(pass: &Pass<'_>, plan: &Plan) -> Insight {
    Insight {
        causes: Vec::new(),
        renames: renames::find(pass, plan),
        exposures: match pass.settings.finishes {
            true => children::exposures(pass, plan),
            false => Vec::new(),
        },
    }
}

/// Whether an apply of `plan` looks for what its deletions have undone.
fn may_undo(pass: &Pass<'_>, plan: &Plan) -> bool {
    let deletes = || plan.changes.iter().any(|it| it.action.deletes());
    pass.settings.finishes && plan.mode == PlanMode::Normal && deletes()
}

fn start<'a>(context: &'a Context, graph: &'a Rc<Graph>, plan: &Plan) -> Pass<'a> {
    let terms = Terms {
        is_final: true,
        ..terms_of(plan)
    };
    Pass::new(context, graph, terms, ordering::selection(graph, plan))
}

/// A part of the change at an index of the plan. A replacement has one of each.
#[derive(Clone, Copy)]
enum Operation {
    Write(usize),
    Delete(usize),
    /// Decides a replacement that only unknown values force.
    Reconsider(usize),
    /// Reads an object that a deletion may have undone.
    Reread(usize),
    /// The invocation at an index of the plan.
    Invoke(usize),
}

struct Applier<'a> {
    walk: &'a Walk<'a, Self>,
    plan: &'a Plan,
    operations: Operations<'a>,
    waiting: Targets<'a>,
    recorder: &'a dyn Recorder,
    registries: RegistryNames,
    /// The provider configurations that have something to do.
    busy: FxHashSet<&'a ProviderConfig>,
    /// What the state had of each object that others have changed.
    before_drift: FxHashMap<&'a ResourceInstance, &'a Value>,
    state: RefCell<State>,
    /// The keys under which replacements have set old objects aside, by index of change.
    deposed: RefCell<FxHashMap<usize, DeposedKey>>,
    tally: Cell<Tally>,
    sharing: Sharing<'a>,
    history: History,
    reversals: Reversals,
    /// By index of change.
    failed_deletions: RefCell<Vec<usize>>,
    rereading: Rereading,
    invoker: Invoker,
}

impl<'a> Applier<'a> {
    /// Adds the steps of the changes to `walk`.
    fn new(
        walk: &'a Walk<'a, Self>,
        plan: &'a Plan,
        recorder: &'a dyn Recorder,
    ) -> Result<Self, Diagnostic> {
        let sharing = Sharing::new(walk.pass, plan)?;
        let operations = Operations::schedule(walk, plan)?;
        let mut state = plan.prior_state.clone();
        let is_removed = |name: &_| {
            plan.outputs
                .get(name)
                .is_some_and(|it| it.action == Action::Delete)
        };
        state.outputs.retain(|name, _| !is_removed(name));
        // Any object that a deletion can reach may have to be read again.
        let rereads = may_undo(walk.pass, plan);
        let deletions = || {
            plan.changes
                .iter()
                .filter(|it| rereads && it.action.deletes())
        };
        let reaches_far = deletions().any(|it| !is_inert(walk.pass, it));
        let near: FxHashSet<_> = deletions().map(|it| &it.provider.source).collect();
        let changes = plan.changes.iter().filter(|change| match change.action {
            Action::NoOp if change.address.resource.mode != Mode::Managed => false,
            Action::NoOp => reaches_far || near.contains(&change.provider.source),
            action => action != Action::Forget,
        });
        Ok(Self {
            walk,
            plan,
            operations,
            waiting: Targets::new(&plan.waiting.held),
            recorder,
            registries: RegistryNames::of(&state),
            busy: (changes.map(|change| &change.provider))
                .chain(plan.invocations.iter().map(|it| &it.provider))
                .collect(),
            before_drift: (plan.drift.iter().map(|it| (&it.address, &it.before))).collect(),
            state: RefCell::new(state),
            deposed: RefCell::default(),
            tally: Cell::default(),
            sharing,
            history: History::default(),
            reversals: Reversals::default(),
            failed_deletions: RefCell::default(),
            rereading: Rereading::default(),
            invoker: Invoker::new(plan),
        })
    }

    /// Changes the objects of `instance` in the state, and waits until that is durable.
    async fn commit(
        &self,
        instance: &Instance<'_>,
        edit: impl FnOnce(&mut InstanceState),
    ) -> Result<(), Diagnostic> {
        let provider = self.registries.as_stored(&instance.server.address);
        let address = &instance.address;
        let stored = self.state.borrow().instance(address).cloned();
        let mut objects = stored.unwrap_or_default();
        edit(&mut objects);
        (self.state.borrow_mut()).set_instance(address, &provider, objects.clone());

        let recorded = self.recorder.record(address, &provider, &objects).await;
        recorded.inspect_err(|_| self.walk.halt())
    }

    /// Whether this apply has stored an object for `address` that needs no replacing.
    fn has_written(&self, address: &ResourceInstance) -> bool {
        let state = self.state.borrow();
        let now = state.current(address).filter(|it| !it.tainted);
        now.is_some() && now != self.plan.prior_state.current(address)
    }

    fn count(&self, instance: &Instance<'_>, action: Action) {
        let mut tally = self.tally.get();
        tally.count(instance.address.resource.mode, action);
        self.tally.set(tally);
    }
}

impl Phase for Applier<'_> {
    type Work = Operation;

    const IS_LIVE: bool = true;
    const HAS_AGENDA: bool = true;

    /// Gives their values to the instances that have no operation.
    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        for position in 0..block.group.expansion.len() {
            let address = block.address(walk.pass.graph, position);
            match self.operations.source_of(&address) {
                Some(Source::Plan(value)) => block.group.set_member(position, (*value).clone()),
                Some(Source::Step(_)) => {}
                None if self.plan.mode != PlanMode::Normal || self.waiting.contains(&address) => {
                    block.group.set_member(position, Value::dynamic())
                }
                None => {
                    let span = &walk.pass.graph.resource(block.resource).block.span;
                    return Err(expansion_changed(&address).at(span).into());
                }
            }
        }
        Ok(())
    }

    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        work: Operation,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        self.recorder.check().inspect_err(|_| self.walk.halt())?;
        let index = match work {
            Operation::Invoke(index) => return Box::pin(self.invoke(index, &slot)).await,
            Operation::Write(index)
            | Operation::Delete(index)
            | Operation::Reconsider(index)
            | Operation::Reread(index) => index,
        };
        let change = &self.plan.changes[index];
        let mut instance =
            Instance::stored(walk.pass, change.address.clone(), &change.provider, &slot)?;
        instance.before_drift = self.before_drift.get(&change.address).copied();
        if let Operation::Delete(_) = work {
            return self.delete(instance, index).await;
        }
        // An object that is kept after all gets another write than the one that was planned.
        if matches!(work, Operation::Write(_)) && !self.operations.reprieves.is_kept(index) {
            instance.planned_private = &change.private;
        }
        let found = BlockInstance::of(&walk.pass.eval, &change.address);
        let (block, position) = found.ok_or_else(|| expansion_changed(&change.address))?;
        let declared = Declared::new(instance, &block, position);
        // Boxed, so that the future of an ordinary write stays small.
        match work {
            Operation::Reconsider(_) => Box::pin(self.reconsider(&declared, index)).await,
            Operation::Reread(_) => Box::pin(self.check_again(&declared, index)).await,
            _ => self.write(&declared, index).await,
        }
    }

    fn route(&self, work: &Operation) -> Option<Route> {
        let (Operation::Write(index) | Operation::Delete(index)) = *work else {
            return None;
        };
        let Change {
            address,
            provider,
            action,
            ..
        } = &self.plan.changes[index];
        let server = self.walk.pass.graph.server_for(address, provider).ok()?;
        (server.route(&address.resource, true))
            .filter(|_| !matches!(action, Action::NoOp | Action::Read))
    }

    fn use_of(&self, graph: &Graph, server: &Server) -> ProviderUse {
        let opens = |it: &ResourceNode| {
            it.address.resource.mode == Mode::Ephemeral
                && it.server.address == server.address.with_key(None)
        };
        match self.busy.contains(&server.address) || graph.resources().any(opens) {
            true => ProviderUse::Configure,
            false => ProviderUse::None,
        }
    }

    fn root_output(&self, output: &Output, value: &Value) -> Result<(), Diagnostic> {
        let outputs = &mut self.state.borrow_mut().outputs;
        if value.is_null() {
            outputs.remove(&output.name);
            return Ok(());
        }
        let stored = firma_state::Output::new(value, output.sensitive).map_err(|error| {
            let detail = format!("A state cannot hold this value: {error}.");
            Diagnostic::error("Invalid output value", detail).at(&output.span)
        })?;
        outputs.insert(output.name.clone(), stored);
        Ok(())
    }
}
