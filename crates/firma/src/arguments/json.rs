//! OpenTofu's `-json-into`, and `-json` for the commands that have no JSON of their own.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use firma_syntax::Diagnostic;

/// With `-json`, each thing that these print becomes an event.
const LOGGING: &[&str] = &[
    "force-unlock",
    "login",
    "logout",
    "providers lock",
    "providers mirror",
    "state list",
    "state mv",
    "state push",
    "state replace-provider",
    "state rm",
    "taint",
    "untaint",
    "workspace delete",
    "workspace new",
    "workspace select",
];

/// These copy their events too, and declare their own `-json` if they have one.
const STREAMING: &[&str] = &[
    "apply",
    "console",
    "destroy",
    "get",
    "import",
    "init",
    "plan",
    "refresh",
    "test",
    "workspace list",
];

/// The JSON of these is one document.
const DOCUMENTING: &[&str] = &["output", "show", "state show", "validate"];

/// What the options of this file ask for.
#[derive(Debug, Default)]
pub(crate) struct Json {
    /// Whether standard output is a stream of events.
    pub(crate) logs: bool,
    /// The file that gets JSON, while standard output keeps its text.
    pub(crate) into: Option<PathBuf>,
    /// Whether that file gets a document, and no events.
    pub(crate) is_document: bool,
}

/// Adds the options to the commands below `command`, whose own name is `path`.
pub(super) fn add_options(mut command: Command, path: &str) -> Command {
    if LOGGING.contains(&path) {
        let json = Arg::new("json").long("json").action(ArgAction::SetTrue);
        command = command.arg(json.help("Print one JSON event on each line"));
    }
    if [LOGGING, STREAMING, DOCUMENTING].concat().contains(&path) {
        let into = Arg::new("json_into").long("json-into").value_name("FILE");
        let into = into.value_parser(value_parser!(PathBuf));
        command = command.arg(into.help("Write JSON to this file, and print the usual text"));
    }
    command.mut_subcommands(|below| {
        let path = format!("{path} {}", below.get_name());
        add_options(below, path.trim_start())
    })
}

/// Reads them for the command at `path`.
pub(super) fn read(mut matches: &ArgMatches, path: &str) -> Result<Json, Diagnostic> {
    while let Some((_, below)) = matches.subcommand() {
        matches = below;
    }
    let is_json = matches!(matches.try_get_one("json"), Ok(Some(&true)));
    let into = (matches.try_get_one::<PathBuf>("json_into").ok().flatten()).cloned();
    if is_json && into.is_some() {
        let detail = "-json and -json-into exclude each other.";
        return Err(Diagnostic::error("Invalid output format", detail));
    }
    Ok(Json {
        logs: is_json && LOGGING.contains(&path),
        into,
        is_document: DOCUMENTING.contains(&path),
    })
}
