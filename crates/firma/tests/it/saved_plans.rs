use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::Project;

const MAIN: &str = r#"
variable "text" {}
resource "terraform_data" "a" { input = var.text }
output "text" { value = terraform_data.a.output }
"#;

#[test]
fn a_saved_plan_is_applied_as_it_was_made_and_only_once() {
    let mut project = Project::new(MAIN);
    project.run("plan -out=saved -var text=planned");
    assert_eq!(
        fs::metadata(project.path("saved"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert!(!project.path("terraform.tfstate").exists());
    project.write("main.tf", "edited since {");
    for line in [
        "show saved",
        "apply -var text=other saved",
        "apply -destroy saved",
        "apply saved",
        "apply saved",
    ] {
        project.run(line);
    }
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn other_files_and_other_states_are_refused() {
    let mut project = Project::new(MAIN);
    project.succeed("apply -auto-approve -var text=a");
    project.succeed("apply -auto-approve -var text=a -state=other.tfstate");
    project.succeed("plan -out=saved -var text=b");
    project.write("zip", "PK\x03\x04");
    project.write("future", r#"{"firma_plan": 99}"#);
    project.write(
        "cut",
        &fs::read_to_string(project.path("saved")).unwrap()[..100],
    );
    for file in [
        "-state=other.tfstate saved",
        "missing",
        "zip",
        "future",
        "cut",
    ] {
        project.run(&format!("apply {file}"));
    }
    project.run("plan -out=missing/saved -var text=a -refresh=false");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_saved_plan_takes_the_variables_that_it_was_made_with() {
    let project = Project::new(MAIN);
    project.write("values.tfvars", "text = \"a\"");
    project.succeed("plan -out=saved -var-file=values.tfvars");
    project.succeed("apply -var-file=values.tfvars saved");
    assert_eq!(project.succeed("output -raw text"), "a");
}

#[test]
fn a_saved_destroy_plan_needs_no_flag() {
    let project = Project::new(MAIN);
    project.succeed("apply -auto-approve -var text=a");
    project.succeed("plan -destroy -out=saved -var text=a");
    project.succeed("apply saved");
    assert_eq!(project.succeed("state list"), "");
}
