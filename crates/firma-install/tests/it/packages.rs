//! Zip files and folders.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::site::{DEMO, LOCK_FILE, Site, needs, plugin_dirs, source, upgrade};

const ARCHIVE: &str =
    "mirror/registry.terraform.io/acme/demo/terraform-provider-demo_1.0.0_test_os.zip";
const PROGRAM: (&str, &[u8]) = ("terraform-provider-demo", b"mirror 1.0.0");

#[test]
fn an_archive_is_unpacked_and_has_the_checksum_of_its_files() {
    let (packed, unpacked) = (Site::with_versions(&[]), Site::with_versions(&["1.0.0"]));
    packed.zip(ARCHIVE, &[PROGRAM, ("docs/LICENSE", b"text")]);
    unpacked.write(&format!("mirror/{DEMO}/1.0.0/test_os/docs/LICENSE"), "text");
    packed.init("").unwrap();
    unpacked.init("").unwrap();
    assert_eq!(packed.read(LOCK_FILE), unpacked.read(LOCK_FILE));

    packed.remove("mirror");
    let installed = packed.installed(&needs(DEMO, "")).unwrap();
    let program = fs::metadata(&installed[&source(DEMO)].executable).unwrap();
    assert_ne!(program.permissions().mode() & 0o100, 0);
}

#[test]
fn a_registrys_checksum_of_the_archive_vouches_for_it() {
    let site = Site::with_versions(&[]);
    site.zip(ARCHIVE, &[PROGRAM]);
    let lock = |hash: &str| {
        let text = format!("provider {DEMO:?} {{\nversion = \"1.0.0\"\nhashes = [{hash:?}]\n}}");
        site.write(LOCK_FILE, text);
    };
    lock("zh:00");
    site.init("").unwrap_err();
    assert!(!site.path(".terraform/providers").exists());

    let digest = Sha256::digest(fs::read(site.path(ARCHIVE)).unwrap());
    lock(&format!("zh:{digest:x}"));
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "mirror 1.0.0");
}

#[test]
fn init_restores_damaged_files() {
    let site = Site::with_versions(&[]);
    site.zip(ARCHIVE, &[PROGRAM]);
    site.init("").unwrap();
    site.write(
        &format!(".terraform/providers/{DEMO}/1.0.0/test_os/{}", PROGRAM.0),
        "",
    );
    site.program().unwrap_err();
    site.init("").unwrap();
    assert_eq!(site.program().unwrap(), "mirror 1.0.0");
}

#[test]
fn a_package_that_is_its_own_source_survives() {
    let site = Site::with_versions(&[]);
    site.publish(".terraform/providers", DEMO, "1.0.0");
    site.init_with(&needs(DEMO, ""), &plugin_dirs(&[".terraform/providers"]))
        .unwrap();
    site.init_with(&needs(DEMO, ""), &upgrade()).unwrap();
    assert_eq!(site.program().unwrap(), ".terraform/providers 1.0.0");
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    let site = Site::with_versions(&[]);
    let absolute = site.path("escaped");
    for name in [
        "../../../escaped",
        "a/../../../../escaped",
        absolute.to_str().unwrap(),
    ] {
        site.zip(ARCHIVE, &[PROGRAM, (name, b"")]);
        assert!(site.init("").unwrap_err().contains("could lead outside"));
        assert!(!absolute.exists());
    }
    let mut zip = zip::ZipWriter::new(fs::File::create(site.path(ARCHIVE)).unwrap());
    zip.add_symlink("link", "../../..", SimpleFileOptions::default())
        .unwrap();
    zip.finish().unwrap();
    assert_snapshot!(site.init("").unwrap_err(), @r#"Failed to install provider; acme/demo 1.0.0 cannot be installed from mirror/registry.terraform.io/acme/demo/terraform-provider-demo_1.0.0_test_os.zip: its entry "link" could lead outside the package."#);
    assert_eq!(fs::read_dir(site.path(".terraform")).unwrap().count(), 0);
}

#[test]
fn a_broken_package_is_named() {
    let site = Site::with_versions(&[]);
    site.zip(ARCHIVE, &[("terraform-provider-demonstration", b"")]);
    assert_snapshot!(site.init("").unwrap_err(), @r"Failed to install provider; acme/demo 1.0.0 cannot be installed from mirror/registry.terraform.io/acme/demo/terraform-provider-demo_1.0.0_test_os.zip: it has no program named terraform-provider-demo.");
    site.write(ARCHIVE, "<html>");
    assert_snapshot!(site.init("").unwrap_err(), @r"Failed to install provider; acme/demo 1.0.0 cannot be installed from mirror/registry.terraform.io/acme/demo/terraform-provider-demo_1.0.0_test_os.zip: invalid Zip archive: Could not find EOCD.");
}
