//! What the commands that plan share: their project, and making and showing a plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::inputs::{Argument, Input};
use firma_config::{Loaded, Module};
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
    let loaded = first_init::load(context, options, oversight, diagnostics).await?;
    prepare_loaded(context, loaded, options, destroy, diagnostics).await
}

/// The same for a configuration that is loaded already.
pub(super) async fn prepare_loaded(
    context: &Context,
    loaded: Loaded,
    options: &Operation,
    destroy: bool,
    diagnostics: &mut Diagnostics,
) -> Option<(Project, Request)> {
    let (folder, arguments) = (&context.folder, &options.variables.0);
    let request = diagnostics.take(options.request(destroy))?;
    diagnostics.extend(request.check(&loaded.config).err());
    let (root, may_ask) = (&loaded.config.module, options.may_ask());
    let inputs = gather_inputs(context, root, arguments, may_ask, diagnostics).await?;
    let project = folder.project_of(loaded, arguments, options.state.as_deref());
    let mut project = diagnostics.take(project)?;
    project.inputs = inputs;
    options.adjust(&mut project.settings);
    Some((project, request))
}

/// The values of the variables of `root`, unless there have been errors.
pub(super) async fn gather_inputs(
    context: &Context,
    root: &Module,
    arguments: &[Argument],
    may_ask: bool,
    diagnostics: &mut Diagnostics,
) -> Option<BTreeMap<Arc<str>, Input>> {
    let mut inputs = context.folder.inputs(root, arguments, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    if may_ask {
        prompt::missing_variables(context, root, &mut inputs, diagnostics).await?;
    }
    Some(inputs)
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
