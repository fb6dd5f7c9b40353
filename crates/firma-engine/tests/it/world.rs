//! A state and a cloud that configurations are applied to, one after another.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::Snapshot;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_engine::{Engine, Goal, Plan, PlanOptions, Planned, Recorder, Settings};
use firma_state::{InstanceState, State};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::toy::{Cloud, Toy};

pub(crate) struct World {
    pub(crate) cloud: Rc<Cloud>,
    pub(crate) state: State,
    /// The module in the folder `child`.
    pub(crate) child: &'static str,
    pub(crate) settings: Settings,
    pub(crate) goal: Goal,
    pub(crate) options: PlanOptions,
    /// How many more results can be recorded.
    pub(crate) room: Cell<usize>,
    /// How long it takes to record one.
    pub(crate) distance: Option<Duration>,
}

#[async_trait(?Send)]
impl Recorder for World {
    async fn record(
        &self,
        _: &ResourceInstance,
        _: &ProviderConfig,
        _: &InstanceState,
    ) -> Result<(), Diagnostic> {
        if let Some(distance) = self.distance {
            tokio::time::sleep(distance).await;
        }
        let room = self.room.get().checked_sub(1);
        self.room
            .set(room.ok_or_else(|| Diagnostic::error("Disk full", ""))?);
        Ok(())
    }
}

impl World {
    pub(crate) fn new() -> Self {
        let cloud = Rc::<Cloud>::default();
        let toy = Rc::new(Toy(cloud.clone()));
        Self {
            cloud,
            state: State::default(),
            child: "",
            settings: Settings {
                provisioners: Some(toy.clone()),
                ..Settings::new(toy)
            },
            goal: Goal::default(),
            options: PlanOptions {
                timestamp: "2026-01-01T00:00:00Z".into(),
                ..PlanOptions::default()
            },
            room: Cell::new(usize::MAX),
            distance: None,
        }
    }

    /// A world in which `config` has been applied.
    pub(crate) async fn with(config: &str) -> Self {
        let mut world = Self::new();
        let story = world.apply(config).await;
        assert!(!story.contains("error"), "{story}");
        world
    }

    pub(crate) fn target(&mut self, address: &str) {
        self.options.targets.push(address.parse().unwrap());
    }

    /// Plans and applies, and tells the provider's calls and the summaries of the errors.
    pub(crate) async fn apply(&mut self, config: &str) -> String {
        let diagnostics = self.run(config).await;
        let errors = diagnostics.iter().filter(|it| it.is_error());
        let mut story = self.cloud.calls.take();
        story.extend(errors.map(|it| format!("error: {}", it.summary)));
        story.join(", ")
    }

    /// The plan passes through its saved form, and is applied by another engine.
    pub(crate) async fn run(&mut self, config: &str) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        let planned = self.plan(&self.engine(config), &mut diagnostics).await;
        if let Some(plan) = planned.plan {
            let plan = as_saved(plan);
            self.state = self
                .engine(config)
                .apply(&plan, self, &mut diagnostics)
                .await
                .state;
        }
        diagnostics
    }

    pub(crate) async fn plan(&self, engine: &Engine, diagnostics: &mut Diagnostics) -> Planned {
        let (state, goal, options) = (self.state.clone(), self.goal.clone(), self.options.clone());
        engine.plan(state, goal, options, diagnostics).await
    }

    /// Every object of the state, with its standing.
    pub(crate) fn objects(&self) -> String {
        let mut lines = Vec::new();
        for (address, _, instance) in self.state.instances() {
            for (key, object) in instance.objects() {
                let deposed = if key.is_some() { " deposed" } else { "" };
                let tainted = if object.tainted { " tainted" } else { "" };
                lines.push(format!("{address}{deposed}{tainted}"));
            }
        }
        lines.join(", ")
    }

    pub(crate) fn engine(&self, config: &str) -> Engine {
        let files = Snapshot::from_iter([("main.tf", config), ("child/main.tf", self.child)]);
        Engine::new(Arc::new(files.load().unwrap()), self.settings.clone())
    }
}

/// A `toy` block named `label`. Semicolons in `body` stand for line ends.
pub(crate) fn toy(label: &str, body: &str) -> String {
    toy_block("resource", label, body)
}

/// The same for a block of any type.
pub(crate) fn toy_block(keyword: &str, label: &str, body: &str) -> String {
    format!(
        "{keyword} \"toy\" \"{label}\" {{\n{}\n}}\n",
        body.replace(';', "\n")
    )
}

/// `plan` with no more than a file keeps of it.
pub(crate) fn as_saved(mut plan: Plan) -> Plan {
    fn reread<T: serde::Serialize + serde::de::DeserializeOwned>(part: &mut T) {
        *part = serde_json::from_str(&serde_json::to_string(part).unwrap()).unwrap();
    }
    reread(&mut plan.claims);
    reread(&mut plan.prior_state);
    reread(&mut plan.bystanders);
    for change in &mut plan.changes {
        reread(&mut change.before);
        reread(&mut change.after);
    }
    plan.ephemeral.values.clear();
    plan
}
