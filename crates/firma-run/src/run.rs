//! One run: plans, applies, and winding up.

use std::mem::take;
use std::rc::Rc;

use firma_config::Config;
use firma_engine::{
    Applied, Earlier, Engine, Goal, Inspection, Plan, PlanOptions, Planned, Schemas,
};
use firma_journal::Baseline;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use tokio::time::{Instant, sleep};

use crate::machine::Providers;
use crate::observer::{News, Observer};
use crate::project::{Project, end_providers};
use crate::request::{Request, RunPlan};
use crate::rounds::{FIRST_PAUSE, PATIENCE, Rounds};
use crate::saved::SavedPlan;
use crate::settings::Access;
use crate::state::OpenState;
use crate::verify::Verification;

/// An open project. The state is locked and the providers stay until [`Self::close`].
///
/// A call that fails gives its errors, after the warnings that nobody has
/// [taken](Self::take_warnings). Any call may be dropped where it stands, if `close` follows.
/// The next run finds the results of one that was dropped unclosed. But where no lock proves that
/// one dead, it counts as alive for as long as its process is.
pub struct Run {
    project: Project,
    state: OpenState,
    providers: Providers,
    engine: Engine,
    observer: Rc<dyn Observer>,
    /// The journal before any plan.
    baseline: Option<Baseline>,
    /// That of the one plan which may be applied or saved.
    ticket: Rc<()>,
    /// The change that was last planned here. A saved plan brings none.
    rounds: Option<Rounds>,
    /// Whether the last apply has succeeded, and left work for another round.
    has_work_left: bool,
    /// The configuration of the saved plan that it has resumed, as a text.
    resumed: String,
    /// The errors that the last plan has put off. If its apply fails, no later round tells them.
    doubts: Diagnostics,
    diagnostics: Diagnostics,
    generated_config: Option<String>,
    inspection: Option<Inspection>,
}

impl Project {
    /// Starts a run. No provider starts before it is needed.
    pub async fn open(
        &self,
        access: Access,
        observer: Rc<dyn Observer>,
    ) -> Result<Run, Diagnostics> {
        let state = self.open_state(access, observer.clone()).await?;
        self.start(state, observer).await
    }

