//! The manifest of modules.

use firma_config::{Disk, LoadOptions, Packages};
use firma_install::{Event, install_modules, redact_source};
use firma_syntax::Diagnostics;

use crate::site::Site;

pub(crate) const MANIFEST: &str = ".terraform/modules/modules.json";

/// Installs the site's modules, and gives `KEY in DIR` for each that is reported.
pub(crate) fn get(site: &Site) -> Vec<String> {
    let load = &|packages: &dyn Packages, diagnostics: &mut Diagnostics| {
        let options = LoadOptions {
            packages: Some(packages),
            ..LoadOptions::default()
        };
        firma_config::load(&Disk::new(site.path("")), &options, diagnostics)
    };
    let (mut lines, mut diagnostics) = (Vec::new(), Diagnostics::new());
    let observer = &mut |event| {
        if let Event::Module { key, dir } = event {
            lines.push(format!("{key} in {dir}"));
        }
    };
    install_modules(&site.locations, load, "", false, observer, &mut diagnostics);
    assert_eq!(diagnostics.to_string(), "");
    lines
}

#[test]
fn only_new_and_changed_calls_are_reported() {
    let site = Site::bare();
    assert!(get(&site).is_empty());
    assert!(!site.path(MANIFEST).exists());

    site.write("a/main.tf", "");
    site.write("b/main.tf", "");
    site.write("a.tf", r#"module "a" { source = "./a" }"#);
    site.write("b.tf", r#"module "b" { source = "./a" }"#);
    assert_eq!(get(&site), ["a in a", "b in a"]);
    site.write("b.tf", r#"module "b" { source = "./b" }"#);
    assert_eq!(get(&site), ["b in b"]);

    site.write("a.tf", "");
    site.write("b.tf", "");
    get(&site);
    assert_eq!(
        site.read(MANIFEST),
        r#"{"Modules":[{"Key":"","Source":"","Dir":"."}]}"#
    );
}

#[test]
fn a_sources_secrets_are_left_out() {
    let cases = "
        git::https://me:pw@h/r.git?ref=v1  git::https://redacted@h/r.git?ref=v1
        git::https://token@h/r@x.git       git::https://redacted@h/r@x.git
        git::https://me:p/w@h/r.git        git::https://redacted@h/r.git
        git::https://me:p?w@h/r?ref=v1     git::https://redacted@h/r?ref=v1
        git::https://h:8443/r@x.git        git::https://h:8443/r@x.git
        git::https://[::1]/r@x.git         git::https://[::1]/r@x.git
        git::ssh://git@h/r?sshkey=AAA      git::ssh://git@h/r?sshkey=redacted
        https://h/a.zip?s3cret&sig=x       https://h/a.zip?redacted&sig=redacted";
    for case in cases.trim().lines() {
        let (source, shown) = case.trim().split_once(' ').unwrap();
        assert_eq!(redact_source(source), shown.trim());
    }
}
