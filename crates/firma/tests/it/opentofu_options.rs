//! The commands and options that only OpenTofu has.

use serde_json::{Value, json};

use crate::project::Project;

const SECRETS: &str = r#"
resource "terraform_data" "a" { input = sensitive("hunter2") }
resource "random_password" "b" { length = 8 }
output "it" {
  value     = "swordfish"
  sensitive = true
}"#;

fn refusal(project: &Project, line: &str) -> String {
    let ended = project.start(line).wait();
    assert_eq!(ended.code, Some(1), "{line}");
    Vec::from_iter(ended.stderr.split_whitespace()).join(" ")
}

#[test]
fn sensitive_values_are_shown_only_on_request() {
    let project = Project::in_lab(SECRETS);
    for (command, operand, secret) in [
        ("plan -out=saved", "", "\"hunter2\""),
        ("show", "saved", "swordfish"),
        ("apply -auto-approve", "", "swordfish"),
        ("output", "", "swordfish"),
        ("show", "", "swordfish"),
        ("state show", "random_password.b", "bcrypt_hash = \"$2"),
    ] {
        let hidden = project.succeed(&format!("{command} {operand}"));
        assert!(!hidden.contains(secret), "{hidden}");
        let shown = project.succeed(&format!("{command} -show-sensitive {operand}"));
        assert!(shown.contains(secret), "{shown}");
    }
    let for_others = project.succeed("show -markdown -show-sensitive saved");
    assert!(!for_others.contains("hunter2") && !for_others.contains("swordfish"));
}

#[test]
fn a_concise_run_has_its_plan_and_its_result_but_no_progress() {
    let project = Project::new("resource \"terraform_data\" \"a\" {}");
    let said = project.succeed("apply -auto-approve -concise");
    assert!(said.contains("will be created") && said.contains("Apply complete!"));
    assert!(!said.contains("terraform_data.a: "), "{said}");
    assert!(project.succeed("plan").contains("Refreshing state"));
    assert!(
        !project
            .succeed("plan -concise")
            .contains("Refreshing state")
    );
}

#[test]
fn like_diagnostics_are_merged_or_left_out_as_asked() {
    let call = |name| format!("module \"{name}\" {{\nsource = \"./m\"\nold = 1\n}}\n");
    let uses = "output \"it\" { value = module.a.old }\n";
    let project = Project::new(&(call("a") + &call("b") + uses));
    let old = "variable \"old\" { deprecated = \"No.\" }\n\
               output \"old\" {\nvalue = 1\ndeprecated = \"No.\"\n}";
    project.write("m/main.tf", old);
    for (options, count) in [
        ("", 2),
        ("-deprecation=module:all -consolidate-warnings=false", 3),
        ("-deprecation=module:none", 0),
    ] {
        let said = project.succeed(&format!("plan {options}"));
        assert_eq!(said.matches("Warning: ").count(), count, "{said}");
    }

    let project = Project::new("locals {\na = local.x\nb = local.y\n}");
    assert_eq!(refusal(&project, "plan").matches("Error: ").count(), 2);
    let merged = refusal(&project, "plan -consolidate-errors");
    assert_eq!(merged.matches("Error: ").count(), 1);
    assert!(merged.contains("(and one more similar error elsewhere)"));
}

#[test]
fn show_is_told_what_to_show() {
    let project = Project::new("resource \"terraform_data\" \"a\" { input = 1 }");
    project.succeed("plan -out=saved");
    let document = |line| serde_json::from_str::<Value>(&project.succeed(line)).unwrap();
    let plan = document("show -json -plan=saved");
    assert_eq!(document("show -json -config"), plan["configuration"]);
    project.succeed("apply saved");
    assert!(project.succeed("show -state").contains("terraform_data.a"));
    for (line, reason) in [
        ("show -plan=terraform.tfstate", "-plan needs a plan"),
        ("show -state saved", "only one of"),
        ("show -config", "need -json"),
    ] {
        assert!(refusal(&project, line).contains(reason), "{line}");
    }

    project.write(
        "library/main.tf",
        r#"variable "v" { type = string }
        module "m" { source = "example/absent/aws" }
        resource "terraform_data" "b" { depends_on = [module.m] }
        output "o" { value = var.v }"#,
    );
    let expected = json!({
        "outputs": { "o": {} },
        "resources": [{
            "address": "terraform_data.b", "mode": "managed", "type": "terraform_data", "name": "b",
            "provider_config_key": "terraform", "depends_on": ["module.m"],
        }],
        "module_calls": { "m": { "source": "example/absent/aws" } },
        "variables": { "v": { "type": "string", "required": true } },
    });
    assert_eq!(
        document("show -json -module=library")["root_module"],
        expected
    );
}

#[test]
fn commands_answer_to_their_other_names_and_take_variables() {
    let project = Project::new("resource \"terraform_data\" \"a\" {}");
    project.succeed("env new -var=a=b other");
    assert_eq!(
        project.succeed("env list"),
        project.succeed("workspace list")
    );
    project.succeed("apply -auto-approve");
    project.succeed("state move terraform_data.a terraform_data.b");
    assert_eq!(project.succeed("state ls -var=a=b"), "terraform_data.b\n");
    project.succeed("state remove terraform_data.b");
    assert_eq!(project.succeed("state ls"), "");
    assert_eq!(project.succeed("output -json -var=a=b"), "{}\n");
    assert!(project.succeed("get -json").contains(r#""type":"version""#));
}
