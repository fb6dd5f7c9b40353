//! Applies a plan: evaluates the configuration again, now with real values, and makes the
//! approved changes in an order that respects both the configuration and the stored dependencies.

pub(crate) mod agenda;
mod bookkeeping;
mod cause;
mod delete;
mod final_plan;
mod handovers;
mod mentions;
mod ordering;
mod provision;
mod sharing;
mod teams;
mod turns;
mod write;

use std::cell::{Cell, RefCell};
use std::fmt;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_config::{Output, ProviderBlock};
use firma_state::{DeposedKey, InstanceState, State};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::actions::Invoker;
use crate::engine::Engine;
use crate::eval::{BlockInstance, Place, Run, Stage};
use crate::graph::{Graph, ResourceNode};
use crate::instance::Instance;
use crate::providers::Server;
use crate::slot::Slot;
use crate::stored::Spelling;
use crate::walk::{Phase, Walk};
use crate::{Action, Plan, PlanMode, StepNews, Tally};
use cause::History;
use ordering::{Operations, Source};
use sharing::Sharing;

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
}

/// The result of an apply, whole or not.
pub struct Applied {
    /// What exists now.
    pub state: State,
    /// The changes that succeeded.
    pub tally: Tally,
    /// The values that the apply got to, if the settings ask for them and it evaluated any.
    pub inspection: Option<crate::inspection::Inspection>,
}

impl Applied {
    pub(crate) fn nothing(plan: &Plan) -> Self {
        let (state, tally) = (plan.prior_state.clone(), Tally::default());
        Self {
            state,
            tally,
            inspection: None,
        }
    }
}

pub(crate) async fn apply(
    engine: &Engine,
    graph: &Graph,
    plan: &Plan,
    recorder: &dyn Recorder,
    diagnostics: &mut Diagnostics,
) -> Applied {
    if plan.mode != PlanMode::RefreshOnly {
        return carry_out(engine, graph, plan, recorder, diagnostics).await;
    }
    let mut applied = Applied::refreshed(plan, diagnostics);
    applied
        .state
        .set_checks(&plan.checks, &engine.config.required_version());
    if !plan.invocations.is_empty() {
        applied.tally = carry_out(engine, graph, plan, recorder, diagnostics)
            .await
            .tally;
    }
    applied
}

async fn carry_out(
    engine: &Engine,
    graph: &Graph,
    plan: &Plan,
    recorder: &dyn Recorder,
    diagnostics: &mut Diagnostics,
) -> Applied {
    let run = Run::after(engine, graph, Stage::Apply, plan);
    let walk = Walk::new(&run, ordering::selection(graph, plan));
    let operations =
        sharing::check_engine(&run, plan).and_then(|()| Operations::schedule(&walk, plan));
    let Some(operations) = diagnostics.take(operations) else {
        return Applied::nothing(plan);
    };
    let applier = Applier::new(plan, operations, recorder);
    let write_of = |address: &ResourceInstance| applier.operations.write_of(address);
    let scheduled = applier.invoker.schedule(&walk, Operation::Invoke, write_of);
    if diagnostics.take(scheduled).is_none() {
        return Applied::nothing(plan);
    }
    handovers::order(&walk, plan, &applier.operations);
    let checks = applier.operations.hold_checks(&walk, plan);
    engine.observer.agenda(&|| agenda::draw_up(&walk, plan));
    applier.announce_imports(engine);
    walk.run(&applier).await;
    if !walk.is_stopped() {
        run.report(applier.forget_all().await);
    }
    if !run.has_errors() {
        walk.tell(checks, StepNews::Released);
        walk.schedule().finish(checks);
        walk.run(&applier).await;
    }
    run.close_all().await;
    run.report(applier.invoker.left_out(|it| applier.has_written(it)));
    applier.state.borrow_mut().set_checks(
        &run.check_results(&plan.checks),
        &engine.config.required_version(),
    );
    run.keep(Some(&plan.timestamp));
    if plan.is_partial() {
        let detail = "With -target or -exclude, changes and outputs that the configuration asks \
                      for may be missing.";
        let warning = Diagnostic::warning("Applied changes may be incomplete", detail);
        run.report([warning.hint("Plan without that option to see whether any are.")]);
    }
    diagnostics.extend(run.take_diagnostics());
    diagnostics.extend(plan.doubts.values().flatten().cloned());
    Applied {
        state: applier.state.into_inner(),
        inspection: None,
        tally: Tally {
            invoke: applier.invoker.succeeded(),
            ..applier.tally.get()
        },
    }
}

/// Fails if the changes of `plan` have no order, so that this shows before it is approved.
pub(crate) fn rehearse(engine: &Engine, graph: &Graph, plan: &Plan) -> Result<(), Diagnostic> {
    if !plan.changes.iter().any(|change| change.action.deletes()) {
        return Ok(());
    }
    let run = Run::after(engine, graph, Stage::Apply, plan);
    let walk = Walk::new(&run, ordering::selection(graph, plan));
    Operations::schedule(&walk, plan).map(drop)
}

