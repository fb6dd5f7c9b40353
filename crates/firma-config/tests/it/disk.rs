use std::fs;
use std::path::Path;
use std::sync::Arc;

use firma_config::{Disk, Files, LoadOptions, Loaded, MAX_MODULE_DEPTH, Snapshot, load};
use firma_environment::Environment;
use firma_syntax::Diagnostics;

fn write(root: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn try_load(files: &dyn Files) -> Result<Loaded, Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    load(files, &LoadOptions::default(), &mut diagnostics).ok_or(diagnostics)
}

fn dirs(loaded: &Loaded) -> Vec<&str> {
    loaded
        .config
        .modules()
        .map(|config| &*config.module.dir)
        .collect()
}

#[test]
fn a_snapshot_loads_as_the_disk_did_and_each_folder_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let main = "\u{feff}module \"a\" {\r\n\tsource = \"./link\"\r\n}\r\n\
                module \"b\" { source = \"../shared/real\" }\r\n";
    write(root, "root/main.tf", main);
    write(root, "root/folder.tf/ignored", "");
    write(
        root,
        "shared/real/main.tf",
        "module \"c\" { source = \"../empty\" }",
    );
    write(root, "shared/empty/README", "");
    std::os::unix::fs::symlink("../shared/real", root.join("root/link")).unwrap();

    let loaded = try_load(&Disk::new(root.join("root"))).unwrap();
    let (real, empty) = ("../shared/real", "../shared/empty");
    assert_eq!(dirs(&loaded), [".", real, empty, real, empty]);
    let children = &loaded.config.children;
    assert!(Arc::ptr_eq(&children["a"].module, &children["b"].module));

    let json = serde_json::to_string(&loaded.snapshot).unwrap();
    let again = try_load(&serde_json::from_str::<Snapshot>(&json).unwrap()).unwrap();
    assert_eq!(dirs(&again), dirs(&loaded));
    assert_eq!(again.snapshot, loaded.snapshot);
}

#[test]
fn a_link_does_not_hide_recursion() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "main.tf",
        "module \"a\" { source = \"./link\" }",
    );
    std::os::unix::fs::symlink(".", folder.path().join("link")).unwrap();
    let errors = try_load(&Disk::new(folder.path())).unwrap_err();
    assert_eq!(errors[0].summary, "Module calls itself");
}

#[test]
fn a_file_in_another_encoding_is_named() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "main.tf", b"# caf\xe9\n");
    let errors = try_load(&Disk::new(folder.path())).unwrap_err().to_string();
    assert!(
        errors.contains("main.tf") && errors.contains("UTF-8"),
        "{errors}"
    );
}

/// Modules in a row, each of which calls the next under each of `names`.
fn chain(depth: usize, names: &[&str]) -> Snapshot {
    let calls = |source: &str| -> String {
        names
            .iter()
            .map(|name| format!("module {name:?} {{ source = {source:?} }}\n"))
            .collect()
    };
    let middle = (1..depth).map(|n| (format!("{n}/main.tf"), calls(&format!("../{}", n + 1))));
    let ends = [
        ("main.tf".to_owned(), calls("./1")),
        (format!("{depth}/main.tf"), String::new()),
    ];
    middle.chain(ends).collect()
}

#[test]
fn trees_past_the_limits_are_refused() {
    let only_error = |snapshot| match &try_load(&snapshot).unwrap_err()[..] {
        [error] => error.summary.clone(),
        errors => panic!("{errors:?}"),
    };
    assert!(try_load(&chain(MAX_MODULE_DEPTH, &["a"])).is_ok());
    assert_eq!(
        only_error(chain(MAX_MODULE_DEPTH + 1, &["a"])),
        "Modules nested too deeply"
    );
    assert_eq!(
        only_error(chain(12, &["a", "b", "c", "d"])),
        "Too many module calls"
    );
}

#[test]
fn a_source_reads_the_files_and_the_variables_of_the_given_environment() {
    let folder = tempfile::tempdir().unwrap();
    let main = r#"
        variable "v" {}
        module "m" { source = "./${var.v}${file("name")}${file("~/name")}" }
    "#;
    for (path, text) in [
        ("main.tf", main),
        ("name", "b"),
        ("home/name", "c"),
        ("abc/main.tf", ""),
    ] {
        write(folder.path(), path, text);
    }
    let variables = [
        ("TF_VAR_v", "a".into()),
        ("HOME", folder.path().join("home")),
    ];
    let options = LoadOptions {
        environment: Environment::new(folder.path(), variables),
        ..LoadOptions::default()
    };
    let loaded = load(&Disk::new(folder.path()), &options, &mut Diagnostics::new()).unwrap();
    assert_eq!(&*loaded.config.children["m"].module.dir, "abc");
}
