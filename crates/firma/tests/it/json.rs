use serde_json::Value;

use crate::project::Project;

const MAIN: &str = r#"
variable "password" {
  sensitive = true
  validation {
    condition     = length(var.password) > 3
    error_message = "${var.password} is too short."
  }
}
resource "terraform_data" "a" { input = var.password }
output "password" {
  value     = var.password
  sensitive = true
}
"#;

/// Whether the command succeeded, and the types of its events.
fn stream(project: &Project, line: &str) -> (bool, String) {
    let output = project.command(line).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(!text.contains("zq"), "{text}");
    let kind = |line| serde_json::from_str::<Value>(line).unwrap()["type"].clone();
    let kinds: Vec<_> = text.lines().map(kind).collect();
    let kinds: Vec<_> = kinds.iter().map(|kind| kind.as_str().unwrap()).collect();
    (output.status.success(), kinds.join(" "))
}

#[test]
fn a_run_prints_nothing_but_events_and_no_secret() {
    let project = Project::new(MAIN);
    let planned = "version planned_change change_summary outputs";
    assert_eq!(
        stream(&project, "plan -json -var password=zqzq"),
        (true, planned.to_owned())
    );
    let applied = "apply_start apply_complete change_summary convergence_summary";
    assert_eq!(
        stream(&project, "apply -json -auto-approve -var password=zqzq"),
        (true, format!("{planned} {applied} outputs"))
    );
    let refreshed = "version refresh_start refresh_complete planned_change change_summary outputs";
    assert_eq!(
        stream(&project, "destroy -json -auto-approve -var password=zqzq"),
        (true, format!("{refreshed} {applied}"))
    );
}

#[test]
fn errors_are_events_and_nothing_is_asked() {
    let project = Project::new(MAIN);
    for (line, events) in [
        ("plan -json", "version diagnostic"),
        (
            "plan -json -var password=zq",
            "version diagnostic diagnostic",
        ),
        ("apply -json -var password=zqzq", "version diagnostic"),
    ] {
        assert_eq!(stream(&project, line), (false, events.into()));
    }
}
