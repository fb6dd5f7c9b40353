//! The entry points: one engine serves one run of one configuration.

mod query;
mod validation;
mod verification;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::address::{Mode, ProviderConfig};
use firma_config::inputs::Input;
use firma_converge::ownership::Ownership;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::FxHashSet;

use crate::applying::{Applied, Recorder};
use crate::eval::{BlockInstance, Inspection, Terms};
use crate::graph::{Graph, NodeId, Outline, Selection};
use crate::pass::{Context, Pass, Settings};
use crate::plan::{Goal, Plan, PlanOptions};
use crate::planning::{Planned, Request};
use crate::providers::Schemas;
use crate::sharing::Review;
use crate::walk::walk_offline;
use crate::{applying, graph, planning, sharing};
pub use verification::Leftover;

/// Runs one configuration. Its providers stay from one call to the next, until [`Self::close`].
///
/// Each method adds what it finds to `diagnostics`, but no warning a second time.
pub struct Engine {
    context: Context,
    /// The last graph, and the provider configurations that it was built for.
    graph: RefCell<Option<(BTreeSet<ProviderConfig>, Rc<Graph>)>>,
    warned: RefCell<FxHashSet<Diagnostic>>,
}

impl Engine {
    /// An engine that has not started any provider yet.
    pub fn new(config: Arc<Config>, settings: Settings) -> Self {
        Self {
            context: Context::new(config, settings),
            graph: RefCell::default(),
            warned: RefCell::default(),
        }
    }

    /// Checks the configuration for any values of its variables. No provider is configured.
    pub async fn validate(&self, diagnostics: &mut Diagnostics) {
        let mut found = Diagnostics::new();
        if let Some((graph, _)) = self.link(self.declared_providers(), &mut found).await {
            validation::validate(&self.context, &Rc::new(graph), &mut found).await;
        }
        self.publish(found, diagnostics);
    }

    /// Whether the configuration has this provider configuration, or uses it.
    pub fn declares(&self, provider: &ProviderConfig) -> bool {
        self.declared_providers().contains(&provider.canonical())
    }

    /// Validates, and then works out the changes that lead from `state` to `goal`.
    pub async fn plan(
        &self,
        state: State,
        goal: Goal,
        options: PlanOptions,
        diagnostics: &mut Diagnostics,
    ) -> Planned {
        let context = &self.context;
        let given = |name: &str| options.inputs.get(name).map(|it| &it.value);
        context
            .secrets
            .note_variables(&context.config.module, given);
        let (mut found, mut planned) = (Diagnostics::new(), Planned::default());
        let unsettled = options.unsettled.iter().map(|(_, provider)| provider);
        let stored = managers(&state).chain(unsettled);
        if let Some(graph) = self.graph(stored, &mut found).await {
            let mut validated = None;
            if goal.takes_blocks_as_written() && options.earlier.rounds == 0 {
                validated = validation::validate(context, &graph, &mut found).await;
            }
            if !found.has_errors() {
                context.providers.reset_refusers().await;
                let request = Request::new(goal, options, &context.settings);
                let planning = planning::plan(context, &graph, state, &request, &mut found);
                planned = self.cancellable(planning).await.unwrap_or_default();
            }
            planned.inspection = planned.inspection.or(validated);
        }
        self.publish(found, diagnostics);
        planned
    }

    /// Makes the changes of `plan`, which was made from this configuration, and no others.
    /// The result holds all that was done, also when there are errors.
    pub async fn apply(
        &self,
        plan: &Plan,
        recorder: &dyn Recorder,
        diagnostics: &mut Diagnostics,
    ) -> Applied {
        (self.context.secrets)
            .note_variables(&self.context.config.module, |name| plan.variables.get(name));
        let mut found = Diagnostics::new();
        let applied = match self.graph(managers(&plan.prior_state), &mut found).await {
            Some(graph) => {
                let applying = applying::apply(&self.context, &graph, plan, recorder, &mut found);
                self.cancellable(applying).await
            }
            None => Applied::nothing(plan),
        };
        self.publish(found, diagnostics);
        applied
    }

