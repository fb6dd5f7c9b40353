//! With an `encryption` block, no file that a command leaves has a secret in clear.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Signal, kill_process};

use crate::project::{Project, eventually};

const SECRET: &str = "planted-password";
const STATE: &str = "terraform.tfstate";
const APPLY: &str = "apply -auto-approve";

const MAIN: &str = r#"
variable "secret" { sensitive = true }
variable "passphrase" { sensitive = true }
locals { passphrase = "${var.passphrase}, made long enough" }
resource "terraform_data" "a" { input = var.secret }
output "secret" {
  value     = var.secret
  sensitive = true
}
"#;

/// `new` is the method with the variable's passphrase. `lines` choose among the methods.
fn encrypt(project: &Project, lines: &str) {
    let method = |name, passphrase| {
        format!(
            "key_provider \"pbkdf2\" \"{name}\" {{
               passphrase    = {passphrase}
               hash_function = \"sha256\"
               iterations    = 200000
             }}
             method \"aes_gcm\" \"{name}\" {{ keys = key_provider.pbkdf2.{name} }}\n"
        )
    };
    let methods = method("new", "local.passphrase") + &method("old", "\"the passphrase of old\"");
    project.write(
        "keys.tf",
        &format!("terraform {{\nencryption {{\n{methods}{lines}\n}}\n}}\n"),
    );
}

const BOTH: &str = "state { method = method.aes_gcm.new }\nplan { method = method.aes_gcm.new }";

fn migrating(to: &str, from: &str) -> String {
    let state =
        format!("state {{\nmethod = method.{to}\nfallback {{ method = method.{from} }}\n}}");
    state + "\nmethod \"unencrypted\" \"no\" {}"
}

fn project() -> Project {
    let mut project = Project::new(MAIN);
    project.set("TF_VAR_secret", SECRET);
    project.set("TF_VAR_passphrase", "right");
    encrypt(&project, BOTH);
    project
}

/// The names of the files at or below `path` that have the secret.
fn leaks(path: &Path) -> Vec<PathBuf> {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|it| leaks(&it.unwrap().path())).collect();
    }
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    Vec::from_iter(
        text.contains(SECRET)
            .then(|| path.file_name().unwrap().into()),
    )
}

#[track_caller]
fn assert_no_leak(project: &Project) {
    assert_eq!(leaks(&project.path("")), [] as [PathBuf; 0]);
}

#[test]
fn every_copy_that_a_command_makes_is_encrypted() {
    let project = project();
    for line in [
        "plan -out=saved",
        "apply saved",
        "apply -auto-approve -replace=terraform_data.a -backup=chosen.backup",
        "apply -auto-approve -replace=terraform_data.a -state-out=out.tfstate",
        "taint terraform_data.a",
        "state mv terraform_data.a terraform_data.b",
        "state push -force terraform.tfstate.backup",
        "state rm -state=out.tfstate terraform_data.a",
        "workspace new -state=terraform.tfstate copy",
        "workspace select default",
    ] {
        project.succeed(line);
        assert_no_leak(&project);
    }
    for line in [
        "state pull",
        "output -raw secret",
        "show -json saved",
        "show -json chosen.backup",
    ] {
        assert!(project.succeed(line).contains(SECRET), "{line}");
    }
    let listed = project.succeed("TF_VAR_passphrase=wrong state list -var passphrase=right");
    assert_eq!(listed, "terraform_data.a\n");
}

#[test]
fn a_pulled_state_is_edited_in_clear_and_encrypted_when_it_is_pushed() {
    let project = project();
    project.succeed(APPLY);
    project.write("pulled", &project.succeed("state pull"));
    project.succeed("state mv -state=pulled -backup=pulled.old terraform_data.a terraform_data.b");
    project.succeed("state push pulled");
    assert_eq!(project.succeed("state list"), "terraform_data.b\n");
    let mut leaks = leaks(&project.path(""));
    leaks.sort();
    assert_eq!(
        leaks,
        ["pulled", "pulled.backup", "pulled.old"].map(PathBuf::from)
    );
}

