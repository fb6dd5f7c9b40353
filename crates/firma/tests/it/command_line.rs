use crate::project::Project;

const ONE: &str = r#"resource "terraform_data" "a" {}"#;

#[test]
fn help_and_version() {
    let mut project = Project::new("");
    for line in ["", "plan -help", "state -h", "--version", "version -json"] {
        project.run(line);
    }
    let language = firma_config::Version::LANGUAGE.to_string();
    insta::assert_snapshot!(project.transcript().replace(&language, "LANGUAGE"));
}

#[test]
fn mistakes_exit_with_1_and_say_what_to_do() {
    let mut project = Project::new(ONE);
    for line in [
        "plna",
        "plan -ot=x",
        "plan -out",
        "plan stray",
        "plan -chdir=.",
        "-chdir=missing plan",
        "plan -refresh=maybe",
        "plan -parallelism 0",
        "plan -lock-timeout=5",
        "plan -target=a.b[key]",
        "plan -replace=data.a.b",
        "plan -destroy -replace=a.b",
        "FIRMA_CONVERGE=no plan",
        "TF_CLI_ARGS=\\' plan",
        "output -raw",
    ] {
        project.run(line);
    }
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn options_that_scripts_pass_to_every_command_are_accepted() {
    let project = Project::new(ONE);
    project.succeed("init -ignore-remote-version");
    project.succeed("apply -auto-approve");
    project.write("pulled", &project.succeed("state pull -var a=1"));
    project.succeed("state push -ignore-remote-version -var a=1 pulled");
    assert_eq!(project.saved().len(), 1);
}

#[test]
fn what_terraform_has_and_firma_lacks_is_refused_by_name() {
    let mut project = Project::new(ONE);
    project.run("stacks init");
    project.write("main.tf", "terraform {\n  backend \"oss\" {}\n}\n");
    project.run("output");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn the_log_tells_of_calls_and_holds_no_value() {
    let project =
        Project::in_lab("resource \"random_pet\" \"a\" { prefix = var.p }\nvariable \"p\" {}");
    project.succeed("init");
    project.succeed("TF_LOG_CORE=trace TF_LOG_PATH=log apply -auto-approve -var p=hush");
    let log = std::fs::read_to_string(project.path("log")).unwrap();
    assert!(
        log.contains("[DEBUG] random_pet.a: Create is done"),
        "{log}"
    );
    assert!(log.contains("ApplyResourceChange ended in Ok"), "{log}");
    assert!(!log.contains("hush"), "{log}");

    let stderr = |line| project.start(line).wait().stderr;
    assert_eq!(stderr("TF_LOG=warn plan -var p=x"), "");
    assert!(!stderr("TF_LOG=debug TF_LOG_CORE=off plan -var p=x").contains("] firma "));
    let lines = stderr("TF_LOG=json plan -var p=x");
    assert!(!lines.is_empty());
    for line in lines.split_inclusive('\n') {
        assert!(serde_json::from_str::<serde_json::Value>(line).unwrap()["@level"].is_string());
    }
    assert!(stderr("TF_LOG=1 version").contains("[INFO] firma "));
}

#[test]
fn options_are_spelt_as_in_go_and_the_last_one_wins() {
    let project = Project::new(ONE);
    let code = |line| project.start(line).wait().code.unwrap();
    assert_eq!(code("plan --detailed-exitcode -parallelism 2 -input=0"), 2);
    assert_eq!(code("plan -detailed-exitcode -detailed-exitcode=false"), 0);
    assert_eq!(
        code("TF_CLI_ARGS_plan='-lock=false -detailed-exitcode' plan"),
        2
    );
    assert_eq!(
        code("TF_CLI_ARGS=-detailed-exitcode plan -detailed-exitcode=F"),
        0
    );
    assert_eq!(
        code("TF_CLI_ARGS_apply=-auto-approve -converge=off plan -converge-timeout 1m"),
        0
    );
    assert_eq!(code("FIRMA_CONVERGE=bad plan -converge=on"), 0);
}

#[test]
fn colour_and_advice_can_be_turned_off() {
    let project = Project::new(ONE);
    assert!(project.succeed("NO_COLOR= plan").contains('\x1b'));
    assert!(!project.succeed("NO_COLOR= plan -no-color").contains('\x1b'));
    assert!(project.succeed("plan").contains("-out"));
    assert!(!project.succeed("TF_IN_AUTOMATION=1 plan").contains("-out"));
}

#[test]
fn chdir_moves_everything_but_path_cwd() {
    let project = Project::new("not a configuration");
    project.write(
        "sub/main.tf",
        r#"output "cwd" { value = "${file("name")}${path.cwd}" }"#,
    );
    project.write("sub/name", "in ");
    project.succeed("-chdir=sub apply -auto-approve");
    assert!(project.path("sub/terraform.tfstate").exists());
    let started_in = project.path("").canonicalize().unwrap();
    assert_eq!(
        project.succeed("-chdir sub output -raw cwd"),
        format!("in {}", started_in.display())
    );
}
