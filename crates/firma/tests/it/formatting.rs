//! `fmt`, beside Terraform's.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::Project;
use crate::twins::Twins;

const UNTIDY: &str = include_str!("inputs/untidy.txt");

#[test]
fn odd_files_come_out_as_terraforms() {
    let twins = Twins::new("");
    let windows = format!("\u{feff}{}", UNTIDY.replace('\n', "\r\n"));
    for text in [
        UNTIDY,
        &windows,
        "",
        "a=1",
        "a=1\n  ",
        "a=1 /* x */\nbb=2 /* y */",
    ] {
        assert_eq!(twins.agree_on("fmt -", text), 0);
    }
}

#[test]
fn the_options_and_exit_codes_are_terraforms() {
    let twins = Twins::new("a = 1\n");
    for name in [
        "b.tf",
        "c.tfvars",
        ".d.tf",
        "e.hcl",
        "f/g.tftest.hcl",
        ".h/i.tf",
    ] {
        twins.write(name, "a=1\n\nb = 2");
    }
    for (line, code) in [
        ("fmt -check main.tf", 0),
        ("fmt -check", 3),
        ("fmt -check -diff -recursive", 3),
        ("fmt -check -list=false", 3),
        ("fmt -write=false -list=false ./b.tf", 0),
        ("fmt -write=false -diff f/", 0),
        ("fmt e.hcl", 2),
        ("fmt missing", 2),
        ("fmt -recursive", 0),
        ("fmt -check -recursive", 0),
    ] {
        assert_eq!(twins.agree(line), code, "{line}");
    }
    assert_eq!(twins.read("c.tfvars"), ["a = 1\n\nb = 2"; 2]);
    assert_eq!(twins.read(".h/i.tf"), ["a=1\n\nb = 2"; 2]);
    assert_eq!(twins.agree_on("fmt -check -diff -", "a=1\n"), 3);
    assert_eq!(twins.agree_on("fmt -", "a=\n"), 2);
}

#[test]
fn a_rewrite_that_would_break_the_file_is_left_out() {
    let project = Project::new("a=\"${ # why\nb}\"\n");
    let text = project.succeed("fmt -write=false -list=false");
    assert_eq!(text, "a = \"${ # why\nb}\"\n");
}

/// Takes every file of the repository's cases, or of the folder `FIRMA_FMT_CORPUS`.
#[test]
fn files_with_scrambled_white_space_come_out_as_terraforms() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/differential/cases");
    let corpus = std::env::var_os("FIRMA_FMT_CORPUS").map_or(cases, PathBuf::from);
    let (twins, mut sources) = (Twins::new(""), Vec::new());
    gather(&corpus, &mut sources);
    assert!(sources.len() > 100);
    for (number, source) in sources.iter().enumerate() {
        twins.write(&format!("{number}.tf"), &scramble(source, number));
    }
    twins.run("fmt -list=false", "");
    let mut mended = 0;
    for (number, source) in sources.iter().enumerate() {
        let [ours, theirs] = twins.read(&format!("{number}.tf"));
        assert!(ours == theirs, "{ours}\nbut Terraform:\n{theirs}");
        mended += usize::from(ours != scramble(source, number));
    }
    println!("{} files, of which fmt changed {mended}", sources.len());
    assert!(mended > sources.len() / 2);
}

fn gather(folder: &Path, sources: &mut Vec<String>) {
    for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            gather(&path, sources);
        } else if path
            .extension()
            .is_some_and(|it| it == "tf" || it == "tfvars")
        {
            sources.extend(fs::read_to_string(path));
        }
    }
}

/// Changes each run of spaces, and adds some around punctuation.
fn scramble(text: &str, seed: usize) -> String {
    let mut state = seed;
    let mut pick = |choices: &[&'static str]| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        choices[(state >> 16) % choices.len()]
    };
    let mut scrambled = String::new();
    for character in text.chars() {
        match character {
            ' ' if scrambled.ends_with(char::is_alphanumeric) => {
                scrambled += pick(&[" ", "\t", "   "])
            }
            ' ' if scrambled.ends_with(['=', ',', ' ', '\n']) => {
                scrambled += pick(&["", "", " ", "\t"])
            }
            '(' | ')' | '[' | ']' | ',' => {
                scrambled += pick(&["", " "]);
                scrambled.push(character);
                scrambled += pick(&["", "  "]);
            }
            _ => scrambled.push(character),
        }
    }
    scrambled
}
