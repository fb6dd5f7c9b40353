//! What Terraform 1.16 and OpenTofu 1.12 have added. Neither is in the lab, so the expected results
//! come from their documentation and source. Their older releases must still read the states.

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::project::Project;

fn json_of(project: &Project, line: &str) -> Value {
    serde_json::from_str(&project.succeed(line)).unwrap()
}

fn attributes(project: &Project) -> Value {
    let state: Value =
        serde_json::from_slice(&fs::read(project.path("terraform.tfstate")).unwrap()).unwrap();
    state["resources"][0]["instances"][0]["attributes"].clone()
}

/// Has both peers plan `main` on the project's state, and find nothing to do.
fn assert_peers_agree(project: &Project, main: &str) {
    project.write("main.tf", main);
    let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
    for peer in ["terraform", "tofu"] {
        let mut command = Command::new(Path::new(&lab).join("bin").join(peer));
        command
            .args(["plan", "-detailed-exitcode"])
            .current_dir(project.path(""));
        let output = command.env("CHECKPOINT_DISABLE", "1").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
fn objects_with_destroy_false_are_forgotten() {
    let main = |version: u8| {
        format!(
            r#"terraform {{ required_version = ">= 1.15.7" }}
               resource "terraform_data" "a" {{
                 triggers_replace = {version}
                 lifecycle {{ destroy = false }}
               }}"#
        )
    };
    let mut project = Project::new(&main(1));
    project.succeed("apply -auto-approve");
    project.write("main.tf", &main(2));
    project.run("plan -out=saved");
    let plan = json_of(&project, "show -json saved");
    assert_eq!(
        plan["resource_changes"][0]["change"]["actions"],
        json!(["create", "forget"])
    );
    project.run("apply saved");
    assert_peers_agree(
        &project,
        r#"resource "terraform_data" "a" { triggers_replace = 2 }"#,
    );

    project.write("main.tf", "");
    project.run("plan -out=saved");
    let plan = json_of(&project, "show -json saved");
    assert_eq!(plan["planned_values"]["root_module"], json!({}));
    project.run("apply saved");
    assert!(project.saved().is_empty());
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn destroy_false_outlives_a_killed_replacement_and_the_block() {
    let file = |name: &str, lifecycle: &str| {
        format!(
            r#"resource "local_file" "f" {{
                 filename = "{name}"
                 content  = "precious"
                 lifecycle {{ {lifecycle} }}
               }}
            "#
        )
    };
    let sleep = r#"resource "time_sleep" "after" {
                     create_duration = "1h"
                     depends_on      = [local_file.f]
                   }"#;
    let project = Project::in_lab(&(file("old", "") + sleep));
    project.succeed("init");
    project.write("main.tf", &file("old", ""));
    project.succeed("apply -auto-approve");
    project.write("main.tf", &(file("new", "destroy = false") + sleep));
    let mut apply = project.start("apply -auto-approve");
    apply.expect("time_sleep.after: Creating...");
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    apply.wait();

    project.write("main.tf", "");
    let output = project.succeed("apply -auto-approve");
    assert_eq!(
        output.matches("will not be destroyed").count(),
        2,
        "{output}"
    );
    assert!(project.saved().is_empty());
    assert!(project.path("old").exists() && project.path("new").exists());
}