#[test]
fn a_missing_or_wrong_key_changes_nothing() {
    let mut project = project();
    project.succeed(APPLY);
    project.succeed("plan -destroy -out=saved");
    let before = fs::read(project.path(STATE)).unwrap();
    project.run("TF_VAR_passphrase=wrong destroy -auto-approve");
    project.run("TF_VAR_passphrase=wrong apply saved");
    project.write("keys.tf", "");
    project.run("destroy -auto-approve");
    project.run("show saved");
    project.run("state push terraform.tfstate");
    project.run("TF_ENCRYPTION='state {}' output");
    for line in ["init -backend=false", "validate", "workspace show"] {
        project.succeed(&format!("TF_ENCRYPTION='state {{}}' {line}"));
    }
    assert_eq!(fs::read(project.path(STATE)).unwrap(), before);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn an_apply_with_no_changes_moves_the_state_to_another_method() {
    let mut project = project();
    project.write("keys.tf", "");
    project.succeed(APPLY);
    project.succeed("plan -out=clear");
    encrypt(&project, BOTH);
    project.run(APPLY);
    project.run("apply clear");
    fs::remove_file(project.path("clear")).unwrap();
    encrypt(&project, &migrating("aes_gcm.old", "unencrypted.no"));
    project.run(APPLY);
    assert_no_leak(&project);
    encrypt(&project, &migrating("aes_gcm.new", "aes_gcm.old"));
    project.succeed(APPLY);
    encrypt(&project, BOTH);
    project.succeed("plan -detailed-exitcode");
    project.succeed("show terraform.tfstate.backup");
    encrypt(&project, &migrating("unencrypted.no", "aes_gcm.new"));
    project.succeed(APPLY);
    project.write("keys.tf", "");
    project.succeed("plan -detailed-exitcode");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_plan_for_an_encrypted_state_does_not_make_one_in_clear() {
    let mut project = project();
    encrypt(&project, "");
    project.succeed("TF_ENCRYPTION='state { method = method.aes_gcm.new }' plan -out=saved");
    project.run("apply saved");
    assert!(!project.path(STATE).exists());
    insta::assert_snapshot!(project.transcript());
}

/// Leaves results that only the journal has.
fn kill_an_apply(project: &mut Project) {
    let waiting = r#"resource "terraform_data" "b" {
      input = terraform_data.a.output
      provisioner "local-exec" { command = ": > waits; until [ -e go ] || [ ! -e waits ]; do /bin/sleep 0.05; done" }
    }"#;
    project.write("more.tf", waiting);
    project.set("TF_STATE_PERSIST_INTERVAL", "600");
    let apply = project.start(APPLY);
    eventually(|| project.path("waits").exists());
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    project.write("go", "");
    apply.wait();
    assert!(project.path("terraform.tfstate.journal").exists());
}

#[test]
fn a_killed_apply_leaves_a_sealed_journal_from_which_the_next_one_goes_on() {
    let mut project = project();
    kill_an_apply(&mut project);
    assert_no_leak(&project);
    project.run("TF_VAR_passphrase=wrong plan");
    let output = project.succeed(APPLY);
    assert!(!output.contains("terraform_data.a: Creating"), "{output}");
    assert_no_leak(&project);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn a_migration_leaves_nothing_in_clear_at_either_end() {
    let project = project();
    project.write("keys.tf", "");
    project.succeed(APPLY);
    project.succeed("apply -auto-approve -state=there.tfstate");
    encrypt(&project, &migrating("aes_gcm.new", "unencrypted.no"));
    project.write(
        "backend.tf",
        "terraform {\nbackend \"local\" { path = \"there.tfstate\" }\n}",
    );
    assert!(project.succeed("init -force-copy").contains("replaced-"));
    assert_no_leak(&project);
    encrypt(&project, BOTH);
    project.succeed("plan -detailed-exitcode");
}

#[test]
fn init_goes_by_the_block_of_the_module_that_it_fetches() {
    let (source, other) = (project(), project());
    let backend = format!("backend \"local\" {{ path = {:?} }}", other.path(STATE));
    source.write("backend.tf", &format!("terraform {{\n{backend}\n}}"));
    other.succeed(APPLY);
    fs::create_dir(other.path("empty")).unwrap();
    other.succeed(&format!(
        "-chdir=empty init -from-module={}",
        source.path("").display()
    ));
}

#[test]
fn a_test_needs_the_key_only_to_apply_and_encrypts_what_it_keeps() {
    let project = project();
    let looking = r#"resource "terraform_data" "look" {
      depends_on = [terraform_data.a]
      provisioner "local-exec" { command = "/bin/cp -R .terraform during" }
    }"#;
    project.write("more.tf", looking);
    let again = "run \"b\" {\nplan_options { replace = [terraform_data.look] }\n}";
    project.write("a.tftest.hcl", &format!("run \"a\" {{}}\n{again}"));
    project.succeed("test");
    assert!(project.path("during").exists());
    assert_no_leak(&project);

    let broken = "TF_ENCRYPTION='state { method = method.aes_gcm.absent }' test";
    let ended = project.start(broken).wait();
    assert!(
        ended.stderr.contains("Failed to get an encryption key"),
        "{ended:?}"
    );
    project.write("a.tftest.hcl", "run \"a\" { command = plan }");
    project.succeed(broken);
}

/// All that a command prints, which must fail, on one line.
#[track_caller]
fn refusal(project: &Project, line: &str) -> String {
    let ended = project.start(line).wait();
    assert!(ended.code != Some(0), "{ended:?}");
    let output = ended.stdout + &ended.stderr;
    Vec::from_iter(output.split_whitespace()).join(" ")
}

#[test]
fn import_does_not_pass_over_the_block_of_the_folder_that_it_is_given() {
    let (source, project) = (project(), project());
    let line = format!(
        "import -config={} terraform_data.a {SECRET}",
        source.path("").display()
    );
    project.write("keys.tf", "");
    assert!(refusal(&project, &line).contains("The state would not be encrypted"));
    assert!(!project.path(STATE).exists());
    encrypt(&project, BOTH);
    project.succeed(&line);
    assert_no_leak(&project);
}

#[test]
fn a_syntax_error_does_not_show_a_passphrase() {
    let block = |argument| {
        format!(
            "terraform {{\n  encryption {{\n    key_provider \"pbkdf2\" \"new\" {{\n      {argument}\n    }}
             method \"aes_gcm\" \"new\" {{ keys = key_provider.pbkdf2.new }}\n{BOTH}\n}}\n}}\n"
        )
    };
    let project = Project::new("");
    for argument in [
        r#"passphrase = "hunter\qhunter""#,
        r#"passphrase = "hunter${hunter""#,
        r#"passphrase = "hunter${hunter}""#,
        r#"passphrase = "hunter","#,
        r#"passphrase "hunter""#,
        "passphrase = \"hunter\"\npassphrase = \"hunter\"",
        "passphrase = hunter",
        "passphrase = hunter hunter",
        "passphrase = <<END\nhunter${}\nEND",
        r#"token = "hunter\q""#,
    ] {
        project.write("main.tf", &block(argument));
        assert!(refusal(&project, "plan").contains("main.tf line "));
        for line in ["plan", "validate -json", "fmt -check"] {
            let ended = project.start(line).wait();
            let output = ended.stdout + &ended.stderr;
            assert!(!output.contains("hunter"), "{argument}: {output}");
        }
    }
    project.write("main.tf", &(block("") + "locals { shown = 1, }"));
    assert!(refusal(&project, "plan").contains("locals { shown"));
}

#[test]
fn each_workspace_has_its_own_key() {
    let project = project();
    project.write(
        "main.tf",
        &MAIN.replace("made long enough", "long enough in ${terraform.workspace}"),
    );
    for line in [
        APPLY,
        "workspace new -state=terraform.tfstate copy",
        "plan -detailed-exitcode",
        "TF_VAR_passphrase=other workspace select -or-create empty",
        APPLY,
        "workspace delete -force copy",
    ] {
        project.succeed(line);
    }
    let backend = "backend \"local\" {\npath = \"moved\"\nworkspace_dir = \"others\"\n}";
    project.write("backend.tf", &format!("terraform {{\n{backend}\n}}"));
    project.succeed("init -force-copy");
    for workspace in ["default", "empty"] {
        project.succeed(&format!("TF_WORKSPACE={workspace} plan -detailed-exitcode"));
    }
}

/// A project whose journal belongs to the state in `own`, which another has replaced.
fn with_stray_journal() -> Project {
    let mut project = project();
    project.succeed(APPLY);
    fs::copy(project.path(STATE), project.path("own")).unwrap();
    project.succeed("apply -auto-approve -state=other");
    kill_an_apply(&mut project);
    fs::copy(project.path("other"), project.path(STATE)).unwrap();
    assert!(refusal(&project, "plan").contains("another lineage"));
    project
}

#[test]
fn the_state_of_a_journal_can_be_put_back() {
    let project = with_stray_journal();
    project.succeed("state push -force own");
    assert!(project.succeed("state list").contains("terraform_data.b"));
    assert!(refusal(&project, "state push -force other").contains("unfinished run"));
}

#[test]
fn only_force_deletes_a_workspace_with_the_journal_of_another_state() {
    let project = with_stray_journal();
    project.succeed("workspace new -state=other w");
    project.succeed("workspace select default");
    let (journal, folder) = (
        "terraform.tfstate.journal",
        project.path("terraform.tfstate.d/w"),
    );
    fs::rename(project.path(journal), folder.join(journal)).unwrap();
    assert!(refusal(&project, "workspace delete w").contains("another lineage"));
    let ended = project.start("workspace delete -force w").wait();
    let output = ended.stdout + &ended.stderr;
    assert!(
        output.contains("terraform_data.a") && output.contains("journal"),
        "{output}"
    );
    assert!(!folder.exists());
}

#[test]
fn a_named_file_keeps_the_key_of_its_journal() {
    let mut project = project();
    kill_an_apply(&mut project);
    project.succeed("state rm -state=terraform.tfstate terraform_data.b");
    assert_eq!(project.succeed("state list"), "terraform_data.a\n");
    assert_no_leak(&project);
}
