//! Which version is installed, and from where.

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_install::{Event, Options, Requirements, Trust};
use insta::assert_snapshot;

use crate::site::{DEMO, LOCK_FILE, Site, TOFU_DEMO, needs, plugin_dirs, source, upgrade};

#[test]
fn the_newest_version_that_fits_is_chosen() {
    for (constraints, expected) in [
        ("", "2.0.0"),
        ("~> 1.2", "1.10.0"),
        ("< 2, != 1.10.0", "1.9.0"),
        ("3.0.0-beta1", "3.0.0-beta1"),
    ] {
        let site = Site::with_versions(&["1.9.0", "1.10.0", "2.0.0", "3.0.0-beta1"]);
        site.write(
            &format!("mirror/{DEMO}/9.0.0/other_os/terraform-provider-demo"),
            "",
        );
        site.write(&format!("mirror/{DEMO}/index.json"), "{}");
        site.init(constraints).unwrap();
        assert_eq!(site.program().unwrap(), format!("mirror {expected}"));
    }
}

#[test]
fn the_locked_version_stays_until_an_upgrade() {
    let site = Site::with_versions(&["1.0.0"]);
    let (demo, first) = (source(DEMO), Version::new(1, 0, 0));
    assert_eq!(
        site.init(">= 1").unwrap(),
        [
            Event::Finding(demo.clone(), ">= 1".parse().unwrap()),
            Event::Installing(demo.clone(), first.clone()),
            Event::Installed(demo.clone(), first.clone(), Trust::Unauthenticated),
            Event::LockFileCreated,
        ]
    );
    site.publish("mirror", DEMO, "2.0.0");
    assert_eq!(
        site.init(">= 1").unwrap(),
        [
            Event::Reusing(demo.clone()),
            Event::AlreadyInstalled(demo, first)
        ]
    );
    site.remove(".terraform");
    site.init(">= 1").unwrap();
    assert_eq!(site.program().unwrap(), "mirror 1.0.0");

    let refusal = site.init(">= 2").unwrap_err();
    assert_snapshot!(refusal, @r#"Inconsistent dependency lock file; .terraform.lock.hcl has acme/demo 1.0.0, which the configuration's constraints ">= 2.0.0" do not allow. (hint: Run "firma init -upgrade" to choose another version.)"#);
    assert_eq!(site.installed(&needs(DEMO, ">= 2")).unwrap_err(), refusal);

    let events = site.init_with(&needs(DEMO, ">= 2"), &upgrade()).unwrap();
    assert_eq!(events.last(), Some(&Event::LockFileUpdated));
    assert_eq!(site.program().unwrap(), "mirror 2.0.0");
    assert_eq!(site.read(LOCK_FILE).matches("h1:").count(), 1);
}

#[test]
fn a_missing_version_names_what_there_is() {
    let site = Site::with_versions(&["1.0.0", "1.1.0"]);
    assert_snapshot!(site.init("~> 2.0").unwrap_err(), @r#"Failed to query available provider packages; There is no acme/demo "~> 2.0" for test_os in mirror. Versions found: 1.0.0, 1.1.0. (hint: Check the provider's source and version in required_providers, or add it to the mirror with "firma providers mirror DIR".)"#);
    assert!(!site.path(LOCK_FILE).exists());

    site.init("").unwrap();
    site.remove(&format!("mirror/{DEMO}/1.1.0"));
    assert_snapshot!(site.init("").unwrap_err(), @r#"Failed to query available provider packages; There is no acme/demo 1.1.0, the locked version, for test_os in mirror. Versions found: 1.0.0. (hint: Add that version to the mirror, or take another with "firma init -upgrade".)"#);
}

#[test]
fn of_two_mirrors_the_newer_version_wins_and_then_the_first() {
    let site = Site::bare();
    site.configure(r#"filesystem_mirror { path = "a" } filesystem_mirror { path = "b" }"#);
    site.publish("a", DEMO, "1.0.0");
    site.publish("b", DEMO, "1.0.0");
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "a 1.0.0");
    site.publish("b", DEMO, "1.1.0");
    site.init_with(&needs(DEMO, ""), &upgrade()).unwrap();
    assert_eq!(site.program().unwrap(), "b 1.1.0");
}

#[test]
fn implied_mirrors_apply_only_without_a_configured_one() {
    for mirror in ["terraform.d/plugins", "home/.terraform.d/plugins", "system"] {
        let mut site = Site::bare();
        site.locations.system_mirrors = vec![site.path("system")];
        site.publish(mirror, "registry.terraform.io/Acme/Demo", "1.0.0");
        site.configure("");
        site.init("").unwrap_err();
        site.write("home/.terraformrc", "disable_checkpoint = true");
        site.init("").unwrap();
        assert_eq!(site.program().unwrap(), format!("{mirror} 1.0.0"));
    }
}

#[test]
fn plugin_dirs_replace_the_mirrors_and_are_remembered() {
    let site = Site::with_versions(&["2.0.0"]);
    site.publish("vendor", DEMO, "1.0.0");
    let demo = needs(DEMO, "");
    site.init_with(&demo, &plugin_dirs(&["none", "vendor"]))
        .unwrap();
    assert_eq!(site.program().unwrap(), "vendor 1.0.0");

    site.remove(".terraform/providers");
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "vendor 1.0.0");

    site.remove(".terraform/providers");
    site.init_with(&demo, &plugin_dirs(&[""])).unwrap_err();
    site.init("").unwrap_err();
}

#[test]
fn either_registry_names_the_same_provider() {
    let site = Site::with_versions(&[]);
    site.publish("mirror", TOFU_DEMO, "2.0.0");
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "mirror 2.0.0");
    assert!(site.path(&format!(".terraform/providers/{DEMO}")).exists());

    // Terraform would see only this one, so it goes first.
    site.publish("mirror", DEMO, "1.0.0");
    site.init_with(&needs(DEMO, ""), &upgrade()).unwrap();
    assert_eq!(site.program().unwrap(), "mirror 1.0.0");
}

#[test]
fn providers_that_only_the_state_needs_are_installed_and_later_dropped() {
    let site = Site::with_versions(&["1.0.0", "2.0.0"]);
    let old = "registry.terraform.io/hashicorp/old";
    site.publish("mirror", old, "0.1.0");
    let in_state = [
        source(TOFU_DEMO),
        source("-/old"),
        ProviderSource::builtin(),
    ];
    let requirements = Requirements::new([(source(DEMO), "< 2".parse().unwrap())], in_state);
    site.init_with(&requirements, &Options::default()).unwrap();
    let installed = site.installed(&requirements).unwrap();
    let versions: Vec<_> = (installed.iter())
        .map(|(source, provider)| format!("{source} {}", provider.version))
        .collect();
    assert_eq!(versions, [format!("{DEMO} 1.0.0"), format!("{old} 0.1.0")]);
    assert!(
        site.path(&format!(".terraform/providers/{TOFU_DEMO}/1.0.0"))
            .exists()
    );

    site.init("< 2").unwrap();
    assert!(!site.read(LOCK_FILE).contains("hashicorp/old"));
}

#[test]
fn the_built_in_provider_needs_no_files() {
    let site = Site::bare();
    let init = |name, constraints| site.init_with(&needs(name, constraints), &Options::default());
    let events = init("terraform.io/builtin/terraform", "").unwrap();
    assert_eq!(events, [Event::BuiltIn(ProviderSource::builtin())]);
    assert!(!site.path(LOCK_FILE).exists());
    assert_snapshot!(init("terraform.io/builtin/terraform", "1.0.0").unwrap_err(), @r"Invalid dependency on built-in provider; terraform.io/builtin/terraform is part of firma, so it takes no version constraint.");
    assert_snapshot!(init("terraform.io/builtin/other", "").unwrap_err(), @r"Invalid dependency on built-in provider; There is no built-in provider terraform.io/builtin/other.");
}
