//! `firma console`.

mod input;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use firma_config::address::ModuleInstance;
use firma_engine::Inspection;
use firma_run::{Access, Goal};
use firma_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, parse_expression};

use self::input::Input;
use super::{Execute, Outcome, Reach};
use crate::arguments::values::{Variables, duration};
use crate::context::Context;

const HELP: &str = "\
Type an expression to see its value. It can use functions, and the variables, locals, modules and
resources of the root module, or of the one in -scope.
type(VALUE) shows the type of a value.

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
    /// Look names up in this module instance, such as module.a["key"]
    #[arg(long, value_name = "MODULE", value_parser = module_instance)]
    scope: Option<ModuleInstance>,
    /// Hold the state's lock for as long as the console is open
    #[arg(long)]
    lock: bool,
    /// How long to wait for that lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    lock_timeout: Duration,
    /// Accepted for scripts: the console asks for no variable
    #[arg(long, default_value = "true")]
    input: bool,
    #[command(flatten)]
    variables: Variables,
}

fn module_instance(text: &str) -> Result<ModuleInstance, String> {
    text.parse::<ModuleInstance>().map_err(|error| error.reason)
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
        // A console may stay open for hours, so it takes no lock unless it is told to.
        project.settings.lock = self.lock.then_some(self.lock_timeout);
        let access = if self.plan || self.lock {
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
                let scope = self.scope.unwrap_or_else(ModuleInstance::root);
                diagnostics.take(converse(context, inspection, &scope).await)
            }
            None => None,
        };
        diagnostics.take(run.close().await)?;
        outcome.map(|()| Outcome::Done)
    }
}

/// On a terminal every answer is shown. From a pipe only the last is, and an error ends all.
async fn converse(
    context: &Context,
    all: &Inspection,
    scope: &ModuleInstance,
) -> Result<(), Diagnostics> {
    let inspection = &all.within(scope).ok_or_else(|| {
        let detail = format!("The configuration has no module instance {scope}.");
        Diagnostic::error("Invalid scope", detail)
            .hint("A call with count or for_each needs the key of an instance.")
            .suggesting(&scope.to_string(), all.modules().map(ToString::to_string))
    })?;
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
