//! Changes that take more than one round.

use std::fs;

use rustix::process::{Signal, kill_process};
use serde_json::Value;

use crate::project::Project;

const MAIN: &str = r#"
variable "size" { default = 1 }
resource "terraform_data" "size" { input = var.size }
resource "terraform_data" "worker" {
  count = terraform_data.size.output
  input = { kind = "small", key = sensitive("hunter2") }
}
output "workers" { value = length(terraform_data.worker) }
"#;

/// A server that is replaced with each release, after a build that fails if there is a file
/// `broken`.
const RELEASES: &str = r#"
variable "release" {}
resource "terraform_data" "release" { input = var.release }
resource "terraform_data" "build" {
  count            = terraform_data.release.output == "" ? 0 : 1
  triggers_replace = var.release
  provisioner "local-exec" { command = "test ! -e broken" }
}
resource "terraform_data" "server" {
  depends_on = [terraform_data.build]
  provisioner "local-exec" { command = "echo ${var.release} >>started" }
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.release]
  }
}
"#;

fn started(project: &Project) -> String {
    fs::read_to_string(project.path("started")).unwrap()
}

#[test]
fn each_round_is_shown_and_needs_its_own_approval() {
    let mut project = Project::new(MAIN);
    project.answer("apply", "yes\nno\n");
    assert_eq!(project.saved(), ["size"]);
    project.succeed("apply -auto-approve");
    project.answer("apply -var size=2", "yes\nyes\n");
    project.run("plan -converge=off -var size=3");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_saved_plan_is_one_round() {
    let mut project = Project::new(MAIN);
    assert_eq!(
        project
            .start("plan -out=first -detailed-exitcode")
            .wait()
            .code,
        Some(2)
    );
    let shown: Value = serde_json::from_str(&project.succeed("show -json first")).unwrap();
    let deferred = &shown["deferred_changes"][0];
    assert_eq!(shown["complete"], false);
    assert_eq!(shown["resource_changes"].as_array().unwrap().len(), 1);
    assert_eq!(deferred["reason"], "instance_count_unknown");
    assert_eq!(deferred["waits_for"][0], "terraform_data.size");
    let change = &deferred["resource_change"];
    assert_eq!(change["address"], "terraform_data.worker[*]");
    assert_eq!(change["index_unknown"], true);
    assert_eq!(change["change"]["after"]["input"]["kind"], "small");

    project.run("show -markdown first");
    project.run("apply first");
    insta::assert_snapshot!(project.transcript());
    assert_eq!(project.saved(), ["size"]);
    project.succeed("plan -out=second");
    project.succeed("apply second");
    project.succeed("plan -detailed-exitcode");
}

#[test]
fn events_tell_of_each_round_and_sum_them_up() {
    let stream = Project::new(MAIN).succeed("apply -auto-approve -json -verify");
    assert!(!stream.contains("hunter2"));
    let events = stream.lines().map(|it| serde_json::from_str(it).unwrap());
    let told = events.filter_map(|event: Value| {
        let kind = event["type"].as_str()?;
        let is_told = ["deferred_change", "round_complete", "change_summary"].contains(&kind);
        is_told.then(|| event["@message"].as_str().unwrap().to_owned())
    });
    assert_eq!(
        Vec::from_iter(told),
        [
            "terraform_data.worker[*]: Deferred to a later round",
            "Plan: 1 to add, 0 to change, 0 to destroy.",
            "Round complete, with work left. Resources: 1 added, 0 changed, 0 destroyed.",
            "Plan: 1 to add, 0 to change, 0 to destroy.",
            "Apply complete! Resources: 2 added, 0 changed, 0 destroyed.",
        ]
    );
}

#[test]
fn a_kill_between_rounds_loses_neither_a_result_nor_a_trigger() {
    let project = Project::new(RELEASES);
    project.succeed("apply -auto-approve -var release=1");
    let mut apply = project.start("apply -var release=2");
    apply.expect("Only 'yes'");
    apply.say("yes\n");
    apply.expect("Plan: 2 to add");
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    apply.wait();
    let said = project.succeed("apply -auto-approve -var release=2");
    assert!(said.contains("2 added, 0 changed, 2 destroyed"), "{said}");
    project.succeed("plan -detailed-exitcode -var release=2");
    assert_eq!(started(&project), "1\n2\n");
}

#[test]
fn a_failed_apply_still_owes_the_replacement_that_it_did_not_get_to() {
    let config = RELEASES.replace("terraform_data.release.output", "var.release");
    let project = Project::new(&config);
    project.succeed("apply -auto-approve -var release=1");
    project.write("broken", "");
    assert_eq!(
        project
            .start("apply -auto-approve -var release=2")
            .wait()
            .code,
        Some(1)
    );
    fs::remove_file(project.path("broken")).unwrap();
    project.succeed("plan -out=saved -var release=2");
    project.succeed("apply saved");
    project.succeed("plan -detailed-exitcode -var release=2");
    assert_eq!(started(&project), "1\n2\n");
}

#[test]
fn nothing_is_owed_for_a_trigger_that_did_not_change() {
    let project = Project::new(
        r#"
variable "release" {}
resource "terraform_data" "gate" {
  triggers_replace = var.release
  provisioner "local-exec" { command = "test ${var.release} = 1" }
}
resource "terraform_data" "release" {
  input      = var.release
  depends_on = [terraform_data.gate]
}
resource "terraform_data" "server" {
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.release]
  }
}
"#,
    );
    project.succeed("apply -auto-approve -var release=1");
    assert_eq!(
        project
            .start("apply -auto-approve -var release=2")
            .wait()
            .code,
        Some(1)
    );
    let plan = project.succeed("plan -var release=1");
    assert!(!plan.contains("terraform_data.server will"), "{plan}");
}

#[test]
fn saved_rounds_that_repeat_each_other_end_in_an_error() {
    let changing = "{\ninput = var.size\ntriggers_replace = timestamp()\n}";
    let project = Project::new(&MAIN.replace("{ input = var.size }", changing));
    for code in [3, 1] {
        project.succeed("plan -out=saved");
        assert_eq!(project.start("apply saved").wait().code, Some(code));
    }
    project.succeed("apply -auto-approve");
    assert_eq!(project.saved(), ["size", "worker"]);
}

#[test]
fn saved_rounds_that_the_user_has_changed_in_between_are_no_repetition() {
    let project = Project::new(MAIN);
    for options in [
        "",
        "-var size=2",
        "-var size=2 -replace=terraform_data.size",
    ] {
        project.succeed(&format!("plan -out=saved {options}"));
        let ended = project.start("apply saved").wait();
        assert_eq!(ended.code, Some(3), "{options}: {}", ended.stderr);
    }
}

#[test]
fn a_move_into_a_waiting_block_is_shown() {
    let project = Project::new(MAIN);
    project.succeed("apply -auto-approve");
    let moved = "moved {\nfrom = terraform_data.worker\nto = terraform_data.helper\n}\n";
    project.write("main.tf", &(MAIN.replace("worker", "helper") + moved));
    let said = project.succeed("plan -var size=2");
    assert!(
        said.contains("(moved from terraform_data.worker[0] in this round)"),
        "{said}"
    );
}
