//! `firma graph`.

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::Config;
use firma_engine::Engine;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Notation;

use super::{Execute, Outcome, Reach};
use crate::arguments::values::Variables;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Graph {
    /// Draw values and providers too; firma walks the same graph for each type
    #[arg(long = "type", value_name = "TYPE")]
    #[arg(value_parser = ["plan", "plan-refresh-only", "plan-destroy", "apply"])]
    kind: Option<String>,
    /// Draw the whole graph of this saved plan's configuration
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Draw the whole graph even if it has cycles, with those in red
    #[arg(long)]
    draw_cycles: bool,
    /// The language of the drawing
    #[arg(long, value_name = "FORMAT", default_value = "dot", value_parser = ["dot", "mermaid"])]
    format: String,
    /// Accepted for scripts: every module is drawn
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    module_depth: Option<i64>,
    #[command(flatten)]
    variables: Variables,
}

impl Execute for Graph {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        // Warnings would spoil the drawing, with which they share standard output.
        let mut found = Diagnostics::new();
        let drawing = self.draw(context, &mut found).await;
        diagnostics.extend(found.into_iter().filter(Diagnostic::is_error));
        context.terminal.print(&drawing?);
        Some(Outcome::Done)
    }
}

impl Graph {
    async fn draw(&self, context: &Context, diagnostics: &mut Diagnostics) -> Option<String> {
        let config = Arc::new(self.config(context, diagnostics).await?);
        let work = async |engine: &Engine, diagnostics: &mut Diagnostics| {
            diagnostics.take(engine.outline(self.draw_cycles).await)
        };
        let outline = context
            .with_engine(config, &Default::default(), diagnostics, work)
            .await?;
        let notation = match self.format.as_str() {
            "mermaid" => Notation::Mermaid,
            _ => Notation::Dot,
        };
        Some(
            match self.kind.is_some() || self.plan.is_some() || self.draw_cycles {
                true => firma_view::full_graph(&outline, notation),
                false => firma_view::resource_graph(&outline, notation),
            },
        )
    }

    async fn config(&self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Config> {
        let Some(path) = &self.plan else {
            return Some(context.load(&self.variables, diagnostics)?.config);
        };
        let saved = diagnostics.take(context.read_plan(path))?.ok_or_else(|| {
            let detail = format!("{} is not a plan that firma saved.", path.display());
            Diagnostic::error("Invalid plan file", detail)
        });
        let saved = diagnostics.take(saved)?;
        diagnostics.take(saved.config())
    }
}
