//! One run: plans, applies, and winding up.

use std::mem::take;
use std::rc::Rc;

use firma_config::Config;
use firma_config::address::Target;
use firma_engine::next::{Engine, Inspection, PlanOptions};
use firma_engine::{Applied, Goal, Plan, Schemas};
use firma_journal::Baseline;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::machine::Providers;
use crate::observer::Observer;
use crate::project::{Access, Project, end_providers};
use crate::saved::{Basis, SavedPlan};
use crate::state::OpenState;
use crate::verify::Verification;

/// An open project. The state is locked and the providers stay until [`Self::close`].
///
/// A call that fails gives its errors, after the warnings that nobody has
/// [taken](Self::take_warnings). Any call may be dropped where it stands, if `close` follows.
/// A run that is itself dropped is like one that was killed: the next finds its results.
pub struct Run {
    project: Project,
    access: Access,
    state: OpenState,
    providers: Providers,
    engine: Engine,
    observer: Rc<dyn Observer>,
    /// The journal before any plan.
    baseline: Option<Baseline>,
    diagnostics: Diagnostics,
    generated_config: Option<String>,
    inspection: Option<Inspection>,
}

/// What to plan. A [`Goal`] alone stands for all of the configuration, read afresh.
#[derive(Clone, Debug)]
pub struct Request {
    /// What the plan aims at.
    pub goal: Goal,
    /// The only things to plan, with what they depend on; empty for everything.
    pub targets: Vec<Target>,
    /// Things to leave out, with what depends on them. Not together with `targets`.
    pub excludes: Vec<Target>,
    /// Whether stored objects are read again.
    pub refresh: bool,
}

impl From<Goal> for Request {
    fn from(goal: Goal) -> Self {
        Self {
            goal,
            targets: Vec::new(),
            excludes: Vec::new(),
            refresh: true,
        }
    }
}

impl Request {
    /// Fails if `config` is that of a folder which the user cannot have meant.
    pub fn check(&self, config: &Config) -> Result<(), Diagnostic> {
        if !config.module.files.is_empty() || matches!(self.goal, Goal::Destroy) {
            return Ok(());
        }
        let detail = "This folder has no .tf file, so a plan would destroy all in its state.";
        Err(Diagnostic::error("No configuration files", detail)
            .hint("Change to the configuration's folder, or pass -destroy if you mean that."))
    }
}

impl Project {
    /// Starts a run. No provider starts before it is needed.
    pub async fn open(
        &self,
        access: Access,
        observer: Rc<dyn Observer>,
    ) -> Result<Run, Diagnostics> {
        let state = self.open_state(access, observer.clone()).await?;
        self.start(state, access, observer).await
    }

    /// The rest of [`Self::open`], on a state that has been opened for this `access`.
    pub async fn start(
        &self,
        state: OpenState,
        access: Access,
        observer: Rc<dyn Observer>,
    ) -> Result<Run, Diagnostics> {
        let planned = Some(&state).filter(|_| access != Access::Look);
        let stored = planned.map(OpenState::providers).unwrap_or_default();
        let providers = self.machine.providers(&self.config, stored)?;
        let mut diagnostics =
            Diagnostics::from_iter(planned.into_iter().flat_map(|it| it.remarks()));
        let engine = diagnostics.take(self.engine(&providers, planned, &*observer));
        let Some(engine) = engine else {
            return Err(diagnostics);
        };
        if diagnostics.take(state.sign().await).is_none() {
            return Err(diagnostics);
        }
        Ok(Run {
            project: self.clone(),
            access,
            baseline: (access == Access::Plan).then(|| state.journal().baseline()),
            state,
            providers,
            engine,
            observer,
            diagnostics,
            generated_config: None,
            inspection: None,
        })
    }
}

impl Run {
    /// The configuration.
    pub fn config(&self) -> &Config {
        &self.project.config
    }

    /// The state, with every result so far.
    pub fn state(&self) -> State {
        self.state.state()
    }

    /// For what needs no state: validating, drawing and reviewing.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The warnings since they were last taken.
    pub fn take_warnings(&mut self) -> Diagnostics {
        take(&mut self.diagnostics)
    }

    /// The blocks that the last plan wrote for imported objects, even if it then failed.
    pub fn generated_config(&self) -> Option<&str> {
        self.generated_config.as_deref()
    }

    /// The values that the last call got to, even if it then failed.
    pub fn inspection(&self) -> Option<&Inspection> {
        self.inspection.as_ref()
    }

    /// Awaits something long, such as a person's answer, and meanwhile shows other runs that this
    /// one is alive.
    pub async fn keep_alive<T>(&self, wait: impl Future<Output = T>) -> T {
        self.state.keep_alive(wait).await
    }

    /// Evaluates the configuration against the state, for [`Self::inspection`]. Nothing is read.
    pub async fn recall(&mut self) -> Result<(), Diagnostics> {
        let (state, inputs) = (self.state(), &self.project.inputs);
        self.inspection = (self.engine.recall(&state, inputs, &mut self.diagnostics)).await;
        self.conclude(Some(()))
    }

    /// Settles the writes that earlier runs left in doubt, and works out the changes.
    ///
    /// With [`Access::Write`], the objects that are found on the way enter the state whatever
    /// becomes of the plan, and a write that stays in doubt holds back only what it may affect.
    pub async fn plan(&mut self, request: impl Into<Request>) -> Result<Plan, Diagnostics> {
        let plan = self.try_plan(request.into()).await;
        self.conclude(plan)
    }

