//! `firma query`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use firma_config::{Config, Entry, has_query_files};
use firma_run::Project;
use firma_syntax::{Diagnostic, Diagnostics};

use super::operation::gather_inputs;
use super::{Execute, Outcome, Reach};
use crate::arguments::environment_allows_input;
use crate::arguments::values::{Variables, positive};
use crate::context::Context;
use crate::generated_file;

#[derive(Debug, clap::Args)]
pub(crate) struct Query {
    #[command(flatten)]
    variables: Variables,
    /// Write a resource block and an import block for each result into this new file
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
    /// Print one JSON event on each line, and ask nothing
    #[arg(long)]
    json: bool,
    /// The most lists that run at once [default: 10]
    #[arg(long, value_name = "N", value_parser = positive)]
    parallelism: Option<NonZeroUsize>,
}

impl Query {
    async fn project(&self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Project> {
        let (folder, arguments) = (&context.folder, &self.variables.0);
        let loaded = folder.load(Entry::Query, arguments, diagnostics)?;
        let may_ask = !self.json && environment_allows_input();
        let inputs = gather_inputs(
            context,
            &loaded.config.module,
            arguments,
            may_ask,
            diagnostics,
        )
        .await?;
        let mut project = diagnostics.take(folder.project_of(loaded, arguments, None))?;
        project.inputs = inputs;
        project.settings.parallelism = self.parallelism;
        Some(project)
    }
}

impl Execute for Query {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    fn streams_events(&self) -> bool {
        self.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let path = self.generate_config_out.as_deref();
        diagnostics.take(path.map_or(Ok(()), |it| generated_file::check(it, false)))?;
        let project = self.project(context, diagnostics).await?;
        diagnostics.extend(firma_install::override_warning(&context.folder.locations));
        context.terminal.report(diagnostics);
        let query = firma_engine::Query {
            generates: path.is_some(),
        };
        let generated = context
            .attend(project.query(query, context.observer(), diagnostics))
            .await;
        if let Some((path, text)) = path.zip(diagnostics.take(generated)?) {
            diagnostics.take(generated_file::write(path, &text))?;
            context.terminal.paragraph(&generated_file::note(path));
        }
        (!diagnostics.has_errors()).then_some(Outcome::Done)
    }
}

/// The configuration with its query files, if it has any, for the providers that they need.
///
/// Terraform installs without a look at those files, so a mistake in them must not stop that.
pub(super) fn config(
    context: &Context,
    variables: &Variables,
    diagnostics: &mut Diagnostics,
) -> Option<Config> {
    let (folder, mut found) = (&context.folder, Diagnostics::new());
    if !has_query_files(&folder.files) {
        return None;
    }
    let loaded = folder.load(Entry::ValidatedQuery, &variables.0, &mut found);
    if loaded.is_none() {
        let detail = "A provider that only they name is left out.";
        let warning = Diagnostic::warning("The query files have errors", detail);
        diagnostics.push(warning.hint("Run \"firma validate -query\" to see them."));
    }
    Some(loaded?.config)
}
