//! Expressions against the results that Terraform gave for them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::inputs::{Inputs, tests_folder};
use crate::notation::result_text;

const RESULT: &str = "  => ";

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries = fs::read_dir(path).unwrap();
    entries
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect()
}

/// Evaluates every case under `path`, and fails with all those whose result is not the recorded one.
fn check(path: &Path) {
    let inputs = Inputs::new();
    let (mut count, mut differences) = (0, Vec::new());
    for file in files_under(path) {
        let text = fs::read_to_string(&file).unwrap();
        let mut lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        while let Some(case) = lines.next() {
            let expected = lines.next().and_then(|line| line.strip_prefix(RESULT));
            let expected = expected.unwrap_or_else(|| panic!("run oracle/record.py on {file:?}"));
            let actual = result_text(&inputs.evaluate(case));
            count += 1;
            // Where Terraform crashes, any answer will do.
            if actual != expected && expected != "crash" {
                differences.push(format!(
                    "{case}\n  terraform: {expected}\n  firma:     {actual}"
                ));
            }
        }
    }
    assert!(count > 0, "no cases under {path:?}");
    differences.sort_by_key(String::len);
    let report = differences.join("\n");
    assert!(
        differences.is_empty(),
        "{} of {count} differ:\n{report}",
        differences.len()
    );
}

/// `FIRMA_CASES` names another file or folder of cases, such as a large generated batch.
#[test]
fn recorded_expressions() {
    let other = std::env::var_os("FIRMA_CASES").map(PathBuf::from);
    check(&other.unwrap_or_else(|| tests_folder().join("expressions")));
}

#[test]
fn expressions_of_newer_releases() {
    check(&tests_folder().join("newer.txt"));
}

#[test]
fn generated_expressions_against_the_real_terraform() {
    let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test");
    let folder = tempfile::tempdir().unwrap();
    let cases = folder.path().join("cases.txt");
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let search =
        std::iter::once(Path::new(&lab).join("bin")).chain(std::env::split_paths(&inherited));
    let status = Command::new("python3")
        .arg("-B")
        .arg(tests_folder().join("oracle/generate.py"))
        .args(["--seed", "1", "--count", "300"])
        .arg(&cases)
        .env("PATH", std::env::join_paths(search).unwrap())
        .env("CHECKPOINT_DISABLE", "1")
        .status();
    assert!(status.unwrap().success());
    check(&cases);
}
