//! The entry points: one engine serves one run of one configuration.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::address::{Mode, ProviderConfig};
use firma_config::inputs::Input;
use firma_converge::ownership::Ownership;
use firma_converge::recipe::Recipes;
use firma_environment::Environment;
use firma_provider::Factory;
use firma_provisioner::Runner;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use rustc_hash::FxHashSet;

use crate::graph::{self, Graph, Outline};
use crate::inspection::{self, Inspection, Kept};
use crate::planning::recovery::{self, Found, Recovery};
use crate::planning::{Goal, PlanOptions, Request};
use crate::providers::Providers;
use crate::secrets::RunSecrets;
use crate::{Applied, Interrupt, Leftover, Observer, Plan, Recorder, Schemas, TestHooks};
use crate::{applying, planning, validation, verification};

const DEFAULT_PARALLELISM: NonZeroUsize = NonZeroUsize::new(10).unwrap();

/// All that an engine is handed, besides its configuration.
#[derive(Clone)]
pub struct Settings {
    /// Starts the providers.
    pub factory: Rc<dyn Factory>,
    /// Hears what the engine does.
    pub observer: Rc<dyn Observer>,
    /// The means to run provisioners. Without them, a provisioner fails.
    pub provisioners: Option<Rc<dyn Runner>>,
    /// They tell by which attributes objects name each other, which orders some deletions. With
    /// none, as when convergence is off, the built-in ones are read if they are needed.
    pub recipes: Option<Rc<Recipes>>,
    /// Turns on the engine's part of convergence: blocks keep what their siblings declare, and a
    /// final plan may differ from the approved one in ways that are harmless.
    pub ownership: Option<Rc<Ownership>>,
    /// Lets a test take part.
    pub test: Option<Rc<dyn TestHooks>>,
    /// Whether a plan and an apply keep their values, for an [`Inspection`].
    pub keeps_values: bool,
    /// How many instances are worked on at once.
    pub parallelism: NonZeroUsize,
    /// Its folder is the root module's, from which file functions read.
    pub environment: Environment,
    /// The value of `path.cwd`.
    pub original_dir: PathBuf,
    /// The value of `terraform.workspace`.
    pub workspace: String,
    /// Once it is raised, no new step starts.
    pub interrupt: Interrupt,
    /// Once it is raised, the providers are asked to cut their calls short, and provisioners are
    /// ended. What the providers answer is recorded as usual. Raise `interrupt` first.
    pub cancel: Interrupt,
}

impl Settings {
    /// The providers of `factory` in the default workspace, and nothing else.
    pub fn new(factory: Rc<dyn Factory>) -> Self {
        Self {
            factory,
            observer: Rc::new(()),
            provisioners: None,
            recipes: None,
            ownership: None,
            test: None,
            keeps_values: false,
            parallelism: DEFAULT_PARALLELISM,
            environment: Environment::default(),
            original_dir: PathBuf::new(),
            workspace: "default".into(),
            interrupt: Interrupt::default(),
            cancel: Interrupt::default(),
        }
    }
}

/// All that comes of planning. Only `plan` depends on its success.
#[derive(Default)]
pub struct Planned {
    /// There is one exactly when there is no error.
    pub plan: Option<Plan>,
    /// The objects that earlier runs created, and that have been found on the way.
    pub found: Vec<Found>,
    /// The blocks that were written for imported objects. They often need mending by hand.
    pub generated_config: Option<String>,
    /// The values that the plan got to, if the settings ask for them.
    pub inspection: Option<Inspection>,
}

/// Runs one configuration. Its providers stay from one call to the next, until [`Self::close`].
///
/// Each method adds what it finds to `diagnostics`, but nothing that an earlier call has added.
pub struct Engine {
    pub(crate) config: Arc<Config>,
    pub(crate) settings: Settings,
    pub(crate) observer: Rc<dyn Observer>,
    /// There is one exactly when convergence is on.
    pub(crate) ownership: Option<Rc<Ownership>>,
    /// The blocks that the last plan wrote for imported objects.
    pub(crate) generated: RefCell<Option<String>>,
    /// There is one exactly when the values of a walk are kept.
    pub(crate) kept: Option<RefCell<Kept>>,
    pub(crate) secrets: RunSecrets,
    pub(crate) runner: Option<Rc<dyn Runner>>,
    /// There is one exactly when a test is run.
    pub(crate) harness: Option<Rc<dyn TestHooks>>,
    pub(crate) providers: Providers,
    /// Cuts short what is under way.
    pub(crate) cancel: Interrupt,
    /// The last graph, and the provider configurations that it was built for.
    graph: RefCell<Option<(BTreeSet<ProviderConfig>, Rc<Graph>)>>,
    reported: RefCell<FxHashSet<Diagnostic>>,
}

impl Engine {
    /// An engine that has not started any provider yet.
    pub fn new(config: Arc<Config>, settings: Settings) -> Self {
        let mut providers = Providers::new(settings.factory.clone());
        providers.harness = settings.test.clone();
        Self {
            config,
            observer: settings.observer.clone(),
            ownership: settings.ownership.clone(),
            runner: settings.provisioners.clone(),
            generated: RefCell::default(),
            kept: settings.keeps_values.then(RefCell::default),
            harness: settings.test.clone(),
            secrets: RunSecrets::default(),
            providers,
            cancel: settings.cancel.clone(),
            graph: RefCell::default(),
            reported: RefCell::default(),
            settings,
        }
    }

