use std::fs;
use std::process::Command;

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

#[test]
fn a_state_that_is_a_mounted_file_is_saved() {
    let project = Project::new(ONE);
    for name in [
        "kept",
        "kept.backup",
        "terraform.tfstate",
        "terraform.tfstate.backup",
    ] {
        project.write(name, "");
    }
    let script = r#"mount --bind kept terraform.tfstate &&
        mount --bind kept.backup terraform.tfstate.backup && exec "$0" apply -auto-approve"#;
    for (config, saved, backed_up) in [
        (
            [ONE, ANOTHER].concat(),
            "terraform_data.a\nterraform_data.b\n",
            None,
        ),
        (ANOTHER.to_owned(), "terraform_data.b\n", Some(2)),
    ] {
        project.write("main.tf", &config);
        let output = Command::new("unshare")
            .args(["-rm", "sh", "-c", script, env!("CARGO_BIN_EXE_firma")])
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(project.succeed("state list -state=kept"), saved);
        if let Some(count) = backed_up {
            let listed = project.succeed("state list -state=kept.backup");
            assert_eq!(listed.lines().count(), count);
        }
    }
    let names = fs::read_dir(project.path("")).unwrap().flatten();
    let names: Vec<_> = names.map(|it| it.file_name()).collect();
    assert!(!format!("{names:?}").contains("unsaved"), "{names:?}");
}

#[test]
fn the_state_is_one_that_the_pinned_terraform_reads() {
    let project = Project::new(
        r#"
        module "pinning" { source = "./pinning" }
        resource "terraform_data" "a" {}
        variable "stage" {
          default = "dev"
          validation {
            condition     = var.stage != ""
            error_message = "Empty."
          }
        }
        check "named" {
          assert {
            condition     = var.stage != ""
            error_message = "Empty."
          }
        }"#,
    );
    let pin = |file, constraints: &str| {
        project.write(
            file,
            &format!("terraform {{ required_version = {constraints:?} }}"),
        );
    };
    let state = || fs::read_to_string(project.path("terraform.tfstate")).unwrap();
    for (constraints, kinds) in [
        (">= 1.3", [true, true]),
        ("~> 1.3.0", [false, false]),
        ("> 1.5.0, < 1.9", [true, false]),
        ("1.6.0", [true, true]),
        (">= 0.12, < 1.6", [false, false]),
    ] {
        pin("pinning/main.tf", constraints);
        project.succeed("apply -auto-approve");
        let has = |kind| state().contains(&format!("\"object_kind\": \"{kind}\""));
        assert_eq!(["check", "var"].map(has), kinds, "{constraints}");
    }

    pin("pinning/main.tf", ">= 1.3");
    project.succeed("apply -auto-approve");
    let newer = state();
    project.write("newer.tfstate", &newer);
    pin("pinning/main.tf", "~> 1.5.0");
    for (line, written) in [
        ("taint terraform_data.a", "terraform.tfstate"),
        ("taint -state-out=out -backup=- terraform_data.a", "out"),
        ("state rm terraform_data.a", "terraform.tfstate"),
        ("state push -force newer.tfstate", "terraform.tfstate"),
        (
            "workspace new -state=newer.tfstate copy",
            "terraform.tfstate.d/copy/terraform.tfstate",
        ),
    ] {
        project.write("terraform.tfstate", &newer);
        project.succeed(line);
        let text = fs::read_to_string(project.path(written)).unwrap();
        let has = |kind| text.contains(&format!("\"object_kind\": \"{kind}\""));
        assert_eq!(["check", "var"].map(has), [true, false], "{line}");
    }
    project.succeed("workspace select default");

    let before = state();
    for (file, constraints, line) in [
        ("pinning/main.tf", "~> 0.13.0", "destroy -auto-approve"),
        ("pin.tf", "~> 0.12", "state rm terraform_data.a"),
    ] {
        pin(file, constraints);
        project.succeed("plan");
        let ended = project.start(line).wait();
        assert!(
            ended.stderr.contains("Unsupported Terraform Core version"),
            "{ended:?}"
        );
        assert_eq!(state(), before);
    }
}
