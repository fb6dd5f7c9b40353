//! What a new user meets: the first `init`, suggestions, completion, and the name `terraform`.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::project::{Project, Running};

const PET: &str = "resource \"random_pet\" \"a\" {}\n";
const LOCK_FILE: &str = ".terraform.lock.hcl";

fn backend(arguments: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{ {arguments} }}\n}}\n")
}

/// The errors of a line that must fail, on one line.
fn refusal(project: &Project, line: &str) -> String {
    let ended = project.start(line).wait();
    assert_eq!(ended.code, Some(1), "{ended:?}");
    ended
        .stderr
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_first_run_keeps_to_json() {
    let events = Project::in_lab(PET).succeed("plan -json");
    let events: Vec<serde_json::Value> = events
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect();
    assert_eq!(events[0]["type"], "version");
}

#[test]
fn the_first_run_initializes_and_a_later_change_does_not() {
    let mut project = Project::in_lab(&(backend("path = \"kept.tfstate\"") + PET));
    project.answer("apply", "yes\n");
    assert!(project.path("kept.tfstate").exists() && project.path(LOCK_FILE).exists());
    assert!(
        !project
            .succeed("apply -auto-approve")
            .contains("Initializing")
    );

    // A fresh clone has the lock file, in which nothing is dropped.
    let locked = fs::read(project.path(LOCK_FILE)).unwrap();
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    project.write("main.tf", &backend("path = \"kept.tfstate\""));
    assert!(project.succeed("plan").contains("1 to destroy"));
    assert_eq!(fs::read(project.path(LOCK_FILE)).unwrap(), locked);

    project.succeed("init");
    let locked = fs::read(project.path(LOCK_FILE)).unwrap();
    project.write("more.tf", "resource \"null_resource\" \"b\" {}");
    assert!(refusal(&project, "plan").contains("Run \"firma init\""));
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    assert!(refusal(&project, "plan").contains("hashicorp/null is required, but is not in"));
    assert_eq!(fs::read(project.path(LOCK_FILE)).unwrap(), locked);
}

#[test]
fn a_folder_that_needs_no_init_gets_none() {
    let project = Project::new("resource \"terraform_data\" \"a\" {}");
    assert!(!project.succeed("plan").contains("Initializing"));
    assert!(!project.path(".terraform").exists());
}

#[test]
fn what_needs_a_decision_is_left_to_init() {
    let project = Project::in_lab(PET);
    for line in ["FIRMA_AUTO_INIT=off plan", "TF_CLI_ARGS_init=-upgrade plan"] {
        assert!(refusal(&project, line).contains("Run \"firma init\""));
    }
    assert!(refusal(&project, "FIRMA_AUTO_INIT=no plan").contains("write on or off"));
    let stops = |reason: &str| {
        let said = refusal(&project, "apply -auto-approve");
        assert!(
            said.contains("Backend initialization required") && said.contains(reason),
            "{said}"
        );
        assert!(!project.path(".terraform").exists());
    };
    project.write("main.tf", "resource \"terraform_data\" \"a\" {}");
    project.succeed("apply -auto-approve");
    project.write("backend.tf", &backend(""));
    stops("does not set \"path\"");
    project.write("backend.tf", &backend("path = \"other.tfstate\""));
    stops("there is a state in terraform.tfstate");
    fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.write("prod.tfbackend", "");
    stops("\"prod.tfbackend\" may be meant");
    fs::remove_file(project.path("prod.tfbackend")).unwrap();
    fs::create_dir_all(project.path("terraform.tfstate.d/prod")).unwrap();
    stops("2 workspaces");
    let said = project.succeed("TF_WORKSPACE=prod plan");
    assert!(
        said.contains("state in terraform.tfstate.d/prod/"),
        "{said}"
    );
}

#[test]
fn no_backend_is_chosen_for_a_run_that_nobody_approves() {
    let mut project = Project::in_lab(&(backend("path = \"prod.tfstate\"") + PET));
    let stops = |project: &Project| {
        for line in [
            "apply -auto-approve",
            "destroy -auto-approve",
            "destroy -input=false",
            "TF_INPUT=0 apply",
            "plan -out=saved",
            "plan -input=false",
            "plan -detailed-exitcode",
            "plan -markdown",
            "refresh",
            "import random_pet.a id",
            "state push other.tfstate",
        ] {
            let said = refusal(project, line);
            assert!(said.contains("Backend initialization required"), "{said}");
        }
    };
    project.write("other.tfstate", r#"{"version": 4}"#);
    stops(&project);

    // Neither a look nor a refusal decides it for the runs that follow.
    assert!(project.succeed("plan").contains("state in prod.tfstate"));
    project.answer("apply", "no\n");
    stops(&project);
    project.succeed("init -backend-config=path=staging.tfstate");
    project.succeed("apply -auto-approve");
    assert!(project.path("staging.tfstate").exists() && !project.path("prod.tfstate").exists());
}

#[test]
fn a_run_with_no_changes_asks_before_it_takes_a_backend() {
    let mut project = Project::new(&backend("path = \"dev.tfstate\""));
    for line in ["destroy", "apply", "plan -json"] {
        let ended = project.start(line).wait();
        let said = ended.stdout + &ended.stderr;
        assert_eq!(ended.code, Some(1), "{said}");
        assert!(said.contains("Backend initialization required"), "{said}");
        assert!(!said.contains("complete!"), "{said}");
        assert!(!project.path("dev.tfstate").exists(), "{line}");
    }
    project.answer("destroy", "yes\n");
    assert!(project.transcript().contains("Destroy complete!"));
    project.succeed("apply -auto-approve");
}

#[test]
fn slips_get_a_suggestion() {
    let project = Project::new(
        r#"
variable "region" { default = 1 }
locals { name = 1 }
module "net" { source = "./net" }
resource "terraform_data" "server" {}
"#,
    );
    project.write("net/main.tf", "");
    project.succeed("apply -auto-approve");
    let hints = |line: &str| {
        let ended = project.start(line).wait();
        let text = ended.stdout + &ended.stderr;
        let hints: Vec<_> = text
            .lines()
            .filter_map(|it| it.strip_prefix("hint: "))
            .collect();
        hints.join(" ")
    };
    let mut said = Vec::new();
    for line in [
        "list",
        "unlock",
        "workspace ls",
        "pLAN",
        "plan -detailed",
        "plan -auto-approve",
        "-json plan",
        "apply -y",
        "plan –out=x",
        "graph -type=pln",
        "plan -replace=terraform_data.sever",
        "plan -exclude=module.nte",
        "plan -replace=terraform_data.server",
        "state show terraform_data.sever",
        "state rm terraform_data.sever",
        "state mv terraform_data.sever terraform_data.b",
        "state list terraform_data.sever",
        "taint terraform_data.sever",
        "workspace select defualt",
    ] {
        said.push(format!("{line}: {}", hints(line)));
    }
    let references = [
        "vars.region",
        "variable.region",
        "local.region",
        "locals.name",
        "var.name",
        "modules.net",
        "data.terraform_data.server",
        "var.regoin",
    ];
    let outputs = references.map(|it| format!("output \"o\" {{ value = {it} }}"));
    let blocks = [
        "resource \"terraform_data\" \"b\" { cuont = 1 }",
        "resource \"terraform_data\" \"b\" { lifecycle = {} }",
        "resource \"terraform_data\" \"b\" {\nlifecylce {}\n}",
        "module \"b\" {\nsource = \"./net\"\nforeach = {}\n}",
    ];
    for text in outputs.iter().map(String::as_str).chain(blocks) {
        project.write("slip.tf", text);
        said.push(format!(
            "{}: {}",
            text.replace('\n', " "),
            hints("validate")
        ));
    }
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn a_shell_is_told_how_a_line_can_go_on() {
    let project = Project::new("");
    project.write(
        "sub/main.tf",
        "resource \"terraform_data\" \"a\" { for_each = { \"$(x)\" = 1 } }",
    );
    project.succeed("-chdir=sub apply -auto-approve");
    project.succeed("workspace new staging");
    for (line, passed, expected) in [
        ("firma pl", "", "plan"),
        ("firma state r", "", "replace-provider rm"),
        ("firma plan -lock-timeout 1s -det", "", "-detailed-exitcode"),
        ("firma plan -converge o", "", "off on"),
        ("firma plan -converge=of", "", "-converge=off"),
        ("firma plan -converge=of", "firma of =", "off"),
        ("firma completions ", "", "bash fish zsh"),
        ("firma workspace select ", "", "default staging"),
        ("firma -chdir=sub state show ", "", "terraform_data.a"),
        ("firma apply ", "", ""),
    ] {
        let answer = project.succeed(&format!("COMP_LINE='{line}' {passed}"));
        assert_eq!(
            answer.lines().collect::<Vec<_>>().join(" "),
            expected,
            "{line}"
        );
    }
    assert_eq!(
        project.succeed("COMP_LINE='firma é pl -x' COMP_POINT=10"),
        "plan\n"
    );
}

#[test]
fn completion_is_installed_once_and_leaves_no_trace() {
    let mut project = Project::new("");
    project.set("HOME", &project.path("").to_string_lossy());
    assert!(refusal(&project, "-install-autocomplete").contains("Name your shell"));
    let before = b"# caf\xe9\r\nalias t=true\n";
    fs::write(project.path("dotfile"), before).unwrap();
    std::os::unix::fs::symlink("dotfile", project.path(".zshrc")).unwrap();
    project.succeed("-install-autocomplete");
    assert!(project.succeed("completions -install").contains("already"));
    let line = project.succeed("completions zsh");
    assert_eq!(
        fs::read(project.path("dotfile")).unwrap(),
        [before, line.as_bytes()].concat()
    );
    assert!(!project.path(".bashrc").exists());
    project.succeed("-uninstall-autocomplete");
    assert_eq!(fs::read(project.path("dotfile")).unwrap(), before);
    assert!(project.path(".zshrc").is_symlink());
}

#[test]
fn under_terraforms_name_it_prints_the_lines_that_scripts_look_for() {
    let project = Project::new("resource \"terraform_data\" \"a\" {}");
    let run = |line| {
        Running::start(project.command(line).arg0("/bin/terraform"))
            .wait()
            .stdout
    };
    let version = run("-version");
    assert!(
        version.starts_with("Terraform v1.") && version.contains("This is firma"),
        "{version}"
    );
    assert!(run("init").contains("Terraform has been successfully initialized!"));
    assert!(run("completions bash").ends_with("-C terraform terraform\n"));
}
