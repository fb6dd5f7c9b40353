//! What the next run makes of a crash, and a run of a disk that fails it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Signal, kill_process};

use crate::project::{Project, Running};

const JOURNAL: &str = "terraform.tfstate.journal";

/// `terraform_data.first`, and after it a create that takes `var.pause`.
const TWO_STEPS: &str = r#"
variable "pause" { default = "1ms" }
resource "terraform_data" "first" {}
resource "time_sleep" "second" {
  create_duration = var.pause
  depends_on      = [terraform_data.first]
}
"#;

/// A project whose run died with `terraform_data.first` in the journal alone. Returns its id too.
pub(crate) fn crashed() -> (Project, String) {
    let project = Project::in_lab("");
    project.succeed("apply -auto-approve");
    project.write("main.tf", TWO_STEPS);
    project.succeed("init");
    // However slow the machine, the run cannot save before it dies.
    project.write("terraform.tfstate.backup/in the way", "");
    let apply = project.start("apply -auto-approve -var pause=1h");
    project.await_intent("time_sleep.second");
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    let output = apply.wait().stdout;
    fs::remove_dir_all(project.path("terraform.tfstate.backup")).unwrap();
    assert!(project.saved().is_empty(), "{output}");
    let id = first_id(&project);
    (project, id)
}

fn first_id(project: &Project) -> String {
    let shown = project.succeed("show");
    let line = shown
        .lines()
        .find(|line| line.trim_start().starts_with("id "));
    line.unwrap().split('"').nth(1).unwrap().to_owned()
}

fn terraform(project: &Project, arguments: &[&str]) {
    let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
    let firma = project.command("");
    let output = Command::new(Path::new(&lab).join("bin/terraform"))
        .args(arguments)
        .current_dir(project.path(""))
        .envs(firma.get_envs().filter_map(|(name, it)| Some((name, it?))))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn every_command_sees_the_journal_and_the_next_apply_goes_on() {
    let (mut project, id) = crashed();
    let mode = fs::metadata(project.path(JOURNAL))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    project.run("state list");
    project.run("plan -out=saved");
    insta::assert_snapshot!(project.transcript());
    assert!(project.succeed("apply saved").contains("1 added"));
    assert_eq!(project.saved(), ["first", "second"]);
    assert_eq!(first_id(&project), id);
    assert!(!project.path(JOURNAL).exists());
}

#[test]
fn an_apply_that_gets_no_further_than_its_plan_still_saves_what_the_journal_has() {
    let (project, _) = crashed();
    let ended = project.start("apply -auto-approve -var pause=never").wait();
    assert_eq!(ended.code, Some(1), "{ended:?}");
    assert_eq!(project.saved(), ["first"]);
}

#[test]
fn a_destroy_after_a_crash_leaves_nothing() {
    let (project, id) = crashed();
    let output = project.succeed("destroy -auto-approve");
    assert!(
        output.contains(&format!("Destroying... [id={id}]")),
        "{output}"
    );
    assert!(!project.path(JOURNAL).exists());
}

#[test]
fn a_torn_tail_is_dropped_and_damage_elsewhere_destroys_nothing() {
    let (project, id) = crashed();
    let journal = fs::read_to_string(project.path(JOURNAL)).unwrap();
    let state = fs::read(project.path("terraform.tfstate")).unwrap();

    let damaged = journal.replacen("first", "fyrst", 1);
    project.write(JOURNAL, &damaged);
    for line in [
        "apply -auto-approve",
        "destroy -auto-approve",
        "plan",
        "show",
        "output",
        "journal",
    ] {
        let ended = project.start(line).wait();
        assert_eq!(ended.code, Some(1), "{line}");
        assert!(
            ended.stderr.contains("Failed to read the journal"),
            "{ended:?}"
        );
    }
    assert_eq!(fs::read_to_string(project.path(JOURNAL)).unwrap(), damaged);
    assert_eq!(fs::read(project.path("terraform.tfstate")).unwrap(), state);

    project.write(JOURNAL, &format!("{journal}0badc0de [{{\"Outc"));
    assert!(project.succeed("apply -auto-approve").contains("1 added"));
    assert_eq!(first_id(&project), id);
}

#[test]
fn an_object_that_terraform_made_again_meanwhile_is_cleaned_up() {
    let (project, id) = crashed();
    terraform(&project, &["init"]);
    terraform(&project, &["apply", "-auto-approve"]);
    let output = project.succeed("apply -auto-approve");
    assert!(
        output.contains("The state was written after the journal"),
        "{output}"
    );
    assert!(output.contains("An instance has two objects"), "{output}");
    assert!(
        output.contains(&format!("Destroying... [id={id}]")),
        "{output}"
    );
    assert!(
        output.contains("0 added, 0 changed, 1 destroyed"),
        "{output}"
    );
    terraform(&project, &["plan", "-detailed-exitcode"]);
}

#[test]
fn an_object_that_may_be_the_one_in_the_state_is_kept_until_the_user_decides() {
    let project = Project::in_lab("");
    project.succeed("apply -auto-approve");
    // Each create writes the same file, and its id is made of the content.
    let files = r#"
variable "word" { default = "theirs" }
resource "local_file" "a" {
  count    = 2
  filename = "file-${count.index}"
  content  = "${var.word} ${count.index}"
}
"#;
    project.write("main.tf", files);
    project.succeed("init");
    project.write("terraform.tfstate.backup/in the way", "");
    project.start("apply -auto-approve -var word=ours").wait();
    fs::remove_dir_all(project.path("terraform.tfstate.backup")).unwrap();
    terraform(&project, &["init"]);
    terraform(&project, &["apply", "-auto-approve"]);

    for _ in 0..2 {
        let output = project.succeed("apply -auto-approve");
        assert!(output.contains("may have a second object"), "{output}");
        assert!(output.contains("0 destroyed"), "{output}");
    }
    assert!(project.path("file-0").exists() && project.path("file-1").exists());
    let copied = project.start("refresh -state-out=copy").wait();
    assert!(
        copied.stderr.contains("Cannot copy the state"),
        "{copied:?}"
    );
    assert!(!project.path("copy").exists());
    insta::assert_snapshot!(project.succeed("journal"));
    project.succeed("journal -absent local_file.a[0]");
    project.succeed("journal -depose local_file.a[1]");
    assert!(!project.path(JOURNAL).exists());
    let state: serde_json::Value = serde_json::from_str(&project.succeed("state pull")).unwrap();
    let instances = state["resources"][0]["instances"]
        .as_array()
        .unwrap()
        .iter();
    let deposed = instances.filter(|it| it["deposed"].is_string());
    let contents: Vec<_> = deposed.map(|it| &it["attributes"]["content"]).collect();
    assert_eq!(contents, ["ours 1"]);
}

#[test]
fn an_apply_removes_the_copies_that_killed_runs_have_left() {
    let project = Project::new(r#"resource "terraform_data" "a" {}"#);
    let names = [
        ("terraform.tfstate.journal.tfstate.unsaved-a1b2c3", false),
        ("terraform.tfstate.recent.tfstate.unsaved-a1b2c3", false),
        (".firma-state-abc123", false),
        ("terraform.tfstate.journalBackup", true),
    ];
    names.iter().for_each(|it| project.write(it.0, "secret"));
    project.succeed("apply -auto-approve");
    assert_eq!(names.map(|it| (it.0, project.path(it.0).exists())), names);
}

#[test]
fn a_full_disk_stops_the_apply_and_loses_no_result() {
    let project = Project::new(r#"resource "terraform_data" "a" { count = 500 }"#);
    let mut command = project.command("apply -auto-approve");
    let limit = libc::rlimit {
        rlim_cur: 20_000,
        rlim_max: 20_000,
    };
    // SAFETY: `setrlimit` is a plain system call, and only reads `limit`.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &raw const limit);
            Ok(())
        })
    };
    let ended = Running::start(&mut command).wait();
    assert_eq!(ended.code, Some(1), "{ended:?}");
    assert!(ended.stderr.contains("File too large"), "{ended:?}");
    assert!(ended.stderr.matches("Error:").count() < 30, "{ended:?}");
    let made = ended.stdout.matches("Creation complete").count();
    assert!((1..500).contains(&made), "{ended:?}");
    let kept = project.succeed("state list").lines().count();
    assert!((made..500).contains(&kept), "{made} made, {kept} kept");
    let output = project.succeed("apply -auto-approve");
    assert!(
        output.contains(&format!("{} added", 500 - kept)),
        "{output}"
    );
}

