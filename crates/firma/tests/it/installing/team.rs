//! A team that keeps Terraform's lock file, and runs both tools.

use std::fs;

use super::internet::Internet;
use super::providers::{assert_fails, failure, read, requiring};
use crate::project::Project;

const THEIRS: &str = ".terraform.lock.hcl";
const OURS: &str = ".firma.lock.hcl";

/// A fresh clone with two providers locked by Terraform, of which each registry has its own build.
fn cloned() -> (Internet, Project) {
    let internet = Internet::new();
    for host in ["registry.terraform.io", "registry.opentofu.org"] {
        for name in ["a", "b"] {
            let source = format!("{host}/hashicorp/{name}");
            internet.publish_provider(&source, &["1.0.0", "2.0.0", "3.0.0"], host.as_bytes());
        }
    }
    let project = internet.project(&requiring("hashicorp/a", "1.0.0"));
    project.write("m/main.tf", &requiring("hashicorp/b", "1.0.0"));
    project.write("m.tf", "module \"m\" { source = \"./m\" }");
    internet.terraform(&project, "init");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    (internet, project)
}

#[test]
fn terraforms_file_stays_as_it_is_and_one_message_gives_the_ways_on() {
    let (internet, project) = cloned();
    let committed = read(&project, THEIRS);
    let report = project.start("doctor").wait().stdout;
    assert!(
        report.contains("-lockfile=readonly") && report.contains(OURS),
        "{report}"
    );
    let refusal = failure(&project, "init -lockfile=readonly");
    assert_eq!(refusal.matches("Error:").count(), 1, "{refusal}");
    assert!(refusal.contains("hashicorp/a from") && refusal.contains("hashicorp/b from"));
    assert!(!project.path(OURS).exists());

    project.write("main.tf", &requiring("hashicorp/a", ">= 1"));
    project.succeed("init");
    assert_eq!(read(&project, THEIRS), committed);
    internet.terraform(&project, "init -lockfile=readonly");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    project.succeed("init -lockfile=readonly");

    let pinned = read(&project, OURS);
    project.write(OURS, &pinned.replace("h1:", "h1:x").replace("zh:", "zh:0"));
    assert_fails(&project, "init", "is not among those in .firma.lock.hcl");
    project.write(OURS, &pinned.replace("format = 1", "format = 2"));
    assert_fails(&project, "init", "reads only format 1");
}

#[test]
fn both_tools_keep_to_one_version_whichever_upgrades() {
    let (internet, project) = cloned();
    project.succeed("init");
    let require = |version| project.write("main.tf", &requiring("hashicorp/a", version));
    require("< 3");
    project.succeed("init -upgrade");
    require(">= 1");
    assert!(
        internet
            .terraform(&project, "init")
            .contains("hashicorp/a v2.0.0")
    );

    internet.terraform(&project, "init -upgrade");
    let upgraded = read(&project, THEIRS);
    assert!(project.succeed("init").contains("hashicorp/a v3.0.0"));
    assert_eq!(read(&project, THEIRS), upgraded);
    assert!(!read(&project, OURS).contains("2.0.0"));

    project.write("main.tf", "");
    project.write("m.tf", "resource \"terraform_data\" \"a\" {}");
    project.succeed("init");
    assert!(!read(&project, THEIRS).contains("hashicorp") && !project.path(OURS).exists());
}
