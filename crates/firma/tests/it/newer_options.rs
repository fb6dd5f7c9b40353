//! The options of OpenTofu 1.12 and Terraform 1.16.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::project::Project;

const MAIN: &str = r#"
resource "terraform_data" "a" { input = sensitive("hunter2") }
module "m" {
  source   = "./m"
  for_each = toset(["x", "y"])
  name     = "${each.key}${length(terraform_data.a.id)}"
}
output "secret" {
  value     = "swordfish"
  sensitive = true
}"#;

const CHILD: &str = r#"
variable "name" {}
locals { loud = upper(var.name) }
resource "terraform_data" "end" { input = local.loud }"#;

fn fresh() -> Project {
    let project = Project::new(MAIN);
    project.write("m/main.tf", CHILD);
    project
}

fn applied() -> Project {
    let project = fresh();
    project.succeed("apply -auto-approve");
    project
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// The type and the message of each event, but for ids and times. Instances go in any order.
fn gist(events: &str) -> Vec<String> {
    let varying = regex::Regex::new(r"\[id=[^\]]*\]|after \d+s").unwrap();
    let of = |event: Value| format!("{} {}", event["type"], event["@message"]);
    let lines = events.lines().map(parse).map(of);
    let mut lines = Vec::from_iter(lines.map(|it| varying.replace_all(&it, "").into_owned()));
    lines.sort();
    lines
}

#[test]
fn json_into_writes_the_events_of_json_and_leaves_the_text_as_it_is() {
    let [both, events, text] = [(); 3].map(|()| fresh());
    for project in [&both, &events, &text] {
        project.write("a.tftest.hcl", "run \"r\" { command = plan }");
    }
    for (command, rest) in [
        ("init", ""),
        ("plan", "-out=saved -show-sensitive -target=module.m"),
        ("apply", "saved"),
        ("apply", "-auto-approve -show-sensitive"),
        ("test", "-verbose"),
        ("state list", ""),
        ("taint", "terraform_data.a"),
        ("taint", "terraform_data.absent"),
        ("destroy", "-auto-approve"),
        ("workspace new", "other"),
    ] {
        let run = |project: &Project, option| {
            (project.start(&format!("NO_COLOR= {command} {option} {rest}"))).wait()
        };
        let (ours, as_json, as_text) = (
            run(&both, "-json-into=out"),
            run(&events, "-json"),
            run(&text, ""),
        );
        let written = fs::read_to_string(both.path("out")).unwrap();
        assert_eq!(gist(&written), gist(&as_json.stdout), "{command}");
        assert!(written.lines().count() > 1, "{command}: {written}");
        assert!(!written.contains("hunter2") && !written.contains("swordfish"));
        let size =
            |it: &crate::project::Ended| (it.code, it.stdout.lines().count(), it.stderr.len());
        assert_eq!(size(&ours), size(&as_text), "{ours:?}\n{as_text:?}");
    }
}

#[test]
fn json_into_writes_the_document_of_json_for_its_owner_alone() {
    let project = applied();
    project.succeed("plan -out=saved");
    for (command, rest) in [
        ("validate", ""),
        ("output", ""),
        ("output", "secret"),
        ("show", ""),
        ("show", "saved"),
    ] {
        let said = project.succeed(&format!("-chdir=m/.. {command} -json-into=out {rest}"));
        assert_eq!(said, project.succeed(&format!("{command} {rest}")));
        let written = fs::read_to_string(project.path("out")).unwrap();
        assert_eq!(written, project.succeed(&format!("{command} -json {rest}")));
    }
    let mode = fs::metadata(project.path("out"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_json_file_that_cannot_be_written_fails_the_command() {
    let project = fresh();
    for (options, reason, is_applied) in [
        ("-json-into=absent/out", "Cannot write absent/out", false),
        ("-json-into=out -json", "exclude each other", false),
        ("-json-into=/dev/full", "Cannot write /dev/full", true),
    ] {
        let ended = (project.start(&format!("apply -auto-approve {options}"))).wait();
        assert!(
            ended.code == Some(1) && ended.stderr.contains(reason),
            "{ended:?}"
        );
        assert_eq!(project.path("terraform.tfstate").exists(), is_applied);
    }
}

#[test]
fn no_output_is_written_over_a_state_or_a_saved_plan() {
    let project = Project::new(r#"output "version" { value = 4 }"#);
    project.succeed("apply -auto-approve");
    project.succeed("plan -out=saved");
    project.write(
        "sealed",
        r#"{"encrypted_data": "AAAA", "encryption_version": "v0"}"#,
    );
    project.write(
        "journal",
        include_str!("released/killed/terraform.tfstate.journal"),
    );
    project.write("archive", "PK\x03\x04");
    for (line, file) in [
        ("apply -json-into=saved saved", "saved"),
        ("show -json-into=terraform.tfstate", "terraform.tfstate"),
        ("show -json-into=sealed", "sealed"),
        ("show -json-into=journal", "journal"),
        ("show -json-into=archive", "archive"),
        ("plan -out=terraform.tfstate", "terraform.tfstate"),
    ] {
        let before = fs::read(project.path(file)).unwrap();
        let ended = project.start(line).wait();
        assert!(
            ended.code == Some(1) && ended.stderr.contains("it holds"),
            "{ended:?}"
        );
        assert_eq!(fs::read(project.path(file)).unwrap(), before, "{line}");
    }
    for line in [
        "output -json-into=out",
        "plan -out=saved -json-into=out",
        "show -json-into=out",
    ] {
        project.succeed(line);
    }
}

#[test]
fn a_destroy_that_leaves_an_object_behind_fails_unless_that_is_expected() {
    let kept = "resource \"terraform_data\" \"a\" {\nlifecycle { destroy = false }\n}";
    let plain = "resource \"terraform_data\" \"a\" {}";
    let given_up = "removed {\nfrom = terraform_data.a\nlifecycle { destroy = false }\n}";
    for (main, line, fails) in [
        (kept, "destroy -auto-approve", true),
        (kept, "apply saved", true),
        ("", "destroy -auto-approve", true),
        (kept, "destroy -auto-approve -suppress-forget-errors", false),
        (kept, "apply -suppress-forget-errors saved", false),
        (given_up, "destroy -auto-approve", false),
        ("", "apply -auto-approve", false),
    ] {
        let project = Project::new(if main == given_up { plain } else { kept });
        project.succeed("apply -auto-approve");
        project.write("main.tf", main);
        project.succeed("plan -destroy -out=saved");
        let ended = project.start(line).wait();
        assert_eq!(ended.code, Some(fails.into()), "{main} {line}: {ended:?}");
        assert_eq!(ended.stderr.contains("- terraform_data.a"), fails);
        assert!(project.saved().is_empty());
    }
}

#[test]
fn one_instance_and_the_workspaces_are_shown_as_json_with_their_errors() {
    let project = applied();
    let whole = parse(&project.succeed("show -json"));
    let entry = &whole["values"]["root_module"]["child_modules"][1]["resources"][0];
    assert_eq!(
        parse(&project.succeed("state show -json 'module.m[\"y\"].terraform_data.end'")),
        json!({ "format_version": "1.0", "resource": entry, "diagnostics": [] })
    );
    project.succeed("workspace new other");
    let workspaces = json!([{ "name": "default" }, { "name": "other", "is_current": true }]);
    assert_eq!(
        parse(&project.succeed("workspace list -json")),
        json!({ "format_version": "1.0", "workspaces": workspaces, "diagnostics": [] })
    );
    project.write("backend.tf", "terraform {\nbackend \"http\" {}\n}");
    for (line, field, empty) in [
        ("state show -json terraform_data.z", "resource", json!({})),
        ("workspace list -json", "workspaces", json!([])),
    ] {
        let ended = project.start(line).wait();
        let document = parse(&ended.stdout);
        assert_eq!(
            (ended.code, &document[field], &*ended.stderr),
            (Some(1), &empty, "")
        );
        assert_eq!(document["diagnostics"][0]["severity"], "error");
    }
}

#[test]
fn the_console_looks_into_a_module_and_the_graph_is_drawn_for_mermaid() {
    let mut project = applied();
    let scope = "-scope='module.m[\"y\"]'";
    project.answer(
        &format!("console {scope}"),
        "[local.loud, terraform_data.end.output, path.module]",
    );
    project.answer(&format!("console -plan {scope}"), "var.name");
    project.answer(&format!("console {scope}"), "terraform_data.a");
    project.run("console -scope=module.m");
    project.run("graph -format=mermaid");
    project.write(
        "main.tf",
        "locals {\na = local.b\nb = local.a\n}\nresource \"terraform_data\" \"c\" {}",
    );
    project.run("graph -format=mermaid -draw-cycles");
    insta::assert_snapshot!(project.transcript());
}
