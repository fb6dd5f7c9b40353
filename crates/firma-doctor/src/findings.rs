//! What firma finds in a folder by itself: overlaps, races, sleeps, and its own plan.

use firma_converge::ownership::Ownership;
use firma_engine::{Engine, Review};
use firma_run::{Goal, Run};
use firma_syntax::Diagnostics;

use crate::examination::Examination;
use crate::races::Knowledge;
use crate::report::count;
use crate::setup::Subject;
use crate::sleeps;

impl Examination<'_> {
    /// Tells all that firma finds by itself. If it plans, it gives the plan as JSON.
    pub(crate) async fn examine(
        &self,
        subject: &mut Subject<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Option<String>> {
        let (folder, config) = (subject.folder, subject.config.clone());
        let interrupts = &folder.settings.interrupts;
        let Some((place, open)) = subject.open.take().filter(|_| self.plans) else {
            let work = async |engine: &Engine| {
                let inspecting = self.inspect(subject, engine, diagnostics);
                interrupts.unless_raised(inspecting).await
            };
            let result = folder.with_engine(config, &Default::default(), work).await;
            let result = diagnostics.take(result)?;
            return diagnostics.take(result).flatten().map(|()| None);
        };
        let mut project = diagnostics.take(folder.project_at(config, place))?;
        project.inputs = subject.inputs.clone();
        let mut run = diagnostics.take(project.start(open, self.observer.clone()).await)?;
        // The section on the state has told of earlier runs.
        run.take_warnings();
        let work = async {
            self.inspect(subject, run.engine(), diagnostics).await?;
            diagnostics.take(self.plan(&mut run).await)
        };
        let result = interrupts.unless_raised(work).await;
        diagnostics.extend(run.take_warnings());
        diagnostics.take(run.close().await)?;
        diagnostics.take(result).flatten().map(Some)
    }

    async fn inspect(
        &self,
        subject: &Subject<'_>,
        engine: &Engine,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        engine.validate(diagnostics).await;
        if diagnostics.has_errors() {
            return None;
        }
        let (reporter, plugins) = (self.reporter, &subject.plugins);
        reporter.report(diagnostics);
        let recipes = diagnostics.take(subject.folder.machine.recipes())?;
        let versions = (plugins.iter()).map(|(source, it)| (source.clone(), it.version.clone()));
        let ownership = Ownership::new(&recipes, versions.collect());
        let state = subject.state.clone().unwrap_or_default();
        let review = (engine.review(&ownership, &state, &subject.inputs, diagnostics)).await?;
        let mut lines = vec![match diagnostics.len() {
            0 => "None found.".to_owned(),
            found => format!("{} below.", count(found, "warning")),
        }];
        if !diagnostics.is_empty() {
            reporter.caveat("Some blocks manage the same object.");
        }
        lines.extend(subject.blind_spots(&review));
        reporter.section("Blocks that manage the same object", &lines);
        reporter.report(diagnostics);
        let knowledge = Knowledge {
            config: &subject.config,
            review: &review,
            recipes: &recipes,
            plugins,
        };
        reporter.section("Resource types with known races", &knowledge.races());
        let outline = diagnostics.take(engine.outline(false).await)?;
        reporter.section("Sleeps", &sleeps::find(&knowledge, &outline));
        Some(())
    }

    async fn plan(&self, run: &mut Run) -> Result<String, Diagnostics> {
        let plan = run.plan(Goal::default()).await?;
        let tally = plan.tally();
        let line = format!(
            "{} to add, {} to change, {} to destroy.",
            tally.add, tally.change, tally.destroy
        );
        self.reporter.section("firma's plan", &[line]);
        let schemas = run.schemas(&plan.prior_state).await?;
        firma_view::json::plan(&plan, run.config(), &schemas)
    }
}

impl Subject<'_> {
    /// Lines about what may hide an overlap until there is a plan.
    fn blind_spots(&self, review: &Review) -> Vec<String> {
        let variables = self.config.module.variables.values();
        let unset =
            variables.filter(|it| it.default.is_none() && !self.inputs.contains_key(&it.name));
        let unset: Vec<_> = unset.map(|it| &*it.name).collect();
        let mut lines = Vec::new();
        if !unset.is_empty() {
            lines.push(format!(
                "These variables have no value, which may hide some: {}.",
                unset.join(", ")
            ));
        }
        if !review.unexamined.is_empty() {
            lines.push("Only a plan can tell of these blocks:".to_owned());
            lines.extend(review.unexamined.iter().map(|it| format!("  {it}")));
        }
        lines
    }
}