    /// Reads and plans again what applying `applied` wrote, and all that it depends on. `state` is
    /// the result of that apply. Returns what still differs, which may be due to a stale read.
    pub async fn verify(
        &self,
        applied: &Plan,
        state: &State,
        diagnostics: &mut Diagnostics,
    ) -> Option<Leftover> {
        let mut found = Diagnostics::new();
        let mut leftover = None;
        if let Some(graph) = self.graph(managers(state), &mut found).await {
            let verifying = verification::verify(&self.context, &graph, applied, state.clone());
            let verified = self.cancellable(verifying).await;
            let errors = |all: Diagnostics| all.into_iter().filter(Diagnostic::is_error);
            leftover = verified
                .map_err(|all| found.extend(errors(all)))
                .ok()
                .flatten();
        }
        self.publish(found, diagnostics);
        leftover
    }

    /// The schemas that describe the resources of the configuration and of `state`.
    pub async fn schemas(&self, state: &State, diagnostics: &mut Diagnostics) -> Schemas {
        let stored = state.resources.values();
        let stored = stored.map(|it| ProviderConfig::root_default(it.provider.source.canonical()));
        let mut wanted = self.declared_providers();
        for provider in stored {
            if wanted.iter().all(|it| it.source != provider.source) {
                wanted.insert(provider);
            }
        }
        if let Err(errors) = self.context.providers.serve(wanted).await {
            self.publish(errors, diagnostics);
        }
        self.context.providers.schemas()
    }

    /// What needs what in the configuration. A cycle is an error unless `with_cycles`.
    pub async fn outline(&self, with_cycles: bool) -> Result<Outline, Diagnostics> {
        let wanted = self.declared_providers();
        let servers = self.context.providers.serve(wanted).await?;
        let (config, environment) = (&self.context.config, &self.context.settings.environment);
        graph::outline(config, &servers, environment, with_cycles)
    }

    /// Evaluates the configuration against `state`. Nothing is read again.
    pub async fn recall(
        &self,
        state: &State,
        inputs: &BTreeMap<Arc<str>, Input>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Inspection> {
        let (mut found, mut inspection) = (Diagnostics::new(), None);
        if let Some(graph) = self.graph([], &mut found).await {
            let pass = self.lenient_pass(&graph, inputs);
            walk_offline(&pass, |block| recollect(&graph, state, block)).await;
            found.extend(pass.eval.take_diagnostics());
            inspection = Inspection::of(&pass.eval);
        }
        self.publish(found, diagnostics);
        inspection
    }

    /// Finds the blocks that overlap, and warns of them, with no provider configured.
    pub async fn review(
        &self,
        ownership: &Ownership,
        state: &State,
        inputs: &BTreeMap<Arc<str>, Input>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Review> {
        let graph = self.graph([], diagnostics).await?;
        let pass = self.lenient_pass(&graph, inputs);
        let (review, warnings) = sharing::review(&pass, ownership, state).await;
        self.publish(warnings, diagnostics);
        Some(review)
    }

    /// Ends every provider, and waits until they are gone.
    pub async fn close(&self) {
        self.context.providers.close().await;
    }

    /// Does `work` to its end, and passes a cancellation on to the providers meanwhile.
    async fn cancellable<T>(&self, work: impl Future<Output = T>) -> T {
        let passing_on = async {
            self.context.settings.cancel.raised().await;
            self.context.providers.stop().await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            never = passing_on => never,
            result = work => result,
        }
    }

    fn lenient_pass<'a>(
        &'a self,
        graph: &'a Rc<Graph>,
        inputs: &BTreeMap<Arc<str>, Input>,
    ) -> Pass<'a> {
        let terms = Terms::lenient(&self.context.config.module, inputs);
        Pass::new(&self.context, graph, terms, Selection::all(graph))
    }

