//! Answers a shell that asks how a command line can go on.
//!
//! As with Terraform, the line is in `COMP_LINE`, and the answer has one word on each line. When
//! there is none, the shell offers the names of files.

use std::collections::BTreeSet;
use std::env;
use std::process::{Command as Process, Stdio};

use clap::{Arg, Command};

use crate::arguments::{grammar, variable};

const LINE: &str = "COMP_LINE";

/// The answer, if firma was started to give one.
pub(crate) fn answer() -> Option<String> {
    let line = variable(LINE)?;
    let point = variable("COMP_POINT").and_then(|it| it.parse().ok());
    let line: String = line.chars().take(point.unwrap_or(usize::MAX)).collect();
    let (done, word) = line.rsplit_once(char::is_whitespace).unwrap_or(("", &line));
    let done = shlex::split(done).unwrap_or_default();
    // bash splits words at `=`, and passes the piece that it will replace.
    let piece = env::args_os().nth(2).and_then(|it| it.into_string().ok());
    let kept = piece
        .and_then(|it| word.strip_suffix(&it))
        .map_or(0, str::len);
    let found = candidates(done.get(1..).unwrap_or_default(), word).into_iter();
    let found = found.filter(|it| it.starts_with(word));
    Some(found.map(|it| format!("{}\n", &it[kept..])).collect())
}

/// What can stand in the place of `word`, after the words that are `done`.
fn candidates(done: &[String], word: &str) -> BTreeSet<String> {
    let grammar = grammar();
    let (mut command, mut path, mut operands) = (&grammar, Vec::new(), 0);
    let (mut awaiting, mut chdir) = (None::<&Arg>, None);
    for earlier in done {
        let (name, value) = earlier.split_once('=').unzip();
        if let Some(option) = awaiting.take() {
            chdir = chdir.or((option.get_id() == "chdir").then_some(&**earlier));
        } else if earlier.starts_with('-') {
            chdir = chdir.or(value.filter(|_| name == Some("-chdir")));
            let needs_value = |it: &&Arg| it.get_num_args().is_some_and(|it| it.min_values() > 0);
            awaiting = option(command, earlier).filter(needs_value);
        } else if let Some(below) = command.find_subcommand(earlier) {
            command = below;
            path.push(below.get_name());
        } else {
            operands += 1;
        }
    }
    let values = |argument: Option<&Arg>| argument.map(|it| values(it, &path, chdir));
    if awaiting.is_some() {
        values(awaiting).unwrap_or_default()
    } else if let Some((name, _)) = word.split_once('=').filter(|_| word.starts_with('-')) {
        let found = values(option(command, name)).into_iter().flatten();
        found.map(|value| format!("{name}={value}")).collect()
    } else if word.starts_with('-') {
        let shown = command.get_arguments().filter(|it| !it.is_hide_set());
        let names = shown.filter_map(Arg::get_long).chain(["help"]);
        names.map(|name| format!("-{name}")).collect()
    } else if command.has_subcommands() {
        let names = command.get_subcommands().map(Command::get_name);
        names.map(String::from).collect()
    } else {
        let repeats = |it: &&Arg| it.get_num_args().is_some_and(|it| it.max_values() > 1);
        let next = command.get_positionals().nth(operands);
        values(next.or(command.get_positionals().find(repeats))).unwrap_or_default()
    }
}

fn option<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let name = Some(word.trim_start_matches('-'));
    command.get_arguments().find(|it| it.get_long() == name)
}

/// The values of an option or an operand of the command at `path`.
fn values(argument: &Arg, path: &[&str], chdir: Option<&str>) -> BTreeSet<String> {
    let kind = argument.get_value_names().and_then(<[_]>::first);
    match (kind.map_or("", |it| it.as_str()), path) {
        ("BOOL", _) => ["true", "false"].map(String::from).into(),
        ("on|off", _) => ["on", "off"].map(String::from).into(),
        ("NAME", ["workspace", "select" | "delete"]) => listed(["workspace", "list"], chdir),
        ("ADDRESS", _) | ("SOURCE", ["state", "mv"]) => listed(["state", "list"], chdir),
        _ => {
            let choices = argument.get_possible_values().into_iter();
            choices.map(|it| it.get_name().to_owned()).collect()
        }
    }
}

/// The names that another run of firma lists, each up to what a shell would need quoted.
fn listed(words: [&str; 2], chdir: Option<&str>) -> BTreeSet<String> {
    let output = env::current_exe().and_then(|program| {
        let mut process = Process::new(program);
        process
            .args(chdir.map(|it| format!("-chdir={it}")))
            .args(words);
        process.env_remove(LINE).stdin(Stdio::null()).output()
    });
    let text = output.map(|it| it.stdout).unwrap_or_default();
    let is_plain = |c: &char| c.is_alphanumeric() || "._-".contains(*c);
    let name = |line: &str| {
        line.trim_start_matches(['*', ' '])
            .chars()
            .take_while(is_plain)
            .collect()
    };
    let names = String::from_utf8_lossy(&text)
        .lines()
        .map(name)
        .collect::<Vec<String>>();
    names.into_iter().filter(|it| !it.is_empty()).collect()
}
