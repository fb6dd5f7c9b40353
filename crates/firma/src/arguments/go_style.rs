//! Translates a command line in Go's style, `-name value`, into clap's, `--name=value`.

use std::collections::VecDeque;
use std::ffi::OsString;

use clap::Command;
use firma_syntax::Diagnostic;

use super::{guesses, refused, variable};

/// A command line for clap.
pub(super) struct Line {
    pub(super) words: Vec<String>,
    /// The command and its subcommand, as far as they are known.
    pub(super) path: Vec<String>,
    pub(super) asks_for_help: bool,
}

impl Line {
    pub(super) fn error(&self, detail: impl Into<String>) -> Diagnostic {
        let help = ["firma"]
            .into_iter()
            .chain(self.path.iter().map(String::as_str));
        let help = help.chain(["-help"]).collect::<Vec<_>>().join(" ");
        Diagnostic::error("Invalid command line", detail).hint(format!("Run \"{help}\"."))
    }

    fn error_with(&self, detail: String, guess: Option<String>) -> Diagnostic {
        let mut error = self.error(detail);
        error.hint = guess.or(error.hint.take());
        error
    }

    fn enter<'a>(&mut self, command: &'a Command, word: String) -> Result<&'a Command, Diagnostic> {
        let Some(subcommand) = command.find_subcommand(&word) else {
            let name = [&self.path[..], std::slice::from_ref(&word)]
                .concat()
                .join(" ");
            return Err(refused::command(&name).unwrap_or_else(|| {
                let detail = format!("firma has no command named {name:?}.");
                self.error_with(detail, guesses::command(command, &word))
            }));
        };
        self.path.push(subcommand.get_name().to_owned());
        self.words.push(word);
        Ok(subcommand)
    }

    fn option(
        &mut self,
        (grammar, command): (&Command, &Command),
        word: &str,
        rest: &mut VecDeque<String>,
    ) -> Result<(), Diagnostic> {
        let word = word.trim_start_matches('-');
        let (name, value) = word
            .split_once('=')
            .map_or((word, None), |(n, v)| (n, Some(v)));
        let option = command.get_arguments().find(|option| {
            let aliases = option.get_all_aliases().unwrap_or_default();
            option.get_long() == Some(name) || aliases.contains(&name)
        });
        let option = option.ok_or_else(|| self.unknown_option((grammar, command), name))?;
        let needs_value = option
            .get_num_args()
            .is_some_and(|range| range.min_values() > 0);
        let value = match value {
            None if needs_value => Some(
                rest.pop_front()
                    .ok_or_else(|| self.error(format!("-{name} needs a value.")))?,
            ),
            value => value.map(str::to_owned),
        };
        self.words.push(match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        });
        Ok(())
    }

    fn unknown_option(&self, (grammar, command): (&Command, &Command), name: &str) -> Diagnostic {
        refused::option(&self.path.join(" "), name).unwrap_or_else(|| {
            let detail = format!("{} has no option -{name}.", command.get_name());
            self.error_with(detail, guesses::option(grammar, command, name))
        })
    }

    /// Puts the words of `TF_CLI_ARGS_command` and then `TF_CLI_ARGS` in front of `rest`.
    fn add_environment(&self, rest: &mut VecDeque<String>) -> Result<(), Diagnostic> {
        for name in [
            "TF_CLI_ARGS".to_owned(),
            format!("TF_CLI_ARGS_{}", self.path.join("_").replace('-', "_")),
        ] {
            let words = shlex::split(&variable(&name).unwrap_or_default()).ok_or_else(|| {
                let detail = format!("{name} has a quote or an escape that does not end.");
                Diagnostic::error("Invalid environment variable", detail)
            })?;
            words
                .into_iter()
                .rev()
                .for_each(|word| rest.push_front(word));
        }
        Ok(())
    }
}

/// Translates `words` for the built `grammar`, and refuses commands and options that it lacks.
pub(super) fn translate(grammar: &Command, words: Vec<OsString>) -> Result<Line, Diagnostic> {
    let mut line = Line {
        words: vec!["firma".into()],
        path: Vec::new(),
        asks_for_help: false,
    };
    let words = words
        .into_iter()
        .map(OsString::into_string)
        .collect::<Result<VecDeque<_>, _>>();
    let mut rest = words.map_err(|_| line.error("An argument is not UTF-8."))?;
    let mut command = grammar;
    while let Some(word) = rest.pop_front() {
        match word.as_str() {
            "--" => line.words.extend([word].into_iter().chain(rest.drain(..))),
            "-v" | "-version" | "--version" if line.path.is_empty() => {
                rest.push_front("version".into());
            }
            "-h" | "-help" | "--help" => line.asks_for_help = true,
            "help" if command.has_subcommands() => line.asks_for_help = true,
            "-install-autocomplete" | "-uninstall-autocomplete" if line.path.is_empty() => {
                rest.push_front(word.replace("-autocomplete", ""));
                rest.push_front("completions".into());
            }
            _ if word.len() > 1 && word.starts_with('-') => {
                line.option((grammar, command), &word, &mut rest)?
            }
            // Word processors and chat programs make these of a hyphen.
            _ if word
                .strip_prefix(['–', '—'])
                .is_some_and(|it| has_option(command, it)) =>
            {
                let detail = format!("{word:?} starts with a long dash.");
                return Err(line.error(detail).hint("Type a hyphen in its place."));
            }
            _ if command.has_subcommands() => {
                command = line.enter(command, word)?;
                let stands_alone = !command.is_subcommand_required_set()
                    && rest.front().is_none_or(|next| next.starts_with('-'));
                if (stands_alone || !command.has_subcommands()) && !line.asks_for_help {
                    line.add_environment(&mut rest)?;
                }
            }
            _ => line.words.push(word),
        }
    }
    Ok(line)
}

fn has_option(command: &Command, word: &str) -> bool {
    let name = word.split('=').next();
    command.get_arguments().any(|it| it.get_long() == name)
}

/// clap's errors, with options as firma spells them.
pub(super) fn single_dashes(text: &str) -> String {
    text.replace("'--", "'-").replace("[=<BOOL>]'", "'")
}
