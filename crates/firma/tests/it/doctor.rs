//! `firma doctor`, beside the real Terraform and OpenTofu.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::project::{Ended, Project};

fn tool(name: &str) -> String {
    format!("{}/bin/{name}", std::env::var("FIRMA_LAB").unwrap())
}

/// Every file and folder below `folder`, with what any write to it would change.
fn fingerprint(folder: &Path, found: &mut BTreeMap<PathBuf, (u64, i64, i64)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let (path, about) = entry.map(|it| (it.path(), it.metadata().unwrap())).unwrap();
        if path.ends_with(".cache") {
            continue;
        }
        if about.is_dir() {
            fingerprint(&path, found);
        }
        found.insert(path, (about.len(), about.mtime(), about.mtime_nsec()));
    }
}

/// Runs a line that must end with `code`, change nothing in the project, and leave nothing behind.
#[track_caller]
fn examine(project: &Project, line: &str, code: i32) -> String {
    let temporary = tempfile::tempdir().unwrap();
    let [mut before, mut after] = [BTreeMap::new(), BTreeMap::new()];
    fingerprint(&project.path(""), &mut before);
    let line = format!(
        "PATH=/usr/bin:/bin TMPDIR={} {line}",
        temporary.path().display()
    );
    let Ended {
        code: actual,
        stdout,
        stderr,
    } = project.start(&line).wait();
    assert_eq!(actual, Some(code), "{line}\n{stdout}{stderr}");
    fingerprint(&project.path(""), &mut after);
    assert_eq!(before, after, "{line}");
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
    stdout + &stderr
}

