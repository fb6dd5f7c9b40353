//! The CLI configuration file.

use insta::assert_snapshot;

use crate::site::{DEMO, LOCK_FILE, Site, TOFU_DEMO};

#[test]
fn include_and_exclude_decide_what_a_mirror_serves() {
    for (filter, served) in [
        (r#"include = ["acme/demo"]"#, true),
        (r#"include = ["other/*", "ACME/*",]"#, true),
        (r#"include = ["*/*"]"#, true),
        (r#"include = ["*/*/*"]"#, true),
        (r#"include = ["registry.opentofu.org/*/*"]"#, true),
        (r#"include = ["example.com/*/*"]"#, false),
        (r#"include = ["acme/any"]"#, false),
        (r#"include = ["*/*/*"] exclude = ["acme/*"]"#, false),
        (r#"exclude = ["example.com/acme/demo"]"#, true),
    ] {
        let site = Site::with_versions(&["1.0.0"]);
        site.publish("mirror", TOFU_DEMO, "1.0.0");
        site.configure(&format!(
            r#"filesystem_mirror {{ path = "mirror" {filter} }}"#
        ));
        assert_eq!(site.init("").is_ok(), served, "{filter}");
    }
}

#[test]
fn every_way_of_writing_the_file_is_read() {
    let as_saved = "\u{feff}# Réglages\r\ncredentials \"example.com\" {\r\n\ttoken = \"x\"\r\n}\r\n\
                    /* ours */ provider_installation { // local\r\n\
                    \t\"filesystem_mirror\" = { path = \"mirror\" }\r\n}\r\n";
    let json = r#"{"provider_installation": [{"filesystem_mirror": [{"path": "mirror"}]}]}"#;
    for (file, text) in [
        ("home/.terraformrc", as_saved),
        ("home/.terraform.d/mirror.tfrc", as_saved),
        ("home/.terraform.d/mirror.tfrc.json", json),
    ] {
        let site = Site::bare();
        site.publish("mirror", DEMO, "1.0.0");
        site.write(file, text);
        site.init("").unwrap();
    }
}

#[test]
fn a_named_file_replaces_the_one_at_home() {
    let mut site = Site::with_versions(&["1.0.0"]);
    site.locations.cli_config_file = Some(site.path("ci.tfrc"));
    assert_snapshot!(site.init("").unwrap_err(), @r#"
    Unable to open CLI configuration file; TF_CLI_CONFIG_FILE names ci.tfrc, which does not exist.
    Failed to query available provider packages; The versions of acme/demo in registry.opentofu.org cannot be listed: FIRMA_OFFLINE forbids using the network.
    "#);

    site.publish("ci", DEMO, "0.1.0");
    site.write(
        "ci.tfrc",
        r#"provider_installation { filesystem_mirror { path = "ci" } }"#,
    );
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "ci 0.1.0");
}

#[test]
fn mistakes_are_named_by_line_and_quote_no_credentials() {
    let site = Site::bare();
    let deep = "a {".repeat(100_000);
    let messages = [
        "filesystem_mirror {\n}",
        "filesystem_miror { path = \"a\" }",
        "direct { exclude = \"a/b\" }",
        "direct { exclude = [\"*/aws\"] }",
        "direct { exclude = [\"a/b\" \"c/d\"] }",
        "direct {",
        "direct\n",
        "} provider_installation {",
        "} credentials \"example.com\" { token = \"s3cret\n",
        &deep,
    ]
    .map(|methods| {
        site.configure(methods);
        site.init("").unwrap_err()
    });
    assert_snapshot!(messages.join("\n"), @r#"
    Invalid CLI configuration; On line 2 of home/.terraformrc: filesystem_mirror needs a "path" in quotes.
    Invalid CLI configuration; On line 2 of home/.terraformrc: "filesystem_miror" is no installation method.
    Invalid CLI configuration; On line 2 of home/.terraformrc: exclude must be a list of strings.
    Invalid CLI configuration; On line 2 of home/.terraformrc: "*/aws" is not a pattern such as "hashicorp/*" or "example.com/*/*".
    Invalid CLI configuration; On line 2 of home/.terraformrc: expected "," or "]".
    Invalid CLI configuration; On line 4 of home/.terraformrc: expected "}".
    Invalid CLI configuration; On line 2 of home/.terraformrc: expected "=" or "{".
    Invalid CLI configuration; On line 2 of home/.terraformrc: there may be only one provider_installation block.
    Invalid CLI configuration; On line 2 of home/.terraformrc: expected a string that ends on its line and has valid escapes.
    Invalid CLI configuration; On line 2 of home/.terraformrc: expected at most 32 levels of nesting.
    "#);
}

#[test]
fn an_oci_mirror_is_refused_only_where_it_is_needed() {
    let site = Site::with_versions(&["1.0.0"]);
    let mirror = r#"filesystem_mirror { path = "mirror" }"#;
    site.configure(&format!(r#"oci_mirror {{ include = ["a/*"] }} {mirror}"#));
    site.init("").unwrap();
    site.remove(".terraform");
    site.configure("oci_mirror {}");
    assert_snapshot!(site.init("").unwrap_err(), @r#"oci_mirror is not supported; The CLI configuration takes acme/demo from one. (hint: Run "tofu init" once, and firma uses what it installs.)"#);
}

#[test]
fn an_overriding_build_runs_and_leaves_the_lock_file_alone() {
    let site = Site::with_versions(&["1.0.0"]);
    site.init("").unwrap();
    let locked = site.read(LOCK_FILE);
    site.configure(r#"dev_overrides { "acme/demo" = "build" }"#);
    assert_snapshot!(site.program().unwrap_err(), @"Invalid provider development override; dev_overrides takes acme/demo from build, but it has no program named terraform-provider-demo.");
    site.write("build/terraform-provider-demo", "mine");
    assert_snapshot!(site.init(">= 9").unwrap_err(), @r"
    Provider development overrides are in effect; These builds run in place of any release, and are not checked against the lock file:
     - acme/demo in build
    ");
    assert_eq!(site.program().unwrap(), "mine");
    assert_eq!(site.read(LOCK_FILE), locked);
}