#[test]
fn an_apply_with_nothing_to_change_stores_destroy_false_and_a_test_heeds_it() {
    let file = "resource \"local_file\" \"f\" {\nfilename = \"f\"\ncontent = \"\"\n";
    let project = Project::in_lab(&format!("{file}}}"));
    project.succeed("init");
    project.succeed("apply -auto-approve");
    project.write(
        "main.tf",
        &format!("{file}lifecycle {{ destroy = false }}\n}}"),
    );
    assert!(
        project
            .succeed("apply -auto-approve")
            .contains("No changes")
    );
    let state = fs::read_to_string(project.path("terraform.tfstate")).unwrap();
    assert!(state.contains(r#""skip_destroy": true"#), "{state}");

    fs::remove_file(project.path("f")).unwrap();
    project.write("a.tftest.hcl", r#"run "applies" {}"#);
    let output = project.succeed("test");
    assert!(
        output.contains("has left objects behind") && output.contains("- local_file.f"),
        "{output}"
    );
    assert!(project.path("f").exists());
}

const IMPORTING: &str = r#"
variable "name" {}
import {
  for_each = toset(["x", "y"])
  to       = terraform_data.a[each.key]
  id       = "${var.name}-${each.key}"
}
resource "terraform_data" "a" { for_each = toset(["x", "y"]) }
output "ids" { value = values(terraform_data.a)[*].id }
"#;

#[test]
fn each_instance_of_a_module_imports_its_own_objects() {
    let project = Project::new(
        r#"
        resource "terraform_data" "name" { input = "late" }
        module "many" {
          source   = "./m"
          for_each = toset(["p", "q"])
          name     = each.key
        }
        module "waiting" {
          source = "./m"
          name   = terraform_data.name.output
        }
        module "overruled" {
          source = "./m"
          name   = "inner"
        }
        import {
          for_each = toset(["x", "y"])
          to       = module.overruled.terraform_data.a[each.key]
          id       = "outer-${each.key}"
        }
        output "ids" {
          value = join(" ", flatten([values(module.many)[*].ids, module.waiting.ids, module.overruled.ids]))
        }
        "#,
    );
    project.write("m/main.tf", IMPORTING);
    project.succeed("init");
    assert!(
        project
            .succeed("plan -out=saved")
            .contains("6 to import, 1 to add")
    );
    assert_eq!(
        project.start("apply saved").wait().code,
        Some(3),
        "one module waits for a round"
    );
    project.succeed("state rm terraform_data.name module.many");
    project.succeed("apply -auto-approve");
    assert_eq!(
        project.succeed("output -raw ids"),
        "p-x p-y q-x q-y late-x late-y outer-x outer-y"
    );
    project.succeed("plan -detailed-exitcode");

    project.write(
        "a.tftest.hcl",
        r#"run "imports" {
             override_module {
               target  = module.waiting
               outputs = { ids = [] }
             }
             assert {
               condition     = output.ids == "p-x p-y q-x q-y outer-x outer-y"
               error_message = output.ids
             }
           }"#,
    );
    project.succeed("test");

    for (from, to, error) in [
        (
            "a[each.key]",
            "b[each.key]",
            "Configuration for import target does not exist",
        ),
        (
            "a[each.key]",
            r#"a["${each.key}2"]"#,
            "Configuration for import target does not exist",
        ),
        (
            "var.name",
            "var.missing",
            "Reference to undeclared input variable",
        ),
    ] {
        project.write("m/main.tf", &IMPORTING.replace(from, to));
        let ended = project.start("plan").wait();
        assert!(
            ended.stderr.contains(error) && ended.stderr.contains("m/main.tf"),
            "{ended:?}"
        );
    }
}

fn storing(arguments: &str) -> String {
    let arguments = arguments.replace(';', "\n");
    format!(
        r#"variable "secret" {{ ephemeral = true }}
           resource "terraform_data" "a" {{
             store {{
               input = var.secret
               {arguments}
             }}
           }}"#
    )
}

#[test]
fn a_store_keeps_the_input_of_the_apply_in_which_it_changes() {
    let project = Project::new("");
    let (create, update, keep) = (json!(["create"]), json!(["update"]), json!(["no-op"]));
    let replace = json!(["delete", "create"]);
    for (arguments, secret, actions, output, held) in [
        ("", "first", &create, "output", "first"),
        ("", "first", &keep, "output", "first"),
        ("", "second", &update, "output", "second"),
        ("version = 1", "third", &update, "output", "third"),
        ("version = 1", "fourth", &keep, "output", "third"),
        (
            "version = 1; sensitive = true",
            "fourth",
            &update,
            "sensitive_output",
            "third",
        ),
        (
            "version = 1; sensitive = true; replace = true",
            "fifth",
            &update,
            "sensitive_output",
            "third",
        ),
        (
            "version = 2; sensitive = true; replace = true",
            "sixth",
            &replace,
            "sensitive_output",
            "sixth",
        ),
    ] {
        project.write("main.tf", &storing(arguments));
        let shown = project.succeed(&format!("plan -out=saved -var secret={secret}"));
        let plan = json_of(&project, "show -json saved");
        assert_eq!(
            plan["resource_changes"][0]["change"]["actions"], *actions,
            "{shown}"
        );
        let shown = shown
            + &plan.to_string()
            + &project.succeed(&format!("apply -var secret={secret} saved"));
        assert!(
            *actions == keep && secret == held || !shown.contains(secret),
            "{shown}"
        );
        let store = &attributes(&project)["store"];
        assert_eq!(
            (&store[output]["value"], &store["input"]),
            (&json!(held), &Value::Null)
        );
    }
    assert!(!project.succeed("show").contains("sixth"));
    assert_peers_agree(&project, r#"resource "terraform_data" "a" {}"#);
    assert!(project.succeed("apply -auto-approve").contains("1 changed"));
    assert_eq!(attributes(&project).get("store"), Some(&Value::Null));

    for (arguments, error) in [
        (r#"output = "a""#, "attribute is read-only"),
        (
            r#"sensitive = timestamp() == """#,
            "unexpected unknown value",
        ),
    ] {
        project.write("main.tf", &storing(arguments));
        let ended = project.start("plan -var secret=a").wait();
        assert!(ended.stderr.contains(error), "{ended:?}");
    }
}

#[test]
fn a_store_whose_input_is_ignored_stays_as_it_is() {
    for ignored in ["all", "[store]", "[store.input]"] {
        for (arguments, output) in [
            ("", "output"),
            ("replace = true; sensitive = true", "sensitive_output"),
        ] {
            let lifecycle = format!("lifecycle {{ ignore_changes = {ignored} }}\nstore {{");
            let project = Project::new(&storing(arguments).replace("store {", &lifecycle));
            project.succeed("apply -auto-approve -var secret=first");
            let before = attributes(&project);
            assert_eq!(before["store"][output]["value"], "first");
            project.succeed("plan -detailed-exitcode -var secret=second");
            project.succeed("apply -auto-approve -var secret=second");
            assert_eq!(attributes(&project), before, "{ignored}");
        }
    }
}

#[test]
fn an_apply_stores_no_other_value_where_the_plan_showed_none() {
    let main = storing("sensitive = true");
    let project = Project::new(&main);
    project.succeed("apply -auto-approve -var secret=hunter2");
    project.write("main.tf", &main.replace("store {", "input = 1\nstore {"));
    project.succeed("plan -out=saved -var secret=hunter2");
    let ended = project.start("apply -var secret=swordfish saved").wait();
    assert!(
        ended.code == Some(1) && ended.stderr.contains("final plan"),
        "{ended:?}"
    );
    assert!(!ended.stderr.contains("hunter2") && !ended.stderr.contains("swordfish"));
    assert_eq!(
        attributes(&project)["store"]["sensitive_output"]["value"],
        "hunter2"
    );
}

#[test]
fn a_configuration_without_a_store_has_the_objects_of_older_tools() {
    let main = r#"resource "terraform_data" "a" { input = 1 }
                  resource "terraform_data" "b" { triggers_replace = [terraform_data.a] }"#;
    let project = Project::new(main);
    project.succeed("apply -auto-approve");
    assert_eq!(attributes(&project).get("store"), None);
    project.succeed("plan -detailed-exitcode");
    assert_peers_agree(&project, main);
}

/// Terraform itself never settles on this.
#[test]
fn an_object_holds_a_float_as_it_will_read_back() {
    let project = Project::new(
        r#"resource "terraform_data" "a" { input = [pow(2, 62), log(3, 2)] }
           resource "terraform_data" "b" { input = ["${terraform_data.a.input[0]}.", terraform_data.a.input[1] * 2] }"#,
    );
    project.succeed("apply -auto-approve");
    project.succeed("plan -detailed-exitcode");
}

#[test]
fn a_real_action_runs_before_each_deletion_also_from_a_saved_plan_and_in_a_test() {
    let project = Project::in_lab(
        r#"
        variable "name" { default = "first" }
        resource "terraform_data" "a" {
          triggers_replace = var.name
          lifecycle {
            action_trigger {
              events     = [before_destroy]
              actions    = [action.local_command.note]
              on_failure = continue
            }
          }
        }
        action "local_command" "note" {
          config {
            command   = "/bin/sh"
            arguments = ["-c", "echo ${caller.triggers_replace} >> deleted; false"]
          }
        }
        "#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    let shown = project.succeed("plan -out=saved -var name=second");
    assert!(
        shown.contains("Actions to be invoked before this change"),
        "{shown}"
    );
    let trigger =
        &json_of(&project, "show -json saved")["action_invocations"][0]["lifecycle_action_trigger"];
    assert_eq!(trigger["action_trigger_event"], "BeforeDestroy");
    assert_eq!(trigger["on_failure"], "ActionOnFailureContinue");
    assert!(
        project
            .succeed("apply saved")
            .contains("Warning: Error when invoking action")
    );
    assert!(
        project
            .succeed("destroy -auto-approve -json")
            .contains("action_errored")
    );
    project.write(
        "a.tftest.hcl",
        "run \"applies\" {\nvariables { name = \"third\" }\n}",
    );
    project.succeed("test");
    assert_eq!(
        fs::read_to_string(project.path("deleted")).unwrap(),
        "first\nsecond\nthird\n"
    );
}
