//! Taking turns with the real Terraform on one state file.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use firma_environment::Environment;
use firma_state::{LocalStore, State, Store, StoreError};
use tempfile::TempDir;

use crate::sample::state;

const CONFIG: &str = r#"
variable "v" {
  default = "<é>\u2028\u0001\u0008"
  validation {
    condition     = var.v != ""
    error_message = "Empty."
  }
}
resource "terraform_data" "a" {
  input = { k = sensitive(var.v), l = [1 / 3, sensitive(2)], m = tomap({ x = sensitive("y") }) }
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "b" {
  count      = 11
  depends_on = [terraform_data.a]
}
resource "terraform_data" "c" { for_each = toset(["<k>", "\"", "é"]) }
output "o" { value = { a = toset([{ n = 10 }, { n = 9 }]), n = null, e = [] } }
output "s" {
  value     = var.v
  sensitive = true
}
"#;

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.tf"), CONFIG).unwrap();
        Self(folder)
    }

    fn state_path(&self) -> PathBuf {
        self.0.path().join("terraform.tfstate")
    }

    fn start(&self, arguments: &[&str]) -> Child {
        let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
        Command::new(Path::new(&lab).join("bin/terraform"))
            .args(arguments)
            .arg("-no-color")
            .env("CHECKPOINT_DISABLE", "1")
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Result<(), String> {
        finish(self.start(arguments))
    }
}

/// The error is Terraform's message, on one line.
fn finish(terraform: Child) -> Result<(), String> {
    let output = terraform.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
    if output.status.success() {
        Ok(())
    } else {
        Err(message)
    }
}

fn await_line(terraform: &mut Child, text: &str) {
    let mut lines = BufReader::new(terraform.stdout.as_mut().unwrap()).lines();
    assert!(
        lines.any(|line| line.unwrap().contains(text)),
        "Terraform never said {text:?}"
    );
}

#[tokio::test]
async fn its_state_is_written_back_to_the_byte() {
    let project = Project::new();
    project.run(&["apply", "-auto-approve"]).unwrap();
    let text = fs::read_to_string(project.state_path()).unwrap();
    let read = State::parse(text.as_bytes()).unwrap().unwrap();
    assert_eq!(read.to_text(), text);

    fs::remove_file(project.state_path()).unwrap();
    LocalStore::new(&Environment::default(), project.state_path())
        .write(&read)
        .await
        .unwrap();
    project.run(&["plan", "-detailed-exitcode"]).unwrap();
}

#[test]
fn it_reads_every_field_as_written() {
    let project = Project::new();
    fs::write(project.state_path(), include_str!("full-state.json")).unwrap();
    project.run(&["state", "list"]).unwrap();
}

#[tokio::test]
async fn our_lock_keeps_it_out() {
    let project = Project::new();
    let store = LocalStore::new(&Environment::default(), project.state_path());
    store.lock("OperationTypeApply").await.unwrap();
    for id in ["a", "b"] {
        let refusal = project.run(&["plan"]).unwrap_err();
        assert!(
            refusal.contains("Error acquiring the state lock"),
            "{refusal}"
        );
        assert!(
            refusal.contains(&format!("process {}", std::process::id())),
            "{refusal}"
        );
        store.write(&state(id)).await.unwrap();
        store.read().await.unwrap();
    }
    store.unlock().await.unwrap();
    project.run(&["plan"]).unwrap();
}

#[tokio::test]
async fn its_lock_keeps_us_out_until_it_dies() {
    let project = Project::new();
    let mut terraform = project.start(&["apply"]);
    await_line(&mut terraform, "Do you want to perform these actions?");
    let store = LocalStore::new(&Environment::default(), project.state_path());
    let refusal = store.lock("OperationTypePlan").await;
    terraform.kill().unwrap();
    terraform.wait().unwrap();
    let Err(StoreError::Locked {
        holder: Some(holder),
        ..
    }) = refusal
    else {
        panic!("the lock was free, or its holder unknown");
    };
    assert_eq!(holder.operation, "OperationTypeApply");
    assert!(
        project
            .0
            .path()
            .join(".terraform.tfstate.lock.info")
            .exists()
    );
    store.lock("OperationTypePlan").await.unwrap();
}

#[tokio::test]
async fn waiting_for_the_lock_it_never_goes_on_with_a_replaced_file() {
    let project = Project::new();
    let store = LocalStore::new(&Environment::default(), project.state_path());
    store.lock("OperationTypeApply").await.unwrap();
    store.write(&state("old")).await.unwrap();
    let mut terraform = project.start(&["apply", "-auto-approve", "-lock-timeout=2m"]);
    await_line(&mut terraform, "Acquiring state lock");
    store.write(&state("new")).await.unwrap();
    store.unlock().await.unwrap();
    let refusal = finish(terraform).unwrap_err();
    assert!(refusal.contains("firma replaced the state"), "{refusal}");
    assert!(
        store
            .read()
            .await
            .unwrap()
            .unwrap()
            .same_content(&state("new"))
    );
}