    /// Checks the configuration for any values of its variables. No provider is configured.
    pub async fn validate(&self, diagnostics: &mut Diagnostics) {
        let mut found = Diagnostics::new();
        if let Some(graph) = self.graph([], &mut found).await {
            found.extend(validation::validate(self, &graph).await);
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
        let goes_past_doubts = options.goes_past_doubts;
        let options = Request::new(goal, options);
        let given = |name: &str| options.inputs.get(name).map(|it| &it.value);
        self.secrets.note_variables(&self.config.module, given);
        let (mut found, recovery) = (Diagnostics::new(), Recovery::default());
        let unsettled = options.unsettled.iter().map(|(_, provider)| provider);
        let graph = self
            .graph(managers(&state).chain(unsettled), &mut found)
            .await;
        let mut plan = None;
        if let Some(graph) = graph {
            // People import an object first, and then copy its arguments into the block.
            if options.import.is_none() {
                found.extend(validation::validate(self, &graph).await);
            }
            if !found.has_errors() {
                let planning = planning::plan(self, &graph, state, options, &recovery, &mut found);
                plan = self.cancellable(planning).await;
            }
        }
        recovery.withdraw_guesses(plan.as_ref());
        let doubts = recovery.doubts.take();
        plan = plan.filter(|plan| {
            doubts.is_empty() || (goes_past_doubts && recovery::can_go_on(plan, &doubts))
        });
        match &mut plan {
            Some(plan) => {
                found.extend((!doubts.is_empty()).then(|| recovery::warning(&doubts)));
                plan.doubts = doubts;
            }
            None => found.extend(doubts.into_values().flatten()),
        }
        self.publish(found, diagnostics);
        Planned {
            plan,
            found: recovery.found.take(),
            generated_config: self.generated.take(),
            inspection: self.inspect(),
        }
    }

    /// Makes the changes of `plan`, which was made from this configuration, and no others.
    /// The result holds all that was done, also when there are errors.
    pub async fn apply(
        &self,
        plan: &Plan,
        recorder: &dyn Recorder,
        diagnostics: &mut Diagnostics,
    ) -> Applied {
        (self.secrets).note_variables(&self.config.module, |name| plan.variables.get(name));
        let mut found = Diagnostics::new();
        let applied = match self.graph(managers(&plan.prior_state), &mut found).await {
            Some(graph) => {
                let applying = applying::apply(self, &graph, plan, recorder, &mut found);
                self.cancellable(applying).await
            }
            None => Applied::nothing(plan),
        };
        self.publish(found, diagnostics);
        Applied {
            inspection: self.inspect(),
            ..applied
        }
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
            let verifying = verification::verify(self, &graph, applied, state.clone());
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
        if let Err(errors) = self.providers.serve(wanted).await {
            self.publish(errors, diagnostics);
        }
        self.providers.schemas()
    }

    /// What needs what in the configuration. A cycle is an error unless `with_cycles`.
    pub async fn outline(&self, with_cycles: bool) -> Result<Outline, Diagnostics> {
        let servers = self.providers.serve(self.declared_providers()).await?;
        graph::outline(&self.config, &servers, with_cycles)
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
            let kept = inspection::recall(self, &graph, state, inputs, &mut found).await;
            inspection = Inspection::new(self, graph, kept);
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
    ) -> Option<crate::Review> {
        let graph = self.graph([], diagnostics).await?;
        let (review, warnings) =
            crate::review::review(self, &graph, ownership, state, inputs).await;
        self.publish(warnings, diagnostics);
        Some(review)
    }

    /// The values that have been kept, if a walk got as far as having any.
    fn inspect(&self) -> Option<Inspection> {
        let (_, graph) = self.graph.borrow().clone()?;
        Inspection::new(self, graph, self.kept.as_ref()?.take())
    }

    /// Ends every provider, and waits until they are gone.
    pub async fn close(&self) {
        self.providers.close().await;
    }

    /// The graph of the configuration, with a node for each of `stored` that can be configured.
    async fn graph<'a>(
        &self,
        stored: impl IntoIterator<Item = &'a ProviderConfig>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Rc<Graph>> {
        let is_implied = |it: &&ProviderConfig| it.module.is_root() && it.alias.is_none();
        let mut wanted = self.declared_providers();
        wanted.extend(
            stored
                .into_iter()
                .filter(is_implied)
                .map(ProviderConfig::canonical),
        );
        if let Some((served, graph)) = &*self.graph.borrow()
            && served.is_superset(&wanted)
        {
            return Some(graph.clone());
        }
        let servers = diagnostics.take(self.providers.serve(wanted.clone()).await)?;
        let graph = Rc::new(Graph::build(&self.config, &servers, diagnostics)?);
        self.graph.replace(Some((wanted, graph.clone())));
        Some(graph)
    }

    fn declared_providers(&self) -> BTreeSet<ProviderConfig> {
        let of_module = |config: &'_ Config| {
            let used = config.resources.values().map(|resource| &resource.provider);
            config
                .providers
                .keys()
                .chain(used)
                .cloned()
                .collect::<BTreeSet<_>>()
        };
        let importing = self.config.module.blockless_imports().map(|(_, it)| it);
        let importing = importing.filter(|it| it.alias.is_none());
        let declared = self.config.modules().flat_map(of_module);
        let mut all: BTreeSet<_> = declared.chain(importing).collect();
        // One that nothing is configured with may still be there for its functions.
        let modules = self.config.modules();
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
        let mut reported = self.reported.borrow_mut();
        let is_new = |it: &Diagnostic| {
            let mut key = it.clone();
            // Validation warns about a block, and the later stages about each of its instances.
            key.address = key.address.take().filter(|_| it.is_error());
            reported.insert(key)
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
