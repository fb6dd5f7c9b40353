//! When a schema needs a process.

use std::fs;

use firma_config::address::Mode;

use crate::lab::{Rig, executable};
use crate::steps::{Resource, configure};

/// Gets the schema as a new run would, and tells whether that took a process.
async fn schema_takes_a_process(rig: &Rig) -> bool {
    let before = rig.pids().len();
    let provider = rig.start().await;
    let schema = provider.schema().await.unwrap();
    assert!(schema.resource(Mode::Managed, "null_resource").is_ok());
    provider.close().await;
    rig.pids().len() > before
}

#[tokio::test]
async fn a_cached_schema_needs_no_process_until_the_executable_changes() {
    let rig = Rig::real("null", "3.3.0");
    assert!(schema_takes_a_process(&rig).await);
    assert!(!schema_takes_a_process(&rig).await);

    rig.install_script(&format!(
        "exec '{}'",
        executable("random", "3.9.0").display()
    ));
    let schema = rig.start().await.schema().await.unwrap();
    assert!(schema.resource(Mode::Managed, "random_id").is_ok());
}

#[tokio::test]
async fn a_cached_schema_holds_for_a_copy_of_its_package_but_not_for_another_checksum() {
    let mut rig = Rig::real("null", "3.3.0");
    rig.checksum = Some("h1:a".into());
    assert!(schema_takes_a_process(&rig).await);
    let copy = rig.folder.path().join("copy");
    fs::copy(rig.plugin(), &copy).unwrap();
    fs::rename(copy, rig.plugin()).unwrap();
    assert!(!schema_takes_a_process(&rig).await);
    rig.checksum = Some("h1:b".into());
    assert!(schema_takes_a_process(&rig).await);
}

#[tokio::test]
async fn a_provider_works_from_a_cached_schema() {
    let rig = Rig::real("null", "3.3.0");
    assert!(schema_takes_a_process(&rig).await);
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let object = Resource::new(&*provider, "null_resource")
        .await
        .create("{}")
        .await;
    assert!(object.value.get("id").unwrap().as_str().is_some());
}

#[tokio::test]
async fn a_damaged_entry_is_replaced() {
    let rig = Rig::real("null", "3.3.0");
    assert!(schema_takes_a_process(&rig).await);
    let first = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    };
    let entry = first(first(rig.folder.path().join("cache/firma")));
    let whole = fs::read(&entry).unwrap();
    let mut renamed = whole.clone();
    renamed[whole
        .windows(8)
        .position(|name| name == b"triggers")
        .unwrap()] = b'T';
    for damaged in [&renamed, &whole[..whole.len() / 2], &[]] {
        fs::write(&entry, damaged).unwrap();
        assert!(schema_takes_a_process(&rig).await);
        assert!(!schema_takes_a_process(&rig).await);
    }
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_done_without() {
    let rig = Rig::real("null", "3.3.0");
    fs::write(rig.folder.path().join("cache"), "a file in the way").unwrap();
    assert!(schema_takes_a_process(&rig).await);
    assert!(schema_takes_a_process(&rig).await);
}
