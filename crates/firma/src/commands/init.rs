//! `firma init`.

use firma_syntax::Diagnostics;
use firma_view::Paint;

use super::init_backend::{self, BackendOptions};
use super::installing::Installing;
use super::{Execute, Outcome, query};
use crate::arguments::values::Variables;
use crate::arguments::variable;
use crate::context::Context;
use crate::name;

#[derive(Debug, clap::Args)]
pub(crate) struct Init {
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    installing: Installing,
    #[command(flatten)]
    backend: BackendOptions,
    /// Print one JSON event on each line
    #[arg(long)]
    json: bool,
}

async fn run(arguments: &Init, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let (terminal, installing) = (&context.terminal, &arguments.installing);
    let (config, mut others) = installing.modules(context, &arguments.variables, diagnostics)?;
    let queries = query::config(context, &arguments.variables, diagnostics);
    others.extend(queries.filter(|it| installing.may_install(context, it)));
    let root = (&*config.module, &arguments.variables);
    let stored = init_backend::run(&arguments.backend, root, context, diagnostics).await?;
    if config.module.files.is_empty() && others.is_empty() && stored.is_empty() {
        let text = "\nfirma initialized in an empty directory! It has no .tf file yet.";
        terminal.announce("output_init_empty_message", text);
        return Some(());
    }
    installing.providers(context, others.iter().chain([&config]), stored, diagnostics)?;
    terminal.report(diagnostics);
    let success = format!("{} has been successfully initialized!", name::product());
    let success = terminal.style.paint(Paint::Green, &success);
    terminal.announce("output_init_success_message", &format!("\n{success}"));
    if variable("TF_IN_AUTOMATION").is_none() {
        let advice = "\nRun \"firma plan\" to see what the configuration would change.";
        terminal.announce("output_init_success_cli_message", advice);
    }
    Some(())
}

impl Execute for Init {
    fn streams_events(&self) -> bool {
        self.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
