//! Carries out one `run` block.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::testing::TestRun;
use firma_engine::{Engine, PlanMode, PlanOptions};
use firma_keeper::Keeper;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::assertion::Evidence;
use crate::cast::{self, Cast};
use crate::file::Trial;
use crate::scope::Inputs;
use crate::{Purpose, Seen, Status};

/// A run with all that it works on.
pub(crate) struct Setup<'a> {
    pub(crate) run: &'a TestRun,
    pub(crate) config: Arc<Config>,
    pub(crate) inputs: Inputs,
    pub(crate) cast: Rc<Cast>,
}

impl Setup<'_> {
    pub(crate) fn options(&self, mode: PlanMode, keeper: &Keeper, engine: &Engine) -> PlanOptions {
        PlanOptions {
            mode,
            inputs: self.inputs.declared.clone(),
            refresh: true,
            unsettled: keeper.to_look_for(engine),
            timestamp: format!("{:.0}", jiff::Timestamp::now()),
            ..PlanOptions::default()
        }
    }
}

impl Trial<'_> {
    pub(crate) fn set_up<'r>(
        &self,
        run: &'r TestRun,
        diagnostics: &mut Diagnostics,
    ) -> Option<Setup<'r>> {
        let config = Arc::new(diagnostics.take(self.host.load(&self.scope.file, run))?);
        let inputs = self.scope.inputs(run, &config.module, diagnostics)?;
        let cast = Rc::new(diagnostics.take(Cast::new(&self.scope, run, &config))?);
        Some(Setup {
            run,
            config,
            inputs,
            cast,
        })
    }

    pub(crate) fn engine(
        &self,
        setup: &Setup<'_>,
        keeper: &Keeper,
        cleans_up: bool,
    ) -> Result<Engine, Diagnostics> {
        let is_all_real = setup.cast.is_all_real();
        let engine = self.host.engine(
            setup.config.clone(),
            keeper,
            Purpose {
                cleans_up,
                is_all_real,
            },
        )?;
        Ok(engine.keeping_values().in_harness(setup.cast.clone()))
    }

    /// `None` stands for an error.
    pub(crate) async fn perform(
        &mut self,
        run: &TestRun,
        seen: &mut Option<Seen>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Status> {
        self.scope.used.take();
        let setup = self.set_up(run, diagnostics)?;
        diagnostics.extend(cast::stray(
            &run.overrides,
            std::slice::from_ref(&setup.config),
        ));
        if self
            .configs
            .iter()
            .all(|it| it.module.dir != setup.config.module.dir)
        {
            self.configs.push(setup.config.clone());
        }
        let position = self.remains.position(&run.state_key);
        let keeper = diagnostics.take(self.remains.open(position).await)?;
        let engine = diagnostics.take(self.engine(&setup, &keeper, false))?;
        *seen = self.operate(&setup, &engine, &keeper, diagnostics).await;
        let status = self.conclude(&setup, &engine, diagnostics);
        engine.close().await;
        status
    }

    /// Plans, and applies if the run asks for it. Only what was not expected is reported.
    async fn operate(
        &mut self,
        setup: &Setup<'_>,
        engine: &Engine,
        keeper: &Keeper,
        diagnostics: &mut Diagnostics,
    ) -> Option<Seen> {
        let (run, failures) = (setup.run, &setup.cast.failures);
        let mode = if run.options.refresh_only {
            PlanMode::RefreshOnly
        } else {
            PlanMode::Normal
        };
        let options = PlanOptions {
            targets: run.options.targets.clone(),
            replace: run.options.replace.clone(),
            refresh: !run.options.skips_refresh,
            ..setup.options(mode, keeper, engine)
        };
        let mut found = Diagnostics::new();
        let plan = engine.plan(keeper.state(), options, &mut found).await;
        if !run.applies {
            diagnostics.extend(failures.unexpected(found));
            let plan = Box::new(plan?);
            let schemas = engine.schemas(&plan.prior_state, diagnostics).await;
            return Some(Seen::Plan(plan, schemas));
        }
        diagnostics.extend(failures.before_apply(run, found));
        let plan = plan?;
        self.enrol(run);
        diagnostics.take(self.remains.save())?;
        let mut found = Diagnostics::new();
        let applied = keeper.apply(engine, &plan, &mut found).await;
        keeper.wind_up(&mut found).await;
        diagnostics.extend(failures.unexpected(found));
        let state = applied?.state;
        let schemas = engine.schemas(&state, diagnostics).await;
        Some(Seen::State(state, schemas))
    }

    /// Notes in the record that `run` is about to change its state.
    fn enrol(&mut self, run: &TestRun) {
        let position = self.remains.position(&run.state_key);
        let (record, used) = (&mut self.remains.record, self.scope.used.borrow());
        record.writers.push((run.name.clone(), position));
        let sources = self
            .scope
            .file
            .runs
            .iter()
            .filter(|it| used.contains(&it.name));
        record.states[position]
            .uses
            .extend(sources.map(|it| it.state_key.clone()));
        for (name, outputs) in self.scope.outputs.borrow().iter() {
            record
                .outputs
                .entry(name.clone())
                .or_insert_with(|| without_ephemeral(outputs));
        }
    }

    fn conclude(
        &self,
        setup: &Setup<'_>,
        engine: &Engine,
        diagnostics: &mut Diagnostics,
    ) -> Option<Status> {
        let missing = setup.cast.failures.missing(setup.run);
        if diagnostics.has_errors() {
            // An apply that has stopped early may not have come to the conditions.
            diagnostics.extend(missing.into_iter().filter(|_| !setup.run.applies));
            return None;
        }
        let status = match (missing.is_empty(), setup.run.applies) {
            (true, _) => Status::Pass,
            (false, true) => Status::Fail,
            (false, false) => Status::Error,
        };
        diagnostics.extend(missing);
        let evidence = Evidence {
            scope: &self.scope,
            module: &setup.config.module,
            inputs: &setup.inputs,
            inspection: engine.inspect()?,
        };
        let status = status.max(evidence.judge(&setup.run.asserts, diagnostics));
        self.scope
            .outputs
            .borrow_mut()
            .insert(setup.run.name.clone(), evidence.outputs());
        Some(status)
    }
}

fn without_ephemeral(value: &Value) -> Value {
    value.transform(&mut |_, part| match part.marks().is_ephemeral() {
        true => Value::null(part.ty().clone()),
        false => part,
    })
}
