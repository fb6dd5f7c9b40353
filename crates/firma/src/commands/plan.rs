//! `firma plan`.

use std::path::{Path, PathBuf};

use firma_run::{Access, Goal, Run};
use firma_syntax::{Diagnostic, Diagnostics};

use super::first_init::Oversight;
use super::operation::{prepare, show_plan};
use super::{Execute, Outcome, Reach};
use crate::arguments::{Operation, Showing, variable};
use crate::context::Context;
use crate::generated_file;
use crate::terminal::Terminal;

#[derive(Debug, clap::Args)]
// Like Terraform's, it takes these two and writes no state.
#[command(mut_arg("state_out", |it| it.hide(true)), mut_arg("backup", |it| it.hide(true)))]
pub(crate) struct Plan {
    /// Plan to destroy every object in the state
    #[arg(long)]
    destroy: bool,
    /// Save the plan for "firma apply FILE"; the file can hold secrets
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a block into this new file for each import that has none
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    /// Print a summary for a pull request, and all else to standard error
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    operation: Operation,
}

async fn run(
    arguments: &Plan,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<Outcome> {
    let options = &arguments.operation;
    if arguments.markdown {
        diagnostics.take(check_one_format(options.json))?;
        context.terminal.reserve();
    }
    context.watch.begin("plan");
    let generated = arguments.generate_config_out.as_deref();
    diagnostics
        .take(generated.map_or(Ok(()), |it| generated_file::check(it, arguments.destroy)))?;
    let is_passed_on = arguments.out.is_some() || arguments.detailed_exitcode || arguments.markdown;
    let oversight = match is_passed_on {
        true => Oversight::Unattended,
        false => Oversight::Attended,
    };
    let (project, mut request) =
        prepare(context, options, arguments.destroy, oversight, diagnostics).await?;
    if let Goal::Converge { generated_file, .. } = &mut request.goal {
        *generated_file = generated.map(|path| path.to_string_lossy().into_owned());
    }
    let work = async |run: &mut Run, diagnostics: &mut Diagnostics| {
        let plan = show_plan(context, run, request, diagnostics).await;
        if let Some((path, text)) = generated.zip(run.generated_config()) {
            diagnostics.take(generated_file::write(path, text))?;
            context.terminal.paragraph(&generated_file::note(path));
        }
        let has_changes = plan.as_ref()?.has_changes();
        if let Some(path) = &arguments.out {
            let saved = diagnostics.take(run.save(plan?))?;
            diagnostics.take(saved.write(&project.environment, &project.encryption.plan, path))?;
        }
        Some(has_changes)
    };
    let has_changes = (context.with_run(&project, Access::Plan, diagnostics, work)).await?;
    if has_changes && !arguments.markdown && variable("TF_IN_AUTOMATION").is_none() {
        let terminal = &context.terminal;
        terminal.tell(
            || next_step(terminal, arguments.out.as_deref()),
            String::new,
        );
    }
    Some(if has_changes && arguments.detailed_exitcode {
        Outcome::HasChanges
    } else {
        Outcome::Done
    })
}

/// For a command that was given `-markdown`.
pub(super) fn check_one_format(json: bool) -> Result<(), Diagnostic> {
    let detail = "-markdown and -json cannot share standard output.";
    let hint = "Save the plan with -out, and give each of them to \"firma show\".";
    match json {
        true => Err(Diagnostic::error("Invalid command line", detail).hint(hint)),
        false => Ok(()),
    }
}

fn next_step(terminal: &Terminal, saved_at: Option<&Path>) {
    terminal.print(&format!(
        "\n{}\n",
        "─".repeat(terminal.style.width.saturating_sub(1))
    ));
    let Some(path) = saved_at else {
        return terminal.paragraph(
            "Note: This plan was not saved with -out, so \"firma apply\" will plan again, and may \
             find other changes.",
        );
    };
    let path = path.to_string_lossy();
    let quoted = shlex::try_quote(&path).unwrap_or_else(|_| path.clone());
    terminal.print(&format!(
        "\nSaved the plan to: {path}\n\nTo make exactly these changes, run:\n    firma apply {quoted}\n"
    ));
}

impl Execute for Plan {
    fn reach(&self) -> Reach {
        Reach::Providers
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
