use crate::project::Project;

#[test]
fn from_init_to_destroy() {
    let mut project = Project::in_lab(
        r#"
module "note" {
  source = "./note"
  text   = "hello"
}
output "file" { value = module.note.file }
"#,
    );
    project.write(
        "note/main.tf",
        r#"
variable "text" {}
resource "local_file" "this" {
  filename = "note.txt"
  content  = var.text
}
output "file" { value = local_file.this.filename }
"#,
    );
    project.run("FIRMA_AUTO_INIT=off plan");
    project.run("init");
    project.run("validate");
    project.answer("apply", "no\n");
    assert!(!project.path("note.txt").exists());
    project.answer("apply", "yes\r\n");
    assert_eq!(
        std::fs::read_to_string(project.path("note.txt")).unwrap(),
        "hello"
    );
    project.run("plan -detailed-exitcode");
    project.run("state list");
    project.answer("destroy", "yes\n");
    assert!(!project.path("note.txt").exists());
    assert_eq!(project.live_providers(), 0);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn looking_at_the_state() {
    let mut project = Project::new(
        r#"
resource "terraform_data" "a" { count = 2 }
resource "terraform_data" "b" { input = ["x"] }
output "list" { value = terraform_data.b.output }
output "secret" {
  value     = "hunter2"
  sensitive = true
}
"#,
    );
    for line in ["show", "output", "output -json", "output -raw list"] {
        project.run(line);
    }
    project.succeed("apply -auto-approve");
    // None of these needs the rest of the configuration to load.
    project.write("more.tf", "import {}");
    for line in [
        "show",
        "output",
        "output -json",
        "output list",
        "output -json list",
        "output -raw list",
        "output -raw secret",
        "output lsit",
        "state list terraform_data.a",
        "state list terraform_data.a[2] module.m",
    ] {
        project.run(line);
    }
    assert_eq!(
        project.succeed("show terraform.tfstate"),
        project.succeed("show")
    );
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn targeting_and_replacing() {
    let project = Project::new(
        r#"
resource "terraform_data" "a" { for_each = toset(["x", "y"]) }
resource "terraform_data" "b" {}
"#,
    );
    project.succeed(r#"apply -auto-approve -target 'terraform_data.a["x"]'"#);
    assert_eq!(project.succeed("state list"), "terraform_data.a[\"x\"]\n");
    let applied = project.succeed(r#"apply -auto-approve '-replace=terraform_data.a["x"]'"#);
    assert!(
        applied.contains("3 added, 0 changed, 1 destroyed"),
        "{applied}"
    );
    assert!(project.succeed("plan").contains("Refreshing"));
    assert!(
        !project
            .succeed("plan -refresh=false")
            .contains("Refreshing")
    );
    project.succeed("apply -destroy -auto-approve -target=terraform_data.a");
    assert_eq!(project.succeed("state list"), "terraform_data.b\n");
}

#[test]
fn validating() {
    let mut project = Project::new("terraform { required_version = \"~> 1.3.0\" }\n");
    project.run("validate");
    project.run("validate -compact-warnings");
    project.write("main.tf", "output \"a\" { value = var.a }\n");
    project.run("validate");
    project.run("validate -json");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn an_empty_folder_or_a_missing_answer_changes_nothing() {
    let mut project = Project::new(r#"resource "terraform_data" "a" {}"#);
    project.succeed("apply -auto-approve");
    std::fs::remove_file(project.path("main.tf")).unwrap();
    project.run("apply -auto-approve");
    project.run("destroy");
    project.run("state list");
    insta::assert_snapshot!(project.transcript());
}
