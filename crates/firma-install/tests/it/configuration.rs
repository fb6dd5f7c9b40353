//! The CLI configuration file.

use insta::assert_snapshot;

use crate::site::{DEMO, Site, TOFU_DEMO};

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
    Failed to query available provider packages; There is no acme/demo for test_os: no local mirror applies to it. firma cannot download from a registry yet. (hint: Run "terraform init" or "tofu init" once, and firma uses what it installs. Or fill a folder with "tofu providers mirror DIR" and run "firma init -plugin-dir=DIR".)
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
fn methods_that_are_not_supported_are_refused_only_where_they_are_needed() {
    let site = Site::with_versions(&["1.0.0"]);
    let mirror = r#"filesystem_mirror { path = "mirror" }"#;
    site.configure(r#"network_mirror { url = "https://mirror.invalid/" }"#);
    assert_snapshot!(site.init("").unwrap_err(), @r#"Failed to query available provider packages; There is no acme/demo for test_os: no local mirror applies to it. firma does not support network_mirror yet. (hint: Run "terraform init" or "tofu init" once, and firma uses what it installs. Or fill a folder with "tofu providers mirror DIR" and run "firma init -plugin-dir=DIR".)"#);

    site.configure(&format!(
        r#"dev_overrides {{ "a/b" = "build" }} {mirror} direct {{}}"#
    ));
    site.init("").unwrap();

    site.configure(&format!(
        r#"dev_overrides {{ "acme/demo" = "build" }} {mirror}"#
    ));
    let refusal = site.init("").unwrap_err();
    assert_snapshot!(refusal, @r#"dev_overrides is not supported yet; The CLI configuration overrides acme/demo. (hint: Remove the override, put the build in DIR/HOST/NAMESPACE/NAME/VERSION/PLATFORM/ and run "firma init -plugin-dir=DIR".)"#);
    assert_eq!(site.program().unwrap_err(), refusal);
}
