//! `firma state list`.

use std::path::PathBuf;

use firma_config::address::Target;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::arguments::values::target;
use crate::commands::{Execute, Outcome};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct List {
    /// List only what is in these resources and modules
    #[arg(value_name = "ADDRESS", value_parser = target)]
    addresses: Vec<Target>,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

impl Execute for List {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(list(&self, context).await)?;
        Some(Outcome::Done)
    }
}

async fn list(arguments: &List, context: &Context) -> Result<(), Diagnostics> {
    let state = context.read_state(arguments.state.as_deref()).await?;
    let targets = &arguments.addresses;
    let mut instances: Vec<_> = state.instances().map(|(address, ..)| address).collect();
    instances.retain(|it| targets.is_empty() || targets.iter().any(|target| target.contains(it)));
    let is_unmatched = |target: &&Target| !instances.iter().any(|it| target.contains(it));
    targets
        .iter()
        .filter(is_unmatched)
        .map(unknown)
        .collect::<Diagnostics>()
        .into_result(())?;
    for instance in instances {
        context.terminal.print(&format!("{instance}\n"));
    }
    Ok(())
}

fn unknown(target: &Target) -> Diagnostic {
    let summary = match target {
        Target::Module(_) => "Unknown module",
        Target::Resource(_) => "Unknown resource",
        Target::Instance(_) => "Unknown resource instance",
    };
    Diagnostic::error(summary, format!("The state has nothing at {target}."))
        .hint("\"firma state list\" shows all that it has.")
}
