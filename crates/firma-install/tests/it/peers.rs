//! Terraform and OpenTofu themselves, with real providers.

use std::path::PathBuf;
use std::process::Command;

use firma_install::{Event, Locations, Options, Requirements};

use crate::modules::{MANIFEST, get};
use crate::site::{LOCK_FILE, Site, source};

const ROOT: &str = r#"
terraform {
  required_providers {
    null = { source = "hashicorp/null", version = "~> 3.1, >= 3" }
  }
}
module "outer" { source = "./modules//outer/" }
"#;

fn lab() -> PathBuf {
    let lab = std::env::var_os("FIRMA_LAB");
    lab.expect("FIRMA_LAB is not set: run ./test rust").into()
}

fn project() -> (Site, Requirements) {
    let mut site = Site::bare();
    site.locations = Locations {
        cli_config_file: Some(lab().join("cli.tfrc")),
        ..Locations::within(&site.path(""))
    };
    site.write("main.tf", ROOT);
    site.write(
        "modules/outer/main.tf",
        r#"module "inner" { source = "./../inner" }"#,
    );
    site.write(
        "modules/inner/main.tf",
        r#"resource "time_static" "now" {}"#,
    );
    let providers = [("null", "~> 3.1, >= 3"), ("time", "")];
    let providers = providers.map(|(name, versions)| (source(name), versions.parse().unwrap()));
    (site, Requirements::new(providers, []))
}

fn run(site: &Site, program: &str, command: &str) {
    let output = Command::new(lab().join("bin").join(program))
        .args([command, "-no-color"])
        .current_dir(site.path(""))
        .env_clear()
        .env("TF_CLI_CONFIG_FILE", lab().join("cli.tfrc"))
        .env("CHECKPOINT_DISABLE", "1")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn terraform_runs_after_our_init_and_would_have_written_the_same() {
    let ((ours, requirements), (theirs, _)) = (project(), project());
    get(&ours);
    ours.init_with(&requirements, &Options::default()).unwrap();
    run(&ours, "terraform", "plan");

    run(&theirs, "terraform", "init");
    let entries = |site: &Site| {
        site.read(LOCK_FILE)
            .split_once("\n\n")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(entries(&ours), entries(&theirs));
    assert_eq!(ours.read(MANIFEST), theirs.read(MANIFEST));
}

#[test]
fn providers_are_found_after_either_tools_init() {
    for program in ["terraform", "tofu"] {
        let (site, requirements) = project();
        run(&site, program, "init");
        let installed = site.installed(&requirements).unwrap();
        let null = &installed[&source("null")];
        assert!(null.executable.ends_with("terraform-provider-null_v3.3.0"));

        let events = site.init_with(&requirements, &Options::default()).unwrap();
        assert!(!events.contains(&Event::LockFileUpdated));
        assert_eq!(
            events.contains(&Event::OwnLockFileChanged),
            program == "tofu"
        );
        run(&site, program, "plan");
    }
}
