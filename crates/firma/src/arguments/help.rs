//! The pages of `-help`: options from the grammar, in Go's style, and prose from `help.txt`.

use clap::{Arg, Command};
use firma_view::Style;

/// For each command, a line `= NAME`, paragraphs, and examples, which are indented.
const PROSE: &str = include_str!("help.txt");
const WIDTH: usize = 100;

/// The page of the command at `path` in the built `grammar`.
pub(super) fn page(grammar: &Command, path: &[String]) -> String {
    let step = |command, name| Command::find_subcommand(command, name);
    let command = path.iter().try_fold(grammar, step).unwrap_or(grammar);
    let name = ["firma"].into_iter().chain(path.iter().map(String::as_str));
    let name = name.collect::<Vec<_>>().join(" ");
    let (description, examples) = prose(&name).unwrap_or_default();
    let about = command.get_about().map(ToString::to_string);

    let mut parts = vec![format!("Usage: {name} {}", usage(command, path.is_empty()))];
    parts.push(wrap(&format!("{}.", about.unwrap_or_default()), WIDTH));
    let paragraphs = description.split_terminator("\n\n");
    parts.extend(paragraphs.map(|it| wrap(&it.replace('\n', " "), WIDTH)));
    let commands = command.get_subcommands().map(|it| {
        let about = it.get_about().map(ToString::to_string);
        (it.get_name().to_owned(), about.unwrap_or_default())
    });
    parts.extend(table("Commands", commands.collect()));
    let rows = |belongs: fn(&Arg) -> bool| {
        let shown = command.get_arguments().filter(|it| !it.is_hide_set());
        let rows = shown.filter(|it| belongs(it));
        rows.map(|it| (form(it), meaning(it))).collect()
    };
    parts.extend(table("Arguments", rows(Arg::is_positional)));
    parts.extend(table(
        "Options",
        rows(|it| !it.is_positional() && !it.is_global_set()),
    ));
    parts.extend(table("Options of every command", rows(Arg::is_global_set)));
    parts.extend((!examples.is_empty()).then(|| format!("Examples:\n  {examples}")));
    parts.join("\n\n") + "\n"
}

/// The description of the command `name`, and its examples.
fn prose(name: &str) -> Option<(&'static str, &'static str)> {
    let mut sections = PROSE.split("\n= ").map(|it| it.trim_start_matches("= "));
    let text = sections.find_map(|it| it.strip_prefix(name)?.strip_prefix('\n'))?;
    let (description, examples) = text.split_once("\n\n  ")?;
    Some((description, examples.trim_end()))
}

fn usage(command: &Command, is_program: bool) -> String {
    if is_program {
        return "[-chdir=DIR] COMMAND [OPTIONS]".into();
    }
    let subcommand = match command.is_subcommand_required_set() {
        true => Some("COMMAND"),
        false => command.has_subcommands().then_some("[COMMAND]"),
    };
    let operands = command
        .get_positionals()
        .map(|it| match it.is_required_set() {
            true => form(it),
            false => format!("[{}]", form(it)),
        });
    let start = subcommand
        .into_iter()
        .chain(["[OPTIONS]"])
        .map(String::from);
    start.chain(operands).collect::<Vec<_>>().join(" ")
}

/// How it is written: `-out=FILE`, `-json`, `-lock=false` or `ADDRESS...`.
fn form(argument: &Arg) -> String {
    let value = argument.get_value_names().and_then(<[_]>::first);
    let value = value.map_or("", |it| it.as_str());
    let repeats = argument
        .get_num_args()
        .is_some_and(|it| it.max_values() > 1);
    match argument.get_long() {
        None if repeats => format!("{value}..."),
        None => value.to_owned(),
        Some(name) if value != "BOOL" => format!("-{name}={value}"),
        Some(name) if argument.get_default_values() == ["true"] => format!("-{name}=false"),
        Some(name) => format!("-{name}"),
    }
}

fn meaning(argument: &Arg) -> String {
    let mut text = argument
        .get_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let choices = argument.get_possible_values();
    if choices.len() > 1 {
        let names: Vec<_> = choices.iter().map(|it| it.get_name()).collect();
        text += &format!(" (one of: {})", names.join(", "));
    }
    // Its form says so already.
    if let Some(rest) = text.strip_prefix("With false, ") {
        text = rest[..1].to_uppercase() + &rest[1..];
    }
    if let [default] = argument.get_default_values()
        && !argument.is_hide_default_value_set()
    {
        text += &format!(" (default: {})", default.display());
    }
    text
}

fn table(heading: &str, rows: Vec<(String, String)>) -> Option<String> {
    let widest = rows.iter().map(|(form, _)| form.len()).max()?;
    let indent = format!("\n{:1$}", "", widest + 4);
    let lines = rows.iter().map(|(form, meaning)| {
        let meaning = wrap(meaning, WIDTH - widest - 5).replace('\n', &indent);
        format!("\n  {form:widest$}  {meaning}")
    });
    Some(format!("{heading}:{}", lines.collect::<String>()))
}

fn wrap(text: &str, width: usize) -> String {
    Style {
        width,
        ..Style::PLAIN
    }
    .wrap(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arguments::{NotRun, grammar, parse};

    fn check(command: &Command, name: &str) {
        let (description, examples) =
            prose(name).unwrap_or_else(|| panic!("help.txt lacks {name}"));
        assert!(description.ends_with('.'), "{name}");
        for example in examples.lines() {
            let words = shlex::split(example).unwrap().into_iter();
            let words = words.skip_while(|it| it != "firma").skip(1);
            let words = words.take_while(|it| !["|", ">"].contains(&it.as_str()));
            let parsed = parse(words.map(Into::into).collect());
            assert!(matches!(parsed, Ok(_) | Err(NotRun::Help(_))), "{example}");
        }
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{name}: {argument}");
        }
        for below in command.get_subcommands() {
            check(below, &format!("{name} {}", below.get_name()));
        }
    }

    #[test]
    fn every_command_is_described_and_its_examples_are_valid() {
        check(&grammar(), "firma");
    }
}
