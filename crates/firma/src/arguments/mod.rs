//! The command line: what it can say, and reading it.

mod extent;
mod go_style;
mod guesses;
mod help;
mod refused;
pub(crate) mod values;

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use firma_config::address::{ResourceInstance, Target};
use firma_syntax::Diagnostic;

use self::values::{Variables, duration, managed_instance, on_or_off, positive, switches, target};
use crate::commands::Command;

pub(crate) const DEFAULT_PARALLELISM: NonZeroUsize = NonZeroUsize::new(10).unwrap();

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
    /// Show only the summaries of warnings, unless there are errors too
    #[arg(long, global = true, display_order = 100)]
    pub(crate) compact_warnings: bool,
    #[command(flatten)]
    pub(crate) convergence: Convergence,
    #[arg(skip)]
    pub(crate) finish_timeout: Option<Duration>,
    #[arg(skip)]
    pub(crate) live: Option<bool>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Convergence")]
pub(crate) struct Convergence {
    /// Whether to settle a provider's doubtful answers (default: FIRMA_CONVERGE, or on)
    #[arg(long = "converge", global = true, value_name = "on|off", value_parser = on_or_off)]
    enabled: Option<bool>,
    /// How long each such wait may take (default: FIRMA_CONVERGE_TIMEOUT, or 2m to 10m by kind)
    #[arg(long = "converge-timeout", global = true, value_name = "DURATION")]
    #[arg(value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
}

