//! The lock file, and what it vouches for.

use firma_config::Version;
use firma_install::{Options, Requirements, locked_providers};
use insta::assert_snapshot;

use crate::site::{DEMO, LOCK_FILE, Site, TOFU_DEMO, needs, plugin_dirs, source};

const OTHERS: &str = "\n    \"h1:0OtherPlatform=\",\n    \"h1:";

#[test]
fn commands_ask_for_init_until_it_has_run() {
    let site = Site::with_versions(&["1.0.0"]);
    assert_snapshot!(site.program().unwrap_err(), @r#"Inconsistent dependency lock file; acme/demo is required, but is not in .terraform.lock.hcl. (hint: Run "firma init".)"#);
    site.init(">= 1").unwrap();
    assert_snapshot!(site.read(LOCK_FILE), @r#"
    # Written by "firma init": the provider versions and checksums in use.
    # Commit this file. "firma init -upgrade" chooses newer versions.

    provider "registry.terraform.io/acme/demo" {
      version     = "1.0.0"
      constraints = ">= 1.0.0"
      hashes = [
        "h1:VDS9VZscFBWm4pCMaUSmox1Hkh06IfgheT2Cxm52/Qo=",
      ]
    }
    "#);
    site.remove(".terraform");
    let locked = locked_providers(&site.locations).unwrap();
    assert_eq!(locked, [(source(DEMO), Version::new(1, 0, 0))].into());
    assert_snapshot!(site.program().unwrap_err(), @r#"Required plugins are not installed; acme/demo 1.0.0 cannot be used: it is not installed. (hint: Run "firma init".)"#);
}

#[test]
fn a_changed_package_is_neither_run_nor_installed() {
    let site = Site::with_versions(&["1.0.0"]);
    site.init("").unwrap();
    let locked = site.read(LOCK_FILE);
    site.write(&format!("mirror/{DEMO}/1.0.0/test_os/extra/file"), "");
    assert_snapshot!(site.program().unwrap_err(), @r#"Required plugins are not installed; acme/demo 1.0.0 cannot be used: its files match none of the checksums in the lock file. (hint: Run "firma init".)"#);
    assert_snapshot!(site.init("").unwrap_err(), @r#"Failed to install provider; acme/demo 1.0.0 cannot be installed from mirror/registry.terraform.io/acme/demo/1.0.0/test_os: its checksum, h1:FFd8bs07Y0MJQxZkL5gu5oOFho6RsAaLg6WuV+hwL2g=, is not among those in .terraform.lock.hcl. (hint: The package was changed, or the lock file was made for another platform or build. If you trust the package, add its checksum with "firma providers lock".)"#);
    assert_eq!(site.read(LOCK_FILE), locked);
}

#[test]
fn other_platforms_hashes_and_the_header_are_kept() {
    let site = Site::with_versions(&["1.0.0"]);
    site.init(">= 1").unwrap();
    let shared = (site.read(LOCK_FILE))
        .replace("\n    \"h1:", OTHERS)
        .replace("Written", "Écrit");
    let as_saved = format!("\u{feff}{}", shared.replace('\n', "\r\n"));
    site.write(LOCK_FILE, &as_saved);
    site.init(">= 1").unwrap();
    assert_eq!(site.read(LOCK_FILE), as_saved);
    site.init("~> 1.0").unwrap();
    assert_eq!(site.read(LOCK_FILE), shared.replace(">= 1.0.0", "~> 1.0"));
}

#[test]
fn what_opentofu_installed_is_used_with_no_mirror() {
    let site = Site::bare();
    site.publish("vendor", TOFU_DEMO, "1.0.0");
    site.init_with(&needs(TOFU_DEMO, ""), &plugin_dirs(&["vendor"]))
        .unwrap();
    assert_eq!(site.program().unwrap(), "vendor 1.0.0");
    site.init_with(&needs(DEMO, ""), &plugin_dirs(&[""]))
        .unwrap();
    assert_eq!(site.program().unwrap(), "vendor 1.0.0");
    assert!(!site.read(LOCK_FILE).contains(DEMO));

    site.write("empty/.keep", "");
    site.init_with(&needs(DEMO, ""), &plugin_dirs(&["empty"]))
        .unwrap();
    assert_eq!(site.program().unwrap(), "vendor 1.0.0");
    let locked = site.read(LOCK_FILE);
    assert!(locked.contains(DEMO) && locked.contains(TOFU_DEMO));
}

#[test]
fn an_entry_of_the_other_registry_locks_the_version_and_its_own_build() {
    let site = Site::with_versions(&[]);
    let lock = format!("provider {TOFU_DEMO:?} {{\nversion = \"1.0.0\"\nhashes = [\"h1:x\"]\n}}");
    site.write(LOCK_FILE, lock);
    site.publish("mirror", TOFU_DEMO, "1.0.0");
    assert!(site.init("").unwrap_err().contains("is not among those"));
    site.publish("mirror", DEMO, "1.0.0");
    site.publish("mirror", DEMO, "2.0.0");
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "mirror 1.0.0");
}

#[test]
fn a_read_only_lock_file_is_never_written() {
    let site = Site::with_versions(&["1.0.0"]);
    let mut options = Options {
        lock_file_readonly: true,
        ..Options::default()
    };
    assert_snapshot!(site.init_with(&needs(DEMO, ""), &options).unwrap_err(), @r#"Provider dependency changes detected; .terraform.lock.hcl is read-only, but needs a change for acme/demo. (hint: Run "firma init" without -lockfile=readonly, and commit the file.)"#);
    site.init("").unwrap();
    let locked = site.read(LOCK_FILE);
    site.init_with(&needs(DEMO, ">= 1"), &options).unwrap();
    site.init_with(&Requirements::default(), &options)
        .unwrap_err();
    options.upgrade = true;
    assert_snapshot!(site.init_with(&needs(DEMO, ""), &options).unwrap_err(), @r"Conflicting flags; -upgrade changes the lock file, which -lockfile=readonly forbids.");
    assert_eq!(site.read(LOCK_FILE), locked);
}

#[test]
fn every_mistake_in_a_lock_file_has_its_place() {
    let site = Site::with_versions(&["1.0.0"]);
    let text = r#"provider "../../x" {
  version = "one"
  hashes  = ["abc"]
}
provider "a/b" { version = "1.0.0" }
provider "a/b" { version = "1.0.0" }
provider "a/c" { version = 1 }
"#;
    site.write(LOCK_FILE, text);
    let errors = site.init("").unwrap_err();
    let without_hints = errors
        .lines()
        .map(|line| line.split(" (hint").next().unwrap());
    assert_snapshot!(without_hints.collect::<Vec<_>>().join("\n"), @r#"
    .terraform.lock.hcl:1,10-19: Invalid dependency lock file; This cannot be read: "../../x" is not a valid address: its first part is not a host name.
    .terraform.lock.hcl:2,13-18: Invalid dependency lock file; This cannot be read: "one" is not a version number such as "1.2.0" or "1.2.0-beta1".
    .terraform.lock.hcl:3,14-19: Invalid dependency lock file; A checksum is a scheme such as "h1:", and then a digest.
    .terraform.lock.hcl:6,1-15: Invalid dependency lock file; This provider is locked twice.
    .terraform.lock.hcl:7,28-29: Invalid dependency lock file; This must be a plain string.
    "#);
    assert_eq!(site.read(LOCK_FILE), text);
}
