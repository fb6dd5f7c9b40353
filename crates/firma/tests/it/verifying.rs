//! `apply -verify`, and taints.

use insta::assert_snapshot;

use crate::project::Project;

fn from(marker: &str, project: &Project) -> String {
    let transcript = project.transcript();
    transcript[transcript.find(marker).unwrap()..].to_owned()
}

#[test]
fn an_apply_that_settles_is_verified() {
    let mut project = Project::new(r#"resource "terraform_data" "a" { input = 1 }"#);
    project.run("apply -auto-approve -verify");
    assert_snapshot!(from("Apply complete", &project));
}

#[test]
fn a_value_that_is_new_in_every_run_is_blamed_on_its_own_block() {
    let mut project = Project::new(r#"resource "terraform_data" "a" { input = uuid() }"#);
    project.run("apply -auto-approve -verify -converge-timeout=0s");
    assert_snapshot!(from("Apply complete", &project));
}

#[test]
fn two_blocks_that_write_one_file_are_both_named() {
    let mut project = Project::in_lab(
        r#"
resource "local_file" "first" {
  filename = "out.txt"
  content  = "one"
}
resource "local_file" "second" {
  filename   = "out.txt"
  content    = "two"
  depends_on = [local_file.first]
}"#,
    );
    project.succeed("init");
    project.run("apply -auto-approve -verify -converge-timeout=0s");
    assert_snapshot!(from("! Error", &project));
}

#[test]
fn a_tainted_object_that_is_whole_gets_a_hint_and_can_be_kept() {
    let mut project = Project::new(r#"resource "terraform_data" "a" {}"#);
    project.succeed("apply -auto-approve");
    project.run("untaint terraform_data.a");
    project.run("taint terraform_data.b");
    project.run("taint terraform_data.a");
    project.run("plan -detailed-exitcode");
    project.run("untaint terraform_data.a");
    project.run("plan -detailed-exitcode");
    assert_snapshot!(project.transcript());
}
