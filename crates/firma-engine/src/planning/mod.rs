//! Makes a plan: first for the instances that the configuration declares, in the graph's order,
//! and then for the objects that are left over in the state.

mod claims;
mod conversion;
mod data;
mod declared;
mod drafts;
mod importing;
mod leftovers;
mod observed;
mod outputs;
mod prior;
pub(crate) mod recovery;
mod relevance;
mod removals;
mod scope;
mod survey;
mod triggers;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{
    AbsResource, Mode, ModuleInstance, ProviderConfig, ResourceInstance, Target,
};
use firma_config::inputs::Input;
use firma_config::{Output, ProviderBlock};
use firma_state::{DeposedKey, State};
use firma_syntax::{Block, Diagnostic, Diagnostics};
use firma_value::{Marks, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Place, Run, Stage};
use crate::graph::{Graph, ModuleId, Name, ResourceId};
use crate::instance::{Instance, Slot};
use crate::moves::Moves;
use crate::providers::Server;
use crate::stored::{Known, Spelling};
use crate::walk::{BlockInstance, Phase, Walk};
use crate::{Action, Change, Engine, EphemeralInputs, Identities, Plan, PlanMode};
use claims::Claims;
use drafts::Drafts;
use importing::Imports;
use recovery::Recovery;
pub use relevance::Relevant;
use removals::Removals;
use scope::Scope;

/// What to plan.
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    /// What the plan aims at.
    pub mode: PlanMode,
    /// Values for the root module's variables.
    pub inputs: BTreeMap<Arc<str>, Input>,
    /// The only things to plan, with what they depend on; empty for everything.
    pub targets: Vec<Target>,
    /// Things to leave out, with what depends on them. Not together with `targets`.
    pub excludes: Vec<Target>,
    /// The action that a refresh-only plan invokes. Only what that depends on is looked at.
    pub invoke: Option<Target>,
    /// Instances to replace even if nothing about them has changed.
    pub replace: Vec<ResourceInstance>,
    /// Whether stored objects are read again.
    pub refresh: bool,
    /// Instances with a write that an earlier run left unsettled. Their providers are asked to
    /// recover them before they are planned.
    pub unsettled: Vec<(ResourceInstance, ProviderConfig)>,
    /// The time of the plan, in RFC 3339.
    pub timestamp: String,
    /// The name of the file for the blocks of imported objects that have none. Without one, such
    /// an import is an error.
    pub generated_file: Option<String>,
    /// An instance to import into and an id, for a refresh-only plan. No object is moved then.
    pub import: Option<(ResourceInstance, String)>,
}

impl PlanOptions {
    fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty() || self.invoke.is_some()
    }
}

/// How often a plan is made at most. A later round follows only when an owner of a shared
/// collection was planned before the blocks that bear on it were known.
const MAX_ROUNDS: usize = 3;

pub(crate) async fn plan(
    engine: &Engine,
    graph: &Graph,
    state: State,
    options: PlanOptions,
    recovery: &Recovery,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let start = || {
        let mut run = Run::new(engine, graph, Stage::Plan, Some(options.timestamp.clone()));
        run.destroying = options.mode == PlanMode::Destroy;
        run.refreshing = options.mode == PlanMode::RefreshOnly;
        let inputs = options.inputs.iter();
        run.inputs = inputs.map(|(name, it)| (name.clone(), it.into())).collect();
        run
    };
    plan_in(start, state, options.clone(), recovery, diagnostics).await
}

/// Plans `targets` with the variables and the time of an `earlier` plan.
pub(crate) async fn plan_again(
    engine: &Engine,
    graph: &Graph,
    state: State,
    earlier: &Plan,
    targets: Vec<Target>,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let options = PlanOptions {
        targets,
        refresh: true,
        timestamp: earlier.timestamp.clone(),
        ..PlanOptions::default()
    };
    let start = || Run::after(engine, graph, Stage::Plan, earlier);
    plan_in(start, state, options, &Recovery::default(), diagnostics).await
}

