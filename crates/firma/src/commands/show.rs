//! `firma show`.

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::{Config, Snapshot, load_alone};
use firma_engine::{Engine, Schemas};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::json;

use super::plan::check_one_format;
use super::{Execute, Outcome, Reach};
use crate::arguments::values::Variables;
use crate::arguments::{Disclosure, Showing};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Show {
    /// A saved plan or a state file, instead of the backend's state
    file: Option<PathBuf>,
    /// Show the backend's state, as by default
    #[arg(long)]
    state: bool,
    /// Show this saved plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Show the configuration; needs -json
    #[arg(long)]
    config: bool,
    /// Show what the module in this folder declares; needs -json, and no init
    #[arg(long, value_name = "DIR")]
    module: Option<String>,
    /// Print a saved plan's summary for a pull request
    #[arg(long)]
    markdown: bool,
    /// Print JSON, with sensitive values
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    disclosure: Disclosure,
    #[command(flatten)]
    variables: Variables,
}

impl Show {
    fn check(&self) -> Result<(), Diagnostic> {
        let of_code = [self.config, self.module.is_some()];
        let of_data = [self.file.is_some(), self.state, self.plan.is_some()];
        let detail = if of_code.iter().chain(&of_data).filter(|it| **it).count() > 1 {
            "Give only one of a file, -state, -plan, -config and -module."
        } else if of_code.contains(&true) && !self.json {
            "-config and -module need -json."
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("Invalid command line", detail))
    }
}

async fn run(arguments: &Show, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let terminal = &context.terminal;
    diagnostics.take(arguments.check())?;
    if arguments.markdown {
        diagnostics.take(check_one_format(arguments.json))?;
        terminal.reserve();
    }
    let text = if let Some(dir) = &arguments.module {
        json::module(&diagnostics.take(load_alone(&context.folder.files, dir))?)
    } else if arguments.config {
        terminal.reserve();
        let config = Arc::new(context.load(&arguments.variables, diagnostics)?.config);
        let schemas = schemas(context, config.clone(), &State::default(), diagnostics).await?;
        json::configuration(&config, &schemas)
    } else {
        plan_or_state(arguments, context, diagnostics).await?
    };
    terminal.write_document(&text);
    Some(())
}

async fn plan_or_state(
    arguments: &Show,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<String> {
    let terminal = &context.terminal;
    let path = arguments.file.as_deref().or(arguments.plan.as_deref());
    let read = |path| context.read_plan(path);
    Some(match diagnostics.take(path.map_or(Ok(None), read))? {
        Some(saved) => {
            let (config, plan) = (Arc::new(diagnostics.take(saved.config())?), saved.plan());
            let schemas = schemas(context, config.clone(), &plan.prior_state, diagnostics).await?;
            let document = || json::plan(plan, &config, &schemas);
            diagnostics.take(terminal.copy_document(document))?;
            match arguments.json {
                true => diagnostics.take(document())?,
                false if arguments.markdown => firma_view::markdown(plan, &schemas),
                false => firma_view::plan(plan, &schemas, terminal.style),
            }
        }
        None if arguments.markdown || arguments.plan.is_some() => {
            let option = if arguments.markdown {
                "-markdown"
            } else {
                "-plan"
            };
            let detail = format!("{option} needs a plan that was saved with \"firma plan -out\".");
            diagnostics.push(Diagnostic::error("Invalid command line", detail));
            return None;
        }
        None => {
            let state = diagnostics.take(context.read_state(path).await)?;
            let config = Arc::new(diagnostics.take(Snapshot::default().load())?);
            let schemas = schemas(context, config, &state, diagnostics).await?;
            let document = || json::state(&state, &schemas);
            diagnostics.take(terminal.copy_document(document))?;
            diagnostics.take(match arguments.json {
                true => document(),
                false => firma_view::state(&state, &schemas, terminal.style),
            })?
        }
    })
}

/// Only the schemas say which attributes are sensitive, so nothing is shown without them.
pub(super) async fn schemas(
    context: &Context,
    config: Arc<Config>,
    state: &State,
    diagnostics: &mut Diagnostics,
) -> Option<Schemas> {
    let work = async |engine: &Engine, diagnostics: &mut Diagnostics| {
        let schemas = engine.schemas(state, diagnostics).await;
        (!diagnostics.has_errors()).then_some(schemas)
    };
    context.with_engine(config, state, diagnostics, work).await
}

impl Execute for Show {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    fn showing(&self) -> Showing {
        self.disclosure.into()
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
