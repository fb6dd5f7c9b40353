use std::fs;
use std::time::SystemTime;

use firma_config::address::{ProviderConfig, ProviderSource};
use firma_journal::{FileStorage, Findings, Intent, Journal, Values, Write};
use firma_state::State;
use regex::Regex;
use serde_json::value::RawValue;

use crate::project::Project;

const JOURNAL: &str = "terraform.tfstate.journal";

/// A project with `terraform_data.a` in its state, and the create of `terraform_data.b` in doubt.
pub(crate) fn in_doubt() -> Project {
    with_intent(|_| {})
}

fn with_intent(change: impl FnOnce(&mut Intent)) -> Project {
    let project = Project::new(
        "resource \"terraform_data\" \"a\" {}\noutput \"id\" { value = terraform_data.a.id }",
    );
    project.succeed("apply -auto-approve");
    add_intent(&project, change);
    project
}

fn add_intent(project: &Project, change: impl FnOnce(&mut Intent)) {
    let path = project.path("terraform.tfstate");
    let state = State::parse(&fs::read(&path).unwrap()).unwrap().unwrap();
    let empty = || RawValue::from_string("{}".into()).unwrap();
    let mut intent = Intent {
        address: "terraform_data.b".parse().unwrap(),
        provider: ProviderConfig::root_default(ProviderSource::builtin()),
        write: Write::Create,
        sent_at: SystemTime::now().into(),
        dependencies: Vec::new(),
        values: Some(Values {
            schema_version: 0,
            object: empty(),
            config: empty(),
            private: String::new(),
            identity: None,
            sensitive_paths: Vec::new(),
            write_only: Vec::new(),
        }),
        findings: Findings {
            evidence: vec!["By its id: not found.".into()],
            ..Findings::default()
        },
    };
    change(&mut intent);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    runtime.block_on(async {
        let journal = Journal::load(Box::new(FileStorage::beside(path)), state, &|_| Vec::new())
            .await
            .unwrap();
        journal.intend(intent).await.unwrap();
    });
}

#[test]
fn a_create_in_doubt_is_listed_and_settled_by_hand() {
    let mut project = in_doubt();
    let held = project.succeed("output -raw id");
    project.run("journal");
    project.run("plan -converge=off");
    project.run("journal -absent");
    project.run("journal -absent -id=1 terraform_data.b");
    project.run("journal -absent terraform_data.a");
    project.run(&format!("journal -id={held} terraform_data.b"));
    project.run("journal -id=other terraform_data.b");
    project.run("journal terraform_data.b");
    project.run("journal -absent terraform_data.b");
    project.run("journal");
    assert!(!project.path(JOURNAL).exists());
    let age = Regex::new("sent .* ago").unwrap();
    insta::assert_snapshot!(age.replace_all(&project.transcript(), "sent 0s ago"));
}

#[test]
fn several_creates_are_settled_at_once() {
    let project = in_doubt();
    for address in ["terraform_data.c", "terraform_data.d"] {
        add_intent(&project, |it| it.address = address.parse().unwrap());
    }
    let listed = |line| project.succeed(line).matches("create sent").count();
    assert_eq!(listed("journal terraform_data.b terraform_data.d"), 2);
    let ended = project
        .start("journal -id=1 terraform_data.b terraform_data.c")
        .wait();
    assert!(ended.stderr.contains("-id takes one address"), "{ended:?}");

    let line = "journal -absent terraform_data.a terraform_data.b terraform_data.c";
    let ended = project.start(line).wait();
    assert_eq!(ended.code, Some(1), "{ended:?}");
    assert!(
        ended.stderr.contains("No create of terraform_data.a"),
        "{ended:?}"
    );
    assert_eq!(
        (listed("journal"), listed("journal terraform_data.d")),
        (1, 1)
    );
}

#[test]
fn a_plan_without_the_lock_leaves_the_journal_alone() {
    let project = in_doubt();
    let before = fs::read(project.path(JOURNAL)).unwrap();
    project.succeed("plan -lock=false");
    assert_eq!(fs::read(project.path(JOURNAL)).unwrap(), before);
    project.succeed("plan");
    assert_eq!(project.succeed("journal"), "Nothing is in doubt.\n");
}

#[test]
fn a_damaged_journal_or_a_bad_recipe_stops_the_run() {
    let mut project = in_doubt();
    project.write(
        ".firma/recipes/mine.toml",
        "format = 1\nproviders = [\"*\"]\nlocl = true\n",
    );
    project.run("plan");
    let damaged = fs::read_to_string(project.path(JOURNAL))
        .unwrap()
        .replace("create", "delete");
    project.write(JOURNAL, &damaged);
    project.run("apply -auto-approve");
    assert_eq!(fs::read_to_string(project.path(JOURNAL)).unwrap(), damaged);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_journal_that_cannot_be_read_stops_the_run_and_the_recent_writes_do_not() {
    let project = Project::new("");
    fs::create_dir(project.path("terraform.tfstate.recent")).unwrap();
    project.succeed("plan -lock=false");
    let assert_stops = || {
        let ended = project.start("plan").wait();
        let summary = "Failed to read the journal";
        assert!(ended.stderr.contains(summary), "{ended:?}");
    };
    std::os::unix::fs::symlink("unmounted/journal", project.path(JOURNAL)).unwrap();
    assert_stops();
    fs::create_dir_all(project.path("unmounted/journal")).unwrap();
    assert_stops();
}

#[test]
fn an_object_that_nobody_can_be_asked_about_is_named_by_each_run() {
    let project = with_intent(|intent| {
        intent.address = "cloud_box.late".parse().unwrap();
        intent.provider = ProviderConfig::root_default(ProviderSource::implied("cloud"));
        intent.findings = Findings {
            presumed_gone: true,
            ..Findings::default()
        };
    });
    let output = project.succeed("apply -auto-approve");
    assert!(output.contains("Some objects may still exist"), "{output}");
    assert!(output.contains("cloud_box.late"), "{output}");
    project.succeed("journal -absent cloud_box.late");
    assert!(!project.succeed("plan").contains("cloud_box.late"));
}
