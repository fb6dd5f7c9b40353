//! Changes that would undo themselves, and what a plan says of its deletions, on real providers.

use std::fs;

use crate::project::Project;

/// The notes that follow the rule at the end of a plan.
fn notes(project: &Project, command: &str) -> String {
    let plan = project.succeed(&format!("{command} -out=saved"));
    plan.split("─\n")
        .nth(1)
        .unwrap()
        .trim_end_matches('─')
        .trim()
        .to_owned()
}

const FILE_TWIN: &str = r#"
variable "text" {}
resource "local_file" "settings" {
  filename = "settings.txt"
  content  = var.text
  lifecycle { create_before_destroy = true }
}
"#;

#[test]
fn a_file_that_goes_with_its_predecessor_is_made_again_in_a_round_of_its_own() {
    let mut project = Project::in_lab(FILE_TWIN);
    project.succeed("init");
    project.succeed("apply -auto-approve -var text=one");
    let said = project.succeed("apply -auto-approve -var text=two");
    assert!(
        said.contains("Still to restore: local_file.settings."),
        "{said}"
    );
    assert_eq!(
        fs::read_to_string(project.path("settings.txt")).unwrap(),
        "two"
    );

    project.succeed("plan -out=saved -var text=three");
    project.run("apply saved");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_successor_that_is_its_own_predecessor_is_not_deleted() {
    let project = Project::in_lab(FILE_TWIN);
    project.succeed("init");
    project.succeed("apply -auto-approve -var text=one");
    let said = project.succeed("apply -auto-approve -var text=one -replace=local_file.settings");
    assert!(
        !said.contains("Still to restore") && project.path("settings.txt").exists(),
        "{said}"
    );

    // The id is a checksum of the content, and so stays the same for another file.
    project.write("main.tf", &FILE_TWIN.replace("settings.txt", "other.txt"));
    project.succeed("apply -auto-approve -var text=one");
    assert!(!project.path("settings.txt").exists() && project.path("other.txt").exists());
}

#[test]
fn a_file_survives_another_spelling_of_its_name_and_another_type() {
    let block = |kind: &str, name: &str| {
        format!(
            "resource \"{kind}\" \"it\" {{\nfilename = \"{name}\"\ncontent = \"same\"\n\
             lifecycle {{ create_before_destroy = true }}\n}}\n\
             resource \"terraform_data\" \"user\" {{ input = [\"{kind}\", {kind}.it.id] }}\n"
        )
    };
    let project = Project::in_lab(&block("local_file", "note"));
    project.succeed("init");
    project.succeed("apply -auto-approve");
    for kind in ["local_file", "local_sensitive_file"] {
        project.write("main.tf", &block(kind, "./note"));
        let said = project.succeed("apply -auto-approve");
        assert!(
            said.contains(&format!("Still to restore: {kind}.it.")),
            "{said}"
        );
        assert!(project.path("note").exists());
    }
}

#[test]
fn a_renamed_block_keeps_its_file_and_the_offered_block_spares_the_change() {
    let block = |label: &str| {
        format!(
            "resource \"local_file\" \"{label}\" {{\ncount = 2\nfilename = \"f${{count.index}}\"\n\
             content = \"same\"\n}}\n"
        )
    };
    let project = Project::in_lab(&block("old"));
    project.succeed("init");
    project.succeed("apply -auto-approve");
    project.write("main.tf", &block("new"));
    let notes = notes(&project, "plan");
    insta::assert_snapshot!(notes);

    project.write(
        "moved.tf",
        &notes[notes.find("moved {").unwrap()..=notes.find('}').unwrap()],
    );
    assert!(
        project
            .succeed("plan")
            .contains("0 to add, 0 to change, 0 to destroy")
    );
    project.succeed("apply saved");
    assert!(project.path("f0").exists() && project.path("f1").exists());
}

#[test]
fn a_file_that_a_provisioner_takes_along_is_restored() {
    let project = Project::in_lab(
        r#"
resource "terraform_data" "folder" {
  provisioner "local-exec" {
    when    = destroy
    command = "rm -r folder"
  }
}
resource "local_file" "note" {
  filename   = "folder/note"
  content    = "hello"
  depends_on = [terraform_data.folder]
}
"#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    insta::assert_snapshot!(notes(&project, "plan -replace=terraform_data.folder"));
    let said = project.succeed("apply -auto-approve -replace=terraform_data.folder");
    assert!(
        said.contains("Apply complete! Resources: 2 added, 0 changed, 1 destroyed"),
        "{said}"
    );
    assert!(project.path("folder/note").exists());
}

#[test]
fn a_key_is_kept_if_a_late_read_gives_the_same_arguments() {
    let project = Project::in_lab(
        r#"
variable "release" {}
resource "terraform_data" "release" { triggers_replace = var.release }
data "local_file" "curve" {
  filename   = "curve"
  depends_on = [terraform_data.release]
}
resource "tls_private_key" "this" {
  algorithm   = "ECDSA"
  ecdsa_curve = data.local_file.curve.content
}
output "key" { value = tls_private_key.this.public_key_pem }
"#,
    );
    project.write("curve", "P256");
    project.succeed("init");
    project.succeed("apply -auto-approve -var release=1");
    let key = project.succeed("output -raw key");
    insta::assert_snapshot!(notes(&project, "plan -var release=2"));
    let said = project.succeed("apply saved");
    assert!(said.contains("tls_private_key.this: Kept, since"), "{said}");
    assert_eq!(project.succeed("output -raw key"), key);

    project.write("curve", "P384");
    project.succeed("apply -auto-approve -var release=3");
    assert_ne!(project.succeed("output -raw key"), key);
}

#[test]
fn a_lookup_waits_for_the_file_that_the_plan_creates() {
    let project = Project::in_lab(
        r#"
resource "local_file" "settings" {
  filename = "settings.txt"
  content  = "hello"
}
locals { name = local_file.settings.filename }
data "local_file" "it" { filename = local.name }
output "text" { value = data.local_file.it.content }
"#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    assert_eq!(project.succeed("output -raw text"), "hello");
}

#[test]
fn the_objects_of_a_removed_module_are_deleted_if_its_provider_had_nothing_to_configure() {
    let project = Project::in_lab("module \"part\" { source = \"./part\" }\n");
    project.write(
        "part/main.tf",
        r#"
provider "local" { alias = "own" }
resource "local_file" "note" {
  provider = local.own
  filename = "note.txt"
  content  = "hello"
}
"#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    project.write("main.tf", "");
    let said = project.succeed("plan -out=saved");
    assert!(
        said.contains("Removing module.part destroys module.part.local_file.note."),
        "{said}"
    );
    project.succeed("apply saved");
    assert!(!project.path("note.txt").exists());
}

#[test]
fn a_trigger_that_is_created_anew_is_warned_of_and_replaces_nothing() {
    let project = Project::new(
        r#"
resource "terraform_data" "timer" {}
resource "terraform_data" "password" {
  lifecycle { replace_triggered_by = [terraform_data.timer] }
}
"#,
    );
    assert!(!project.succeed("apply -auto-approve").contains("Warning"));
    project.succeed("state rm terraform_data.timer");
    let said = project.succeed("apply -auto-approve");
    assert!(said.contains("1 added, 0 changed, 0 destroyed"), "{said}");
    assert!(
        said.contains("Warning: A new trigger replaces nothing"),
        "{said}"
    );
}

const FAN: &str = r#"
variable "name" { default = "one" }
variable "stage" { default = "test" }
variable "extras" { default = 2 }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
resource "terraform_data" "root" { triggers_replace = "${var.stage}-${var.name}" }
module "leaves" {
  source = "./leaves"
  seed   = terraform_data.root.id
}
resource "terraform_data" "extra" { count = var.extras }
resource "terraform_data" "login" { triggers_replace = var.secret }
"#;

const LEAVES: &str = r#"
variable "seed" {}
resource "terraform_data" "leaf" {
  count            = 31
  triggers_replace = var.seed
}
resource "terraform_data" "twig" {
  count = 31
  lifecycle { replace_triggered_by = [terraform_data.leaf[count.index]] }
}
"#;

#[test]
fn a_plan_ends_with_its_root_causes_and_markdown_begins_with_them() {
    let project = Project::new(FAN);
    project.write("leaves/main.tf", LEAVES);
    project.succeed("init");
    project.succeed("apply -auto-approve");
    let text = notes(
        &project,
        "plan -var name=two -var extras=1 -var secret=hunter3",
    );
    let markdown = project.succeed("show -markdown saved");
    assert!(!markdown.contains("hunter"));
    let summary = markdown.split("<details>").next().unwrap();
    insta::assert_snapshot!(format!("{text}\n\n{summary}"));
}

#[test]
fn drift_is_a_root_cause() {
    let project = Project::in_lab(
        r#"
resource "local_file" "a" {
  filename = "a"
  content  = "text"
}
resource "terraform_data" "user" { triggers_replace = [local_file.a.id, timestamp()] }
"#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    project.write("a", "edited");
    let said = project.succeed("plan");
    let cause = "A change to local_file.a outside firma replaces terraform_data.user.";
    assert!(said.contains(cause), "{said}");
}

#[test]
fn prevent_destroy_names_the_argument_that_forces_the_replacement() {
    let mut project = Project::new(
        r#"
variable "size" {}
resource "terraform_data" "db" {
  triggers_replace = var.size
  lifecycle { prevent_destroy = true }
}
"#,
    );
    project.succeed("apply -auto-approve -var size=4");
    project.run("plan -refresh=false -var size=8");
    project.run("plan -refresh=false -var size=4 -replace=terraform_data.db");
    insta::assert_snapshot!(project.transcript());
}

const FOLDER: &str = r#"
variable "key" {}
resource "terraform_data" "folder" {
  LIFE
  provisioner "local-exec" {
    when    = destroy
    command = "rm -r folder"
  }
}
resource "local_file" "a" {
  filename   = "folder/a"
  content    = "a"
  depends_on = [terraform_data.folder]
}
resource "local_file" "b" {
  count    = local_file.a.id != "" ? 1 : 0
  filename = "folder/b"
  content  = "b"
}
"#;

#[test]
fn an_undone_object_that_waits_for_another_is_restored_after_it() {
    for life in ["triggers_replace = var.key", "for_each = toset([var.key])"] {
        let project = Project::in_lab(&FOLDER.replace("LIFE", life));
        project.succeed("init");
        project.succeed("apply -auto-approve -var key=1");
        let said = project.succeed("apply -auto-approve -var key=2");
        assert!(project.path("folder/a").exists(), "{said}");
        assert!(project.path("folder/b").exists(), "{said}");
    }
}

#[test]
fn a_file_survives_the_deletion_of_its_twin_in_a_later_round() {
    let old = r#"
resource "terraform_data" "keys" { input = ["x"] }
resource "local_file" "old" {
  for_each = toset(terraform_data.keys.output)
  filename = "note"
  content  = "a"
}
"#;
    let project = Project::in_lab(old);
    project.succeed("init");
    project.succeed("apply -auto-approve");
    let new =
        "resource \"local_sensitive_file\" \"new\" {\nfilename = \"note\"\ncontent = \"a\"\n}\n";
    project.write("main.tf", &(old.replace("[\"x\"]", "[]") + new));
    let said = project.succeed("apply -auto-approve");
    assert!(project.path("note").exists(), "{said}");
}
