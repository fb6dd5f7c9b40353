//! Runs against the provider of clubs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::Snapshot;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_converge::ownership::Ownership;
use firma_converge::recipe::{RecipeFile, Recipes};
use firma_engine::{Engine, Plan, Recorder, Settings};
use firma_state::{InstanceState, State};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::club::{Cloud, Club, RECIPES, entry, members, schema};
use crate::world::World;

/// Follows the state that a kill would leave, and logs each member that it loses too soon.
struct Auditor<'a> {
    cloud: &'a Cloud,
    durable: RefCell<State>,
}

impl Auditor<'_> {
    fn pass_to(&self, state: State) {
        let dropped = &held(&self.durable.borrow()) - &held(&state);
        let lost = &dropped & &self.cloud.members();
        let lines = lost.iter().map(|(club, member)| entry('?', club, member));
        self.cloud.log.borrow_mut().extend(lines);
        self.durable.replace(state);
    }
}

#[async_trait(?Send)]
impl Recorder for Auditor<'_> {
    async fn record(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        objects: &InstanceState,
    ) -> Result<(), Diagnostic> {
        let mut state = self.durable.borrow().clone();
        state.set_instance(address, provider, objects.clone());
        self.pass_to(state);
        Ok(())
    }
}

/// Each club and member that some object of `state` has.
fn held(state: &State) -> BTreeSet<(String, String)> {
    let (schema, mut held) = (schema(), BTreeSet::new());
    for (address, _, instance) in state.instances() {
        for (_, object) in instance.objects() {
            let value = object.decode(&schema).unwrap();
            held.extend(members(&address.resource.type_name, &value));
        }
    }
    held
}

/// A [`World`] whose provider is this one.
pub(crate) struct Town {
    pub(crate) world: World,
    pub(crate) cloud: Rc<Cloud>,
    pub(crate) converges: bool,
    pub(crate) recipes: String,
    /// Of the last plan and its apply.
    pub(crate) diagnostics: Diagnostics,
}

impl Town {
    pub(crate) fn new() -> Self {
        let cloud = Rc::<Cloud>::default();
        cloud.legacy.set(true);
        cloud.deletion_time.set(2);
        Self {
            world: World::new(),
            cloud,
            converges: true,
            recipes: RECIPES.into(),
            diagnostics: Diagnostics::new(),
        }
    }

    pub(crate) async fn with(config: &str) -> Self {
        let mut town = Self::new();
        town.apply(config).await;
        assert!(!town.diagnostics.has_errors(), "{}", town.said());
        town
    }

    /// The plan, after a trip through its saved form.
    pub(crate) async fn plan(&mut self, config: &str) -> Plan {
        self.diagnostics = Diagnostics::new();
        let engine = self.engine(config);
        let plan = self.world.plan(&engine, &mut self.diagnostics).await.plan;
        let plan = plan.unwrap_or_else(|| panic!("{}", self.said()));
        crate::world::as_saved(plan)
    }

    /// Tells which members came and went, sorted, and the summaries of the errors.
    pub(crate) async fn carry_out(&mut self, plan: &Plan, config: &str) -> String {
        let auditor = Auditor {
            cloud: &self.cloud,
            durable: self.world.state.clone().into(),
        };
        auditor.pass_to(plan.prior_state.clone());
        let applied = self
            .engine(config)
            .apply(plan, &auditor, &mut self.diagnostics)
            .await;
        self.world.state = applied.state;
        let mut story = self.cloud.log.take();
        story.sort();
        story.extend(
            self.diagnostics
                .iter()
                .filter(|it| it.is_error())
                .map(|it| it.summary.clone()),
        );
        story.join(" ")
    }

    pub(crate) async fn apply(&mut self, config: &str) -> String {
        let plan = self.plan(config).await;
        self.carry_out(&plan, config).await
    }

    /// The diagnostics, each with the line that it points at.
    pub(crate) fn said(&self) -> String {
        let texts = self.diagnostics.iter().map(|it| {
            let place = it
                .span
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let (values, hint) = (it.values.join("; "), it.hint.as_deref().unwrap_or_default());
            format!(
                "{} [{place}] [{values}]\n{}\nhint: {hint}\n",
                it.summary, it.detail
            )
        });
        texts.collect()
    }

    fn engine(&self, config: &str) -> Engine {
        let config = config.replace(';', "\n");
        let files =
            Snapshot::from_iter([("main.tf", &*config), ("child/main.tf", self.world.child)]);
        let mut recipes = Recipes::default();
        recipes.add(RecipeFile::parse("club.toml", &self.recipes).unwrap());
        let ownership = Ownership::new(&recipes, BTreeMap::new());
        let settings = Settings {
            factory: Rc::new(Club(self.cloud.clone())),
            observer: self.cloud.clone(),
            ownership: self.converges.then(|| ownership.into()),
            ..self.world.settings.clone()
        };
        Engine::new(Arc::new(files.load().unwrap()), settings)
    }
}
