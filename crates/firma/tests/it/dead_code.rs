//! A mistake in code that does not run is a warning. Whether each command passes is as in
//! Terraform 1.15.5.

use crate::project::Project;

#[derive(Clone, Copy, Debug)]
enum Verdict {
    Silent,
    Warns(&'static str),
    Fails(&'static str),
}

use Verdict::{Fails, Silent, Warns};

const UNDECLARED: &str = "Reference to undeclared local value";
const CALL: &str = "module \"m\" { source = \"./m\" }\n";

#[track_caller]
fn assert_verdict(project: &Project, line: &str, verdict: Verdict) -> String {
    let ended = project.start(line).wait();
    let said = ended.stdout + &ended.stderr;
    let is_heading = |it: &&str| it.starts_with("Error: ") || it.starts_with("Warning: ");
    let headings: Vec<_> = said.lines().filter(is_heading).map(String::from).collect();
    let expected = match verdict {
        Silent => (Some(0), vec![]),
        Warns(summary) => (Some(0), vec![format!("Warning: {summary}")]),
        Fails(summary) => (Some(1), vec![format!("Error: {summary}")]),
    };
    assert_eq!((ended.code, headings), expected, "{line}\n{said}");
    said
}

#[track_caller]
fn assert_verdicts(main: &str, validate: Verdict, apply: Verdict) {
    let project = Project::in_lab(main);
    project.succeed("init");
    assert_verdict(&project, "validate", validate);
    let said = assert_verdict(&project, "apply -auto-approve", apply);
    assert!(
        !matches!(apply, Fails(_)) || !said.contains("Creating..."),
        "{said}"
    );
}

fn dynamic(for_each: &str, content: &str) -> String {
    format!(
        r#"
        variable "none" {{ default = [] }}
        variable "one" {{ default = [1] }}
        resource "terraform_data" "other" {{ input = [1] }}
        data "cloudinit_config" "it" {{
          part {{ content = "a" }}
          dynamic "part" {{
            for_each = {for_each}
            content {{
              {content}
            }}
          }}
        }}"#
    )
}

fn resource(body: &str) -> String {
    format!("resource \"terraform_data\" \"it\" {{\n{body}\n}}\n")
}

#[test]
fn a_wrong_reference_in_a_dynamic_block_fails_only_if_a_block_is_made() {
    for (reference, summary) in [
        ("local.gone", UNDECLARED),
        ("bare", "Invalid reference"),
        ("terraform_data.other.gone", "Unsupported attribute"),
    ] {
        let content = format!("content = try({reference}, \"b\")");
        let (warns, fails) = (Warns(summary), Fails(summary));
        assert_verdicts(&dynamic("var.none", &content), warns, warns);
        assert_verdicts(&dynamic("[1]", &content), fails, fails);
    }
    let main = dynamic("var.one", "content = try(local.gone, \"b\")");
    assert_verdicts(&main, Warns(UNDECLARED), Fails(UNDECLARED));
    let main = dynamic("local.gone", "content = \"b\"");
    assert_verdicts(&main, Fails(UNDECLARED), Fails(UNDECLARED));
}

#[test]
fn a_dynamic_block_whose_for_each_the_apply_decides_fails_then() {
    let main = dynamic(
        "terraform_data.other.output",
        "content = try(local.gone, 1)",
    );
    let project = Project::in_lab(&main);
    assert_verdict(&project, "plan -out=saved", Warns(UNDECLARED));
    assert_verdict(&project, "apply saved", Fails(UNDECLARED));
    assert_eq!(project.succeed("state list"), "terraform_data.other\n");
}

#[test]
fn content_need_not_fit_its_schema_if_for_each_is_known_to_be_empty() {
    let (content, summary) = ("content = \"b\"\ngone = 1", "Unsupported argument");
    assert_verdicts(&dynamic("[]", content), Warns(summary), Warns(summary));
    assert_verdicts(
        &dynamic("var.none", content),
        Fails(summary),
        Fails(summary),
    );
}

#[test]
fn only_the_conditions_of_an_instance_are_judged() {
    for (kind, summary) in [
        ("precondition", "Resource precondition failed"),
        ("postcondition", "Resource postcondition failed"),
    ] {
        let guarded = |count: usize, condition: &str| {
            let rule = format!("condition = {condition}\nerror_message = \"No.\"");
            resource(&format!(
                "count = {count}\nlifecycle {{\n{kind} {{\n{rule}\n}}\n}}"
            ))
        };
        let guard = "terraform.workspace != \"default\"";
        assert_verdicts(&guarded(0, guard), Silent, Silent);
        assert_verdicts(&guarded(1, guard), Silent, Fails(summary));
        let misfit = "Invalid condition result";
        assert_verdicts(&guarded(0, "path.module"), Warns(misfit), Warns(misfit));
        assert_verdicts(&guarded(1, "path.module"), Warns(misfit), Fails(misfit));
        let unknown = Fails("Call to unknown function");
        assert_verdicts(&guarded(0, "gone(path.module)"), unknown, unknown);
    }
}

#[test]
fn an_assertion_that_cannot_be_evaluated_fails_only_a_plan() {
    let rule = "condition = gone(path.module)\nerror_message = \"No.\"";
    let summary = "Call to unknown function";
    let main = format!("check \"it\" {{\nassert {{\n{rule}\n}}\n}}\n");
    assert_verdicts(&main, Warns(summary), Fails(summary));
}

#[test]
fn a_wrong_trigger_fails_only_an_instance() {
    let trigger = "lifecycle { replace_triggered_by = [terraform_data.gone] }";
    let summary = "Reference to undeclared resource";
    let with_count = |count| resource(&format!("count = {count}\n{trigger}"));
    assert_verdicts(&with_count(0), Warns(summary), Warns(summary));
    assert_verdicts(&with_count(1), Warns(summary), Fails(summary));
}

#[test]
fn a_connection_counts_as_far_as_a_provisioner_uses_it() {
    let (warns, fails) = (Warns(UNDECLARED), Fails(UNDECLARED));
    let shared = "connection { host = local.gone }";
    assert_verdicts(&resource(shared), warns, warns);
    let provisioned = |own: &str| {
        resource(&format!(
            "{shared}\nprovisioner \"local-exec\" {{\ncommand = \"true\"\n{own}\n}}"
        ))
    };
    assert_verdicts(&provisioned("connection { host = \"a\" }"), warns, warns);
    assert_verdicts(&provisioned(""), fails, fails);
}

#[test]
fn a_provider_block_counts_if_a_resource_or_a_stored_object_uses_it() {
    let key = "resource \"tls_private_key\" \"it\" { algorithm = \"ED25519\" }\n";
    let project = Project::in_lab(key);
    project.succeed("apply -auto-approve");
    for (body, summary) in [
        (
            "proxy { url = file(\"gone\") }",
            "Invalid function argument",
        ),
        ("proxy { url = try(local.gone, null) }", UNDECLARED),
        ("gone = 1", "Unsupported argument"),
    ] {
        let provider = format!("provider \"tls\" {{\n{body}\n}}\n");
        let (warns, fails) = (Warns(summary), Fails(summary));
        assert_verdicts(&provider, warns, warns);
        assert_verdicts(&(provider.clone() + key), fails, fails);
        project.write("main.tf", &provider);
        for line in ["apply -auto-approve", "destroy -auto-approve"] {
            assert_verdict(&project, line, fails);
        }
    }
    assert_eq!(project.succeed("state list"), "tls_private_key.it\n");
}

#[test]
fn only_the_root_module_says_where_the_state_is_kept() {
    let project = Project::new(CALL);
    project.write(
        "m/main.tf",
        "terraform {\ncloud { organization = \"a\" }\n}",
    );
    let ignored = Warns("The cloud block of a called module is ignored");
    assert_verdict(&project, "apply -auto-approve", ignored);
    assert!(project.path("terraform.tfstate").exists());
}

#[test]
fn a_library_may_hand_on_a_secret_and_a_root_module_may_not() {
    let project = Project::new(&format!("{CALL}output \"it\" {{ value = module.m.it }}"));
    let inner = "output \"it\" {\nvalue = \"hunter2\"\nsensitive = true\n}";
    project.write("m/main.tf", inner);
    let fails = Fails("Output refers to sensitive values");
    let mut said = assert_verdict(&project, "validate", Silent);
    for line in ["plan", "apply -auto-approve", "apply -refresh-only"] {
        said += &assert_verdict(&project, line, fails);
    }
    let main = format!("{CALL}output \"it\" {{ value = tonumber(module.m.it) }}");
    project.write("main.tf", &main);
    said += &assert_verdict(&project, "validate", Silent);
    said += &assert_verdict(&project, "plan", Fails("Invalid function argument"));
    assert!(!said.contains("hunter2"), "{said}");
    assert_verdicts("output \"it\" { value = sensitive(1) }", fails, fails);
}

/// This is as in OpenTofu. Terraform cannot validate such a module on its own.
#[test]
fn a_library_is_validated_with_the_aliases_that_it_asks_for() {
    let using = |alias: &str| {
        format!(
            r#"terraform {{
              required_providers {{
                null = {{ source = "hashicorp/null", configuration_aliases = [null.asked] }}
              }}
            }}
            resource "null_resource" "it" {{ provider = null.{alias} }}"#
        )
    };
    let absent = Fails("Provider configuration not present");
    assert_verdicts(&using("asked"), Silent, absent);
    assert_verdicts(&using("other"), absent, absent);
}