/// The error for an instance that the plan and the configuration, evaluated again, disagree on.
pub(crate) fn expansion_changed(address: &impl fmt::Display) -> Diagnostic {
    let detail = format!(
        "count or for_each now gives other instances than when the plan was made, \
         starting with {address}. It may rest on a file that has changed since."
    );
    Diagnostic::error("Instances differ from the plan", detail).hint("Make a new plan.")
}

/// A part of the change at an index of the plan. A replacement has one of each.
#[derive(Clone, Copy)]
enum Operation {
    Write(usize),
    Delete(usize),
    /// The invocation at an index of the plan.
    Invoke(usize),
}

struct Applier<'a> {
    plan: &'a Plan,
    operations: Operations<'a>,
    recorder: &'a dyn Recorder,
    spelling: Spelling,
    /// The provider configurations that have something to do.
    busy: FxHashSet<&'a ProviderConfig>,
    state: RefCell<State>,
    /// The keys under which replacements have set old objects aside, by index of change.
    deposed: RefCell<FxHashMap<usize, DeposedKey>>,
    tally: Cell<Tally>,
    sharing: Sharing<'a>,
    history: History,
    invoker: Invoker<'a>,
}

impl<'a> Applier<'a> {
    fn new(plan: &'a Plan, operations: Operations<'a>, recorder: &'a dyn Recorder) -> Self {
        let mut state = plan.prior_state.clone();
        let is_removed = |name: &_| {
            plan.outputs
                .get(name)
                .is_some_and(|it| it.action == Action::Delete)
        };
        state.outputs.retain(|name, _| !is_removed(name));
        let changes = plan
            .changes
            .iter()
            .filter(|change| !matches!(change.action, Action::NoOp | Action::Forget));
        Self {
            plan,
            operations,
            recorder,
            spelling: Spelling::of(&state),
            busy: (changes.map(|change| &change.provider))
                .chain(plan.invocations.iter().map(|it| &it.provider))
                .collect(),
            state: RefCell::new(state),
            deposed: RefCell::default(),
            tally: Cell::default(),
            sharing: Sharing::new(plan),
            history: History::default(),
            invoker: Invoker::new(&plan.invocations),
        }
    }

    /// Changes the objects of `instance` in the state, and waits until that is durable.
    async fn commit(
        &self,
        walk: &Walk<'_, Self>,
        instance: &Instance<'_>,
        edit: impl FnOnce(&mut InstanceState),
    ) -> Result<(), Diagnostic> {
        let (address, provider) = (
            &instance.address,
            self.spelling.spell(&instance.server.address),
        );
        let mut objects = self
            .state
            .borrow()
            .instance(address)
            .cloned()
            .unwrap_or_default();
        edit(&mut objects);
        self.state
            .borrow_mut()
            .set_instance(address, &provider, objects.clone());

        let recorded = self.recorder.record(address, &provider, &objects).await;
        recorded.inspect_err(|_| walk.halt())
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

    /// Gives their values to the instances that have no operation.
    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        for position in 0..block.group.expansion.len() {
            let address = block.address(walk.run, position);
            match self.operations.source_of(&address) {
                Some(Source::Plan(value)) => block.group.set_member(position, (*value).clone()),
                Some(Source::Step(_)) => {}
                None if self.plan.mode != PlanMode::Normal => {
                    block.group.set_member(position, Value::dynamic())
                }
                None => {
                    let span = &walk.run.graph.resource(block.resource).block.span;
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
        let index = match work {
            Operation::Write(index) | Operation::Delete(index) => index,
            Operation::Invoke(index) => return self.invoker.invoke(walk.run, index, &slot).await,
        };
        let change = &self.plan.changes[index];
        if self.plan.doubts.contains_key(&change.address) {
            // This holds back what depends on it. The doubt is reported at the end.
            return Err(Diagnostics::new());
        }
        // The changes that usually follow a deletion may be the very ones that free its object.
        let unblock = || {
            self.operations
                .teams
                .after_deletion(change)
                .for_each(|it| walk.loosen(it))
        };
        let mut instance =
            Instance::stored(walk.run, change.address.clone(), &change.provider, &slot)?;
        match work {
            Operation::Write(_) => self.write(walk, &instance, index).await,
            _ => {
                instance.deposed = change.deposed.clone().or(self
                    .deposed
                    .borrow()
                    .get(&index)
                    .cloned());
                instance.on_blocked = Some(&unblock);
                self.delete(walk, &instance, change).await
            }
        }
    }

    async fn provider(
        &self,
        place: Place<'_>,
        server: &Server,
        block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        let opens = |it: &ResourceNode| {
            it.address.resource.mode == Mode::Ephemeral
                && it.server.address == server.address.with_key(None)
        };
        if !self.busy.contains(&server.address) && !place.run.graph.resources().any(opens) {
            return Ok(());
        }
        server.configure(&place, block).await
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
