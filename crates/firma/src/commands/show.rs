//! `firma show`.

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::{Config, Snapshot};
use firma_engine::{Engine, Schemas};
use firma_run::{SavedPlan, providers_of};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::json;

use super::plan::check_one_format;
use super::{Execute, Outcome, Reach};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Show {
    /// A saved plan or a state file, instead of the backend's state
    file: Option<PathBuf>,
    /// Print a saved plan's summary for a pull request
    #[arg(long)]
    markdown: bool,
    /// Print JSON, with sensitive values
    #[arg(long)]
    json: bool,
}

async fn run(arguments: &Show, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let terminal = &context.terminal;
    let path = arguments.file.as_deref();
    if arguments.markdown {
        diagnostics.take(check_one_format(arguments.json))?;
        terminal.reserve();
    }
    let read = |path| SavedPlan::read(&context.folder.environment, path);
    let text = match diagnostics.take(path.map_or(Ok(None), read))? {
        Some(saved) => {
            let (config, plan) = (Arc::new(diagnostics.take(saved.config())?), saved.plan());
            let schemas = schemas(context, config.clone(), &plan.prior_state, diagnostics).await?;
            match arguments.json {
                true => diagnostics.take(json::plan(plan, &config, &schemas))?,
                false if arguments.markdown => firma_view::markdown(plan, &schemas),
                false => firma_view::plan(plan, &schemas, terminal.style),
            }
        }
        None if arguments.markdown => {
            let detail = "-markdown needs a plan that was saved with \"firma plan -out\".";
            diagnostics.push(Diagnostic::error("Invalid command line", detail));
            return None;
        }
        None => {
            let state = diagnostics.take(context.read_state(path).await)?;
            let config = Arc::new(diagnostics.take(Snapshot::default().load())?);
            let schemas = schemas(context, config, &state, diagnostics).await?;
            diagnostics.take(match arguments.json {
                true => json::state(&state, &schemas),
                false => firma_view::state(&state, &schemas, terminal.style),
            })?
        }
    };
    terminal.write_document(&text);
    Some(())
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
    context
        .with_engine(config, providers_of(state).collect(), diagnostics, work)
        .await
}

impl Execute for Show {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