/// Each round, and the survey before them, has a run of its own from `start`.
async fn plan_in<'a>(
    start: impl Fn() -> Run<'a>,
    mut state: State,
    mut options: PlanOptions,
    recovery: &Recovery,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let survey = start();
    let (engine, graph) = (survey.engine, survey.graph);
    let moves = diagnostics.take(Moves::new(&engine.config))?;
    let removals = diagnostics.take(Removals::new(&engine.config))?;
    state.prune();
    let origins = match options.import {
        None => relocate(&survey, &moves, &mut state, &options, diagnostics).await?,
        Some(_) => BTreeMap::new(),
    };
    let imports = Imports::new(&engine.config, &state, &options);
    let claims = Claims::open(survey, &state, &options).await;

    let (mut rounds, mut drift) = (0, Vec::new());
    let mut plan = loop {
        let run = start();
        let given = Given {
            options: &options,
            moves: &moves,
            origins: &origins,
            removals: &removals,
            imports: &imports,
            claims: claims.as_ref(),
            recovery,
        };
        let planner = Planner::new(graph, state, given);
        let mut plan = planner.run(&run).await;
        if let Some(plan) = &mut plan {
            let invocations = match &options.invoke {
                Some(target) => crate::actions::requested(&run, target).await,
                None => crate::actions::plan(&run, &plan.changes).await,
            };
            plan.invocations = diagnostics.take(invocations).unwrap_or_default();
        }
        run.close_all().await;
        run.keep(Some(&options.timestamp));
        diagnostics.extend(run.take_diagnostics());
        plan.take_if(|_| diagnostics.has_errors());
        drift.extend(plan.iter_mut().flat_map(|it| it.drift.drain(..)));
        rounds += 1;
        match &claims {
            Some(claims) if rounds < MAX_ROUNDS && !claims.were_foreseen() => claims.start_again(),
            _ => break plan?,
        }
        // What this round has read and recovered serves the next.
        (state, options.refresh, options.unsettled) = (plan?.prior_state, false, Vec::new());
    };
    plan.drift = drift;
    if plan.mode == PlanMode::RefreshOnly {
        observed::reduce_to_drift(&mut plan);
    }
    diagnostics.extend(
        removals
            .warning(&plan)
            .into_iter()
            .chain(removals.doubts(&plan)),
    );
    diagnostics.extend(claims.into_iter().flat_map(|it| it.close(graph, &mut plan)));
    if plan.check_reviewed().is_ok() {
        diagnostics.take(crate::applying::rehearse(engine, graph, &plan))?;
    }
    (!diagnostics.has_errors()).then_some(plan)
}

/// Moves the objects of `state`, and returns the old address of each new one.
async fn relocate(
    run: &Run<'_>,
    moves: &Moves<'_>,
    state: &mut State,
    options: &PlanOptions,
    diagnostics: &mut Diagnostics,
) -> Option<BTreeMap<ResourceInstance, ResourceInstance>> {
    diagnostics.take(conversion::check_settled(moves, options))?;
    let stored = (!moves.is_empty()).then(|| state.clone());
    let origins = moves.apply(state, diagnostics);
    if let Some(stored) = stored {
        let converted = conversion::convert(run, &stored, &origins, state).await;
        diagnostics.extend(run.take_diagnostics());
        diagnostics.take(converted)?;
    }
    Some(origins)
}

/// What the rounds of a plan share.
struct Given<'a> {
    options: &'a PlanOptions,
    moves: &'a Moves<'a>,
    origins: &'a BTreeMap<ResourceInstance, ResourceInstance>,
    removals: &'a Removals,
    imports: &'a Imports<'a>,
    claims: Option<&'a Claims<'a>>,
    recovery: &'a Recovery,
}

type ObjectAddress = (ResourceInstance, Option<DeposedKey>);

