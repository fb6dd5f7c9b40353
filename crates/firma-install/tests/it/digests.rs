//! When a package is read for its checksum.
//!
//! The tests falsify the remembered digest, and lock the checksum that follows from it. From then
//! on, only a command that does not read the program succeeds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::site::{DEMO, LOCK_FILE, Site, needs, source};

const PROGRAM: &str = "terraform-provider-demo";
const CONTENTS: &str = "demo";
const FALSE_DIGEST: &str = "0000000000000000000000000000000000000000000000000000000000000000";

fn true_digest() -> String {
    format!("{:x}", Sha256::digest(CONTENTS))
}

fn lock(site: &Site, digest: &str) {
    let hash = BASE64_STANDARD.encode(Sha256::digest(format!("{digest}  {PROGRAM}\n")));
    let text = format!("provider {DEMO:?} {{\nversion = \"1.0.0\"\nhashes = [\"h1:{hash}\"]\n}}");
    site.write(LOCK_FILE, text);
}

fn falsify(site: &Site) {
    for entry in fs::read_dir(site.path("home/.cache/checksums-v1")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace(&true_digest(), FALSE_DIGEST)).unwrap();
    }
    lock(site, FALSE_DIGEST);
}

/// Writes to a file, and leaves its inode, size and mtime as they were.
fn overwrite(path: &Path, contents: &str) {
    fs::write(path, contents).unwrap();
    File::open(path).unwrap().set_modified(UNIX_EPOCH).unwrap();
}

/// A project that has the program from its cache, and the program's path there. The cache holds a
/// symbolic link if `is_copied`, since that is copied as a file on another file system is.
fn installed_from_cache(is_copied: bool) -> (Site, PathBuf) {
    let site = Site::bare();
    let folder = site.path(&format!("home/.cache/providers-v1/{DEMO}/1.0.0/test_os"));
    fs::create_dir_all(&folder).unwrap();
    let cached = folder.join(PROGRAM);
    if is_copied {
        std::os::unix::fs::symlink(site.path("elsewhere"), &cached).unwrap();
    }
    overwrite(&cached, CONTENTS);
    lock(&site, &true_digest());
    site.init("").unwrap();
    (site, cached)
}

fn beside(first: &Site, digest: &str) -> Site {
    let mut site = Site::bare();
    site.locations.cache_dir = first.locations.cache_dir.clone();
    lock(&site, digest);
    site
}

#[test]
fn a_warm_cache_is_read_by_no_project_that_shares_it() {
    for is_copied in [false, true] {
        let (first, _) = installed_from_cache(is_copied);
        falsify(&first);
        let second = beside(&first, FALSE_DIGEST);
        second.init("").unwrap();
        assert_eq!(second.program().unwrap(), CONTENTS);
        assert_eq!(first.program().unwrap(), CONTENTS);
    }
}

#[test]
fn a_package_that_was_just_unpacked_is_not_read_again() {
    let site = Site::with_versions(&[]);
    let archive = format!("mirror/{DEMO}/{PROGRAM}_1.0.0_test_os.zip");
    site.zip(&archive, &[(PROGRAM, CONTENTS.as_bytes())]);
    site.init("").unwrap();
    falsify(&site);
    assert_eq!(site.program().unwrap(), CONTENTS);
}

#[test]
fn a_shared_program_is_read_again_after_a_change_that_keeps_its_size_and_date() {
    let (first, cached) = installed_from_cache(false);
    let installed = first.installed(&needs(DEMO, "")).unwrap();
    assert!(installed[&source(DEMO)].checksum.is_some());
    // The change must not fall within the tick of the link's ctime.
    std::thread::sleep(std::time::Duration::from_millis(20));
    overwrite(&cached, "evil");
    beside(&first, &true_digest()).init("").unwrap_err();
    assert!(first.program().unwrap_err().contains("match none"));
}
