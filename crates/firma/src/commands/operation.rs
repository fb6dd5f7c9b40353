//! What the commands that plan share: their project, and making and showing a plan.

use firma_run::{Project, Request, Run, RunPlan};
use firma_syntax::Diagnostics;
use firma_view::Stage;

use super::first_init::{self, Oversight};
use super::misspelling;
use crate::arguments::Operation;
use crate::context::Context;
use crate::prompt;
use crate::watch::InStage;

/// Loads the working directory's configuration, and gathers the values of its variables.
pub(super) async fn prepare(
    context: &Context,
    options: &Operation,
    destroy: bool,
    oversight: Oversight,
    diagnostics: &mut Diagnostics,
) -> Option<(Project, Request)> {
    let (folder, arguments) = (&context.folder, &options.variables.0);
    let loaded = first_init::load(context, options, oversight, diagnostics).await?;
    let request = diagnostics.take(options.request(destroy))?;
    diagnostics.extend(request.check(&loaded.config).err());
    let root = &loaded.config.module;
    let mut inputs = folder.inputs(root, arguments, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    if options.may_ask() {
        prompt::missing_variables(context, root, &mut inputs, diagnostics).await?;
    }
    let project = folder.project_of(loaded, arguments, options.state.as_deref());
    let mut project = diagnostics.take(project)?;
    project.inputs = inputs;
    options.adjust(&mut project.settings);
    Some((project, request))
}

/// Makes a plan and shows it, with the warnings so far.
pub(super) async fn show_plan(
    context: &Context,
    run: &mut Run,
    request: Request,
    diagnostics: &mut Diagnostics,
) -> Option<RunPlan> {
    diagnostics.extend(run.take_warnings());
    diagnostics.extend(misspelling::of_request(&request, run));
    let stage = context.watch.enter(Stage::Plan);
    let plan = diagnostics.take(run.plan(request).await)?;
    show(context, run, (plan, stage), diagnostics).await
}

/// The same for the work that the last apply has left.
pub(super) async fn show_next_round(
    context: &Context,
    run: &mut Run,
    diagnostics: &mut Diagnostics,
) -> Option<RunPlan> {
    let stage = context.watch.enter(Stage::Plan);
    let plan = diagnostics.take(run.next_round().await)??;
    show(context, run, (plan, stage), diagnostics).await
}

async fn show(
    context: &Context,
    run: &mut Run,
    (plan, stage): (RunPlan, InStage<'_>),
    diagnostics: &mut Diagnostics,
) -> Option<RunPlan> {
    let schemas = diagnostics.take(run.schemas(&plan.prior_state).await)?;
    drop(stage);
    context.watch.planned(&plan);
    context.reporter.planned(&plan, &schemas);
    diagnostics.extend(run.take_warnings());
    context.terminal.report(diagnostics);
    Some(plan)
}