struct Planner<'a> {
    options: &'a PlanOptions,
    scope: Scope<'a>,
    moves: &'a Moves<'a>,
    /// The old address of each object that has moved.
    origins: &'a BTreeMap<ResourceInstance, ResourceInstance>,
    removals: &'a Removals,
    imports: &'a Imports<'a>,
    drafts: Drafts,
    claims: Option<&'a Claims<'a>>,
    recovery: &'a Recovery,
    spelling: Spelling,
    /// Becomes the prior state.
    state: RefCell<State>,
    /// The unsettled writes that have not been recovered yet, by the address that they have now.
    unsettled: RefCell<BTreeMap<ResourceInstance, Vec<(ResourceInstance, ProviderConfig)>>>,
    changes: RefCell<BTreeMap<ObjectAddress, Box<Change>>>,
    drift: RefCell<BTreeMap<ResourceInstance, Change>>,
    /// Instances that were looked at only for their value.
    bystanders: RefCell<BTreeMap<ResourceInstance, Known>>,
    /// Each resource that has changes, with every module instance that those lie in or below.
    pending: RefCell<FxHashSet<(ResourceId, ModuleInstance)>>,
    /// The resources of which an instance is updated or replaced.
    updated: RefCell<FxHashSet<AbsResource>>,
    outputs: RefCell<FxHashMap<Arc<str>, Value>>,
}

/// Every step of the walk has room for one of these, so the rare ones stand behind a pointer.
#[derive(Clone)]
enum Work {
    Declared(BlockInstance, usize),
    Undeclared(Rc<(ResourceInstance, ProviderConfig, Undeclared)>),
}

impl Work {
    fn undeclared(address: ResourceInstance, provider: ProviderConfig, it: Undeclared) -> Self {
        Self::Undeclared(Rc::new((address, provider, it)))
    }
}

enum Undeclared {
    Leftover(Option<DeposedKey>),
    /// An import into a resource that has no block.
    Blockless,
    /// The same, with the block that was written for it.
    Drafted(Block),
}

impl<'a> Planner<'a> {
    fn new(graph: &Graph, state: State, given: Given<'a>) -> Self {
        let Given { options, moves, .. } = given;
        let mut unsettled = BTreeMap::<_, Vec<_>>::new();
        for entry in &options.unsettled {
            let address = match options.import {
                None => moves.destination(&entry.0),
                Some(_) => entry.0.clone(),
            };
            unsettled.entry(address).or_default().push(entry.clone());
        }
        Self {
            options,
            scope: Scope::new(graph, &state, options),
            spelling: Spelling::of(&state),
            unsettled: RefCell::new(unsettled),
            moves,
            origins: given.origins,
            removals: given.removals,
            imports: given.imports,
            drafts: Drafts::default(),
            claims: given.claims,
            recovery: given.recovery,
            state: RefCell::new(state),
            changes: RefCell::default(),
            drift: RefCell::default(),
            bystanders: RefCell::default(),
            pending: RefCell::default(),
            updated: RefCell::default(),
            outputs: RefCell::default(),
        }
    }

    async fn run(self, run: &Run<'_>) -> Option<Plan> {
        let mut subjects = self.candidates();
        if self.options.generated_file.is_some() {
            subjects.extend(drafts::blockless(&run.engine.config));
        }
        let selection = self.scope.selection(run.graph, &subjects);
        let walk = Walk::new(run, selection);
        walk.add_root();
        walk.run(&self).await;
        for add_work in [
            Self::add_blockless,
            Self::add_drafts,
            Self::add_undeclared,
            Self::add_deposed,
        ] {
            if run.has_errors() {
                return None;
            }
            add_work(&self, &walk);
            walk.run(&self).await;
        }
        run.report(
            self.scope
                .warning()
                .filter(|_| self.options.import.is_none() && self.options.invoke.is_none()),
        );
        run.report(self.imports_left_out(&walk));
        run.report(self.imports_deleted_elsewhere());
        run.report(self.moves_left_out(&walk));
        run.report(self.replacements_left_out());
        let mut plan = (!run.has_errors()).then(|| self.finish(run))?;
        plan.relevant = relevance::relevant(run, &plan);
        Some(plan)
    }

