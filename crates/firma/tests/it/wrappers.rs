//! The lines and documents that other programs parse, beside Terraform's.

use std::os::unix::process::CommandExt;

use firma_config::Version;
use regex::Regex;
use serde_json::Value;

use crate::project::{Project, Running};
use crate::twins::{Twins, steady};

const MAIN: &str = r#"
variable "v" { default = "x" }
resource "terraform_data" "a" { input = var.v }
output "o" { value = { a = [1.5, "<é>", null], s = toset(["x"]) } }
output "s" {
  value     = "x"
  sensitive = true
}
"#;

#[test]
fn the_coloured_lines_of_a_workflow_are_terraforms() {
    let twins = Twins::new(MAIN);
    let parsed =
        Regex::new("Plan:|complete!|No changes\\.|Refreshing state|[-+~]\x1b.* resource ").unwrap();
    for line in [
        "plan -input=false -refresh -out saved",
        "apply saved",
        "plan",
        "apply -auto-approve -var v=y",
        "destroy -auto-approve",
    ] {
        let [ours, theirs] = twins
            .run(&format!("NO_COLOR= TF_CLI_ARGS= {line}"), "")
            .map(|it| {
                let lines = it.stdout.lines().filter(|it| parsed.is_match(it));
                lines.map(steady).collect::<Vec<_>>()
            });
        assert!(
            ours == theirs && ours.concat().contains('\x1b'),
            "{line}\n{ours:#?}\n{theirs:#?}"
        );
    }
    let [ours, _] = twins.run("apply saved", "");
    assert!(ours.stderr.contains("Saved plan is stale"), "{ours:?}");
}

#[test]
fn the_documents_are_terraforms() {
    let twins = Twins::new(MAIN);
    twins.write("more.tf", "resource \"random_pet\" \"p\" {}");
    twins.prepare("init");
    twins.prepare("apply -auto-approve");
    for line in [
        "validate -json",
        "output -json",
        "output -json o",
        "output -raw s",
    ] {
        assert_eq!(twins.agree(line), 0);
    }
    let documents = |line| {
        twins
            .run(line, "")
            .map(|it| serde_json::from_str::<Value>(&it.stdout).unwrap())
    };
    let [mut ours, mut theirs] = documents("TF_CLI_ARGS= version -json");
    theirs["terraform_version"] = Version::LANGUAGE.to_string().into();
    ours.as_object_mut()
        .unwrap()
        .remove("firma_version")
        .unwrap();
    assert_eq!(ours, theirs);
    let [ours, theirs] = twins
        .run("TF_CLI_ARGS= --version", "")
        .map(|it| it.stdout.split_once('\n').unwrap().1.to_owned());
    assert_eq!(ours, theirs);
}

#[test]
fn wrappers_find_a_release_that_they_know_under_each_name() {
    let (project, language) = (Project::new(""), Version::LANGUAGE.to_string());
    for (name, product, level) in [
        ("firma", "Terraform", &*language),
        ("terraform", "Terraform", &language),
        ("tofu", "OpenTofu", &Version::OPENTOFU.to_string()),
    ] {
        let run = |line| {
            let ended = Running::start(project.command(line).arg0(name)).wait();
            ended.stdout
        };
        let said = run("-version");
        // Terragrunt takes the first two words. Atlantis and hc-install look for the product's
        // name, and take what follows up to a space.
        let words = Vec::from_iter(said.split_whitespace().take(2));
        assert_eq!(words, [product, &format!("v{level}")]);
        // tfenv compares the whole line.
        assert_eq!(
            said.starts_with(&format!("{product} v{level}\n")),
            name != "firma"
        );
        assert!(
            said.contains(concat!("firma ", env!("CARGO_PKG_VERSION"))),
            "{said}"
        );
        // terraform-exec reads this.
        let document: Value = serde_json::from_str(&run("version -json")).unwrap();
        assert_eq!(document["terraform_version"], level);
    }
}