impl Convergence {
    pub(crate) fn is_on(&self) -> bool {
        self.enabled.unwrap_or(true)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Init {
    #[command(flatten)]
    pub(crate) variables: Variables,
    #[command(flatten)]
    pub(crate) installing: crate::commands::Installing,
    #[command(flatten)]
    pub(crate) backend: crate::commands::BackendOptions,
    /// Accepted for scripts: no backend checks a version
    #[arg(long)]
    ignore_remote_version: bool,
    /// Print one JSON event on each line
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("verdict").requires("address"))]
pub(crate) struct Journal {
    /// The instance to show or to settle
    #[arg(value_name = "ADDRESS", value_parser = managed_instance)]
    pub(crate) address: Option<ResourceInstance>,
    /// The object exists, and has this id or import id
    #[arg(long, value_name = "ID", group = "verdict")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(crate) id: Option<String>,
    /// The object does not exist, and may be created again
    #[arg(long, group = "verdict")]
    pub(crate) absent: bool,
    /// The state file, in place of the backend's
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
    /// How long to wait for the state's lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub(crate) lock_timeout: Duration,
}

#[derive(Debug, Args)]
pub(crate) struct Taint {
    /// The instance
    #[arg(value_name = "ADDRESS", value_parser = managed_instance)]
    pub(crate) address: ResourceInstance,
    /// Succeed even if the state has no such instance
    #[arg(long)]
    pub(crate) allow_missing: bool,
    /// With false, do not lock the state
    #[arg(long, default_value = "true")]
    pub(crate) lock: bool,
    /// How long to wait for the lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub(crate) lock_timeout: Duration,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) redirection: crate::state_file::Redirection,
    /// Accepted for scripts: no backend checks a version
    #[arg(long)]
    ignore_remote_version: bool,
    /// Accepted for scripts: no variable is needed
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Accepted for scripts: no variable is needed
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Validate {
    #[command(flatten)]
    pub(crate) variables: Variables,
    #[command(flatten)]
    pub(crate) tests: crate::commands::TestFolder,
    /// Leave out the test files, and the modules that they run
    #[arg(long)]
    pub(crate) no_tests: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
// Like Terraform's, it takes these two and writes no state.
#[command(mut_arg("state_out", |it| it.hide(true)), mut_arg("backup", |it| it.hide(true)))]
pub(crate) struct Plan {
    /// Plan to destroy every object in the state
    #[arg(long)]
    pub(crate) destroy: bool,
    /// Save the plan for "firma apply FILE"; the file can hold secrets
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Write a block into this new file for each import that has none
    #[arg(long, value_name = "FILE")]
    pub(crate) generate_config_out: Option<PathBuf>,
    /// Exit with 2 if there are changes
    #[arg(long)]
    pub(crate) detailed_exitcode: bool,
    /// Print a summary for a pull request, and all else to standard error
    #[arg(long)]
    pub(crate) markdown: bool,
    #[command(flatten)]
    pub(crate) operation: Operation,
}

#[derive(Debug, Args)]
pub(crate) struct Apply {
    /// A plan saved by "firma plan -out", which is applied without asking
    #[arg(value_name = "PLAN")]
    pub(crate) saved_plan: Option<PathBuf>,
    /// Afterwards, plan again what was written, and fail if it still differs
    #[arg(long)]
    pub(crate) verify: bool,
    /// Write an HTML page on where the time went, even if the run fails
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
    /// Destroy every object in the state
    #[arg(long)]
    pub(crate) destroy: bool,
    /// Do not ask for approval
    #[arg(long)]
    pub(crate) auto_approve: bool,
    #[command(flatten)]
    pub(crate) operation: Operation,
}

#[derive(Debug, Args)]
pub(crate) struct Destroy {
    /// Write an HTML page on where the time went, even if the run fails
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
    /// Do not ask for approval
    #[arg(long)]
    pub(crate) auto_approve: bool,
    #[command(flatten)]
    pub(crate) operation: Operation,
}

/// What `plan`, `apply` and `destroy` share.
#[derive(Debug, Args)]
pub(crate) struct Operation {
    #[command(flatten)]
    pub(crate) variables: Variables,
    /// Look only at this resource or module, and what it depends on; may be repeated
    #[arg(long = "target", value_name = "ADDRESS", value_parser = target)]
    pub(crate) targets: Vec<Target>,
    #[command(flatten)]
    pub(crate) extent: extent::Extent,
    /// Replace this instance even if it has not changed; may be repeated
    #[arg(long, value_name = "ADDRESS", value_parser = managed_instance)]
    pub(crate) replace: Vec<ResourceInstance>,
    /// With false, trust the state instead of reading each object again
    #[arg(long, default_value = "true")]
    pub(crate) refresh: bool,
    /// With false, never ask for a variable, as with TF_INPUT=0
    #[arg(long, default_value = "true")]
    pub(crate) input: bool,
    /// Print one JSON event on each line, and ask nothing
    #[arg(long)]
    pub(crate) json: bool,
    /// With false, do not lock the state
    #[arg(long, default_value = "true")]
    pub(crate) lock: bool,
    /// How long to wait for the lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub(crate) lock_timeout: Duration,
    /// How many calls to providers may be under way at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLELISM, value_parser = positive)]
    pub(crate) parallelism: NonZeroUsize,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) redirection: crate::state_file::Redirection,
}

#[derive(Debug, Args)]
pub(crate) struct Output {
    /// Show only this output, even if it is sensitive
    pub(crate) name: Option<String>,
    /// Print JSON, with sensitive values
    #[arg(long)]
    pub(crate) json: bool,
    /// Print the named string, number or bool with no quotes and no newline
    #[arg(long)]
    pub(crate) raw: bool,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Show {
    /// A saved plan or a state file, instead of the backend's state
    pub(crate) file: Option<PathBuf>,
    /// Print a saved plan's summary for a pull request
    #[arg(long)]
    pub(crate) markdown: bool,
    /// Print JSON, with sensitive values
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Version {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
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
    let mut grammar = switches(Invocation::command());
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
    let mut invocation = grammar
        .try_get_matches_from_mut(&line.words)
        .and_then(|matches| Invocation::from_arg_matches(&matches))
        .map_err(|error| explain(&error, &line, &grammar))?;
    let Convergence { enabled, timeout } = &mut invocation.convergence;
    fall_back(&mut invocation.live, "FIRMA_LIVE", on_or_off)?;
    fall_back(enabled, "FIRMA_CONVERGE", on_or_off)?;
    fall_back(timeout, "FIRMA_CONVERGE_TIMEOUT", duration)?;
    fall_back(
        &mut invocation.finish_timeout,
        "FIRMA_FINISH_TIMEOUT",
        duration,
    )?;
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

fn fall_back<T>(
    option: &mut Option<T>,
    name: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<(), Diagnostic> {
    if let (None, Some(text)) = (&option, variable(name)) {
        let invalid = |reason| {
            Diagnostic::error(
                "Invalid environment variable",
                format!("{name} is {text:?}: {reason}."),
            )
        };
        *option = Some(parse(&text).map_err(invalid)?);
    }
    Ok(())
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
        first.trim_start_matches("error: ").trim_end()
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