    fn finish(self, run: &Run<'_>) -> Plan {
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

    /// A change of `instance` that has no reason and replaces nothing.
    fn change(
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
    fn add(&self, instance: &Instance<'_>, change: Change) -> Result<(), Diagnostic> {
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

    /// A move is stored for all or for none, so the targets must cover every one.
    fn moves_left_out(&self, walk: &Walk<'_, Self>) -> Option<Diagnostic> {
        let left_out = self.origins.iter().filter(|(to, from)| {
            to.resource.mode == Mode::Managed
                && ![to, from].iter().any(|it| self.scope.covers(walk, it))
        });
        let (remedy, option) = match self.options.excludes.is_empty() {
            true => ("the targets leave them out. Add", "-target="),
            false => ("-exclude leaves them out. Let the plan include", ""),
        };
        let options: Vec<_> = left_out
            .map(|(to, _)| format!("  {option}'{to}'"))
            .collect();
        let detail = format!(
            "Some instances have new addresses, and {remedy}:\n{}",
            options.join("\n")
        );
        let summary = "Moved resource instances excluded by targeting";
        (!options.is_empty()).then(|| Diagnostic::error(summary, detail))
    }

    /// Warns of each `-replace` that names a resource in place of one of its instances.
    fn replacements_left_out(&self) -> Vec<Diagnostic> {
        let changes = self.changes.borrow();
        let keyless = self.options.replace.iter().filter(|it| it.key.is_none());
        let warnings = keyless.filter_map(|wanted| {
            let ((first, _), _) = changes.range((wanted.clone(), None)..).next()?;
            let detail =
                format!("-replace names {wanted}, but only single instances are replaced.");
            let warning = Diagnostic::warning(
                "Incompletely-matched force-replace resource instance",
                detail,
            );
            (first.key.is_some() && first.abs_resource() == wanted.abs_resource())
                .then(|| warning.hint(format!("Name each one, as in -replace='{first}'.")))
        });
        warnings.collect()
    }
}

impl Phase for Planner<'_> {
    type Work = Work;

    const IS_LIVE: bool = true;

    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        if !walk.run.refreshing && self.shrinks(walk.run, block) {
            self.mark_pending(block);
        }
        walk.add_members(block, |position| Work::Declared(block.clone(), position));
        Ok(())
    }

    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        work: Work,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        match work {
            Work::Declared(block, position) => {
                let resource = walk.run.graph.resource(block.resource);
                let instance = Instance::declared(
                    walk.run,
                    resource,
                    block.address(walk.run, position),
                    &slot,
                );
                let value = self
                    .plan_declared(walk, &instance, &block, position)
                    .await?;
                block.group.set_member(position, value);
                Ok(())
            }
            Work::Undeclared(work) => {
                let (address, provider, kind) = &*work;
                let mut instance = Instance::stored(walk.run, address.clone(), provider, &slot)?;
                match kind {
                    Undeclared::Leftover(deposed) => {
                        instance.deposed = deposed.clone();
                        self.plan_leftover(&instance).await
                    }
                    Undeclared::Blockless => self.draft(&instance).await,
                    Undeclared::Drafted(block) => self.plan_drafted(&instance, block).await,
                }
            }
        }
    }

    async fn provider(
        &self,
        place: Place<'_>,
        server: &Server,
        block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        server.configure(&place, block).await
    }

    fn root_output(&self, output: &Output, value: &Value) -> Result<(), Diagnostic> {
        self.outputs
            .borrow_mut()
            .insert(output.name.clone(), value.clone());
        Ok(())
    }
}
