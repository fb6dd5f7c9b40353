//! Hints at what a command or an option that does not exist was meant to be.

use clap::{Arg, Command};
use firma_syntax::suggest;

/// Words that other tools have, each with what it is called here.
const SYNONYMS: &[(&str, &str)] = &[
    ("check", "validate"),
    ("create", "new"),
    ("delete", "destroy"),
    ("delete", "rm"),
    ("deploy", "apply"),
    ("diff", "plan"),
    ("force", "auto-approve"),
    ("format", "fmt"),
    ("install", "init"),
    ("lint", "validate"),
    ("ls", "list"),
    ("move", "mv"),
    ("preview", "plan"),
    ("remove", "rm"),
    ("rename", "mv"),
    ("rm", "delete"),
    ("switch", "select"),
    ("unlock", "force-unlock"),
    ("up", "apply"),
    ("use", "select"),
    ("y", "auto-approve"),
    ("yes", "auto-approve"),
];

/// The hint for `word`, which is no subcommand of `parent`.
pub(super) fn command(parent: &Command, word: &str) -> Option<String> {
    let groups = parent.get_subcommands();
    let groups = groups.filter(|it| it.find_subcommand(word).is_some());
    let nested: Vec<_> = groups
        .map(|it| format!("\"{} {word}\"", it.get_name()))
        .collect();
    if !nested.is_empty() {
        return Some(format!("Did you mean {}?", nested.join(" or ")));
    }
    let names: Vec<_> = parent.get_subcommands().map(Command::get_name).collect();
    closest(word, &names).map(|meant| format!("Did you mean {meant:?}?"))
}

/// The hint for `name`, which is no option of `command`.
pub(super) fn option(grammar: &Command, command: &Command, name: &str) -> Option<String> {
    if name == "chdir" {
        return Some("Put -chdir before the command.".into());
    }
    let has_it = |it: &&Command| options(it).any(|option| option == name);
    let below = command.get_subcommands().any(|it| has_it(&it));
    if below {
        return Some(format!("Put -{name} after the command that it is for."));
    }
    let names: Vec<_> = options(command).chain(["help"]).collect();
    if let Some(meant) = closest(name, &names) {
        return Some(format!("Did you mean \"-{meant}\"?"));
    }
    let others: Vec<_> = grammar
        .get_subcommands()
        .filter(has_it)
        .map(Command::get_name)
        .collect();
    (!others.is_empty()).then(|| format!("These commands have it: {}.", others.join(", ")))
}

fn options(command: &Command) -> impl Iterator<Item = &str> {
    let shown = command.get_arguments().filter(|it| !it.is_hide_set());
    shown.filter_map(Arg::get_long)
}

/// The one of `names` that `word` is a synonym, a misspelling or the start of.
fn closest(word: &str, names: &[&str]) -> Option<String> {
    let word = word.to_lowercase();
    let synonyms = SYNONYMS.iter().filter(|(other, _)| *other == word);
    let mut exact = synonyms.map(|(_, ours)| *ours).chain([&*word]);
    if let Some(name) = exact.find(|it| names.contains(it)) {
        return Some(name.to_owned());
    }
    let longer: Vec<_> = names.iter().filter(|it| it.starts_with(&word)).collect();
    match longer[..] {
        [only] if word.len() > 2 => Some((*only).to_owned()),
        _ => suggest(&word, names),
    }
}
