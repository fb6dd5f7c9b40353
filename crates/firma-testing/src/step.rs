//! Carries out one `run` block.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::testing::TestRun;
use firma_config::{Config, Entry};
use firma_run::{Access, Goal, Project, Request, Run, Settings};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use crate::assertion::Evidence;
use crate::file::Trial;
use crate::mocking::{self, Mocking};
use crate::scope::Inputs;
use crate::{Seen, Status};

/// A run with all that it works on.
pub(crate) struct Setup<'a> {
    pub(crate) run: &'a TestRun,
    pub(crate) config: Arc<Config>,
    pub(crate) inputs: Inputs,
    pub(crate) mocking: Rc<Mocking>,
}

impl Trial<'_> {
    pub(crate) fn set_up<'r>(
        &self,
        run: &'r TestRun,
        diagnostics: &mut Diagnostics,
    ) -> Option<Setup<'r>> {
        // The root module's warnings were shown at the start.
        let (entry, mut found) = (Entry::Run(&self.scope.file, run), Diagnostics::new());
        let loaded = (self.runner.folder).load(entry, &self.runner.outside.arguments, &mut found);
        let config = Arc::new(diagnostics.take(loaded.ok_or(found))?.config);
        let inputs = self.scope.inputs(run, &config.module, diagnostics)?;
        let mocking = Rc::new(diagnostics.take(Mocking::new(&self.scope, run, &config))?);
        Some(Setup {
            run,
            config,
            inputs,
            mocking,
        })
    }

    /// The project of `setup`, on the state at `position`.
    pub(crate) fn project(
        &self,
        setup: &Setup<'_>,
        position: usize,
    ) -> Result<Project, Diagnostic> {
        let (runner, place) = (self.runner, self.remains.place(position));
        Ok(Project {
            inputs: setup.inputs.declared.clone(),
            settings: Settings {
                minds_ownership: setup.mocking.is_all_real(),
                keeps_values: true,
                test: Some(setup.mocking.clone()),
                ..runner.settings.clone()
            },
            ..runner.folder.project_at(setup.config.clone(), place)?
        })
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
        diagnostics.extend(mocking::stray(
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
        let project = diagnostics.take(self.project(&setup, position))?;
        let access = if run.applies {
            Access::Write
        } else {
            Access::Plan
        };
        let mut open = diagnostics.take(project.open(access, Rc::new(())).await)?;
        *seen = self.operate(&setup, &mut open, diagnostics).await;
        let status = self.conclude(&setup, &open, diagnostics);
        diagnostics.take(open.close().await).and(status)
    }

    /// Plans, and applies if the run asks for it. Only what was not expected is reported.
    async fn operate(
        &mut self,
        setup: &Setup<'_>,
        open: &mut Run,
        diagnostics: &mut Diagnostics,
    ) -> Option<Seen> {
        let (run, failures) = (setup.run, &setup.mocking.failures);
        let mut found = Diagnostics::new();
        let plan = found.take(open.plan(request(run)).await);
        found.extend(open.take_warnings());
        if !run.applies {
            diagnostics.extend(failures.unexpected(found));
            let plan = Box::new(plan?.clone());
            let schemas = diagnostics.take(open.schemas(&plan.prior_state).await)?;
            return Some(Seen::Plan(plan, schemas));
        }
        diagnostics.extend(failures.before_apply(run, found));
        let plan = plan?;
        self.enrol(run);
        diagnostics.take(self.remains.save())?;
        let found = open.apply(&plan).await.err();
        diagnostics.extend(failures.unexpected(found.unwrap_or_else(|| open.take_warnings())));
        let state = open.state();
        let schemas = diagnostics.take(open.schemas(&state).await)?;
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
        open: &Run,
        diagnostics: &mut Diagnostics,
    ) -> Option<Status> {
        let missing = setup.mocking.failures.missing(setup.run);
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
            inspection: open.inspection()?,
        };
        let status = status.max(evidence.judge(&setup.run.asserts, diagnostics));
        self.scope
            .outputs
            .borrow_mut()
            .insert(setup.run.name.clone(), evidence.outputs());
        Some(status)
    }
}

fn request(TestRun { options, .. }: &TestRun) -> Request {
    Request {
        goal: match options.refresh_only {
            true => Goal::Refresh,
            false => Goal::Converge {
                replace: options.replace.clone(),
                generated_file: None,
            },
        },
        targets: options.targets.clone(),
        excludes: Vec::new(),
        refresh: match options.skips_refresh {
            true => firma_run::Refresh::Nothing,
            false => firma_run::Refresh::All,
        },
    }
}

fn without_ephemeral(value: &Value) -> Value {
    value.transform(&mut |_, part| match part.marks().is_ephemeral() {
        true => Value::null(part.ty().clone()),
        false => part,
    })
}
