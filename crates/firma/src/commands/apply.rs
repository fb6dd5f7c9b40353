//! `firma apply` and `firma destroy`.

use std::path::{Path, PathBuf};

use firma_engine::{Applied, Plan, PlanMode, Tally};
use firma_run::{Access, Run, RunPlan};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Stage;

use super::first_init::{self, Oversight};
use super::forgotten::Forgetting;
use super::operation::{prepare, show_next_round, show_plan};
use super::{Execute, Outcome, Reach};
use crate::arguments::{Operation, Showing};
use crate::context::Context;
use crate::prompt;
use crate::report_file::ReportFile;

/// The exit code of a saved plan that has left work for another round.
const WORK_LEFT: u8 = 3;

#[derive(Debug, clap::Args)]
pub(crate) struct Apply {
    /// A plan saved by "firma plan -out", which is applied without asking
    #[arg(value_name = "PLAN")]
    saved_plan: Option<PathBuf>,
    /// Afterwards, plan again what was written, and fail if it still differs
    #[arg(long)]
    verify: bool,
    /// Write an HTML page on where the time went, even if the run fails
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Destroy every object in the state
    #[arg(long)]
    destroy: bool,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    forgetting: Forgetting,
    #[command(flatten)]
    operation: Operation,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Destroy {
    /// Write an HTML page on where the time went, even if the run fails
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    forgetting: Forgetting,
    #[command(flatten)]
    operation: Operation,
}

async fn run(
    arguments: &Apply,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<Outcome> {
    let (command, title) = match arguments.destroy {
        true => ("destroy", "Destroy"),
        false => ("apply", "Apply"),
    };
    context.watch.begin(command);
    let report = arguments.report.as_deref();
    let report = diagnostics.take(report.map(|it| ReportFile::create(it, context)).transpose())?;
    let result = match &arguments.saved_plan {
        Some(path) => apply_saved(path, arguments, context, diagnostics).await,
        None => (plan_and_apply(arguments, context, diagnostics).await).map(|()| Outcome::Done),
    };
    if let Some(report) = report {
        let written = report.write(context, title, result.is_some(), diagnostics);
        diagnostics.take(written)?;
    }
    result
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
    let oversight = match arguments.auto_approve {
        true => Oversight::Unattended,
        false => Oversight::Attended,
    };
    let (project, request) =
        prepare(context, options, arguments.destroy, oversight, diagnostics).await?;
    let work = async |run: &mut Run, diagnostics: &mut Diagnostics| {
        let plan = show_plan(context, run, request, diagnostics).await?;
        if !is_approved(context, run, &plan, arguments, diagnostics).await? {
            return None;
        }
        let finished = in_rounds(context, run, plan, arguments, diagnostics).await;
        let Some((plans, applied)) = finished else {
            context.reporter.unfinished();
            return None;
        };
        complete(context, &applied, arguments);
        diagnostics.extend(arguments.forgetting.error(run, &plans));
        verify(context, run, (&plans, &applied), arguments, diagnostics).await
    };
    (context.with_run(&project, Access::Write, diagnostics, work)).await
}

/// Applies `plan`, and then shows and applies each further round that is approved. Gives all the
/// plans, and the last result with the counts of all.
async fn in_rounds(
    context: &Context,
    run: &mut Run,
    mut plan: RunPlan,
    arguments: &Apply,
    diagnostics: &mut Diagnostics,
) -> Option<(Vec<RunPlan>, Applied)> {
    let (mut plans, mut tally) = (Vec::new(), Tally::default());
    loop {
        let applied = carry_out(context, run, &plan, diagnostics).await?;
        tally += applied.tally;
        if !run.has_work_left() {
            plans.push(plan);
            return Some((plans, Applied { tally, ..applied }));
        }
        context.reporter.round_completed(&plan, &applied);
        plans.push(plan);
        (context.terminal).print(&format!("\nPlanning round {}...\n", plans.len() + 1));
        plan = show_next_round(context, run, diagnostics).await?;
        if !is_approved(context, run, &plan, arguments, diagnostics).await? {
            return None;
        }
    }
}

/// Says so if the plan is turned down.
async fn is_approved(
    context: &Context,
    run: &Run,
    plan: &Plan,
    arguments: &Apply,
    diagnostics: &mut Diagnostics,
) -> Option<bool> {
    let approval = approve(context, plan, arguments.auto_approve);
    let is_approved = diagnostics.take(run.keep_alive(approval).await)?;
    if !is_approved {
        context.terminal.print(match plan.mode {
            PlanMode::Normal | PlanMode::RefreshOnly => "Apply cancelled.\n",
            PlanMode::Destroy => "Destroy cancelled.\n",
        });
    }
    Some(is_approved)
}

/// Whether to go on. An approval also confirms a backend that no `init` has chosen.
async fn approve(context: &Context, plan: &Plan, auto_approve: bool) -> Result<bool, Diagnostic> {
    if auto_approve || !plan.has_changes() {
        first_init::ask_to_confirm(context).await?;
    } else if prompt::approval(context, plan).await? {
        context.folder.confirm_backend()?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

async fn apply_saved(
    path: &Path,
    arguments: &Apply,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<Outcome> {
    let (folder, options) = (&context.folder, &arguments.operation);
    let saved = diagnostics.take(context.read_plan(path))?;
    let saved = diagnostics.take(saved.ok_or_else(|| not_a_plan(path)))?;
    diagnostics.take(check_nothing_is_replanned(arguments, saved.plan()))?;
    let (variables, file) = (&options.variables.0, options.state.as_deref());
    let mut project = folder.project_for(&saved, variables, file, diagnostics)?;
    first_init::prepare_for(&saved, &project, context, options, diagnostics).await?;
    options.adjust(&mut project.settings);
    let work = async |run: &mut Run, diagnostics: &mut Diagnostics| {
        let plan = diagnostics.take(run.resume(saved).await)?;
        context.watch.planned(&plan);
        let Some(applied) = carry_out(context, run, &plan, diagnostics).await else {
            context.reporter.unfinished();
            return None;
        };
        let has_work_left = run.has_work_left();
        if has_work_left {
            context.reporter.round_completed(&plan, &applied);
            context.reporter.unfinished();
            (context.terminal).paragraph("A saved plan is one round. Plan again for the next.");
        } else {
            complete(context, &applied, arguments);
        }
        let plans = [plan];
        diagnostics.extend(arguments.forgetting.error(run, &plans));
        verify(context, run, (&plans, &applied), arguments, diagnostics).await?;
        Some(match has_work_left {
            true => Outcome::Code(WORK_LEFT),
            false => Outcome::Done,
        })
    };
    (context.with_run(&project, Access::Write, diagnostics, work)).await
}

async fn carry_out(
    context: &Context,
    run: &mut Run,
    plan: &RunPlan,
    diagnostics: &mut Diagnostics,
) -> Option<Applied> {
    let stage = context.watch.enter(Stage::Apply);
    let applied = diagnostics.take(run.apply(plan).await)?;
    drop(stage);
    diagnostics.extend(run.take_warnings());
    context.terminal.report(diagnostics);
    Some(applied)
}

fn complete(context: &Context, applied: &Applied, arguments: &Apply) {
    // As in Terraform, the closing line follows the command, whatever a saved plan aims at.
    let mode = match arguments.destroy {
        true => PlanMode::Destroy,
        false => PlanMode::Normal,
    };
    context.reporter.completed(mode, applied);
}

async fn verify(
    context: &Context,
    run: &mut Run,
    (plans, applied): (&[RunPlan], &Applied),
    arguments: &Apply,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    if arguments.verify {
        context.terminal.print("\nVerifying what was written...\n");
        let _stage = context.watch.enter(Stage::Verify);
        for plan in plans {
            diagnostics.take(run.verify(plan, applied).await)?;
        }
        (context.terminal).print("Verified: another apply would change none of it.\n");
    }
    Some(())
}

fn not_a_plan(path: &Path) -> Diagnostic {
    let detail = format!("{} is not a whole plan saved by firma.", path.display());
    Diagnostic::error("Failed to read plan file", detail)
}

/// An option that shapes a plan would be ignored, and the user would believe that it was not.
fn check_nothing_is_replanned(arguments: &Apply, plan: &Plan) -> Result<(), Diagnostics> {
    let options = &arguments.operation;
    let (targets, excludes) = options.addresses()?;
    let option = if arguments.destroy && plan.mode != PlanMode::Destroy {
        "-destroy"
    } else if !options.replace.is_empty() {
        "-replace"
    } else if options.invoked().is_some() {
        "-invoke"
    } else if options.extent.refresh_only && plan.mode != PlanMode::RefreshOnly {
        "-refresh-only"
    } else if targets.iter().any(|it| !plan.targets.contains(it)) {
        "-target"
    } else if excludes.iter().any(|it| !plan.excludes.contains(it)) {
        "-exclude"
    } else {
        return Ok(());
    };
    let detail = "A saved plan is applied exactly as it was made.";
    let error = Diagnostic::error("Can't change a saved plan", detail);
    Err(error
        .hint(format!("Give {option} to \"firma plan\" instead."))
        .into())
}

impl Execute for Apply {
    fn reach(&self) -> Reach {
        Reach::Writes
    }

    fn showing(&self) -> Showing {
        self.operation.showing
    }

    fn streams_events(&self) -> bool {
        self.operation.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await
    }
}

impl Execute for Destroy {
    fn reach(&self) -> Reach {
        Reach::Writes
    }

    fn showing(&self) -> Showing {
        self.operation.showing
    }

    fn streams_events(&self) -> bool {
        self.operation.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let apply = Apply {
            saved_plan: None,
            destroy: true,
            verify: false,
            report: self.report,
            auto_approve: self.auto_approve,
            forgetting: self.forgetting,
            operation: self.operation,
        };
        apply.execute(context, diagnostics).await
    }
}
