//! `firma apply` and `firma destroy`.

use std::path::Path;

use firma_engine::{Engine, Plan, PlanMode};
use firma_syntax::{Diagnostic, Diagnostics};

use super::operation::{Run, prepare};
use super::verify;
use crate::arguments::Apply;
use crate::context::Context;
use crate::plan_file::PlanFile;
use crate::prompt;
use crate::state_file::APPLYING;

pub(super) async fn run(
    arguments: &Apply,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    match &arguments.saved_plan {
        Some(path) => apply_saved(path, arguments, context, diagnostics).await,
        None => plan_and_apply(arguments, context, diagnostics).await,
    }
}

async fn plan_and_apply(
    arguments: &Apply,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let options = &arguments.operation;
    if options.json && !arguments.auto_approve {
        let detail = "With -json, nobody can be asked to approve a plan.";
        let error = Diagnostic::error("Plan file or auto-approve required", detail);
        diagnostics.push(error.hint("Apply a saved plan, or pass -auto-approve."));
        return None;
    }
    let (config, _, goal) = prepare(context, options, arguments.destroy, diagnostics).await?;
    let run = diagnostics.take(Run::open(context, options, config, APPLYING).await)?;
    run.keeper.take_over_unsaved();
    let work = async |engine: &Engine, diagnostics: &mut Diagnostics| {
        let plan = run.plan(engine, goal, diagnostics).await?;
        let asks = plan.has_changes() && !arguments.auto_approve;
        if asks && !diagnostics.take(prompt::approval(context, plan.mode).await)? {
            context.terminal.print(match plan.mode {
                PlanMode::Normal => "Apply cancelled.\n",
                PlanMode::Destroy => "Destroy cancelled.\n",
            });
            return None;
        }
        carry_out(&run, engine, &plan, arguments, diagnostics).await
    };
    run.with_engine(diagnostics, work).await
}

async fn apply_saved(
    path: &Path,
    arguments: &Apply,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let file = PlanFile::read(path).and_then(|file| file.ok_or_else(|| not_a_plan(path)));
    let file = diagnostics.take(file)?;
    diagnostics.take(check_nothing_is_replanned(arguments, &file.plan))?;
    let config = diagnostics.take(file.configuration.load())?;
    let run = diagnostics.take(Run::open(context, &arguments.operation, config, APPLYING).await)?;
    diagnostics.take(file.check(&run.basis()))?;
    context.reporter.resumed(&file.plan);
    let work = async |engine: &_, diagnostics: &mut _| {
        carry_out(&run, engine, &file.plan, arguments, diagnostics).await
    };
    run.with_engine(diagnostics, work).await
}

async fn carry_out(
    Run {
        context, keeper, ..
    }: &Run<'_>,
    engine: &Engine,
    plan: &Plan,
    arguments: &Apply,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let applied = keeper.apply(engine, plan, diagnostics).await?;
    if diagnostics.has_errors() {
        context.reporter.failed();
        return None;
    }
    context.terminal.report(diagnostics);
    // As in Terraform, the closing line follows the command, whatever a saved plan aims at.
    let mode = match arguments.destroy {
        true => PlanMode::Destroy,
        false => PlanMode::Normal,
    };
    context.reporter.completed(mode, &applied);
    if arguments.verify {
        verify::run(context, engine, plan, &applied.state, diagnostics).await?;
    }
    Some(())
}

fn not_a_plan(path: &Path) -> Diagnostic {
    let detail = format!("{} is not a whole plan saved by firma.", path.display());
    Diagnostic::error("Failed to read plan file", detail)
}

/// An option that shapes a plan would be ignored, and the user would believe that it was not.
fn check_nothing_is_replanned(arguments: &Apply, plan: &Plan) -> Result<(), Diagnostic> {
    let options = &arguments.operation;
    let mut targets = options.targets.iter();
    let (summary, option) = if !options.variables.0.is_empty() {
        (
            "Can't set variables when applying a saved plan",
            "-var and -var-file",
        )
    } else if arguments.destroy && plan.mode != PlanMode::Destroy {
        ("Can't change a saved plan", "-destroy")
    } else if !options.replace.is_empty() {
        ("Can't change a saved plan", "-replace")
    } else if targets.any(|target| !plan.targets.contains(target)) {
        ("Can't change a saved plan", "-target")
    } else {
        return Ok(());
    };
    Err(
        Diagnostic::error(summary, "A saved plan is applied exactly as it was made.")
            .hint(format!("Give {option} to \"firma plan\" instead.")),
    )
}
