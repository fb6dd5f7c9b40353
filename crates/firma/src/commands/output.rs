//! `firma output`.

use std::path::PathBuf;

use firma_state::State;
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
    let text = match (arguments.json, arguments.raw, &arguments.name) {
        (true, ..) => as_json(&state, arguments)?,
        (_, true, Some(name)) => firma_view::output_raw(name, find(&state, name)?)?,
        _ if state.outputs.is_empty() => {
            let warning = Diagnostic::warning("No outputs found", "The state has no outputs.")
                .hint("An output gets its value when the configuration is applied.");
            firma_view::diagnostic(&warning, terminal.style)
        }
        (.., None) => firma_view::outputs(&state, terminal.style),
        (.., Some(name)) => firma_view::output(find(&state, name)?),
    };
    terminal.print(&text);
    Ok(terminal.copy_document(|| as_json(&state, arguments))?)
}

fn as_json(state: &State, arguments: &Output) -> Result<String, Diagnostic> {
    Ok(match &arguments.name {
        Some(name) => firma_view::output_json(find(state, name)?),
        None => firma_view::outputs_json(state),
    })
}

fn find<'a>(state: &'a State, name: &str) -> Result<&'a firma_state::Output, Diagnostic> {
    state.outputs.get(name).ok_or_else(|| {
        let detail = "The state has no output of that name.";
        Diagnostic::error(format!("Output {name:?} not found"), detail)
            .hint("An output gets its value when the configuration is applied.")
            .suggesting(name, state.outputs.keys())
    })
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
