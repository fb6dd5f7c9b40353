use std::fs;

use crate::project::Project;

const ONE: &str = "resource \"terraform_data\" \"a\" {}\n";
const ANOTHER: &str = "resource \"terraform_data\" \"b\" {}\n";

#[test]
fn a_second_run_fails_or_waits_while_the_first_has_the_lock() {
    let project = Project::new(ONE);
    let mut first = project.start("apply");
    first.expect("Only 'yes'");
    let refused = project.start("plan").wait();
    assert_eq!(refused.code, Some(1));
    assert!(
        refused.stderr.contains("Error acquiring the state lock"),
        "{refused:?}"
    );
    project.succeed("plan -lock=false");

    let mut patient = project.start("apply -auto-approve -lock-timeout=10m");
    patient.expect("Acquiring state lock");
    assert_eq!(first.wait().code, Some(1));
    assert_eq!(patient.wait().code, Some(0));
    assert!(!project.path(".terraform.tfstate.lock.info").exists());
}

#[test]
fn a_state_that_cannot_be_saved_is_put_elsewhere() {
    let mut project = Project::new(ONE);
    project.succeed("apply -auto-approve");
    project.write("terraform.tfstate.backup/in the way", "");
    project.write("more.tf", ANOTHER);
    project.run("apply -auto-approve");
    project.run("state list -state=errored.tfstate");

    fs::remove_dir_all(project.path("terraform.tfstate.backup")).unwrap();
    project.run("apply -auto-approve -refresh=false");
    assert!(!project.path("terraform.tfstate.journal").exists());
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn an_apply_whose_reader_has_gone_still_finishes() {
    let project = Project::new(r#"resource "terraform_data" "a" { count = 300 }"#);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command("apply -auto-approve");
    let status = command
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(0));
    assert_eq!(project.succeed("state list").lines().count(), 300);
}

#[test]
fn output_that_is_lost_to_a_full_disk_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Project::new("")
        .command("output -json")
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Failed to write the output"));
}
