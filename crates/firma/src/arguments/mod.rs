//! Reading the command line. The options of each command are in its own file.

mod go_style;
mod guesses;
mod help;
mod json;
mod operation;
mod refused;
mod showing;
mod state;
pub(crate) mod unused;
pub(crate) mod values;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use firma_syntax::Diagnostic;

pub(crate) use self::operation::Operation;
pub(crate) use self::showing::{Disclosure, Showing, Wording};
pub(crate) use self::state::{LockOptions, OutputOptions, RemoteVersion};
use self::values::{duration, on_or_off, switches};
use crate::commands::Command;

/// An infrastructure-as-code engine for Terraform configurations, whose apply converges.
#[derive(Debug, Parser)]
#[command(name = "firma", bin_name = "firma", args_override_self = true)]
#[command(disable_help_flag = true, disable_help_subcommand = true)]
pub(crate) struct Invocation {
    /// Run as if started in this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) chdir: Option<PathBuf>,
    /// Leave out colours, as NO_COLOR does, and the live view
    #[arg(long, global = true, display_order = 100)]
    pub(crate) no_color: bool,
    #[command(flatten)]
    pub(crate) wording: Wording,
    #[command(flatten)]
    pub(crate) convergence: Convergence,
    #[arg(skip)]
    pub(crate) finish_timeout: Option<Duration>,
    #[arg(skip)]
    pub(crate) stop_timeout: Option<Duration>,
    #[arg(skip)]
    pub(crate) live: Option<bool>,
    /// The command's `-var` and `-var-file` options, which any `encryption` block may need.
    #[arg(skip)]
    pub(crate) variables: Vec<firma_config::inputs::Argument>,
    #[arg(skip)]
    pub(crate) json: json::Json,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Convergence")]
pub(crate) struct Convergence {
    /// Whether to settle a provider's doubtful answers (default: FIRMA_CONVERGE, or on)
    #[arg(long = "converge", global = true, value_name = "on|off", value_parser = on_or_off)]
    enabled: Option<bool>,
    /// How long each such wait may take (default: FIRMA_CONVERGE_TIMEOUT, or 10s to 10m by kind)
    #[arg(long = "converge-timeout", global = true, value_name = "DURATION")]
    #[arg(value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
}

impl Convergence {
    pub(crate) fn is_on(&self) -> bool {
        self.enabled.unwrap_or(true)
    }
}

/// Why a command line gives nothing to run.
pub(crate) enum NotRun {
    /// It asks for this text.
    Help(String),
    /// It names no command; this text lists them.
    Incomplete(String),
    Invalid(Diagnostic),
}

impl From<Diagnostic> for NotRun {
    fn from(error: Diagnostic) -> Self {
        Self::Invalid(error)
    }
}

/// Every command and option.
pub(crate) fn grammar() -> clap::Command {
    let mut grammar = switches(json::add_options(Invocation::command(), ""));
    grammar.build();
    grammar
}

/// Reads the words after the program's name, and the environment variables that stand for words.
pub(crate) fn parse(words: Vec<OsString>) -> Result<Invocation, NotRun> {
    let mut grammar = grammar();
    let line = go_style::translate(&grammar, words)?;
    if line.asks_for_help {
        return Err(NotRun::Help(help::page(&grammar, &line.path)));
    }
    let (mut invocation, matches) = grammar
        .try_get_matches_from_mut(&line.words)
        .and_then(|matches| {
            let invocation = Invocation {
                variables: values::Variables::of_command(&matches)?.0,
                ..Invocation::from_arg_matches(&matches)?
            };
            Ok((invocation, matches))
        })
        .map_err(|error| explain(&error, &line, &grammar))?;
    invocation.json = json::read(&matches, &line.path.join(" "))?;
    refused::check_variables()?;
    invocation.live = setting("FIRMA_LIVE", on_or_off)?;
    let Convergence { enabled, timeout } = &mut invocation.convergence;
    if enabled.is_none() {
        *enabled = setting("FIRMA_CONVERGE", on_or_off)?;
    }
    if timeout.is_none() {
        *timeout = setting("FIRMA_CONVERGE_TIMEOUT", duration)?;
    }
    invocation.finish_timeout = setting("FIRMA_FINISH_TIMEOUT", duration)?;
    invocation.stop_timeout = setting("FIRMA_STOP_TIMEOUT", duration)?;
    Ok(invocation)
}

/// The environment variable `name`. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// Whether `TF_INPUT` lets firma ask questions.
pub(crate) fn environment_allows_input() -> bool {
    variable("TF_INPUT").is_none_or(|text| values::boolean(&text) != Ok(false))
}

/// The environment variable `name`, as `parse` reads it.
pub(crate) fn setting<T>(
    name: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Diagnostic> {
    let read = |text: String| {
        parse(&text).map_err(|reason| {
            let detail = format!("{name} is {text:?}: {reason}.");
            Diagnostic::error("Invalid environment variable", detail)
        })
    };
    variable(name).map(read).transpose()
}

fn explain(error: &clap::Error, line: &go_style::Line, grammar: &clap::Command) -> NotRun {
    if let ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand =
        error.kind()
    {
        return NotRun::Incomplete(help::page(grammar, &line.path));
    }
    let text = go_style::single_dashes(&error.to_string());
    let first = text.split("\n\n").next().unwrap_or_default();
    let invalid = line.error(format!(
        "{}.",
        first
            .trim_start_matches("error: ")
            .trim_end()
            .trim_end_matches('.')
    ));
    let context = [ContextKind::InvalidValue, ContextKind::ValidValue];
    NotRun::Invalid(match context.map(|kind| error.get(kind)) {
        [
            Some(ContextValue::String(given)),
            Some(ContextValue::Strings(valid)),
        ] => invalid.suggesting(given, valid),
        _ => invalid,
    })
}
