//! However a run ends, its finished changes are kept, its lock is free and its providers are gone.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use crate::project::{Project, Running};

/// Three resources in a row, of which the second takes `duration` to create.
fn three_steps(duration: &str) -> Project {
    let project = Project::in_lab(&format!(
        r#"
resource "terraform_data" "first" {{}}
resource "time_sleep" "second" {{
  create_duration = "{duration}"
  depends_on      = [terraform_data.first]
}}
resource "terraform_data" "third" {{ depends_on = [time_sleep.second] }}
"#
    ));
    project.succeed("init");
    project
}

fn apply_until_second(project: &Project) -> Running {
    let mut apply = project.start("apply -auto-approve");
    apply.expect("time_sleep.second: Creating...");
    assert_eq!(project.live_providers(), 1);
    apply
}

/// The names of the resources in the state file itself, whatever the journal has.
fn saved(project: &Project) -> Vec<String> {
    let text = fs::read(project.path("terraform.tfstate")).unwrap();
    let state: serde_json::Value = serde_json::from_slice(&text).unwrap();
    let resources = state["resources"].as_array().unwrap().iter();
    resources
        .map(|resource| resource["name"].as_str().unwrap().to_owned())
        .collect()
}

fn assert_nothing_is_left(project: &Project) {
    assert_eq!(project.live_providers(), 0);
    assert!(!project.path(".terraform.tfstate.lock.info").exists());
}

#[test]
fn the_first_signal_lets_the_call_under_way_finish() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = three_steps("3s");
        let apply = apply_until_second(&project);
        apply.signal(signal);
        let ended = apply.wait();
        assert_eq!(ended.code, Some(1), "{ended:?}");
        assert!(ended.stdout.contains("Interrupt received."), "{ended:?}");
        assert_eq!(saved(&project), ["first", "second"]);
        assert_nothing_is_left(&project);
    }
}

#[test]
fn the_second_signal_abandons_it() {
    let project = three_steps("1h");
    let mut apply = apply_until_second(&project);
    apply.signal(Signal::INT);
    apply.expect("Interrupt received.");
    // Any sooner, it would count as an echo of the first.
    sleep(Duration::from_millis(100));
    apply.signal(Signal::INT);
    let ended = apply.wait();
    assert_eq!(ended.code, Some(1));
    assert!(
        ended.stderr.contains("Two interrupts received"),
        "{ended:?}"
    );
    assert_eq!(saved(&project), ["first"]);
    assert_nothing_is_left(&project);
}

#[test]
fn a_killed_run_loses_nothing_and_takes_its_providers_along() {
    let project = three_steps("1h");
    let apply = apply_until_second(&project);
    apply.signal(Signal::KILL);
    assert_eq!(apply.wait().code, None);
    assert_eq!(project.succeed("state list"), "terraform_data.first\n");
    // The kernel ends them, in its own time.
    let is_gone = |_| {
        sleep(Duration::from_millis(50));
        project.live_providers() == 0
    };
    assert!((0..1200).any(is_gone));
}

#[test]
fn a_signal_at_the_prompt_changes_nothing() {
    let project = three_steps("1h");
    let mut apply = project.start("apply");
    apply.expect("Only 'yes'");
    apply.signal(Signal::INT);
    assert_eq!(apply.wait_with_input_open().code, Some(1));
    assert!(!project.path("terraform.tfstate").exists());
    assert_nothing_is_left(&project);
}

#[test]
fn a_failed_apply_keeps_what_it_made() {
    let project = Project::in_lab(
        r#"
resource "random_id" "made" { byte_length = 4 }
resource "local_file" "refused" {
  filename = "main.tf/${random_id.made.hex}"
  content  = ""
}
"#,
    );
    project.succeed("init");
    let ended = project.start("apply -auto-approve").wait();
    assert_eq!(ended.code, Some(1));
    assert!(ended.stderr.contains("local_file.refused"), "{ended:?}");
    assert_eq!(saved(&project), ["made"]);
    assert_nothing_is_left(&project);
}
