//! Provisioners on this machine: what they print, and what a run that is cut short leaves.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::project::{Project, eventually};

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap_or_default()
}

/// A resource whose first provisioner waits for the file `go`. Each notes its runs in `log`.
fn waiting() -> Project {
    Project::new(
        r#"
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command = "echo first >> log; echo $$ > pid; until [ -e go ]; do sleep 0.05; done"
  }
  provisioner "local-exec" { command = "echo second >> log" }
}
"#,
    )
}

fn script_of(project: &Project) -> Pid {
    eventually(|| read(project, "pid").ends_with('\n'));
    Pid::from_raw(read(project, "pid").trim().parse().unwrap()).unwrap()
}

fn has_ended(process: Pid) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero()));
    test_kill_process(process).is_err() || status.is_ok_and(|it| it.contains(") Z "))
}

fn assert_is_replaced(project: &Project) {
    let plan = project.succeed("plan");
    assert!(plan.contains("is tainted, so must be replaced"), "{plan}");
    assert!(!plan.contains("untaint"), "{plan}");
}

#[test]
fn output_is_shown_as_text_and_secrets_are_not() {
    let mut project = Project::new(
        r#"
variable "token" {
  default   = "hunter2"
  sensitive = true
}
variable "session" {
  default   = "fleeting"
  ephemeral = true
}
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command = "printf '\\033[31mred\\033[0m \\033[2Jclear \\033]0;title\\007\\r\\n\\377\\nunended'"
  }
  provisioner "local-exec" {
    command    = "echo excused >&2; kill -TERM $$"
    on_failure = continue
  }
  provisioner "local-exec" {
    command     = "echo $SESSION | tee seen"
    environment = { SESSION = var.session }
  }
  provisioner "local-exec" { command = "echo ${var.token} | tr a-z A-Z; exit 3" }
}
resource "terraform_data" "b" {
  provisioner "local-exec" { command = "echo why; exit 4" }
}
resource "terraform_data" "c" {
  provisioner "local-exec" {
    command     = "true"
    working_dir = "nowhere"
  }
}
"#,
    );
    project.succeed("plan -out=saved");
    project.run("apply -parallelism=1 saved");
    insta::assert_snapshot!(project.transcript());
    assert_eq!(read(&project, "seen"), "fleeting\n");
    assert!(!read(&project, "terraform.tfstate").contains("fleeting"));
}

#[test]
fn a_line_with_no_end_is_cut_between_characters() {
    let project = Project::new(
        r#"
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "yes 語 | head -n 50000 | tr -d '\\n'; exit 1" }
}
"#,
    );
    let ended = project.start("apply -auto-approve").wait();
    let lines = ended.stdout.lines().filter(|it| it.contains("語語"));
    let lengths: Vec<_> = lines.map(|it| it.matches('語').count()).collect();
    assert_eq!(lengths, [21846, 21846, 6308]);
    assert!(ended.stderr.len() < 10_000, "{}", ended.stderr.len());
}

#[test]
fn an_object_whose_run_dies_while_it_is_provisioned_comes_back_tainted() {
    let project = waiting();
    let apply = project.start("apply -auto-approve");
    let script = script_of(&project);
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    apply.wait();
    eventually(|| has_ended(script));
    assert_is_replaced(&project);

    project.write("go", "");
    let applied = project.succeed("apply -auto-approve");
    assert!(
        applied.contains("1 added, 0 changed, 1 destroyed"),
        "{applied}"
    );
    assert_eq!(read(&project, "log"), "first\nfirst\nsecond\n");
    assert!(project.succeed("plan").contains("No changes"));
}

#[test]
fn an_interrupt_lets_a_command_finish_and_starts_no_other() {
    let project = waiting();
    let mut apply = project.start("apply -auto-approve");
    script_of(&project);
    apply.signal(Signal::INT);
    apply.expect("Interrupt received");
    project.write("go", "");
    let ended = apply.wait();
    assert!(ended.stderr.contains("Provisioning cancelled"), "{ended:?}");
    assert_eq!(read(&project, "log"), "first\n");
    assert_is_replaced(&project);
}

#[test]
fn a_command_that_is_abandoned_is_ended() {
    let project = waiting();
    let apply = project.start("FIRMA_FINISH_TIMEOUT=100ms apply -auto-approve");
    let script = script_of(&project);
    apply.signal(Signal::KILL);
    apply.wait();
    eventually(|| has_ended(script));
    assert_is_replaced(&project);
}

#[test]
fn a_destroy_that_dies_after_its_provisioners_does_not_run_them_again() {
    let project = Project::in_lab(
        r#"
resource "time_sleep" "a" {
  destroy_duration = "3s"
  provisioner "local-exec" {
    when    = destroy
    command = "echo drained >> log"
  }
}
"#,
    );
    project.succeed("init");
    project.succeed("apply -auto-approve");
    let destroy = project.start("destroy -auto-approve");
    eventually(|| read(&project, "terraform.tfstate.journal").contains(r#""write":"delete""#));
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    destroy.wait();
    assert!(
        project
            .succeed("destroy -auto-approve")
            .contains("1 destroyed")
    );
    assert_eq!(read(&project, "log"), "drained\n");
}

#[test]
fn winrm_is_refused_before_anything_is_made() {
    let mut project = Project::new(
        r#"
variable "kind" { default = "winrm" }
resource "terraform_data" "a" {
  provisioner "remote-exec" {
    inline     = ["dir"]
    on_failure = continue
    connection {
      type = var.kind
      host = "127.0.0.1"
    }
  }
}
"#,
    );
    project.run("apply -auto-approve");
    insta::assert_snapshot!(project.transcript());
}