    async fn try_plan(&mut self, request: Request) -> Option<Plan> {
        self.require("plan", &[Access::Plan, Access::Write])?;
        let (project, state, engine) = (&self.project, &self.state, &self.engine);
        let (writes, diagnostics) = (self.access == Access::Write, &mut self.diagnostics);
        if writes {
            if !project.place.is_private() {
                diagnostics.take(request.check(&project.config))?;
            }
            state.take_over_unsaved();
        }
        diagnostics.extend(state.unwatched(engine));
        let now = jiff::Timestamp::try_from(project.machine.now()).unwrap_or_default();
        let options = PlanOptions {
            inputs: project.inputs.clone(),
            targets: request.targets,
            excludes: request.excludes,
            refresh: request.refresh,
            unsettled: match project.settings.converges {
                true => state.to_look_for(engine),
                false => Vec::new(),
            },
            predecessors: state.journal().predecessors(),
            timestamp: format!("{now:.0}"),
            goes_past_doubts: writes,
        };
        let planning = engine.plan(state.state(), request.goal, options, diagnostics);
        let planned = state.keep_alive(Box::pin(planning)).await;
        (self.generated_config, self.inspection) = (planned.generated_config, planned.inspection);
        if writes {
            diagnostics.take(state.keep_alive(state.take_up(planned.found)).await)?;
        }
        planned.plan
    }

    /// The schemas that describe the resources of the configuration and of `state`.
    pub async fn schemas(&mut self, state: &State) -> Result<Schemas, Diagnostics> {
        let asking = self.engine.schemas(state, &mut self.diagnostics);
        let schemas = self.state.keep_alive(asking).await;
        self.conclude(Some(schemas))
    }

    /// Makes the changes of `plan` and no others. The state is saved before, meanwhile and
    /// afterwards, also when there are errors.
    pub async fn apply(&mut self, plan: &Plan) -> Result<Applied, Diagnostics> {
        let applied = self.try_apply(plan).await;
        self.conclude(applied)
    }

    async fn try_apply(&mut self, plan: &Plan) -> Option<Applied> {
        self.require("apply", &[Access::Write])?;
        let applying = self.state.apply(&self.engine, plan, &mut self.diagnostics);
        let mut applied = self.state.keep_alive(Box::pin(applying)).await?;
        self.inspection = applied.inspection.take().or(self.inspection.take());
        Some(applied)
    }

    /// Plans a refresh or an import, and stores what that finds without showing it to anyone.
    pub async fn store_findings(&mut self, request: Request) -> Result<State, Diagnostics> {
        let mut plan = self.plan(request).await?;
        if plan.mode != firma_engine::PlanMode::RefreshOnly {
            let detail = "A plan that changes objects is applied only after it has been seen.";
            return Err(Diagnostic::error("Cannot store this plan", detail).into());
        }
        // Nobody has approved the loss of an output that only an apply can give again.
        plan.outputs.retain(|_, it| it.after.is_wholly_known());
        Ok(self.apply(&plan).await?.state)
    }

    /// Plans again what `plan` wrote, until that has settled. A difference that lasts is an error.
    pub async fn verify(&mut self, plan: &Plan, applied: &Applied) -> Result<(), Diagnostics> {
        let verification = Verification {
            engine: &self.engine,
            settings: &self.project.settings,
            observer: &*self.observer,
        };
        let verifying = verification.run(plan, &applied.state, &mut self.diagnostics);
        let verified = self.state.keep_alive(Box::pin(verifying)).await;
        self.conclude(verified)
    }

    /// `plan`, which this run has made, with all that another run needs to apply it.
    pub fn save(&mut self, plan: Plan) -> Result<SavedPlan, Diagnostics> {
        let Some((source, baseline)) = self.project.source.as_ref().zip(self.baseline.as_ref())
        else {
            let detail = "Only a run that was opened to plan, from files, can save its plan.";
            return Err(Diagnostic::error("Cannot save the plan", detail).into());
        };
        let notes = self.state.journal().notes_since(baseline);
        let workspace = &self.project.workspace;
        Ok(SavedPlan::new(
            self.basis(),
            (source, workspace),
            plan,
            notes,
        ))
    }

    /// The plan in `saved`, for [`Self::apply`], if the state and the providers are still those
    /// that it was made with.
    pub async fn resume(&mut self, saved: SavedPlan) -> Result<Plan, Diagnostics> {
        let plan = self.try_resume(saved).await;
        self.conclude(plan)
    }

    async fn try_resume(&mut self, saved: SavedPlan) -> Option<Plan> {
        self.require("apply", &[Access::Write])?;
        let (project, checked) = (&self.project, saved.check(&self.basis()));
        self.diagnostics.take(checked)?;
        let (mut plan, notes) = saved.into_parts();
        let given = (plan.ephemeral).give_again(&project.config.module, &project.inputs);
        self.diagnostics.take(given)?;
        self.diagnostics.take(self.state.take_notes(&notes).await)?;
        Some(plan)
    }

    /// Ends the providers, saves what is left unsaved, and releases the lock.
    pub async fn close(mut self) -> Result<(), Diagnostics> {
        let ending = end_providers(&self.engine, &self.project.settings.interrupts);
        self.state.keep_alive(ending).await;
        self.state.wind_up(&mut self.diagnostics).await;
        self.conclude(Some(()))
    }

    fn basis(&self) -> Basis {
        Basis::of(&self.state(), &self.providers.versions)
    }

    fn require(&mut self, verb: &str, allowed: &[Access]) -> Option<()> {
        if allowed.contains(&self.access) {
            return Some(());
        }
        let detail = format!("It was opened with Access::{:?}.", self.access);
        (self.diagnostics).push(Diagnostic::error(format!("This run cannot {verb}"), detail));
        None
    }

    fn conclude<T>(&mut self, result: Option<T>) -> Result<T, Diagnostics> {
        let result = result.filter(|_| !self.diagnostics.has_errors());
        result.ok_or_else(|| take(&mut self.diagnostics))
    }
}