    /// The graph of the configuration, with a node for each of `stored` that can be configured.
    async fn graph<'a>(
        &self,
        stored: impl IntoIterator<Item = &'a ProviderConfig>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Rc<Graph>> {
        let mut wanted = self.declared_providers();
        for provider in BTreeSet::from_iter(stored)
            .into_iter()
            .map(ProviderConfig::canonical)
        {
            let is_implied = provider.module.is_root() && provider.alias.is_none();
            if is_implied || (!wanted.contains(&provider) && self.needs_no_block(&provider).await) {
                wanted.insert(provider);
            }
        }
        if let Some((served, graph)) = &*self.graph.borrow()
            && served.is_superset(&wanted)
        {
            return Some(graph.clone());
        }
        let (graph, sorted) = self.link(wanted.clone(), diagnostics).await?;
        let graph = Rc::new(graph.derived(&sorted));
        self.graph.replace(Some((wanted, graph.clone())));
        Some(graph)
    }

    /// [`Graph::link`], with a server for each of `providers`.
    async fn link(
        &self,
        providers: BTreeSet<ProviderConfig>,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Graph, Vec<NodeId>)> {
        let servers = diagnostics.take(self.context.providers.serve(providers).await)?;
        let (config, environment) = (&self.context.config, &self.context.settings.environment);
        Graph::link(config, &servers, environment, diagnostics)
    }

    /// Whether a module's provider block, which is gone, had nothing to configure that matters.
    async fn needs_no_block(&self, provider: &ProviderConfig) -> bool {
        let settings = &self.context.settings;
        if !settings.finishes || provider.module.is_root() || provider.key.is_some() {
            return false;
        }
        let last = (settings.journal.as_ref()).and_then(|it| it.whereabouts(provider));
        if settings.is_local(&provider.source) || last.is_some_and(|it| it.is_bare) {
            return true;
        }
        let served = self
            .context
            .providers
            .serve([provider.clone()].into())
            .await;
        let mut servers = served.into_iter().flat_map(BTreeMap::into_values);
        servers.any(|it| it.schema.provider().block.members().next().is_none())
    }

    fn declared_providers(&self) -> BTreeSet<ProviderConfig> {
        let root = &self.context.config;
        let of_module = |config: &'_ Config| {
            let used = config.resources.values().map(|resource| &resource.provider);
            config
                .providers
                .keys()
                .chain(used)
                .cloned()
                .collect::<BTreeSet<_>>()
        };
        let importing = root.module.blockless_imports().map(|(_, it)| it);
        let importing = importing.filter(|it| it.alias.is_none());
        let declared = root.modules().flat_map(of_module);
        let mut all: BTreeSet<_> = declared.chain(importing).collect();
        // One that nothing is configured with may still be there for its functions.
        let modules = root.modules();
        for required in modules.flat_map(|it| it.module.required_providers.values()) {
            if all.iter().all(|it| it.source != required.source) {
                all.insert(ProviderConfig::root_default(required.source.clone()));
            }
        }
        all
    }

    /// Passes on what is new, in the order of the files: steps end in an order of their own.
    fn publish(&self, mut found: Diagnostics, diagnostics: &mut Diagnostics) {
        found.sort_by_cached_key(|it| {
            let place = it
                .span
                .as_ref()
                .map(|span| (span.file.name().to_owned(), span.start));
            (it.is_error(), place, it.address.clone())
        });
        let mut warned = self.warned.borrow_mut();
        // An error that the caller no longer holds must come again, or it would pass for a success.
        let held = diagnostics.iter().filter(|it| it.is_error());
        let mut errors: FxHashSet<_> = held.cloned().collect();
        // A mistake in code that might not have run has a warning, which its error makes needless.
        let place = |it: &Diagnostic| Some((it.span.clone()?, it.summary.clone()));
        let fatal = found.iter().filter(|it| it.is_error());
        let fatal: FxHashSet<_> = fatal.filter_map(place).collect();
        let is_new = |it: &Diagnostic| {
            let mut key = it.clone();
            if it.is_error() {
                return errors.insert(key);
            }
            // Validation warns about a block, and the later phases about each of its instances.
            key.address = None;
            place(it).is_none_or(|it| !fatal.contains(&it)) && warned.insert(key)
        };
        diagnostics.extend(found.into_iter().filter(is_new));
    }
}

/// The provider configurations that the managed resources of `state` were last written by.
fn managers(state: &State) -> impl Iterator<Item = &ProviderConfig> {
    let resources = state.resources.iter();
    let managed = resources.filter(|(address, _)| address.resource.mode == Mode::Managed);
    managed.map(|(_, resource)| &resource.provider)
}

/// Gives each instance of `block` its stored value, or one whose attributes are all unknown.
fn recollect(graph: &Graph, state: &State, block: &BlockInstance) {
    let schema = &graph.resource(block.resource).schema;
    let layout = &schema.block;
    let attributes = layout
        .implied_type()
        .as_object()
        .map_or(&[][..], |it| it.types());
    let unknown = layout.object(attributes.iter().cloned().map(Value::unknown).collect());
    for position in 0..block.group.expansion.len() {
        let stored = state.current(&block.address(graph, position));
        let value = stored.and_then(|it| it.decode(schema).ok());
        let value = value.map_or_else(|| unknown.clone(), |it| layout.mark_sensitive(&it));
        block.group.set_member(position, value);
    }
}
