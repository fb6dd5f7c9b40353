use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use firma_environment::Environment;
use firma_state::{LocalStore, LockInfo, Overwrite, State, Store, StoreError};
use tempfile::TempDir;

use crate::sample::state;

fn folder() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terraform.tfstate");
    (folder, path)
}

fn names(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|e| e.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

async fn locked(path: &Path) -> LocalStore {
    let store = LocalStore::new(&Environment::default(), path);
    store.lock("OperationTypeApply").await.unwrap();
    store
}

#[tokio::test]
async fn a_run_that_writes_nothing_leaves_nothing() {
    let (folder, path) = folder();
    let store = locked(&path).await;
    assert_eq!(store.read().await.unwrap(), None);
    store.unlock().await.unwrap();
    assert_eq!(names(&folder), [""; 0]);
}

#[tokio::test]
async fn the_serial_rises_only_with_the_content() {
    let (folder, path) = folder();
    let store = locked(&path).await;
    let first = store.write(&state("a")).await.unwrap();
    assert_eq!(
        (first.serial, first.lineage.len(), mode(&path)),
        (1, 36, 0o600)
    );
    assert_eq!(store.write(&state("a")).await.unwrap(), first);
    let second = store.write(&state("b")).await.unwrap();
    assert_eq!((second.serial, &second.lineage), (2, &first.lineage));
    drop(store);
    assert_eq!(names(&folder), ["terraform.tfstate"]);
    assert_eq!(
        locked(&path).await.write(&state("b")).await.unwrap(),
        second
    );
    assert_eq!(names(&folder), ["terraform.tfstate"]);
}

#[tokio::test]
async fn the_backup_is_the_state_as_first_read() {
    let (folder, path) = folder();
    let original = state("a").to_text().replace('\n', "\r\n");
    fs::write(&path, &original).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let store = locked(&path).await;
    for id in ["b", "c"] {
        store.read().await.unwrap();
        store.write(&state(id)).await.unwrap();
    }
    let backup = folder.path().join("terraform.tfstate.backup");
    assert_eq!(fs::read_to_string(&backup).unwrap(), original);
    assert_eq!((mode(&path), mode(&backup)), (0o640, 0o640));
}

#[tokio::test]
async fn a_link_stays_a_link() {
    let (folder, path) = folder();
    symlink("kept/real.tfstate", &path).unwrap();
    locked(&path).await.write(&state("a")).await.unwrap();
    assert!(path.is_symlink());
    let real = LocalStore::new(
        &Environment::default(),
        folder.path().join("kept/real.tfstate"),
    );
    assert!(
        real.read()
            .await
            .unwrap()
            .unwrap()
            .same_content(&state("a"))
    );
}

#[tokio::test]
async fn another_name_for_the_old_file_keeps_its_content() {
    let (folder, path) = folder();
    fs::write(&path, state("a").to_text()).unwrap();
    let snapshot = folder.path().join("snapshot");
    fs::hard_link(&path, &snapshot).unwrap();
    locked(&path).await.write(&state("b")).await.unwrap();
    assert_eq!(fs::read_to_string(snapshot).unwrap(), state("a").to_text());
}

#[tokio::test]
async fn what_is_damaged_or_unrelated_is_not_overwritten() {
    let (_folder, path) = folder();
    fs::write(&path, "{").unwrap();
    let refused = locked(&path).await.write(&state("a")).await;
    assert!(matches!(refused, Err(StoreError::Unreadable { .. })));
    assert_eq!(fs::read_to_string(&path).unwrap(), "{");

    let of_lineage = |name: &str| State {
        lineage: name.to_owned(),
        ..state(name)
    };
    fs::write(&path, of_lineage("theirs").to_text()).unwrap();
    let refused = locked(&path).await.write(&of_lineage("ours")).await;
    assert!(matches!(refused, Err(StoreError::Unrelated { .. })));
}

#[tokio::test]
async fn the_lock_lasts_across_writes_and_reads() {
    let (_folder, path) = folder();
    let (holder, other) = (
        locked(&path).await,
        LocalStore::new(&Environment::default(), &path),
    );
    for id in ["a", "b", "c"] {
        holder.write(&state(id)).await.unwrap();
        holder.read().await.unwrap();
        let Err(StoreError::Locked {
            holder: Some(info), ..
        }) = other.lock("other").await
        else {
            panic!("the lock was free, or its holder unknown");
        };
        assert_eq!(info.operation, "OperationTypeApply");
    }
    holder.unlock().await.unwrap();
    other.lock("other").await.unwrap();
}

#[test]
fn the_error_names_the_holder() {
    let info = r#"{"ID":"f45c","Operation":"OperationTypeApply","Info":"","Who":"ci@runner",
        "Version":"1.15.5","Created":"2026-01-02T03:04:05Z","Path":"terraform.tfstate"}"#;
    let holder = Some(Box::new(serde_json::from_str::<LockInfo>(info).unwrap()));
    insta::assert_snapshot!(StoreError::Locked {
        location: "terraform.tfstate".to_owned(),
        holder
    });
}

#[tokio::test]
async fn the_copies_of_killed_runs_go_and_those_of_others_stay() {
    let (folder, path) = folder();
    let strays = [
        "terraform.tfstate.unsaved-a1b2c3",
        "terraform.tfstate.backup.tfstate.unsaved-a1b2c3",
    ];
    let others = [
        "other.tfstate.unsaved-a1b2c3",
        "terraform.tfstate.before",
        "terraform.tfstate.unsaved-living",
    ];
    for name in strays.iter().chain(&others) {
        fs::write(folder.path().join(name), state("a").to_text()).unwrap();
    }
    let writer = locked(&folder.path().join(others[2])).await;
    drop(locked(&path).await);
    drop(writer);
    assert_eq!(names(&folder), others);
}

#[tokio::test]
async fn a_relative_path_starts_from_the_environment_and_is_shown_as_given() {
    let (folder, _) = folder();
    let environment = Environment::new(folder.path(), [("USER", "given")]);
    let [store, other] = [(); 2].map(|()| LocalStore::new(&environment, "a.tfstate"));
    store.write(&state("1")).await.unwrap();
    store.lock("OperationTypeApply").await.unwrap();
    store.overwrite(&state("1")).await.unwrap();
    let expected = [".a.tfstate.lock.info", "a.tfstate", "a.tfstate.backup"];
    assert_eq!(names(&folder), expected);
    let Err(StoreError::Locked { location, holder }) = other.lock("").await else {
        panic!("the state is locked");
    };
    let holder = holder.unwrap();
    assert_eq!([location, holder.path], ["a.tfstate"; 2]);
    assert!(holder.who.starts_with("given@"));
}
