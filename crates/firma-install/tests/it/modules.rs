//! The manifest of modules.

use firma_install::{LocalModule, record_modules};

use crate::site::Site;

pub(crate) const MANIFEST: &str = ".terraform/modules/modules.json";

pub(crate) fn call(key: &str, source: &str, dir: &str) -> LocalModule {
    LocalModule {
        key: key.into(),
        source: source.into(),
        dir: dir.into(),
    }
}

#[test]
fn only_new_and_changed_calls_are_reported() {
    let site = Site::bare();
    let record = |calls: &[LocalModule]| record_modules(&site.locations, calls.to_vec()).unwrap();
    assert_eq!(record(&[]), []);
    assert!(!site.path(MANIFEST).exists());

    let (a, b) = (call("a", "./a", "a"), call("b", "../b", "../b"));
    assert_eq!(record(&[b.clone(), a.clone()]), [a.clone(), b]);
    let moved = call("b", "./b", "b");
    assert_eq!(record(&[a, moved.clone()]), [moved]);

    record(&[]);
    assert_eq!(
        site.read(MANIFEST),
        r#"{"Modules":[{"Key":"","Source":"","Dir":"."}]}"#
    );
}
