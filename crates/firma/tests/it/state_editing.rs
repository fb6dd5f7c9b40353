//! The `state` commands, beside Terraform's and over a journal.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use firma_state::{LocalStore, Store};

use crate::journal::in_doubt;
use crate::project::Project;
use crate::recovery::crashed;
use crate::twins::Twins;

const STATE: &str = "terraform.tfstate";

/// A configuration with repeated resources and nested modules, not yet applied.
pub(crate) fn nested() -> Twins {
    let twins = Twins::new(
        r#"
        variable "v" { default = "x" }
        variable "secret" {
          default   = "hush"
          sensitive = true
        }
        locals { l = terraform_data.a.output }
        resource "terraform_data" "a" { input = var.v }
        resource "terraform_data" "c" {
          count = 2
          input = local.l
        }
        resource "terraform_data" "z" { input = [module.m[0].o, local.l, var.secret] }
        module "m" {
          source = "./m"
          count  = 2
          i      = terraform_data.c[0].output
        }
        output "o" { value = terraform_data.a.output }
        "#,
    );
    twins.write(
        "m/main.tf",
        r#"
        variable "i" {}
        resource "terraform_data" "x" { input = var.i }
        module "n" { source = "./n" }
        output "o" { value = terraform_data.x.output }
        "#,
    );
    let inner = r#"resource "terraform_data" "y" { for_each = toset(["k"]) }"#;
    twins.write("m/n/main.tf", inner);
    twins.prepare("init");
    twins
}

fn backups(project: &Project) -> Vec<PathBuf> {
    let paths = fs::read_dir(project.path(""))
        .unwrap()
        .map(|it| it.unwrap().path());
    let is_timed = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.starts_with("terraform.tfstate.1") && name.ends_with(".backup")
    };
    paths.filter(is_timed).collect()
}

#[test]
fn looking_into_a_state_shows_what_terraform_shows() {
    let twins = nested();
    assert_eq!(twins.agree("state list"), 1);
    twins.prepare("apply -auto-approve");
    let [_, text] = twins.read(STATE);
    let identity = r#""identity": {"id": "x", "zone": 2}, "identity_schema_version": 0"#;
    twins.write(
        STATE,
        &text.replacen(r#""identity_schema_version": 0"#, identity, 2),
    );
    let id = text
        .split(r#""id": ""#)
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    for (line, code) in [
        ("state list", 0),
        (
            "state list module.m 'module.m[0].module.n' terraform_data.a",
            0,
        ),
        (&format!("state list -id={id}"), 0),
        ("state list terraform_data.c[7]", 1),
        ("state show terraform_data.c[1]", 0),
        ("state show module.m[1].terraform_data.x", 0),
        ("state show terraform_data.c", 1),
        ("state identities -json", 0),
        ("state identities -json terraform_data.z", 0),
        ("state identities", 1),
    ] {
        assert_eq!(twins.agree(line), code, "{line}");
    }
    assert!(
        twins
            .ours
            .succeed("state identities -json")
            .contains("zone")
    );
}

#[test]
fn edits_have_terraforms_words_and_effects() {
    let twins = nested();
    twins.prepare("apply -auto-approve");
    let [_, applied] = twins.read(STATE);
    for (line, code) in [
        ("mv -dry-run terraform_data.a terraform_data.b", 0),
        ("mv terraform_data.a terraform_data.c[2]", 0),
        ("mv terraform_data.c module.q.terraform_data.d", 0),
        ("mv terraform_data.c[1] terraform_data.d", 0),
        ("mv module.m[0].module.n 'module.n[\"a b\"]'", 0),
        (
            "mv -state-out=other.tfstate terraform_data.c terraform_data.d",
            0,
        ),
        ("mv terraform_data.a terraform_data.z", 1),
        ("mv terraform_data.a null_resource.a", 1),
        ("mv terraform_data.c terraform_data.d[0]", 1),
        ("mv module.m module.n", 1),
        ("mv module.m[0] module.m[1]", 1),
        ("rm -dry-run module.m terraform_data.c", 0),
        ("rm -dry-run no.such", 0),
        ("rm module.m[0] terraform_data.a no.such", 0),
        ("rm no.such", 1),
        ("replace-provider no/such other/one", 0),
    ] {
        twins.write(STATE, &applied);
        assert_eq!(twins.agree(&format!("state {line}")), code, "{line}");
        twins.agree("state list");
    }
    assert_eq!(twins.agree("state list -state=other.tfstate"), 0);

    // Terraform names the modules and resources of these two in no fixed order.
    twins.prepare("state mv module.m[0] module.z");
    twins.prepare("state replace-provider -auto-approve terraform.io/builtin/terraform a/b");
    twins.agree("state list");
    let [ours, theirs] = twins
        .read(STATE)
        .map(|it| it.matches("registry.terraform.io/a/b").count());
    assert_eq!((ours, theirs), (7, 7));
}

#[test]
fn an_edit_leaves_a_private_backup_and_keeps_the_order_of_destruction() {
    let project = Project::new(
        r#"
        resource "terraform_data" "a" {}
        resource "terraform_data" "b" { depends_on = [terraform_data.a] }
        "#,
    );
    project.succeed("apply -auto-approve");
    let read = |path| fs::read_to_string(path).unwrap();
    let before = read(project.path(STATE));
    project.succeed("state mv terraform_data.a terraform_data.z");
    let [backup] = &backups(&project)[..] else {
        panic!()
    };
    assert_eq!(read(backup.clone()), before);
    assert_eq!(
        fs::metadata(backup).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(read(project.path(STATE)).contains("\"terraform_data.z\""));

    let refused = project
        .start("state rm -backup=no/folder terraform_data.b")
        .wait();
    assert!(refused.stderr.contains("Failed to back up"), "{refused:?}");
    assert_eq!(project.saved(), ["b", "z"]);
}

#[test]
fn an_edit_needs_the_lock_and_a_new_provider_needs_a_yes() {
    let mut project = Project::new(r#"resource "terraform_data" "a" {}"#);
    project.succeed("apply -auto-approve");
    let replace = "state replace-provider terraform.io/builtin/terraform a/b";
    project.answer(replace, "no\n");
    project.run(replace);
    project.answer(replace, "yes\n");
    insta::assert_snapshot!(project.transcript());

    let store = LocalStore::new(&Default::default(), project.path(STATE));
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.unwrap().block_on(store.lock("test")).unwrap();
    let refused = project.start("state rm terraform_data.a").wait();
    assert!(refused.stderr.contains("state lock"), "{refused:?}");
    project.succeed("state rm -lock=false terraform_data.a");
}

#[test]
fn what_only_the_journal_has_can_be_edited_and_does_not_come_back() {
    let (project, id) = crashed();
    assert!(
        project
            .succeed("state show terraform_data.first")
            .contains(&id)
    );
    project.succeed("state mv terraform_data.first terraform_data.moved");
    assert_eq!(project.succeed("state list"), "terraform_data.moved\n");
    assert!(
        fs::read_to_string(&backups(&project)[0])
            .unwrap()
            .contains(&id)
    );
    project.succeed("state rm terraform_data.moved");
    assert_eq!(project.succeed("state list"), "");
}

#[test]
fn an_edit_cannot_lose_a_create_in_doubt() {
    let mut project = in_doubt();
    project.run("state list");
    project.run("state mv terraform_data.a terraform_data.b");
    project.run("state rm terraform_data.b");
    project.run("state replace-provider terraform.io/builtin/terraform a/b");
    project.run("state mv terraform_data.a terraform_data.c");
    project.run("state list");
    insta::assert_snapshot!(project.transcript());
}