    /// The rest of [`Self::open`], with the access for which `state` has been opened.
    pub async fn start(
        &self,
        state: OpenState,
        observer: Rc<dyn Observer>,
    ) -> Result<Run, Diagnostics> {
        let access = state.access();
        let planned = Some(&state).filter(|_| access != Access::Look);
        let stored = planned.map(OpenState::providers).unwrap_or_default();
        let providers = self.providers(stored, &state.state())?;
        let mut diagnostics = self.warnings.clone();
        diagnostics.extend(planned.into_iter().flat_map(OpenState::remarks));
        let Some(engine) = diagnostics.take(self.engine(&providers, planned, &*observer)) else {
            return Err(diagnostics);
        };
        Ok(Run {
            project: self.clone(),
            baseline: (access == Access::Plan).then(|| state.journal().baseline()),
            state,
            providers,
            engine,
            observer,
            ticket: Rc::default(),
            rounds: None,
            has_work_left: false,
            resumed: String::new(),
            doubts: Diagnostics::new(),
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
    pub async fn plan(&mut self, request: impl Into<Request>) -> Result<RunPlan, Diagnostics> {
        self.rounds = Some(Rounds {
            request: request.into(),
            timestamp: self.project.timestamp(),
            earlier: Earlier::default(),
        });
        (self.ticket, self.has_work_left) = (Rc::default(), false);
        let planned = self.try_plan().await;
        self.hand_out(planned.and_then(|it| it.plan))
    }

    /// Whether the last apply has left work for [another round](Self::next_round).
    pub fn has_work_left(&self) -> bool {
        self.has_work_left
    }

    /// Plans what the last apply has left, if it has left anything. Nothing that an earlier round
    /// has planned is read or changed again, unless that has undone it. A round that can make no progress is an error.
    pub async fn next_round(&mut self) -> Result<Option<RunPlan>, Diagnostics> {
        if !take(&mut self.has_work_left) {
            return Ok(None);
        }
        let settings = self.project.settings.clone();
        let deadline = Instant::now() + settings.converge_timeout.unwrap_or(PATIENCE);
        let mut pause = FIRST_PAUSE;
        loop {
            let planned = self.try_plan().await;
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || !planned.as_ref().is_some_and(|it| it.is_put_off) {
                return self.hand_out(planned.and_then(|it| it.plan)).map(Some);
            }
            let waiting = settings.interrupts.unless_raised(sleep(pause.min(left)));
            if self.state.keep_alive(waiting).await.is_err() {
                return self.hand_out(None).map(Some);
            }
            let warnings = take(&mut self.diagnostics).into_iter();
            self.diagnostics = warnings.filter(|it| !it.is_error()).collect();
            pause *= 2;
        }
    }

    async fn try_plan(&mut self) -> Option<Planned> {
        self.require("plan", &[Access::Plan, Access::Write])?;
        let Some(rounds) = &self.rounds else {
            let detail = "A saved plan is one round. What it has left needs a new plan.";
            (self.diagnostics).push(Diagnostic::error("There is no next round", detail));
            return None;
        };
        let request = rounds.request.clone();
        let (project, state, engine) = (&self.project, &self.state, &self.engine);
        let (writes, diagnostics) = (self.state.access() == Access::Write, &mut self.diagnostics);
        if (writes || project.source.is_some()) && !project.place.is_private() {
            diagnostics.take(request.check(&project.config))?;
        }
        if writes {
            diagnostics.take(state.sign().await)?;
            state.take_over_unsaved();
        }
        diagnostics.extend(state.unwatched(engine));
        let options = PlanOptions {
            inputs: project.inputs.clone(),
            targets: request.targets,
            excludes: request.excludes,
            refresh: request.refresh,
            recent: firma_converge::recently_written(state.journal(), project.machine.now())
                .collect(),
            unsettled: match project.settings.converges {
                true => state.to_look_for(engine),
                false => Vec::new(),
            },
            predecessors: state.journal().predecessors(),
            owed: state.journal().owed(),
            earlier: rounds.earlier.clone(),
            timestamp: rounds.timestamp.clone(),
            rested_on: state.rested_on(),
            applies_at_once: writes,
        };
        let planning = engine.plan(state.state(), request.goal, options, diagnostics);
        let mut planned = state.keep_alive(Box::pin(planning)).await;
        self.generated_config = planned.generated_config.take();
        self.inspection = planned.inspection.take();
        self.doubts = take(&mut planned.doubts);
        if writes {
            diagnostics.take(
                state
                    .keep_alive(state.take_up(take(&mut planned.found)))
                    .await,
            )?;
        }
        Some(planned)
    }

    /// The schemas that describe the resources of the configuration and of `state`.
    pub async fn schemas(&mut self, state: &State) -> Result<Schemas, Diagnostics> {
        let asking = self.engine.schemas(state, &mut self.diagnostics);
        let schemas = self.state.keep_alive(asking).await;
        self.conclude(Some(schemas))
    }

    /// Makes the changes of `plan` and no others. The state is saved before, meanwhile and
    /// afterwards, also when there are errors. It may [leave work](Self::has_work_left).
    pub async fn apply(&mut self, plan: &RunPlan) -> Result<Applied, Diagnostics> {
        let applied = self.try_apply(plan).await;
        let doubts = take(&mut self.doubts);
        if self.diagnostics.has_errors() {
            self.diagnostics.extend(doubts);
        }
        let applied = self.conclude(applied)?;
        let has_work_left = !plan.waiting.is_empty() || !applied.undone.is_empty();
        if let Some(rounds) = self.rounds.as_mut().filter(|_| has_work_left) {
            let noted = (self.diagnostics).take(rounds.earlier.note(plan, &applied.undone));
            self.conclude(noted)?;
        }
        let saved = (has_work_left && self.rounds.is_none()).then_some(&**plan);
        let checked = self
            .diagnostics
            .take(self.state.check_progress(saved, &self.resumed).await);
        self.conclude(checked)?;
        self.has_work_left = has_work_left;
        Ok(applied)
    }

    async fn try_apply(&mut self, plan: &RunPlan) -> Option<Applied> {
        self.require("apply", &[Access::Write])?;
        let redeemed = self.redeem(plan);
        self.diagnostics.take(redeemed)?;
        let converges = self.project.settings.converges;
        let applying = (self.state).apply(&self.engine, plan, converges, &mut self.diagnostics);
        let mut applied = self.state.keep_alive(Box::pin(applying)).await?;
        self.inspection = applied.inspection.take().or(self.inspection.take());
        Some(applied)
    }

    /// Plans a refresh or an import, and stores what that finds without showing it to anyone.
    pub async fn store_findings(&mut self, request: Request) -> Result<State, Diagnostics> {
        if !matches!(request.goal, Goal::Refresh | Goal::Import { .. }) {
            let detail = "Only a refresh or an import is applied before it has been seen.";
            return Err(Diagnostic::error("Cannot store this plan", detail).into());
        }
        let mut plan = self.plan(request).await?;
        // Nobody has approved the loss of an output that only an apply can give again.
        (plan.plan.outputs).retain(|_, it| it.after.is_wholly_known());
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
    pub fn save(&mut self, plan: RunPlan) -> Result<SavedPlan, Diagnostics> {
        self.redeem(&plan)?;
        let Some((source, baseline)) = self.project.source.as_ref().zip(self.baseline.as_ref())
        else {
            let detail = "Only a run that was opened to plan, from files, can save its plan.";
            return Err(Diagnostic::error("Cannot save the plan", detail).into());
        };
        let notes = self.state.journal().notes_since(baseline);
        let origin = (&**source, &self.project);
        let basis = (
            &self.state(),
            &self.providers.versions,
            self.project.machine.pins()?,
        );
        Ok(SavedPlan::new(origin, basis, plan.plan, notes))
    }

    /// The plan in `saved`, for [`Self::apply`], if the state and the providers are still those
    /// that it was made with.
    pub async fn resume(&mut self, saved: SavedPlan) -> Result<RunPlan, Diagnostics> {
        (self.ticket, self.rounds, self.has_work_left) = (Rc::default(), None, false);
        let plan = self.try_resume(saved).await;
        self.hand_out(plan)
    }

    async fn try_resume(&mut self, saved: SavedPlan) -> Option<Plan> {
        self.require("apply", &[Access::Write])?;
        let project = &self.project;
        let checked = saved.check(project, &self.state.basis(), &self.providers.versions);
        self.diagnostics.take(checked)?;
        self.diagnostics.take(self.state.sign().await)?;
        self.resumed = saved.configuration_text();
        let (mut plan, notes) = saved.into_parts();
        self.observer.hear(News::Resumes(&plan));
        let given = (plan.ephemeral).give_again(&project.config.module, &project.inputs);
        self.diagnostics.take(given)?;
        self.diagnostics.take(self.state.take_notes(&notes).await)?;
        Some(plan)
    }

    /// Ends the providers, saves what is left unsaved, and releases the lock. Take the warnings first.
    pub async fn close(mut self) -> Result<(), Diagnostics> {
        let ending = end_providers(&self.engine, &self.project.settings.interrupts);
        self.state.keep_alive(ending).await;
        self.state.wind_up(&mut self.diagnostics).await;
        self.conclude(Some(()))
    }

    fn hand_out(&mut self, plan: Option<Plan>) -> Result<RunPlan, Diagnostics> {
        let ticket = self.ticket.clone();
        self.conclude(plan.map(|plan| RunPlan { plan, ticket }))
    }

    fn redeem(&mut self, plan: &RunPlan) -> Result<(), Diagnostic> {
        if Rc::ptr_eq(&self.ticket, &plan.ticket) {
            self.ticket = Rc::default();
            return Ok(());
        }
        let detail = "It is another run's, has been applied, or has been followed by another.";
        Err(Diagnostic::error("The plan is stale", detail))
    }

    fn require(&mut self, verb: &str, allowed: &[Access]) -> Option<()> {
        if allowed.contains(&self.state.access()) {
            return Some(());
        }
        let detail = format!("It was opened with Access::{:?}.", self.state.access());
        (self.diagnostics).push(Diagnostic::error(format!("This run cannot {verb}"), detail));
        None
    }

    fn conclude<T>(&mut self, result: Option<T>) -> Result<T, Diagnostics> {
        let result = result.filter(|_| !self.diagnostics.has_errors());
        result.ok_or_else(|| take(&mut self.diagnostics))
    }
}
