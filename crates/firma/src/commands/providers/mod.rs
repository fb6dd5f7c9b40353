//! `firma providers`, and its subcommands.

mod lock;
mod mirror;
mod schema;

use std::collections::BTreeSet;

use clap::Args;
use firma_config::{Config, Entry};
use firma_run::providers_of;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Tree;

use super::{Execute, Outcome, Reach, command_table};
use crate::arguments::values::Variables;
use crate::context::Context;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Providers {
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    tests: super::TestFolder,
    #[command(subcommand)]
    command: Option<Subcommand>,
}

command_table! {
    enum Subcommand {
        /// Add the checksums of providers to the lock file, for any platforms
        Lock(lock::Lock),
        /// Download the providers into a folder that serves as a mirror
        Mirror(mirror::Mirror),
        /// Print the schemas of the providers
        Schema(schema::Schema),
    }
}

impl Providers {
    pub(super) fn reads_the_state(&self) -> bool {
        matches!(self.command, None | Some(Subcommand::Schema(_)))
    }
}

impl Execute for Providers {
    fn reach(&self) -> Reach {
        self.command.as_ref().map_or(Reach::Files, Execute::reach)
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        if let Some(command) = self.command {
            return command.execute(context, diagnostics).await;
        }
        let root = context
            .folder
            .load(Entry::Module, &self.variables.0, diagnostics)?
            .config;
        if root.module.files.is_empty() {
            let detail = "The working directory has no .tf file.";
            diagnostics.push(Diagnostic::error("No configuration files", detail));
            return None;
        }
        let state = diagnostics.take(context.read_state(None).await)?;
        let mut tests = Vec::new();
        self.tests
            .modules_by(context, diagnostics, |entry, diagnostics| {
                let module = context
                    .folder
                    .load(entry, &self.variables.0, diagnostics)?
                    .config;
                tests.push(tree(entry.key().into(), &module, Vec::new()));
                Some(module)
            })?;
        let tree = tree(".".into(), &root, tests);
        let mut text = format!("\nProviders required by configuration:\n{tree}\n");
        let stored: BTreeSet<_> = providers_of(&state).map(|it| it.to_string()).collect();
        if !stored.is_empty() {
            text += "Providers required by state:\n\n";
            text.extend(stored.iter().map(|it| format!("    provider[{it}]\n\n")));
        }
        context.terminal.print(&text);
        Some(Outcome::Done)
    }
}

fn tree(label: String, config: &Config, tests: Vec<Tree>) -> Tree {
    let providers = config.own_provider_requirements().into_iter();
    let providers = providers.map(|(source, constraints)| {
        Tree::new(
            format!("provider[{source}] {constraints}")
                .trim_end()
                .into(),
            [],
        )
    });
    let children =
        (config.children.iter()).map(|(name, it)| tree(format!("module.{name}"), it, Vec::new()));
    Tree::new(label, providers.chain(tests).chain(children))
}
