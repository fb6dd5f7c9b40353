//! Each option, variable and setting that Terraform or OpenTofu documents is honoured or refused
//! by name. `list.toml` holds them, and says how an entry is written.

mod scene;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use regex::Regex;
use serde::Deserialize;

use self::scene::Scene;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    /// Each command that firma has, with what it needs to succeed in the scene.
    commands: BTreeMap<String, String>,
    refused_commands: Vec<String>,
    /// Scripts that an entry's `before` can call.
    functions: String,
    entries: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    each: Vec<String>,
    on: Vec<String>,
    with: Option<String>,
    before: String,
    after: String,
    input: String,
    shows: Option<String>,
    hides: Option<String>,
    tested_in: Option<String>,
    refused: bool,
    moot: Option<String>,
}

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/documented")
}

fn list() -> List {
    toml::from_str(&fs::read_to_string(here().join("list.toml")).unwrap()).unwrap()
}

fn name_of(given: &str) -> &str {
    given.split(['=', ' ']).next().unwrap()
}

/// The code of the tests in a file, or in all of a folder but this one.
fn code_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(_) if path.ends_with("documented") => String::new(),
        Ok(entries) => entries.map(|it| code_in(&it.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs" || it == "py") => {
            fs::read_to_string(path).unwrap_or_default()
        }
        Err(_) => String::new(),
    }
}

impl Entry {
    /// The script that runs `command` with an option, a variable or a setting, or with nothing.
    fn script(&self, list: &List, command: &str, given: &str) -> String {
        let setting = format!("echo '{given}' >cli.tfrc; TF_CLI_CONFIG_FILE=cli.tfrc");
        let (variable, option) = match given.chars().next() {
            Some('-') => ("", given),
            Some('a'..='z') => (&*setting, ""),
            _ => (given, ""),
        };
        let rest = self.with.as_ref().unwrap_or(&list.commands[command]);
        let (functions, input) = (&list.functions, shlex::try_quote(&self.input).unwrap());
        let Self { before, after, .. } = self;
        format!(
            "{functions}\n{before}\nprintf %s {input} | {{ {variable} firma {command} {option} {rest}; }}\n\
             echo \"[exit $?]\"\n{after}"
        )
    }

    /// What is wrong with how `command` takes `given`.
    fn judge(&self, list: &List, scene: &Scene, command: &str, given: &str) -> Option<String> {
        let name = name_of(given);
        let run = |given| scene.run(&self.script(list, command, given));
        let has = |pattern: &str, text: &str| Regex::new(pattern).unwrap().is_match(text);
        let verdicts = (
            &self.shows,
            &self.hides,
            &self.tested_in,
            self.refused,
            &self.moot,
        );
        let (said, is_right) = match verdicts {
            (Some(pattern), None, None, false, None) => {
                let (with, without) = (run(given), run(""));
                let is_right = has(pattern, &with) && !has(pattern, &without);
                (format!("{with}\n  without it: {without}"), is_right)
            }
            (None, Some(pattern), None, false, None) => {
                let (with, without) = (run(given), run(""));
                let is_right = !has(pattern, &with) && has(pattern, &without);
                let is_right = is_right && !has("Invalid command line", &with);
                (format!("{with}\n  without it: {without}"), is_right)
            }
            (None, None, Some(path), false, None) => {
                let tests = code_in(&here().join("../../../../..").join(path));
                let is_known = !given.starts_with('-')
                    || has(
                        r"\[exit 0]",
                        &scene.run(&format!(
                            "firma -help {command} {given}; echo \"[exit $?]\""
                        )),
                    );
                let is_right = is_known && tests.contains(name.trim_end_matches('*'));
                (
                    format!("it is unknown, or {path} does not name it"),
                    is_right,
                )
            }
            (None, None, None, true, None) => {
                let said = run(given);
                let is_right = has(&format!(r"Not supported.*{name}.*\[exit 1]"), &said);
                (said, is_right)
            }
            (None, None, None, false, Some(_)) => {
                let said = run(given);
                let is_right = said.contains("[exit 0]");
                (said, is_right)
            }
            _ => ("an entry has exactly one verdict".into(), false),
        };
        (!is_right).then(|| format!("{command} {given}: {said}\n"))
    }
}

#[test]
fn each_entry_has_its_effect_or_is_refused_by_name() {
    let (list, scene) = (&list(), &Scene::new());
    let mut trials = Vec::new();
    for entry in &list.entries {
        assert!(!entry.each.is_empty() && !entry.on.is_empty());
        for given in &entry.each {
            trials.extend(entry.on.iter().map(|command| (entry, command, given)));
        }
    }
    let wrong: Vec<String> = thread::scope(|scope| {
        let workers = trials.chunks(trials.len().div_ceil(4)).map(|share| {
            let verdicts = share
                .iter()
                .filter_map(|it| it.0.judge(list, scene, it.1, it.2));
            scope.spawn(|| verdicts.collect::<Vec<_>>())
        });
        let workers: Vec<_> = workers.collect();
        workers
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });
    assert!(wrong.is_empty(), "{}", wrong.concat());
    for command in &list.refused_commands {
        let said = scene.run(&format!("firma {command}"));
        assert!(
            said.contains("Not supported") && said.contains(command),
            "{said}"
        );
    }
}

#[test]
fn an_entry_that_is_ignored_or_unknown_is_found_out() {
    let (list, scene) = (list(), Scene::new());
    for verdict in [
        "shows = 'Plan'",
        "hides = 'Plan'",
        "refused = true",
        "tested_in = 'crates/firma/tests'",
    ] {
        let entry: Entry = toml::from_str(verdict).unwrap();
        for given in ["TF_UNHEARD_OF=1", "-unheard-of"] {
            assert!(
                entry.judge(&list, &scene, "plan", given).is_some(),
                "{verdict} {given}"
            );
        }
    }
}

#[test]
fn the_list_has_every_command_and_option_in_the_help_of_both_peers() {
    let list = list();
    let mut listed = BTreeSet::new();
    for entry in &list.entries {
        for given in &entry.each {
            listed.extend(entry.on.iter().map(|it| format!("{it} {}", name_of(given))));
        }
    }
    let option = Regex::new(r"(?m)(?:^\s{1,6}|, (?:and )?|aliases: )(-[a-z][a-z-]+)").unwrap();
    let subcommand = Regex::new(r"(?m)^ {2,4}([a-z][a-z-]+) {2,}[A-Z]").unwrap();
    let (mut missing, mut seen) = (BTreeSet::new(), 0);
    for peer in ["terraform", "tofu"] {
        let program = format!("{}/bin/{peer}", env::var("FIRMA_LAB").unwrap());
        let mut pending = vec![String::new()];
        while let Some(command) = pending.pop() {
            let mut asking = Command::new(&program);
            asking.args(command.split_whitespace()).arg("-help");
            let output = asking.env("CHECKPOINT_DISABLE", "1").output().unwrap();
            let help = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let below = subcommand
                .captures_iter(&help)
                .map(|it| format!("{command} {}", &it[1]));
            let below: Vec<_> = below.map(|it| it.trim().to_owned()).collect();
            if below.is_empty() && !list.commands.contains_key(&command) {
                missing.insert(command.clone());
            }
            pending.extend(
                below
                    .into_iter()
                    .filter(|it| !list.refused_commands.contains(it)),
            );
            for found in option.captures_iter(&help) {
                seen += 1;
                let whole = format!("{command} {}", &found[1]);
                missing.extend((!listed.contains(&whole)).then_some(whole));
            }
        }
    }
    assert!(seen > 400 && missing.is_empty(), "{seen}: {missing:#?}");
}
