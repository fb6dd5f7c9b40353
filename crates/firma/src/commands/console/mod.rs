//! `firma console`.

mod input;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use firma_engine::Inspection;
use firma_run::{Access, Goal};
use firma_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, parse_expression};

use self::input::Input;
use super::{Execute, Outcome, Reach};
use crate::arguments::values::Variables;
use crate::context::Context;

const HELP: &str = "\
Type an expression to see its value. It can use functions, and the variables, locals, modules and
resources of the root module. type(VALUE) shows the type of a value.

To leave, type \"exit\", or press Ctrl-C or Ctrl-D.
";

#[derive(Debug, clap::Args)]
pub(crate) struct Console {
    /// Make a plan first, and see the values that it leads to instead of those in the state
    #[arg(long)]
    plan: bool,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Accepted for scripts: the console asks for no variable
    #[arg(long, default_value = "true")]
    input: bool,
    #[command(flatten)]
    variables: Variables,
}

impl Execute for Console {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (folder, config) = (
            &context.folder,
            context.load(&self.variables, diagnostics)?.config,
        );
        let inputs = folder.inputs(&config.module, &self.variables.0, diagnostics);
        if diagnostics.has_errors() {
            return None;
        }
        let place = diagnostics.take(folder.place(self.state.as_deref()))?;
        let mut project = diagnostics.take(folder.project_at(config.into(), place))?;
        project.inputs = inputs;
        project.settings.keeps_values = true;
        // A console may stay open for hours.
        project.settings.lock = None;
        let access = if self.plan {
            Access::Plan
        } else {
            Access::Look
        };
        let mut run = diagnostics.take(project.open(access, context.quiet_observer()).await)?;
        diagnostics.take(match self.plan {
            true => run.plan(Goal::default()).await.map(drop),
            false => run.recall().await,
        });
        diagnostics.extend(run.take_warnings());
        let outcome = match run.inspection() {
            Some(inspection) => {
                // What did get a value can still be looked at, which helps to find the mistake.
                tell_aside(context, &std::mem::take(diagnostics));
                diagnostics.take(converse(context, inspection).await)
            }
            None => None,
        };
        diagnostics.take(run.close().await)?;
        outcome.map(|()| Outcome::Done)
    }
}

/// On a terminal every answer is shown. From a pipe only the last is, and an error ends all.
async fn converse(context: &Context, inspection: &Inspection) -> Result<(), Diagnostics> {
    let terminal = &context.terminal;
    let is_interactive = io::stdin().is_terminal();
    let mut input = Input::start(is_interactive);
    let mut last = "\n".to_owned();
    while let Some(entry) = context.unless_interrupted(input.next()).await?? {
        let answer = match entry.trim() {
            "exit" => return Ok(()),
            "help" => Ok(HELP.to_owned()),
            "" => Ok("\n".to_owned()),
            _ => answer(inspection, &entry),
        };
        match answer {
            Ok(text) if is_interactive => terminal.print(&text),
            Err(errors) if is_interactive => tell_aside(context, &errors),
            answer => last = answer?,
        }
        terminal.flush();
    }
    terminal.print(&last);
    Ok(())
}

fn answer(inspection: &Inspection, entry: &str) -> Result<String, Diagnostics> {
    let expr = parse_expression(&SourceFile::new("<console-input>", entry))?;
    let evaluate = |expr: &Expr| inspection.evaluate(expr);
    Ok(match expr.kind() {
        ExprKind::Call(call) if &*call.name == "type" => match &call.arguments[..] {
            [argument] if !call.expand_last => firma_view::type_of(&evaluate(argument)?),
            _ => {
                let error = Diagnostic::error("Invalid use of type", "It takes one value.");
                return Err(error.at(&expr.span).into());
            }
        },
        _ => firma_view::value(&evaluate(&expr)?),
    })
}

/// Shows diagnostics that are no part of an answer, and that do not make the command fail.
fn tell_aside(context: &Context, diagnostics: &[Diagnostic]) {
    let terminal = &context.terminal;
    for diagnostic in firma_view::consolidate(diagnostics, firma_view::Merging::default()) {
        terminal.aside(&firma_view::diagnostic(&diagnostic, terminal.style));
    }
}
