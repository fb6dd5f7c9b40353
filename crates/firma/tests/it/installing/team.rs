//! A team that keeps Terraform's lock file, and runs both tools.

use std::fs;

use super::internet::Internet;
use super::modules::{call, package};
use super::providers::{assert_fails, failure, read, requiring};
use super::publishing::platforms;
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
fn the_stop_is_foreseen_in_terraforms_own_folder_and_each_way_on_works() {
    let (internet, project) = cloned();
    let committed = read(&project, THEIRS);
    let foresees = |variable: &str| {
        let said = project.start(&format!("{variable} doctor")).wait().stdout;
        said.replace('\n', " ").contains("will stop")
    };
    let installs_afresh = |variable: &str| {
        fs::remove_dir_all(project.path(".terraform")).unwrap();
        project.succeed(&format!("{variable} init -lockfile=readonly"));
        assert!(!foresees(variable));
    };
    internet.terraform(&project, "init");
    assert!(foresees(""));

    installs_afresh("FIRMA_REGISTRY=registry.terraform.io");

    internet.terraform(&project, "providers mirror terraform.d/plugins");
    installs_afresh("");
    fs::remove_dir_all(project.path("terraform.d")).unwrap();

    assert!(foresees(""));
    let [own, other] = platforms();
    project.succeed(&format!("providers lock -platform={own} -platform={other}"));
    assert_eq!(read(&project, OURS).matches("h1:").count(), 4);
    installs_afresh("");
    assert_eq!(read(&project, THEIRS), committed);
}

#[test]
fn opentofus_lock_file_admits_no_other_build_either() {
    let internet = Internet::new();
    for host in ["registry.terraform.io", "registry.opentofu.org"] {
        internet.publish_provider(&format!("{host}/hashicorp/a"), &["1.0.0"], host.as_bytes());
    }
    let project = internet.project(&requiring("hashicorp/a", "1.0.0"));
    project.succeed("init");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    for command in ["init -lockfile=readonly", "plan"] {
        let line = format!("FIRMA_REGISTRY=registry.terraform.io {command}");
        assert_fails(&project, &line, "has no entry for the build");
    }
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

#[test]
fn a_saved_plan_is_applied_in_a_fresh_checkout_with_the_builds_that_made_it() {
    let (internet, lab) = (Internet::new(), std::env::var("FIRMA_LAB").unwrap());
    let real = format!(
        "{lab}/mirror/registry.terraform.io/hashicorp/null/3.3.0/{}",
        platforms()[0]
    );
    let real = fs::read(format!("{real}/terraform-provider-null_v3.3.0")).unwrap();
    let source = "registry.opentofu.org/hashicorp/null";
    internet.publish_provider(source, &["3.3.0"], &real);
    internet.serve("cdn.test/m.zip", package("fetched"));
    let main = call("m", "https://cdn.test/m.zip", "") + "\nresource \"null_resource\" \"a\" {}";
    let committed = "# This file is maintained automatically by \"terraform init\".\n\
        provider \"registry.terraform.io/hashicorp/null\" {\n\
        version = \"3.3.0\"\nhashes = [\"h1:HashiCorps\"]\n}\n";
    let planner = internet.project(&main);
    planner.write(THEIRS, committed);
    planner.succeed("init");
    planner.succeed("plan -out=plan");
    let checkout = |lock_file: Option<&str>| {
        let project = internet.project(&main);
        project.write("plan", &read(&planner, "plan"));
        lock_file.inspect(|it| project.write(THEIRS, it));
        project
    };
    for lock_file in [Some(committed), None] {
        let project = checkout(lock_file);
        assert!(project.succeed("apply plan").contains("1 added"));
        assert!(project.path(".terraform/modules/m/main.tf").exists());
        assert!(lock_file.is_none_or(|it| read(&project, THEIRS) == it));
    }

    fs::remove_dir_all(internet.home("cache")).unwrap();
    internet.publish_provider(source, &["3.3.0", "4.0.0"], b"replaced");
    assert_fails(&checkout(None), "apply plan", "is not among those");
    assert_fails(
        &checkout(None),
        "FIRMA_AUTO_INIT=off apply plan",
        "firma init",
    );
}
