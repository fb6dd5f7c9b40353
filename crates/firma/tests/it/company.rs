//! Two runs on one state, of which at least one has no lock.

use std::fs;

use rustix::process::Signal;

use crate::journal::in_doubt;
use crate::project::{Project, eventually};
use crate::stopping::{interrupt_twice, three_steps};

const JOURNAL: &str = "terraform.tfstate.journal";

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn assert_is_refused(project: &Project, line: &str) {
    let ended = project.start(line).wait();
    let summary = "Another run is changing the state";
    assert!(ended.stderr.contains(summary), "{line}: {ended:?}");
    assert_eq!(ended.code, Some(1));
}

#[test]
fn the_state_of_a_live_apply_is_not_pushed_over_deleted_or_migrated() {
    let project = three_steps("1h");
    project.succeed("workspace new w");
    project.write("old", r#"{"version": 4, "serial": 1, "lineage": "old"}"#);
    let mut apply = project.start("apply -auto-approve -lock=false");
    let has_intent = || {
        let journal = fs::read_to_string(project.path(&format!("terraform.tfstate.d/w/{JOURNAL}")));
        journal.is_ok_and(|it| it.contains("time_sleep.second"))
    };
    eventually(has_intent);
    assert_is_refused(&project, "state push -force old");
    project.succeed("workspace select default");
    assert_is_refused(&project, "workspace delete -force w");
    let backend = "terraform {\n  backend \"local\" { workspace_dir = \"new\" }\n}";
    project.write("backend.tf", backend);
    assert_is_refused(&project, "init -force-copy");
    assert!(has_intent() && !project.path("new/w/terraform.tfstate").exists());
    interrupt_twice(&mut apply);
    apply.wait();
}

#[test]
fn a_live_apply_is_named_and_left_alone() {
    for (its_option, option) in [("", "-lock=false"), ("-lock=false", "")] {
        let project = three_steps("1h");
        let mut apply = project.start(&format!("apply -auto-approve {its_option}"));
        project.await_intent("time_sleep.second");
        for line in [&format!("plan {option}"), "journal"] {
            let output = words(&project.succeed(line));
            assert!(output.contains("An apply is under way"), "{output}");
            assert!(output.contains("time_sleep.second: create"), "{output}");
            assert!(!output.contains("earlier run"), "{output}");
        }
        assert_is_refused(&project, &format!("apply -auto-approve {option}"));
        let journal = fs::read_to_string(project.path(JOURNAL)).unwrap();
        assert!(journal.contains("time_sleep.second"), "{journal}");
        assert!(!journal.contains("dismissed"), "{journal}");

        interrupt_twice(&mut apply);
        apply.wait();
        assert!(!project.succeed("plan").contains("under way"));
    }
}

#[test]
fn an_apply_has_a_pulse_for_other_machines_until_it_ends() {
    let project = three_steps("1h");
    let has_pulse = || {
        let recent = fs::read_to_string(project.path("terraform.tfstate.recent"));
        recent.is_ok_and(|it| it.contains("pulse"))
    };
    let mut apply = project.start("apply -auto-approve");
    eventually(has_pulse);
    interrupt_twice(&mut apply);
    apply.wait();
    assert!(!has_pulse());
}

#[test]
fn a_run_with_no_lock_waits_for_one_whose_command_was_killed() {
    let project = three_steps("3s");
    let killed = project.start("apply -auto-approve -lock=false");
    project.await_intent("time_sleep.second");
    killed.signal(Signal::KILL);
    let output = project.succeed("apply -auto-approve -lock=false");
    assert!(output.contains("1 added"), "{output}");
}

#[test]
fn a_dead_apply_is_not_taken_for_a_live_one() {
    let (project, _) = crate::recovery::crashed();
    let output = project.succeed("plan -lock=false");
    assert!(output.contains("An earlier run did not save"), "{output}");
    assert!(!output.contains("under way"), "{output}");
}

#[test]
fn a_saved_plan_brings_along_what_it_could_not_store() {
    let project = in_doubt();
    project.write("b.tf", r#"resource "terraform_data" "b" {}"#);
    let before = fs::read(project.path(JOURNAL)).unwrap();
    project.succeed("plan -lock=false -out=saved");
    assert_eq!(fs::read(project.path(JOURNAL)).unwrap(), before);
    let saved = fs::read_to_string(project.path("saved")).unwrap();
    assert!(saved.starts_with(r#"{"firma_plan":3,"#));
    assert!(project.succeed("apply saved").contains("1 added"));
    assert!(!project.path(JOURNAL).exists());
}