/// A program that stands for Terraform, and runs `script` before it.
fn wrapper(project: &Project, script: &str) {
    project.write(
        "peer",
        &format!("#!/bin/sh\n{script}\nexec {} \"$@\"\n", tool("terraform")),
    );
    fs::set_permissions(project.path("peer"), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn without_credentials_it_finds_overlaps_races_and_sleeps() {
    let project = Project::in_lab(include_str!("inputs/ailing.tf"));
    let said = examine(&project, "doctor", 0);
    let version = regex::Regex::new(r"(hashicorp/time) [\d.]+").unwrap();
    insta::assert_snapshot!(version.replace(&said, "$1 X"));
}

#[test]
fn both_tools_plan_on_a_copy_of_the_folder_and_its_state() {
    let mut project = Project::in_lab("");
    project.write(
        "live/main.tf",
        r#"
terraform {
  backend "local" { workspace_dir = "../states" }
}
variable "n" {}
module "pets" {
  source = "../modules/pets"
  n      = var.n
}
output "where" { value = [terraform.workspace, path.root, basename(path.cwd)] }
"#,
    );
    project.write(
        "modules/pets/main.tf",
        "variable \"n\" {}\nresource \"random_pet\" \"a\" {\ncount = var.n\nkeepers = { at = path.module }\n}",
    );
    project.write(
        "live/zz_override.tf",
        "terraform {\nbackend \"local\" { workspace_dir = \"../states\" }\n}",
    );
    fs::create_dir(project.path("plugins")).unwrap();
    for line in ["init", "workspace new blue", "apply -auto-approve -var n=1"] {
        project.succeed(&format!("-chdir=live {line}"));
    }
    project.set(
        "TF_PLUGIN_CACHE_DIR",
        &project.path("plugins").to_string_lossy(),
    );
    project.set("TF_CLI_ARGS_plan", "-destroy");
    // As a data source may, this one writes into the root module's folder and into another's.
    let write = "cd \"${1#-chdir=}\"; for f in main.tf ../modules/pets/main.tf; do echo >>$f; done; cd $OLDPWD";
    wrapper(&project, &format!("[ \"$2\" != plan ] || {{ {write}; }}"));
    for program in ["./peer", &tool("tofu")] {
        let said = examine(
            &project,
            &format!("-chdir=live doctor -var n=2 -compare={program}"),
            0,
        );
        assert!(
            said.contains("\"blue\": 1 instance")
                && said.contains("1 to add, 0 to change, 0 to destroy"),
            "{said}"
        );
        assert!(said.contains("plans the same as"), "{said}");
    }
}

#[test]
fn modules_keep_their_paths_wherever_they_are() {
    let project = Project::new("");
    let module = "resource \"terraform_data\" \"a\" { input = path.module }";
    for folder in [".", "live/own", "linked", "absolute"] {
        project.write(&format!("{folder}/main.tf"), module);
    }
    symlink("../linked", project.path("live/link")).unwrap();
    let absolute = project.path("absolute");
    let sources = ["../", "./own", "./link", absolute.to_str().unwrap()];
    let calls = sources.iter().enumerate();
    let calls = calls.map(|(n, it)| format!("module \"m{n}\" {{ source = \"{it}\" }}\n"));
    project.write("live/main.tf", &calls.collect::<String>());
    let folders = ".. own link .terraform/modules/m3";
    let write = format!("for d in {folders}; do echo >>${{1#-chdir=}}/$d/main.tf || exit 1; done");
    wrapper(&project, &format!("[ \"$2\" != plan ] || {write}"));
    let line = "-chdir=live doctor -compare=./peer";
    assert!(examine(&project, line, 0).contains("4 to add"));
    project.succeed("-chdir=live apply -auto-approve");
    assert!(examine(&project, line, 0).contains("0 to add, 0 to change, 0 to destroy"));
    examine(&project, "-chdir=live doctor", 0);
}

#[test]
fn a_difference_is_shown_without_secrets() {
    let project = Project::in_lab(
        r#"
variable "v" { default = "ours" }
resource "local_sensitive_file" "a" {
  filename = var.v
  content  = "hush-${var.v}"
}
resource "terraform_data" "b" { count = var.v == "ours" ? 0 : 1 }
resource "terraform_data" "same" {}
"#,
    );
    wrapper(&project, "export TF_VAR_v=theirs");
    let said = examine(&project, "doctor -compare=./peer", 2);
    assert!(!said.contains("hush"), "{said}");
    let version = regex::Regex::new(r"(hashicorp/local) [\d.]+").unwrap();
    insta::assert_snapshot!(version.replace(&said, "$1 X"));
}

#[test]
fn a_value_that_differs_between_any_two_plans_is_no_difference() {
    let project = Project::new(
        r#"
variable "v" { default = "ours" }
resource "terraform_data" "a" { input = { at = plantimestamp(), v = var.v, in = abspath(".") } }
output "when" { value = formatdate("hh:mm:ss", plantimestamp()) }
"#,
    );
    // A timestamp counts whole seconds.
    wrapper(&project, "[ $1 != plan ] || sleep 1");
    let said = examine(&project, "doctor -compare=./peer", 0);
    assert!(
        said.starts_with("firma can run this folder, and plans the same"),
        "{said}"
    );
    let restless = "not compared\n  output.when\n    value\n  terraform_data.a\n    input.at\n";
    assert!(said.contains(restless), "{said}");
    wrapper(
        &project,
        "[ $1 != plan ] || sleep 1; export TF_VAR_v=theirs",
    );
    let said = examine(&project, "doctor -compare=./peer", 2);
    assert!(
        said.contains("differ in 1 place") && said.contains("input.v: firma"),
        "{said}"
    );
    assert!(said.contains(restless), "{said}");
}

#[test]
fn a_race_that_the_installed_provider_has_mended_is_left_out() {
    let project = Project::in_lab(
        r#"
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}
resource "aws_iam_role" "mended" { assume_role_policy = "{}" }
resource "aws_sns_topic" "mended" {}
resource "aws_athena_database" "has_only_a_lookup" { name = "a" }
resource "aws_iam_policy_attachment" "still_lost" {
  name       = "a"
  roles      = ["a"]
  policy_arn = aws_iam_role.mended.arn
}
"#,
    );
    let said = examine(&project, "doctor", 0);
    let (_, rest) = said.split_once("known races\n").unwrap();
    let types = rest.lines().take_while(|it| !it.is_empty());
    let types = Vec::from_iter(types.filter(|it| !it.starts_with("   ")));
    assert_eq!(types, ["  aws_iam_policy_attachment (1 block)"]);
}

#[test]
fn what_stands_in_the_way_is_named() {
    let project = Project::new("resource \"terraform_data\" \"a\" {}");
    let says = |line: &str, code, words: &str| {
        let said = examine(&project, line, code);
        assert!(said.replace('\n', " ").contains(words), "{said}");
    };
    symlink(env!("CARGO_BIN_EXE_firma"), project.path("terraform")).unwrap();
    says("doctor -compare=./terraform", 1, "is firma itself");
    says("doctor -compare=./absent", 1, "Cannot run");
    wrapper(
        &project,
        "[ $1 != plan ] || { echo 'no credentials' >&2; exit 1; }",
    );
    says("doctor -compare=./peer", 1, "no credentials");
    project.write("terraform.tfstate", "{\"version\": 3}");
    says("doctor", 1, "firma cannot run this folder");
    project.write("backend.tf", "terraform {\nbackend \"s3\" {}\n}");
    says("doctor", 0, "Its state was not read");
    says("doctor -plan", 1, "Cannot tell which state is meant");
    project.write("backend.tf", "terraform {\nbackend \"local\" {}\n}");
    says(
        "doctor -plan -backend-config=path=other",
        0,
        "other, of the workspace",
    );
    project.write("backend.tf", "terraform {\nbackend \"oss\" {}\n}");
    says("doctor", 1, "\"oss\" are not supported");
}
