//! Reading a provider's log.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::Project;

#[test]
fn the_variables_choose_the_lines_as_in_terraform() {
    let project = Project::in_lab("resource \"random_pet\" \"a\" {}");
    project.succeed("init");
    let kinds = [
        "] firma ",
        "] sdk.proto: Received request:",
        "] sdk.framework: ",
    ];
    for (variables, expected) in [
        ("TF_LOG=trace", [true, true, true]),
        ("TF_LOG=info", [true, false, false]),
        ("TF_LOG_CORE=trace", [true, false, false]),
        ("TF_LOG_PROVIDER=json", [false, true, true]),
        ("TF_LOG=off TF_LOG_PROVIDER=trace", [false, true, true]),
        ("TF_LOG=trace TF_LOG_PROVIDER=off", [true, false, false]),
        ("TF_LOG=trace TF_LOG_SDK=off", [true, false, false]),
        ("TF_LOG=trace TF_LOG_SDK_PROTO=off", [true, false, true]),
        ("TF_LOG_SDK=trace", [false, false, false]),
    ] {
        let log = project.start(&format!("{variables} plan")).wait().stderr;
        assert_eq!(
            kinds.map(|it| log.contains(it)),
            expected,
            "{variables}\n{log}"
        );
    }

    project.succeed("TF_LOG=json TF_LOG_PATH=log plan");
    let mode = fs::metadata(project.path("log")).unwrap().permissions();
    assert_eq!(mode.mode() & 0o777, 0o600);
    let log = fs::read_to_string(project.path("log")).unwrap();
    let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
    let entries: Vec<_> = log.lines().map(parse).collect();
    assert!(
        (entries.iter()).any(|it| it["tf_rpc"] == "PlanResourceChange" && it["@level"] == "trace")
    );
}

/// At `trace`, this provider logs all that its program prints.
const ECHOING: &str = r#"
variable "plain" { default = "in-the-open" }
variable "marked" { sensitive = true }
resource "random_password" "made" {
  length  = 24
  special = false
}
data "external" "echo" {
  program = ["/bin/sh", "-c", "echo \"$0 $ACME_TOKEN\" >&2; /bin/cat", var.plain]
  query = {
    plain   = var.plain
    marked  = var.marked
    encoded = urlencode(var.marked)
    derived = sha1(var.marked)
    made    = "<${random_password.made.result}>"
  }
}
output "made" {
  value     = random_password.made.result
  sensitive = true
}
output "derived" {
  value     = sha1(var.marked)
  sensitive = true
}
"#;

#[test]
fn known_secrets_are_hidden() {
    let mut project = Project::in_lab(ECHOING);
    project.set("TF_VAR_marked", "hunter\"2 & co");
    project.set("ACME_TOKEN", "from-the-environment");
    project.succeed("init");
    project.succeed("TF_LOG=trace TF_LOG_PATH=log apply -auto-approve");
    project.succeed("TF_LOG=json TF_LOG_PATH=log plan");
    let log = fs::read_to_string(project.path("log")).unwrap();
    assert!(log.contains("in-the-open (secret value)"), "{log}");
    let [made, derived] =
        ["made", "derived"].map(|it| project.succeed(&format!("output -raw {it}")));
    for secret in ["hunter", "from-the-environment", &made, &derived] {
        assert!(!log.contains(secret), "{secret}\n{log}");
    }
}

#[test]
fn a_secret_that_is_logged_before_its_answer_comes_is_hidden() {
    // This stands in for a provider that logs the cloud's answer: it logs the file while the real
    // one waits to read it from a pipe.
    let project = Project::in_lab(r#"data "local_sensitive_file" "a" { filename = "pipe" }"#);
    project.succeed("init");
    let lab = std::env::var("FIRMA_LAB").unwrap();
    let script = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\n[ -p pipe ] || mkfifo pipe\n\
         (exec 3>pipe; echo 'the cloud said hunter2' >&2; printf hunter2 >&3) >/dev/null &\n\
         exec {lab}/mirror/registry.terraform.io/hashicorp/local/2.9.0/*/terraform-provider-*\n"
    );
    project.write("own/terraform-provider-local", &script);
    let program = project.path("own/terraform-provider-local");
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    let overrides = "provider_installation {\ndev_overrides {\n\"hashicorp/local\" = \"own\"\n}\n}";
    project.write("rc", overrides);
    let ended = project
        .start("TF_CLI_CONFIG_FILE=rc TF_LOG=debug plan")
        .wait();
    assert!(
        ended.stderr.contains("the cloud said (secret value)"),
        "{ended:?}"
    );
    assert!(!ended.stderr.contains("hunter2"), "{ended:?}");
}
