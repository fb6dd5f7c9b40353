//! Makes a plan: first for the instances that the configuration declares, in the graph's order,
//! and then for the objects that are left over in the state.

mod changes;
mod claims;
mod conversion;
mod data;
mod declared;
mod drafts;
mod guarding;
mod importing;
mod leftovers;
mod observed;
mod omissions;
mod options;
mod outputs;
mod prior;
pub(crate) mod recovery;
mod relevance;
mod removals;
mod rounds;
mod scope;
mod survey;
mod triggers;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{AbsResource, ModuleInstance, ProviderConfig, ResourceInstance};
use firma_config::{Output, ProviderBlock};
use firma_state::{DeposedKey, State};
use firma_syntax::{Block, Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{BlockInstance, Place, Run};
use crate::exclusions::Exclusions;
use crate::graph::{Graph, NodeId, ResourceId, Selection};
use crate::instance::Instance;
use crate::moves::Moves;
use crate::providers::Server;
use crate::slot::Slot;
use crate::stored::{Known, Spelling};
use crate::targets::Targets;
use crate::walk::{Phase, Walk};
use crate::{Change, Plan};
use claims::Claims;
use drafts::Drafts;
use guarding::Guarding;
use importing::Imports;
pub(crate) use options::Request;
pub use options::{Goal, PlanOptions};
use recovery::Recovery;
pub use relevance::Relevant;
use removals::Removals;
pub(crate) use rounds::{plan, plan_again};
use scope::Scope;

/// What the rounds of a plan share.
struct Given<'a> {
    options: &'a Request,
    moves: &'a Moves<'a>,
    origins: &'a BTreeMap<ResourceInstance, ResourceInstance>,
    removals: &'a Removals,
    imports: &'a Imports<'a>,
    claims: Option<&'a Claims<'a>>,
    recovery: &'a Recovery,
}

type ObjectAddress = (ResourceInstance, Option<DeposedKey>);

struct Planner<'a> {
    options: &'a Request,
    scope: Scope<'a>,
    /// There is one in a destroy that checks the configuration.
    guarding: Option<Guarding>,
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

/// A destroy has met an error that it might not meet if its providers planned every resource.
struct Doubtful;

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
            guarding: None,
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

    /// The nodes to walk. Terraform checks no guard in a destroy that reads nothing, and a test
    /// must clean up whatever its last run was given.
    fn select(&mut self, run: &Run<'_>) -> Selection {
        let (graph, options) = (run.graph, self.options);
        let mut subjects = self.candidates();
        let is_guarded = run.destroying && options.refresh && run.engine.harness.is_none();
        if options.generated_file.is_some() {
            subjects.extend(drafts::blockless(&run.engine.config));
        }
        let selection = self.scope.selection(graph, &subjects);
        // A second walk is there to judge what the first one failed on.
        let is_second = self.guarding.is_some();
        if !is_guarded || (subjects.is_empty() && !is_second) {
            return selection;
        }
        let planned = Exclusions::with_dependents(graph, &options.excludes)
            .selection(graph, &Targets::new(&options.targets));
        let (guarding, selection) = Guarding::new(graph, selection, &planned, is_second);
        self.guarding = Some(guarding);
        selection
    }

    /// Plans all that there is to plan, unless an error comes first that an estimate may have caused.
    async fn walk(&mut self, run: &Run<'_>) -> Result<(), Doubtful> {
        self.pending.take();
        self.updated.take();
        let selection = self.select(run);
        let walk = Walk::new(run, selection);
        walk.add_root();
        walk.run(self).await;
        let has_estimated = self.guarding.as_ref().is_some_and(Guarding::has_estimated);
        if has_estimated && run.has_errors() && !walk.is_stopped() {
            return Err(Doubtful);
        }
        for add_work in [
            Self::add_blockless,
            Self::add_drafts,
            Self::add_undeclared,
            Self::add_deposed,
        ] {
            if run.has_errors() {
                return Ok(());
            }
            add_work(self, &walk);
            walk.run(self).await;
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
        Ok(())
    }

    /// Leaves in `run` the one that the plan, or its errors, come from.
    async fn run<'r>(mut self, run: &mut Run<'r>, start: impl Fn() -> Run<'r>) -> Option<Plan> {
        // The second walk estimates nothing, so there is no third.
        while let Err(Doubtful) = self.walk(run).await {
            run.close_all().await;
            let said = std::mem::replace(run, start()).take_diagnostics();
            run.report(said.into_iter().filter(|it| !it.is_error()));
        }
        let mut plan = (!run.has_errors()).then(|| self.finish(run))?;
        plan.relevant = relevance::relevant(run, &plan);
        Some(plan)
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
        let node = place.run.graph.provider(&server.address.with_key(None));
        match node.is_none_or(|(node, _)| self.brings_up(*node)) {
            true => server.configure(&place, block).await,
            false => Ok(()),
        }
    }

    fn brings_up(&self, node: NodeId) -> bool {
        self.guarding.as_ref().is_none_or(|it| it.brings_up(node))
    }

    fn enforces(&self, output: NodeId) -> bool {
        (self.guarding.as_ref()).is_none_or(|it| it.serves_deletions(output))
    }

    fn root_output(&self, output: &Output, value: &Value) -> Result<(), Diagnostic> {
        if self.guarding.is_none() {
            let mut outputs = self.outputs.borrow_mut();
            outputs.insert(output.name.clone(), value.clone());
        }
        Ok(())
    }
}
