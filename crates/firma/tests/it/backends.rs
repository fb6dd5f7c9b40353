//! Workspaces and changes of backend, on local files. `./test backends` has the servers.

use std::fs;

use crate::project::Project;

const NAMED: &str = r#"
resource "terraform_data" "a" { input = terraform.workspace }
output "name" { value = terraform_data.a.output }
"#;

fn backend(arguments: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{\n{arguments}\n}}\n}}\n")
}

#[test]
fn each_workspace_has_its_own_state() {
    let mut project = Project::new(NAMED);
    project.succeed("apply -auto-approve");
    project.run("workspace new staging");
    project.succeed("plan -out=staging.plan");
    project.run("TF_WORKSPACE=default apply staging.plan");
    project.succeed("apply staging.plan");
    let state = project.path("terraform.tfstate.d/staging/terraform.tfstate");
    assert!(state.exists());
    for line in [
        "output -raw name",
        "TF_WORKSPACE=default output -raw name",
        "TF_DATA_DIR=elsewhere workspace show",
        "TF_WORKSPACE=default workspace select staging",
        "TF_WORKSPACE=.. plan",
        "workspace new staging",
        "workspace new a/b",
        "workspace select absent",
        "workspace delete staging",
        "workspace select -or-create empty",
        "workspace list",
        "workspace select default",
        "workspace delete empty",
        "workspace delete staging",
        "workspace delete -force staging",
        "workspace list",
        "force-unlock 1",
    ] {
        project.run(line);
    }
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn the_state_follows_a_backend_only_when_asked() {
    let mut project = Project::new(NAMED);
    project.succeed("apply -auto-approve");
    project.succeed("TF_WORKSPACE=dev apply -auto-approve");
    project.write("backend.tf", &backend("workspace_dir = \"spaces\""));
    project.run("plan");
    project.run("init -input=false -backend-config=path=a.tfstate");
    project.answer("init -backend-config=path=a.tfstate", "yes\n");
    assert!(!project.path("terraform.tfstate").exists());
    project.succeed("init");
    project.succeed("plan -detailed-exitcode");
    project.succeed("TF_WORKSPACE=dev plan -detailed-exitcode");

    project.write("b.hcl", "\u{feff}path = \"b.tfstate\"\r\n");
    project.run("init -backend-config=b.hcl");
    project.run("init -backend-config=pth=b.tfstate");
    project.succeed("init -backend-config=b.hcl -reconfigure");
    assert!(project.succeed("plan").contains("to add"));
    project.succeed("apply -auto-approve");
    let pulled = project.succeed("state pull");

    fs::remove_file(project.path("backend.tf")).unwrap();
    project.run("output");
    project.succeed("init -force-copy");
    assert_eq!(project.succeed("state pull"), pulled);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_push_cannot_lose_a_newer_or_a_foreign_state() {
    let mut project = Project::new(NAMED);
    project.succeed("TF_WORKSPACE=other apply -auto-approve");
    project.write("foreign", &project.succeed("TF_WORKSPACE=other state pull"));
    project.succeed("apply -auto-approve");
    let old = project.succeed("state pull");
    project.write("old", &old);
    project.write("edited", &old.replace("\"default\"", "\"edited\""));
    project.succeed("state push old");
    project.run("state push edited");
    project.succeed("taint terraform_data.a");
    project.run("state push old");
    project.run("state push foreign");
    project.succeed("state push -force foreign");
    assert_eq!(project.succeed("output -raw name"), "other");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn variables_cannot_lead_to_another_backend_than_that_of_init() {
    let variables = r#"
variable "stage" { default = "dev" }
variable "secret" {
  default   = "a"
  sensitive = true
}
locals { file = "${lower(var.stage)}.tfstate" }
"#;
    let mut project = Project::new(&format!("{NAMED}{variables}"));
    project.write("backend.tf", &backend("path = local.file"));
    project.succeed("init -var stage=PROD");
    project.run("plan");
    project.succeed("TF_VAR_stage=prod apply -auto-approve");
    assert!(project.path("prod.tfstate").exists());
    assert_eq!(project.succeed("state list"), "terraform_data.a\n");
    for value in ["var.secret", "terraform_data.a.id", "terraform.workspace"] {
        project.write("backend.tf", &backend(&format!("path = {value}")));
        project.run("init -reconfigure");
    }
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_lock_names_its_holder_though_no_variable_does() {
    let project = Project::new(
        r#"resource "terraform_data" "a" {
          provisioner "local-exec" {
            command = "PATH=/usr/bin:/bin; cp .terraform.tfstate.lock.info seen; id -un >name || true"
          }
        }"#,
    );
    project.succeed("apply -auto-approve");
    let [seen, name] = ["seen", "name"].map(|it| fs::read_to_string(project.path(it)).unwrap());
    let info: serde_json::Value = serde_json::from_str(&seen).unwrap();
    let user = info["Who"].as_str().unwrap().split('@').next();
    assert_eq!(user, Some(name.trim()));
}

#[test]
fn a_type_that_no_engine_has_is_an_error_though_no_backend_is_opened() {
    for line in ["init -backend=false", "validate"] {
        Project::new(&backend("").replace("local", "oss")).succeed(line);
        let project = Project::new(&backend("").replace("local", "s33"));
        let ended = project.start(line).wait();
        assert_eq!(ended.code, Some(1), "{line}");
        assert!(
            ended.stderr.contains("no backend of type \"s33\""),
            "{ended:?}"
        );
    }
}
