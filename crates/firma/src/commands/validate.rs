//! `firma validate`.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::{Config, Entry};
use firma_engine::Engine;
use firma_syntax::Diagnostics;
use firma_view::Paint;

use super::{Execute, Outcome, Reach, TestFolder};
use crate::arguments::values::Variables;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Validate {
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    tests: TestFolder,
    /// Leave out the test files, and the modules that they run
    #[arg(long)]
    no_tests: bool,
    /// Check the query files too
    #[arg(long)]
    query: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

async fn run(arguments: &Validate, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let terminal = &context.terminal;
    check(arguments, context, diagnostics).await;
    let is_valid = !diagnostics.has_errors();
    let document = || Ok::<_, Diagnostics>(firma_view::validation_json(diagnostics));
    terminal.copy_document(document).ok()?;
    if arguments.json {
        terminal.print(&firma_view::validation_json(&std::mem::take(diagnostics)));
    } else if is_valid {
        let (gap, ending) = match diagnostics.len() {
            0 => ("", "."),
            _ => (
                "\n",
                ", but there were some validation warnings as shown above.",
            ),
        };
        terminal.report(diagnostics);
        let success = terminal.style.paint(Paint::Green, "Success!");
        terminal.print(&format!(
            "{gap}{success} The configuration is valid{ending}\n"
        ));
    }
    is_valid.then_some(())
}

async fn check(
    arguments: &Validate,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let variables = &arguments.variables.0;
    let entry = match arguments.query {
        true => Entry::ValidatedQuery,
        false => Entry::Validated,
    };
    let root = context.folder.load(entry, variables, diagnostics)?.config;
    diagnostics.extend(firma_install::override_warning(&context.folder.locations));
    diagnostics.take(
        root.module
            .backend
            .iter()
            .try_for_each(firma_backend::check_type),
    );
    let mut modules = BTreeMap::from([(root.module.dir.clone(), root)]);
    if !arguments.no_tests {
        let found = arguments
            .tests
            .modules(context, &arguments.variables, diagnostics);
        for module in found.into_iter().flatten() {
            modules.entry(module.module.dir.clone()).or_insert(module);
        }
    }
    for config in modules.into_values() {
        check_module(Arc::new(config), context, diagnostics).await?;
    }
    Some(())
}

async fn check_module(
    config: Arc<Config>,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let work = async |engine: &Engine, diagnostics: &mut _| {
        engine.validate(diagnostics).await;
        Some(())
    };
    context
        .with_engine(config, &Default::default(), diagnostics, work)
        .await
}

impl Execute for Validate {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
