//! Runs in folders that are not the process's, with variables that the process does not have.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use firma_config::inputs::Argument;
use firma_run::{Access, Environment, Folder, Goal, Project, Run, SavedPlan};
use firma_syntax::Diagnostics;
use tempfile::TempDir;

const MAIN: &str = r#"
variable "word" {}
variable "other" { default = "" }
module "child" { source = "./child" }
resource "terraform_data" "a" {
  input = "${var.word} ${var.other} ${file("note")} ${file("~/own")} ${module.child.text}"
  provisioner "local-exec" { command = "echo $TF_VAR_word$CARGO_PKG_NAME > ran" }
}
output "all" { value = terraform_data.a.output }
"#;

struct Site {
    root: TempDir,
    folder: Folder,
}

impl Site {
    fn new(word: &str, more: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = root.path().canonicalize().unwrap();
        let home = path.join("home");
        let own = [
            ("TF_VAR_word", word),
            ("HOME", home.to_str().unwrap()),
            ("PATH", "/usr/bin:/bin"),
        ];
        let environment = Environment::new(&path, own.iter().chain(more).copied());
        let site = Self {
            root,
            folder: Folder::new(environment),
        };
        site.write("main.tf", MAIN);
        site.write("note", "note");
        site.write("home/own", "own");
        site.write("child/text", "child");
        let child = r#"output "text" { value = file("${path.module}/text") }"#;
        site.write("child/main.tf", child);
        site
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.path().join(name)).unwrap()
    }

    fn project(&self) -> Project {
        self.folder.project(&[]).unwrap()
    }
}

async fn open(project: &Project, access: Access) -> Run {
    project.open(access, Rc::new(())).await.unwrap()
}

async fn apply(project: &Project) -> Result<(), Diagnostics> {
    let mut run = project.open(Access::Write, Rc::new(())).await?;
    let plan = run.plan(Goal::default()).await?;
    run.apply(&plan).await?;
    run.close().await
}

fn refusal<T>(result: Result<T, Diagnostics>) -> String {
    result.err().unwrap().last().unwrap().summary.to_string()
}

#[tokio::test]
async fn two_folders_are_applied_at_once() {
    let (one, two) = (
        Site::new("one", &[]),
        Site::new("two", &[("TF_WORKSPACE", "w")]),
    );
    two.write("given.tfvars", "other = \"given\"");
    let file = [Argument::VarFile("given.tfvars".into())];
    let projects = [one.project(), two.folder.project(&file).unwrap()];
    let applied = tokio::join!(apply(&projects[0]), apply(&projects[1]));
    applied.0.and(applied.1).unwrap();

    assert!(
        one.read("terraform.tfstate")
            .contains("one  note own child")
    );
    let state = two.read("terraform.tfstate.d/w/terraform.tfstate");
    assert!(state.contains("two given note own child"), "{state}");
    assert_eq!([one.read("ran"), two.read("ran")], ["one\n", "two\n"]);
    assert!(!Path::new("terraform.tfstate").exists() && !Path::new("ran").exists());
}

#[tokio::test]
async fn the_paths_of_a_redirection_start_in_the_folder() {
    let site = Site::new("word", &[]);
    apply(&site.project()).await.unwrap();
    let before = site.read("terraform.tfstate");
    site.write("note", "changed");
    let mut project = site.project();
    project.settings.redirection.state_out = Some("new.tfstate".into());
    apply(&project).await.unwrap();
    assert_eq!(site.read("terraform.tfstate"), before);
    assert!(site.read("new.tfstate").contains("changed"));

    project.settings.redirection.state_out = None;
    project.settings.redirection.backup = Some("old.tfstate".into());
    apply(&project).await.unwrap();
    assert!(site.read("old.tfstate").contains("word  note own"));
}

