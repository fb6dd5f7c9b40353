//! `-minimal-refresh` says what it has not read, in every form of a plan.

use std::fs;

use crate::project::Project;

const MAIN: &str = r#"
variable "text" { default = "one" }
resource "local_file" "same" {
  filename = "same.txt"
  content  = "same"
}
resource "local_file" "edited" {
  filename = "edited.txt"
  content  = var.text
}
"#;

#[test]
fn it_misses_drift_and_says_so() {
    let project = Project::in_lab(MAIN);
    project.succeed("init");
    project.succeed("apply -auto-approve");
    for name in ["same.txt", "edited.txt"] {
        fs::remove_file(project.path(name)).unwrap();
    }
    let plan = "plan -minimal-refresh -var text=two";
    let said = project.succeed(&format!("{plan} -out=saved"));
    assert!(
        said.contains("1 to add, 0 to change, 0 to destroy"),
        "{said}"
    );
    for command in [
        plan,
        &format!("{plan} -json"),
        "show saved",
        "show -markdown saved",
    ] {
        let said = project.succeed(command);
        assert!(said.contains("did not read 1 object,"), "{said}");
    }
    assert!(
        project
            .succeed("show -json saved")
            .contains(r#""unread_objects":1"#)
    );
    let said = project.succeed("plan -var text=two");
    assert!(
        said.contains("2 to add") && !said.contains("did not read"),
        "{said}"
    );
}

#[test]
fn it_is_refused_beside_options_that_contradict_it() {
    let project = Project::new("");
    for command in ["plan -refresh=false", "plan -refresh-only", "refresh"] {
        let ended = project.start(&format!("{command} -minimal-refresh")).wait();
        assert!(
            ended.stderr.contains("Incompatible refresh options"),
            "{command}: {}",
            ended.stderr
        );
    }
}