/// Runs a line that a folder's permissions bind even if the tests run as root.
fn start_unprivileged(project: &Project, line: &str) -> Running {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let mut command = project.command(line);
    // SAFETY: this `prctl` is a plain system call, and touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            Ok(())
        })
    };
    Running::start(&mut command)
}

#[test]
fn a_folder_that_turns_read_only_stops_new_writes_and_the_results_are_named() {
    let project = Project::in_lab(&format!(
        "{TWO_STEPS}resource \"terraform_data\" \"third\" {{ depends_on = [time_sleep.second] }}"
    ));
    project.succeed("init");
    // A state that can still be written is saved in place.
    let set_mode = |mode: u32| {
        let set =
            |path, mode| fs::set_permissions(project.path(path), Permissions::from_mode(mode));
        set("terraform.tfstate", mode & 0o600).and(set("", mode))
    };
    let elsewhere = tempfile::tempdir().unwrap();
    let line = format!(
        "TMPDIR={} apply -auto-approve -var pause=6s",
        elsewhere.path().display()
    );
    let apply = start_unprivileged(&project, &line);
    project.await_intent("time_sleep.second");
    set_mode(0o500).unwrap();
    let ended = apply.wait();
    let refused = start_unprivileged(&project, &line).wait();
    set_mode(0o700).unwrap();

    assert_eq!(ended.code, Some(1), "{ended:?}");
    assert!(!ended.stdout.contains("third: Creating"), "{ended:?}");
    let copy = elsewhere
        .path()
        .join("errored.tfstate")
        .display()
        .to_string();
    assert!(ended.stderr.contains(&copy), "{ended:?}");
    let both = "terraform_data.first\ntime_sleep.second\n";
    assert_eq!(project.succeed(&format!("state list -state={copy}")), both);

    assert_eq!(refused.code, Some(1), "{refused:?}");
    assert!(!refused.stdout.contains("Creating"), "{refused:?}");
    assert!(project.succeed(&line).contains("1 added"));
}
