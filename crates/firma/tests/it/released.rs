//! What the first release stored still opens whole. That program wrote the files in `released/`,
//! but for the configurations and the recipes, so they must never be written anew.

use std::fs;
use std::path::{Path, PathBuf};

use firma_converge::recipe::{ErrorKind, Recipes};
use firma_journal::{FileStorage, Journal};
use firma_state::State;
use serde_json::{Value, json};

use crate::project::Project;

const JOURNAL: &str = "terraform.tfstate.journal";

fn folder(name: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it");
    tests.join("released").join(name)
}

fn copy_of(name: &str) -> Project {
    let project = Project::in_lab("");
    for file in fs::read_dir(folder(name)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), project.path("").join(file.file_name())).unwrap();
    }
    project
}

/// The one instance of the resource with this name, in the state file itself.
fn instance(project: &Project, name: &str) -> Value {
    let state = fs::read(project.path("terraform.tfstate")).unwrap();
    let state: Value = serde_json::from_slice(&state).unwrap();
    let mut resources = state["resources"].as_array().unwrap().iter();
    resources.find(|it| it["name"] == name).unwrap()["instances"][0].clone()
}

fn journal_of(project: &Project) -> Journal {
    let path = project.path("terraform.tfstate");
    let state = State::parse(&fs::read(&path).unwrap()).unwrap().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let opening = Journal::load(Box::new(FileStorage::beside(path)), state, &|_| Vec::new());
    runtime.unwrap().block_on(opening).unwrap()
}

/// Fields may have been added since, and empty ones may be left out.
#[track_caller]
fn assert_keeps(today: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, it)| assert_keeps(&today[name], it)),
        _ if today.is_null() && [json!([]), json!(false)].contains(stored) => {}
        _ => assert_eq!(today, stored),
    }
}

#[test]
fn a_saved_plan_is_applied() {
    let project = copy_of("plan");
    let id = |name| instance(&project, name)["attributes"]["id"].clone();
    let (moved, replaced) = (id("before"), id("replaced"));
    let shown = project.succeed("show saved");
    assert!(shown.contains("(sensitive value)"), "{shown}");

    let output = project.succeed("apply saved");
    let tally = "2 added, 1 changed, 2 destroyed";
    assert!(output.contains(tally), "{output}");
    assert_eq!(project.succeed("output -raw word"), "new");
    assert_eq!(project.saved(), ["after", "replaced", "updated", "created"]);
    assert_eq!(id("after"), moved);
    assert_ne!(id("replaced"), replaced);
    let created = instance(&project, "created");
    assert_eq!(created["attributes"]["input"]["value"], id("replaced"));
}

#[test]
fn a_killed_run_is_finished() {
    let project = copy_of("killed");
    assert_eq!(project.saved(), ["deleted", "updated"]);
    let listed = project.succeed("journal");
    assert!(listed.starts_with("time_sleep.cut_off: create"), "{listed}");

    project.succeed("init");
    let output = project.succeed("apply -auto-approve");
    let tally = "1 added, 0 changed, 0 destroyed";
    assert!(output.contains(tally), "{output}");
    assert_eq!(project.saved(), ["created", "updated", "cut_off"]);
    assert_eq!(
        instance(&project, "created")["attributes"]["id"],
        "0f93c5a0-25ce-fce1-5115-ffb68bef311a"
    );
    assert!(!project.path(JOURNAL).exists());
}

#[test]
fn a_create_stays_in_doubt_with_all_that_was_known_of_it() {
    let project = copy_of("doubt");
    let text = fs::read_to_string(project.path(JOURNAL)).unwrap();
    let (_checksum, records) = text.lines().last().unwrap().split_once(' ').unwrap();
    let records: Value = serde_json::from_str(records).unwrap();
    let mut stored = records[0]["intent"][1]["intent"].clone();
    let today = || serde_json::to_value(&journal_of(&project).unsettled()[0].1).unwrap();
    assert_eq!(stored["address"], "restapi_object.lost");
    assert_keeps(&today(), &stored);
    let listed = project.succeed("journal");
    assert!(listed.contains("By its arguments: not found."), "{listed}");

    let (journal, made) = (journal_of(&project), "restapi_object.made".parse().unwrap());
    let provider = journal.unsettled().remove(0).1.provider;
    assert!(journal.written(&made).is_some());
    assert!(journal.fate(&made, &provider, "1").is_some());

    // This writes it again, in today's format.
    project.succeed("journal -id=2 restapi_object.lost");
    stored["findings"]["given_id"] = "2".into();
    assert_keeps(&today(), &stored);
}

#[test]
fn a_recipe_file_keeps_every_entry() {
    let mut recipes = Recipes::default();
    recipes
        .add_files(&folder(""), Path::new("recipes"))
        .unwrap();
    let known = recipes.select(&"example/cloud".parse().unwrap(), None, "cloud_box");
    assert_eq!(known.ids.len(), 4);
    let kinds: Vec<_> = known.errors.iter().map(|it| it.kind).collect();
    let all = [
        ErrorKind::ReadBack,
        ErrorKind::Dependency,
        ErrorKind::DeleteBlocked,
        ErrorKind::Unconfirmed,
    ];
    assert_eq!(kinds, all);
    assert_eq!(recipes.files()[0].overlaps.len(), 1);
}