#[tokio::test]
async fn a_saved_plan_is_applied_once() {
    let site = Site::new("planned", &[]);
    let (environment, path) = (&site.folder.environment, Path::new("saved"));
    let mut run = open(&site.project(), Access::Plan).await;
    let plan = run.plan(Goal::default()).await.unwrap();
    assert_eq!(refusal(run.apply(&plan).await), "This run cannot apply");
    run.save(plan)
        .unwrap()
        .write(environment, &Default::default(), path)
        .unwrap();
    run.close().await.unwrap();
    site.write("main.tf", "variable \"word\" {}");
    let saved = SavedPlan::read(environment, &Default::default(), path)
        .unwrap()
        .unwrap();
    let resumed = open(&site.project(), Access::Write)
        .await
        .resume(saved)
        .await;
    assert_eq!(refusal(resumed), "Saved plan is for another project");

    let apply_saved = async || {
        let saved = SavedPlan::read(environment, &Default::default(), path)
            .unwrap()
            .unwrap();
        let project = (site.folder).project_for(&saved, &[], None, &mut Diagnostics::new());
        let mut run = open(&project.unwrap(), Access::Write).await;
        let plan = run.resume(saved).await?;
        run.apply(&plan).await?;
        run.close().await
    };
    apply_saved().await.unwrap();
    assert!(site.read("terraform.tfstate").contains("planned"));
    assert_eq!(refusal(apply_saved().await), "Saved plan is stale");
}

#[tokio::test]
async fn only_the_latest_plan_of_a_run_is_applied_and_only_once() {
    let (site, other) = (Site::new("word", &[]), Site::new("other", &[]));
    let mut run = open(&site.project(), Access::Write).await;
    let mut other = open(&other.project(), Access::Write).await;
    let foreign = other.plan(Goal::default()).await.unwrap();
    let older = run.plan(Goal::default()).await.unwrap();
    let plan = run.plan(Goal::default()).await.unwrap();
    for stale in [&foreign, &older] {
        assert_eq!(refusal(run.apply(stale).await), "The plan is stale");
    }
    assert_eq!(run.apply(&plan).await.unwrap().tally.add, 1);
    assert_eq!(refusal(run.apply(&plan).await), "The plan is stale");
    assert!(!run.plan(Goal::default()).await.unwrap().has_changes());
}

#[tokio::test]
async fn the_same_failure_fails_each_apply_of_a_run() {
    let site = Site::new("word", &[]);
    site.write("main.tf", &MAIN.replace("echo", "exit 1;"));
    let mut run = open(&site.project(), Access::Write).await;
    for _ in 0..3 {
        let plan = run.plan(Goal::default()).await.unwrap();
        assert_eq!(
            refusal(run.apply(&plan).await),
            "local-exec provisioner error"
        );
    }
}

#[tokio::test]
async fn a_state_that_was_opened_to_be_read_is_not_written() {
    let site = Site::new("word", &[]);
    let project = site.project();
    apply(&project).await.unwrap();
    let before = site.read("terraform.tfstate");
    for access in [Access::Look, Access::Plan] {
        let open = project.open_state(access, Rc::new(())).await.unwrap();
        assert!(open.save(&Default::default()).await.is_err());
    }
    assert_eq!(site.read("terraform.tfstate"), before);
}

#[tokio::test]
async fn a_run_keeps_others_out_until_it_is_closed() {
    let site = Site::new("word", &[]);
    let run = open(&site.project(), Access::Write).await;
    let second = apply(&site.project()).await;
    assert_eq!(refusal(second), "Error acquiring the state lock");
    run.close().await.unwrap();
    apply(&site.project()).await.unwrap();
}

#[tokio::test]
async fn a_folder_with_no_files_destroys_nothing_unasked() {
    let site = Site::new("word", &[]);
    apply(&site.project()).await.unwrap();
    fs::remove_file(site.root.path().join("main.tf")).unwrap();
    let plan = open(&site.project(), Access::Plan)
        .await
        .plan(Goal::default())
        .await;
    assert_eq!(refusal(plan), "No configuration files");
    assert_eq!(
        refusal(apply(&site.project()).await),
        "No configuration files"
    );
}

#[tokio::test]
async fn a_state_that_should_be_encrypted_is_not_written_in_clear() {
    let site = Site::new("word", &[("TF_ENCRYPTION", "state {}")]);
    let loaded = site
        .folder
        .load(firma_config::Entry::Root, &[], &mut Default::default());
    let project = site.folder.project_of(loaded.unwrap(), &[], None).unwrap();
    assert_eq!(
        refusal(apply(&project).await),
        "Failed to get an encryption key"
    );
    assert_eq!(
        refusal(site.folder.project(&[])),
        "Invalid encryption configuration"
    );
    assert!(!site.root.path().join("terraform.tfstate").exists());
}
