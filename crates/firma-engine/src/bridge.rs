// BRIDGE: `next::{Engine, Settings, PlanOptions, Inspection}` and `Goal` replace this whole file.
#![allow(missing_docs)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::address::{ProviderConfig, ResourceInstance, Target};
use firma_config::inputs::Input;
use firma_converge::ownership::Ownership;
use firma_environment::Environment;
use firma_provider::Factory;
use firma_provisioner::Runner;
use firma_state::State;
use firma_syntax::Diagnostics;

use crate::{Applied, Found, Goal, Interrupt, Observer, Plan, PlanMode, Recorder, TestHooks, next};

pub type Inspection<'a> = next::Inspection;

#[derive(Clone, Debug)]
pub struct Settings {
    pub parallelism: NonZeroUsize,
    pub working_dir: PathBuf,
    pub original_dir: PathBuf,
    pub workspace: String,
    pub interrupt: Interrupt,
}

#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    pub mode: PlanMode,
    pub inputs: BTreeMap<Arc<str>, Input>,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub invoke: Option<Target>,
    pub replace: Vec<ResourceInstance>,
    pub refresh: bool,
    pub unsettled: Vec<(ResourceInstance, ProviderConfig)>,
    pub predecessors: BTreeMap<ResourceInstance, Vec<String>>,
    pub timestamp: String,
    pub generated_file: Option<String>,
    pub import: Option<(ResourceInstance, String)>,
}

pub struct Engine {
    engine: next::Engine,
    config: Arc<Config>,
    settings: next::Settings,
    generated: RefCell<Option<String>>,
    inspection: RefCell<Option<next::Inspection>>,
}

impl std::ops::Deref for Engine {
    type Target = next::Engine;

    fn deref(&self) -> &next::Engine {
        &self.engine
    }
}

impl Engine {
    pub fn new(
        config: Arc<Config>,
        factory: Rc<dyn Factory>,
        observer: Rc<dyn Observer>,
        settings: Settings,
    ) -> Self {
        let settings = next::Settings {
            observer,
            parallelism: settings.parallelism,
            environment: Environment::new(settings.working_dir, std::env::vars_os())
                .or_home(std::env::home_dir()),
            original_dir: settings.original_dir,
            workspace: settings.workspace,
            interrupt: settings.interrupt,
            ..next::Settings::new(factory)
        };
        Self {
            engine: next::Engine::new(config.clone(), settings.clone()),
            config,
            settings,
            generated: RefCell::default(),
            inspection: RefCell::default(),
        }
    }

    fn with(mut self, change: impl FnOnce(&mut next::Settings)) -> Self {
        change(&mut self.settings);
        self.engine = next::Engine::new(self.config.clone(), self.settings.clone());
        self
    }

    pub fn converging(self, ownership: impl Into<Rc<Ownership>>) -> Self {
        self.with(|it| it.ownership = Some(ownership.into()))
    }

    pub fn provisioning(self, runner: Rc<dyn Runner>) -> Self {
        self.with(|it| it.provisioners = Some(runner))
    }

    pub fn keeping_values(self) -> Self {
        self.with(|it| it.keeps_values = true)
    }

    pub fn in_harness(self, test: Rc<dyn TestHooks>) -> Self {
        self.with(|it| it.test = Some(test))
    }

    pub fn cancelled_by(self, cancel: Interrupt) -> Self {
        self.with(|it| it.cancel = cancel)
    }

    pub async fn plan(
        &self,
        state: State,
        options: PlanOptions,
        diagnostics: &mut Diagnostics,
    ) -> Option<Plan> {
        self.plan_if(false, state, options, diagnostics).await.0
    }

    pub async fn plan_past_doubts(
        &self,
        state: State,
        options: PlanOptions,
        diagnostics: &mut Diagnostics,
    ) -> (Option<Plan>, Vec<Found>) {
        self.plan_if(true, state, options, diagnostics).await
    }

    async fn plan_if(
        &self,
        goes_past_doubts: bool,
        state: State,
        old: PlanOptions,
        diagnostics: &mut Diagnostics,
    ) -> (Option<Plan>, Vec<Found>) {
        let goal = match (old.mode, old.import, old.invoke) {
            (_, Some((address, id)), _) => Goal::Import { address, id },
            (_, _, Some(action)) => Goal::Invoke(action),
            (PlanMode::Destroy, ..) => Goal::Destroy,
            (PlanMode::RefreshOnly, ..) => Goal::Refresh,
            (PlanMode::Normal, ..) => Goal::Converge {
                replace: old.replace,
                generated_file: old.generated_file,
            },
        };
        let options = next::PlanOptions {
            inputs: old.inputs,
            targets: old.targets,
            excludes: old.excludes,
            refresh: old.refresh,
            unsettled: old.unsettled,
            predecessors: old.predecessors,
            goes_past_doubts,
            timestamp: old.timestamp,
        };
        let planned = self.engine.plan(state, goal, options, diagnostics).await;
        self.generated.replace(planned.generated_config);
        self.keep(planned.inspection);
        (planned.plan, planned.found)
    }

    pub async fn apply(
        &self,
        plan: &Plan,
        recorder: &dyn Recorder,
        diagnostics: &mut Diagnostics,
    ) -> Applied {
        let mut applied = self.engine.apply(plan, recorder, diagnostics).await;
        self.keep(applied.inspection.take());
        applied
    }

    pub async fn recall(
        &self,
        state: &State,
        inputs: &BTreeMap<Arc<str>, Input>,
        diagnostics: &mut Diagnostics,
    ) {
        self.keep(self.engine.recall(state, inputs, diagnostics).await);
    }

    fn keep(&self, inspection: Option<next::Inspection>) {
        self.inspection
            .replace(inspection.or(self.inspection.take()));
    }

    pub fn generated_config(&self) -> Option<String> {
        self.generated.borrow().clone()
    }

    pub fn inspect(&self) -> Option<next::Inspection> {
        self.inspection.borrow().clone()
    }
}
