//! The values that options take.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use firma_config::address::{Mode, ResourceInstance, Target};
use firma_config::inputs::Argument;
use firma_syntax::Diagnostic;

/// Lets every switch of `command` and its subcommands be written `-name` or `-name=false`.
pub(crate) fn switches(command: Command) -> Command {
    let with_optional_value = |option: Arg| {
        if !matches!(option.get_action(), ArgAction::SetTrue) {
            return option;
        }
        let is_on = !option.get_default_values().is_empty();
        option
            .action(ArgAction::Set)
            .value_parser(boolean)
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_value(if is_on { "true" } else { "false" })
            .hide_default_value(true)
            .default_missing_value("true")
    };
    command
        .mut_args(with_optional_value)
        .mut_subcommands(switches)
}

/// The spellings that Go accepts.
pub(crate) fn boolean(text: &str) -> Result<bool, String> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("write true or false".into()),
    }
}

pub(crate) fn on_or_off(text: &str) -> Result<bool, String> {
    match text {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err("write on or off".into()),
    }
}

/// A duration as Go writes it: `90s`, `1.5m`, `1h30m`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    /// Far more than anyone waits, and little enough to add to any clock's reading.
    const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    let seconds = if text == "0" {
        Some(0.0)
    } else {
        seconds(text)
    };
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .map(|duration| duration.min(LONGEST))
        .ok_or_else(|| "write a duration with its unit, such as 30s, 5m or 1h30m".into())
}

fn seconds(mut text: &str) -> Option<f64> {
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0.0;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !in_number(c))?);
        let (unit, rest) = rest.split_at(rest.find(in_number).unwrap_or(rest.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        total += number.parse::<f64>().ok()? * scale;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

pub(crate) fn positive(text: &str) -> Result<NonZeroUsize, String> {
    text.parse()
        .map_err(|_| "write a whole number from 1".into())
}

pub(crate) fn target(text: &str) -> Result<Target, String> {
    text.parse::<Target>().map_err(|error| error.reason)
}

pub(crate) fn managed_instance(text: &str) -> Result<ResourceInstance, String> {
    let instance = text
        .parse::<ResourceInstance>()
        .map_err(|error| error.reason)?;
    match instance.resource.mode {
        Mode::Managed => Ok(instance),
        Mode::Data => Err("a data source is only read, and cannot be replaced".into()),
        Mode::Ephemeral | Mode::Action | Mode::List => {
            Err("a state never holds what it names".into())
        }
    }
}

/// The `-json` of a command that has no other form of output.
#[derive(Debug, Args)]
pub(crate) struct JsonOnly {
    /// Print JSON; required
    #[arg(long)]
    json: bool,
}

impl JsonOnly {
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let missing = || {
            Diagnostic::error(
                "The -json flag is required",
                "This command prints only JSON.",
            )
        };
        self.json.then_some(()).ok_or_else(missing)
    }
}

/// The `-var` and `-var-file` options, in the order in which they were given.
#[derive(Debug, Default)]
pub(crate) struct Variables(pub(crate) Vec<Argument>);

impl Variables {
    /// Those of the innermost command of a line, which need not take any.
    pub(super) fn of_command(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand() {
            Some((_, inner)) => Self::of_command(inner),
            None if matches.ids().any(|id| id == "var" || id == "var-file") => {
                Self::from_arg_matches(matches)
            }
            None => Ok(Self(Vec::new())),
        }
    }
}

impl Args for Variables {
    fn augment_args(command: Command) -> Command {
        let option = |name, value_name, help: &'static str| {
            Arg::new(name)
                .long(name)
                .value_name(value_name)
                .action(ArgAction::Append)
                .help(help)
        };
        command
            .arg(option(
                "var",
                "NAME=VALUE",
                "Set a variable; may be repeated",
            ))
            .arg(option(
                "var-file",
                "FILE",
                "Set variables from a file; may be repeated",
            ))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name, kind: fn(String) -> Argument| {
            let values = matches
                .get_many::<String>(name)
                .into_iter()
                .flatten()
                .cloned();
            matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(values.map(kind))
        };
        let mut all: Vec<_> = given("var", Argument::Var)
            .chain(given("var-file", Argument::VarFile))
            .collect();
        all.sort_by_key(|(position, _)| *position);
        Ok(Self(
            all.into_iter().map(|(_, argument)| argument).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        for (text, milliseconds) in [
            ("0", 0),
            ("250ms", 250),
            ("1.5s", 1500),
            ("1h1m", 3_660_000),
        ] {
            assert_eq!(duration(text), Ok(Duration::from_millis(milliseconds)));
        }
        for text in ["", "5", "s", "-1s", "1d", "1m5", "1..2s"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
