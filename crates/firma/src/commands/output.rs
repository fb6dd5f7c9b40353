//! `firma output`.

use std::path::PathBuf;

use firma_syntax::{Diagnostic, Diagnostics};

use super::{Execute, Outcome};
use crate::arguments::{Disclosure, Showing, unused};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Output {
    /// Show only this output, even if it is sensitive
    name: Option<String>,
    /// Print JSON, with sensitive values
    #[arg(long)]
    json: bool,
    /// Print the named string, number or bool with no quotes and no newline
    #[arg(long)]
    raw: bool,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    disclosure: Disclosure,
    #[command(flatten)]
    unused: unused::Variables,
}

async fn run(arguments: &Output, context: &Context) -> Result<(), Diagnostics> {
    let terminal = &context.terminal;
    check(arguments)?;
    let state = context.read_state(arguments.state.as_deref()).await?;
    let is_for_programs = arguments.json || arguments.raw;
    let text = match &arguments.name {
        None if arguments.json => firma_view::outputs_json(&state),
        _ if state.outputs.is_empty() && !is_for_programs => {
            let warning = Diagnostic::warning("No outputs found", "The state has no outputs.")
                .hint("An output gets its value when the configuration is applied.");
            firma_view::diagnostic(&warning, terminal.style)
        }
        None => firma_view::outputs(&state, terminal.style),
        Some(name) => {
            let output = state.outputs.get(name.as_str()).ok_or_else(|| {
                let detail = "The state has no output of that name.";
                Diagnostic::error(format!("Output {name:?} not found"), detail)
                    .hint("An output gets its value when the configuration is applied.")
                    .suggesting(name, state.outputs.keys())
            })?;
            match (arguments.json, arguments.raw) {
                (true, _) => firma_view::output_json(output),
                (_, true) => firma_view::output_raw(name, output)?,
                _ => firma_view::output(output),
            }
        }
    };
    terminal.print(&text);
    Ok(())
}

fn check(arguments: &Output) -> Result<(), Diagnostic> {
    if arguments.raw && arguments.json {
        Err(Diagnostic::error(
            "Invalid output format",
            "-raw and -json exclude each other.",
        ))
    } else if arguments.raw && arguments.name.is_none() {
        Err(Diagnostic::error(
            "Output name required",
            "-raw prints one output, given by its name.",
        ))
    } else {
        Ok(())
    }
}

impl Execute for Output {
    fn showing(&self) -> Showing {
        self.disclosure.into()
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(run(&self, context).await)?;
        Some(Outcome::Done)
    }
}
